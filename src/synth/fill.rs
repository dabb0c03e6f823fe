//! The second search: fills a sketch's holes with every distinct body, smallest first.
//!
//! The leaders at the end are exactly those that scoring every candidate in full would give. Losers
//! are dropped at the leaders' cut-off, so a candidate's cost is in proportion to that. Good bodies are
//! large and come late, so candidates are queued, and a cheap glance at each finds enough good ones to
//! tighten the cut-off before any other is scored.

use std::cmp::Reverse;
use std::num::NonZeroU64;
use std::ops::Range;
use std::time::Instant;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::hole::HoleProbes;
use super::leaders::{Candidate, Leaders};
use super::loss::{SketchLoss, TableLoss, TableScorer};
use super::monitor::Monitor;
use crate::check::Environment;
use crate::enumerate::{BaseSynthesizer, BottomUp, Enumerator, Handle, Outputs, Seen, TopDown};
use crate::error::Result;
use crate::grammar::Grammar;
use crate::program::Program;
use crate::sketch::Sketch;

/// How many candidates that are read from tables one compiled candidate is worth.
pub(crate) const COMPILING_COST: u64 = 200;
/// How many bodies that are read from tables share a cut-off.
const ROUND: u64 = 4096;
/// How many of them may be queued.
const QUEUE: u64 = 4_000_000;
/// Rounds start this small, while the cut-off is loose.
const FIRST_ROUND: u64 = 64;
/// A candidate is promising if at a glance its loss is within this factor of the best.
const PROMISE: f64 = 1.5;

pub(crate) struct Job<'a> {
    pub sketch: &'a Sketch,
    pub grammar: &'a Grammar,
    pub environment: &'a Environment,
    pub enumerator: BaseSynthesizer,
    pub loss: &'a dyn SketchLoss,
    pub monitor: &'a Monitor<'a>,
}

impl Job<'_> {
    /// Offers candidates to `leaders`, until the bodies pass `max_size` or the budget is spent.
    /// Returns how many distinct ones were scored.
    pub fn run(&self, max_size: usize, budget: u64, leaders: &mut Leaders) -> Result<u64> {
        match self.enumerator {
            BaseSynthesizer::BottomUp => self.run_by::<BottomUp>(max_size, budget, leaders),
            BaseSynthesizer::TopDown => self.run_by::<TopDown>(max_size, budget, leaders),
        }
    }

    fn run_by<E: Enumerator>(
        &self,
        max_size: usize,
        budget: u64,
        leaders: &mut Leaders,
    ) -> Result<u64> {
        let Self { sketch, grammar, environment, loss, .. } = *self;
        if sketch.fillers.is_empty() {
            if let Some(loss) = loss.score(&sketch.program, leaders.cutoff()) {
                leaders.offer(
                    Candidate { program: sketch.program.clone(), loss, size: sketch.size },
                    None,
                );
            }
            return Ok(1);
        }
        let tabulated = loss.tabulate(sketch);
        let hole = |(number, &filler)| {
            let table = tabulated
                .as_ref()
                .map(|loss| loss.layouts())
                .map(|(len, layouts)| (len, &layouts[number]));
            let probes = HoleProbes::new(
                &sketch.typed,
                number,
                table,
                loss.typical_states(),
                loss.ignores_constants(),
            );
            let bodies = E::new(grammar, environment, filler, &probes.probes)?;
            Ok(Hole { bodies, probes, classes: Seen::new(), kept: Vec::new() })
        };
        let holes = sketch.fillers.iter().enumerate().map(hole).collect::<Result<_>>()?;
        // A class means nothing outside its own sketch.
        leaders.entries.iter_mut().for_each(|leader| leader.class = None);
        let cost = if tabulated.is_some() { 1 } else { COMPILING_COST };
        let (queue, budget) = (Vec::new(), budget.div_ceil(cost));
        let mut search = Search {
            job: self,
            tabulated,
            cost,
            holes,
            leaders,
            queue,
            scored: 0,
            queued: 0,
            budget,
        };
        search.enumerate(max_size);
        search.flush();
        Ok(search.scored)
    }
}

struct Hole<E> {
    bodies: E,
    probes: HoleProbes,
    classes: Seen,
    /// With several holes, the bodies so far and their tables, to go with the other holes' next ones.
    kept: Vec<(Handle, Option<Vec<i32>>)>,
}

/// Some bodies for one hole, each to be tried with some choices of bodies for the others.
struct Round {
    hole: usize,
    bodies: Vec<Body>,
    /// A choice's digits pick from each hole's kept bodies, of which there were this many.
    radices: Vec<u64>,
    choices: Range<u64>,
}

impl Round {
    fn candidates(&self) -> u64 {
        firsts(&self.bodies).count() as u64 * (self.choices.end - self.choices.start)
    }
}

#[derive(Clone, Copy)]
struct Body {
    handle: Handle,
    class: Option<NonZeroU64>,
    /// Only the first of a class is scored.
    is_first: bool,
}

