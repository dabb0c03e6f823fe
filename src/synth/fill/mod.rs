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

mod queue;

use std::hash::BuildHasher;
use std::num::NonZeroU64;
use std::ops::Range;
use std::time::Instant;

use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::hole::HoleProbes;
use super::leaders::{Candidate, Leaders};
use super::loss::{SketchLoss, TableLoss};
use crate::check::Environment;
use crate::enumerate::{
    BaseSynthesizer, BottomUp, Enumerator, Handle, Outputs, Seen, Sieve, TopDown,
};
use crate::error::Result;
use crate::grammar::Grammar;
use crate::run::{Monitor, Shard};
use crate::sketch::Sketch;
use queue::Progress;

/// How many candidates that are read from tables one compiled candidate is worth.
pub(crate) const COMPILING_COST: u64 = 200;
/// How many bodies that are read from tables share a cut-off.
const ROUND: u64 = 4096;
/// Rounds start this small, while the cut-off is loose.
const FIRST_ROUND: u64 = 64;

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
