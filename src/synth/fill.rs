//! The second search: fills a sketch's holes with every distinct body, smallest first.
//!
//! The leaders at the end are exactly those that scoring every candidate in full would give. Losers
//! are dropped at the leaders' cut-off, so a candidate's cost is in proportion to that. Good bodies are
//! large and come late, so candidates are queued, and a cheap glance at each finds enough good ones to
//! tighten the cut-off before any other is scored.
//!
//! Listing candidates costs less than scoring them, and always gives the same rounds. So a checkpoint
//! only counts rounds, and a resumed search lists them again. A shard lists them all too, and scores
//! its own. The exception is the largest size of a lone hole, where a [`Sieve`] spares it the rest.

use std::cmp::Reverse;
use std::hash::BuildHasher;
use std::num::NonZeroU64;
use std::ops::Range;
use std::sync::Mutex;
use std::time::Instant;

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

use super::hole::HoleProbes;
use super::leaders::{Candidate, Leaders};
use super::loss::{SketchLoss, TableLoss};
use crate::check::Environment;
use crate::enumerate::{
    BaseSynthesizer, BottomUp, Enumerator, Handle, Outputs, Seen, Sieve, TopDown,
};
use crate::error::Result;
use crate::grammar::Grammar;
use crate::program::Program;
use crate::run::{Monitor, Shard};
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
    /// Returns how many distinct ones were scored. The monitor's shard says which they are.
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
        let shard = self.monitor.shard();
        leaders.start_sketch();
        if sketch.fillers.is_empty() {
            if !shard.owns(0) {
                return Ok(0);
            }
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
            let is_sieved = sketch.fillers.len() == 1 && shard != Shard::WHOLE;
            let sieve = probes.entries.filter(|_| is_sieved).map(|table| Sieve::new(shard, table));
            Ok(Hole { bodies, probes, sieve, classes: Seen::new(), kept: Vec::new() })
        };
        let holes = sketch.fillers.iter().enumerate().map(hole).collect::<Result<_>>()?;
        let mut progress = Progress::default();
        if let Some(saved) = self.monitor.load("progress")? {
            (progress, *leaders) = saved;
        }
        let cost = if tabulated.is_some() { 1 } else { COMPILING_COST };
        let (queue, budget) = (Vec::new(), budget.div_ceil(cost));
        let mut search = Search {
            job: self,
            tabulated,
            cost,
            holes,
            leaders,
            queue,
            progress,
            rounds: 0,
            waiting: 0,
            queued: 0,
            budget,
        };
        search.enumerate(max_size);
        search.flush();
        Ok(search.progress.scored)
    }
}

/// On cache lines of its own.
#[repr(align(128))]
struct Apart<T>(T);

struct Hole<E> {
    bodies: E,
    probes: HoleProbes,
    /// Says which bodies are this shard's. Without one, each round is shared out.
    sieve: Option<Sieve>,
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
    /// Takes its part of the candidates at random, since good ones come in runs.
    shard: Shard,
}

impl Round {
    fn choices_for(&self, body: Handle) -> impl Iterator<Item = u64> {
        let is_own = move |&choice: &u64| {
            self.shard == Shard::WHOLE || self.shard.owns(FxBuildHasher.hash_one((body, choice)))
        };
        self.choices.clone().filter(is_own)
    }

    fn candidates(&self) -> u64 {
        firsts(&self.bodies).map(|body| self.choices_for(body).count() as u64).sum()
    }
}

#[derive(Clone, Copy)]
struct Body {
    handle: Handle,
    class: Option<NonZeroU64>,
    /// Only the first of a class is scored.
    is_first: bool,
    /// Whether it is left to another shard.
    is_foreign: bool,
}

/// How far scoring has come. With the leaders, this is a checkpoint.
#[derive(Default, Serialize, Deserialize)]
struct Progress {
    /// How many distinct candidates have been scored.
    scored: u64,
    /// How many rounds earlier queues held.
    flushed: usize,
    /// The length of the queue that is being scored, or 0.
    length: usize,
    /// For each of its rounds that has had its glance, how many candidates were promising.
    promising: Vec<usize>,
    /// How many of its rounds have been scored.
    done: usize,
}