struct Search<'a, E> {
    job: &'a Job<'a>,
    tabulated: Option<Box<dyn TableLoss + 'a>>,
    holes: Vec<Hole<E>>,
    leaders: &'a mut Leaders,
    /// What a candidate costs, where one that is read from tables costs 1.
    cost: u64,
    queue: Vec<Round>,
    /// How many distinct candidates have been queued in all, and how many of them scored.
    queued: u64,
    scored: u64,
    budget: u64,
}

impl<E: Enumerator> Search<'_, E> {
    /// The holes take turns to grow. Each new body meets every choice of the others' bodies so far.
    fn enumerate(&mut self, max_size: usize) -> Option<()> {
        // Under a deadline, enumerating must not run far ahead of scoring.
        let mut pause = self.job.monitor.share(0.05).deadline();
        let mut growing = (0..self.holes.len()).collect_vec();
        while !growing.is_empty() {
            for hole in std::mem::take(&mut growing) {
                if self.holes[hole].bodies.next_size(max_size).is_none() {
                    continue;
                }
                while let Some(batch) = self.holes[hole].bodies.next_batch() {
                    self.report();
                    let bodies = self.holes[hole].classify(&batch);
                    self.enqueue(hole, &bodies)?;
                    if self.holes.len() > 1 {
                        self.holes[hole].keep(&bodies);
                    }
                    if pause.is_some_and(|pause| Instant::now() >= pause) {
                        self.flush();
                        pause = self.job.monitor.share(0.05).deadline();
                    }
                }
                growing.push(hole);
            }
        }
        Some(())
    }

    /// Gives nothing if the search must stop.
    fn enqueue(&mut self, hole: usize, mut bodies: &[Body]) -> Option<()> {
        let radix = |(other, Hole { kept, .. }): (usize, &Hole<E>)| {
            if other == hole { 1 } else { kept.len() as u64 }
        };
        let radices = self.holes.iter().enumerate().map(radix).collect_vec();
        let choices = radices.iter().copied().fold(1, u64::saturating_mul);
        while !bodies.is_empty() && choices > 0 {
            let share = (self.queued / 16).clamp(FIRST_ROUND, ROUND / self.cost.isqrt());
            let some = bodies.split_off(..bodies.len().min(share.div_ceil(choices) as usize))?;
            for first in (0..choices).step_by(share as usize) {
                if self.queued >= self.budget || (self.queued > 0 && self.job.monitor.is_late()) {
                    return None;
                }
                let choices = first..choices.min(first + share);
                let round =
                    Round { hole, bodies: some.to_vec(), radices: radices.clone(), choices };
                self.queued += round.candidates();
                self.queue.push(round);
                if self.queue.len() as u64 * share * self.cost >= QUEUE {
                    self.flush();
                }
            }
        }
        Some(())
    }

    /// Scores the queue.
    fn flush(&mut self) {
        let queue = std::mem::take(&mut self.queue);
        let mut order = Vec::new();
        for round in &queue {
            let best =
                self.leaders.entries.first().map_or(f64::INFINITY, |best| best.candidate.loss);
            let can_glance = self.tabulated.as_ref().is_some_and(|loss| loss.glancer().is_some());
            let promising = if can_glance && !self.job.monitor.is_late() {
                self.score(round, Some(PROMISE * best))
            } else {
                0
            };
            order.push((Reverse(promising), round));
        }
        // Good bodies have good neighbours.
        order.sort_by_key(|&(promising, _)| promising);
        for (_, round) in order {
            if self.scored > 0 && self.job.monitor.is_late() {
                break;
            }
            self.report();
            self.score(round, None);
            self.scored += round.candidates();
        }
        if self.holes.len() == 1 {
            queue.iter().for_each(|round| self.keep_variants(&round.bodies));
        }
    }

    fn report(&self) {
        self.job.monitor.report(
            &format!("filling {}", self.job.sketch.program),
            self.scored,
            self.queued,
        );
    }

    /// Scores a round, or only those that a glance finds to be within `promise`. Returns how many
    /// were within the cut-off.
    fn score(&mut self, round: &Round, promise: Option<f64>) -> usize {
        let (own, cutoff, loss) =
            (&self.holes[round.hole], self.leaders.cutoff(), self.tabulated.as_ref());
        let start = || {
            let glancer = promise.and_then(|promise| Some((loss?.glancer()?, promise)));
            (glancer, loss.map(|loss| loss.scorer()), Vec::new())
        };
        type Worker<'a, Found> =
            (Option<(TableScorer<'a>, f64)>, Option<TableScorer<'a>>, Vec<Found>);
        let step = |(glancer, scorer, found): &mut Worker<_>, handle, outputs: Outputs| {
            for choice in round.choices.clone() {
                let parts = self.parts(round, (handle, own.probes.table(outputs)), choice);
                let handles = || parts.clone().map(|(handle, _)| handle).collect_vec();
                let tables: Option<Vec<&[i32]>> = parts.clone().map(|(_, table)| table).collect();
                if let Some((glancer, promise)) = glancer
                    && !tables
                        .as_ref()
                        .is_some_and(|tables| matches!(glancer(tables, *promise), Ok(Some(_))))
                {
                    continue;
                }
                let looked_up = scorer
                    .as_mut()
                    .zip(tables)
                    .and_then(|(scorer, tables)| scorer(&tables, cutoff).ok());
                let compiled =
                    || self.job.loss.score(&self.candidate(&handles(), 0.0)?.program, cutoff);
                found.extend(
                    looked_up
                        .unwrap_or_else(compiled)
                        .map(|loss| (loss, handles(), own.probes.class(outputs))),
                );
            }
        };
        let runs = own.bodies.fold(&firsts(&round.bodies).collect_vec(), start, step);
        let found = runs.into_iter().flat_map(|(.., found)| found).collect_vec();
        let count = found.len();
        for (loss, handles, class) in found {
            if self.leaders.could_admit(loss, self.size(&handles))
                && let Some(candidate) = self.candidate(&handles, loss)
            {
                self.leaders.offer(candidate, class);
            }
        }
        count
    }

    /// Each hole's body and table: `own` for the round's hole, and for the others what `choice` picks.
    fn parts<'p>(
        &'p self,
        round: &'p Round,
        own: (Handle, Option<&'p [i32]>),
        mut choice: u64,
    ) -> impl Iterator<Item = (Handle, Option<&'p [i32]>)> + Clone {
        self.holes.iter().zip(&round.radices).enumerate().map(move |(number, (hole, radix))| {
            if number == round.hole {
                return own;
            }
            let (handle, table) = &hole.kept[(choice % radix) as usize];
            choice /= radix;
            (*handle, table.as_deref())
        })
    }

    fn size(&self, bodies: &[Handle]) -> usize {
        self.job.sketch.size + bodies.iter().map(|body| body.size() - 1).sum::<usize>()
    }

    fn candidate(&self, bodies: &[Handle], loss: f64) -> Option<Candidate> {
        let expressions =
            self.holes.iter().zip(bodies).map(|(hole, &body)| hole.bodies.expression(body));
        let program = Program::from_tree(&self.job.sketch.fill(&expressions.collect_vec())).ok()?;
        Some(Candidate { program, loss, size: self.size(bodies) })
    }

    /// A body that ties with a leader here may beat it on larger sizes, so a few go along with it.
    fn keep_variants(&mut self, bodies: &[Body]) {
        let open = self.leaders.entries.iter().enumerate().filter(|(_, leader)| leader.has_room());
        let open: FxHashMap<NonZeroU64, usize> =
            open.filter_map(|(at, leader)| Some((leader.class?, at))).collect();
        let tied =
            bodies.iter().filter_map(|body| Some((body, *open.get(&body.class?)?))).collect_vec();
        let Hole { bodies, probes, .. } = &self.holes[0];
        let sign =
            |found: &mut Vec<_>, _, outputs: Outputs| found.extend(probes.signature(outputs));
        let signatures =
            bodies.fold(&tied.iter().map(|(body, _)| body.handle).collect_vec(), Vec::new, sign);
        for ((body, at), signature) in tied.into_iter().zip(signatures.into_iter().flatten()) {
            let leader = &self.leaders.entries[at];
            if leader.has_room() && !leader.signatures.contains(&signature) {
                let variant = self
                    .candidate(&[body.handle], leader.candidate.loss)
                    .filter(|_| !body.is_first);
                self.leaders.entries[at].signatures.push(signature);
                self.leaders.entries[at].variants.extend(variant);
            }
        }
    }
}

impl<E: Enumerator> Hole<E> {
    fn classify(&mut self, batch: &[Handle]) -> Vec<Body> {
        let classify = |found: &mut Vec<Body>, handle, outputs: Outputs| {
            let class = self.probes.class(outputs);
            found.push(Body { handle, class, is_first: class.is_none() });
        };
        let mut bodies = self.bodies.fold(batch, Vec::new, classify).concat();
        for at in self.classes.extend(&bodies.iter().map(|body| body.class).collect_vec()) {
            bodies[at as usize].is_first = true;
        }
        bodies
    }

    fn keep(&mut self, bodies: &[Body]) {
        let keep = |kept: &mut Vec<_>, handle, outputs: Outputs| {
            kept.push((handle, self.probes.table(outputs).map(<[i32]>::to_vec)));
        };
        let runs = self.bodies.fold(&firsts(bodies).collect_vec(), Vec::new, keep);
        self.kept.extend(runs.into_iter().flatten());
    }
}

fn firsts(bodies: &[Body]) -> impl Iterator<Item = Handle> {
    bodies.iter().filter(|body| body.is_first).map(|body| body.handle)
}