struct Search<'a, E> {
    job: &'a Job<'a>,
    tabulated: Option<Box<dyn TableLoss + 'a>>,
    holes: Vec<Hole<E>>,
    leaders: &'a mut Leaders,
    /// What a candidate costs, where one that is read from tables costs 1.
    cost: u64,
    queue: Vec<Round>,
    progress: Progress,
    /// How many rounds have been listed.
    rounds: usize,
    /// What the queue would cost to score, or else to hold.
    waiting: u64,
    /// How many distinct candidates have been listed.
    queued: u64,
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
                let Hole { bodies, sieve, .. } = &mut self.holes[hole];
                if self.queued > 0 {
                    bodies.limit(self.job.monitor.alarm().clone(), u64::MAX);
                }
                let Some(stage) = bodies.next_size(max_size) else { continue };
                // A shard that skips others' bodies cannot tell where the budget would end.
                if stage.size == max_size
                    && stage.combinations < self.budget.saturating_sub(self.queued)
                    && let Some(sieve) = sieve
                {
                    bodies.sift(sieve.clone());
                }
                while let Some(batch) = self.holes[hole].bodies.next_batch() {
                    self.report();
                    let bodies = self.holes[hole].classify(&batch);
                    self.enqueue(hole, &bodies)?;
                    if self.holes.len() > 1 {
                        self.holes[hole].keep(&bodies);
                    }
                    if self.progress.length == 0 && pause.is_some_and(|at| Instant::now() >= at) {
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
                let round = Round {
                    hole,
                    bodies: some.to_vec(),
                    radices: radices.clone(),
                    choices,
                    shard: Shard::WHOLE,
                };
                self.queued += round.candidates();
                self.push(round);
            }
        }
        Some(())
    }

    /// Queues this shard's part of a round, unless an earlier attempt has scored it.
    fn push(&mut self, mut round: Round) {
        if self.holes[round.hole].sieve.is_some() {
            round.bodies.retain(|body| !body.is_foreign);
            round.bodies.shrink_to_fit();
        } else {
            round.shard = self.job.monitor.shard();
        }
        self.rounds += 1;
        if self.rounds <= self.progress.flushed {
            return;
        }
        self.waiting += (round.candidates() * self.cost).max(round.bodies.len() as u64);
        self.queue.push(round);
        let is_full = match self.progress.length {
            0 => self.waiting >= QUEUE,
            saved => self.queue.len() == saved,
        };
        if is_full {
            self.flush();
        }
    }

    /// Scores the queue, or what an earlier attempt left of it.
    fn flush(&mut self) {
        let queue = std::mem::take(&mut self.queue);
        if queue.len() < self.progress.length {
            return;
        }
        self.progress.length = queue.len();
        // Scoring takes next to no memory, so it goes on when listing has had to stop for that.
        let monitor = &self.job.monitor.share(1.0);
        let can_glance = self.tabulated.as_ref().is_some_and(|loss| loss.glancer().is_some());
        for round in &queue[self.progress.promising.len()..] {
            let best =
                self.leaders.entries.first().map_or(f64::INFINITY, |best| best.candidate.loss);
            let promising = if can_glance && !monitor.is_late() {
                self.score(round, Some(PROMISE * best), monitor)
            } else {
                0
            };
            self.progress.promising.push(promising);
            self.save();
        }
        // Good bodies have good neighbours.
        let order = (0..queue.len()).sorted_by_key(|&at| Reverse(self.progress.promising[at]));
        for at in order.skip(self.progress.done) {
            if self.progress.scored > 0 && monitor.is_late() {
                break;
            }
            self.report();
            self.score(&queue[at], None, monitor);
            self.progress.scored += queue[at].candidates();
            self.progress.done += 1;
            self.save();
        }
        if self.holes.len() == 1 {
            queue.iter().for_each(|round| self.keep_variants(&round.bodies));
        }
        let Progress { scored, flushed, .. } = self.progress;
        self.progress = Progress { scored, flushed: flushed + queue.len(), ..Progress::default() };
        self.waiting = 0;
    }

    fn save(&self) {
        self.job.monitor.save("progress", || (&self.progress, &*self.leaders));
    }

    /// Nothing stops before there is a program to return, or a round has shown that there is none.
    fn must_stop(&self, monitor: &Monitor) -> bool {
        (self.progress.scored > 0 || !self.leaders.entries.is_empty()) && monitor.is_late()
    }

    fn report(&self) {
        self.job.monitor.report(
            &format!("filling {}", self.job.sketch.program),
            self.progress.scored,
            self.queued,
        );
    }

    /// Scores a round, or only those that a glance finds to be within `promise`. Returns how many
    /// were within the cut-off.
    fn score(&mut self, round: &Round, promise: Option<f64>, monitor: &Monitor) -> usize {
        let (own, cutoff, loss) =
            (&self.holes[round.hole], self.leaders.cutoff(), self.tabulated.as_ref());
        let start = || {
            let glancer = promise.and_then(|promise| Some((loss?.glancer()?, promise)));
            (glancer, loss.map(|loss| loss.scorer()))
        };
        // Each thread keeps its scorers for the whole round, as they are slow to make and to free.
        let workers =
            (0..rayon::current_num_threads()).map(|_| Apart(Mutex::new(None))).collect_vec();
        let step = |found: &mut Vec<_>, handle, outputs: Outputs| {
            let worker = &workers[rayon::current_thread_index().unwrap_or(0)].0;
            let (mut worker, mut spare) = (worker.try_lock(), None);
            let (glancer, scorer) =
                worker.as_deref_mut().unwrap_or(&mut spare).get_or_insert_with(start);
            for choice in round.choices_for(handle).take_while(|_| !self.must_stop(monitor)) {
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
        let runs = own.bodies.fold(&firsts(&round.bodies).collect_vec(), Vec::new, step);
        let found = runs.into_iter().flatten().collect_vec();
        drop(workers);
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
            let is_foreign = self.sieve.as_ref().is_some_and(|sieve| !sieve.owns(outputs));
            found.push(Body { handle, class, is_first: class.is_none(), is_foreign });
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
