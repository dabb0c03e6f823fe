//! Scores the rounds that have been listed, the most promising first, and saves how far it has come.

use std::cmp::Reverse;
use std::num::NonZeroU64;
use std::sync::Mutex;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Body, Hole, Round, Search, firsts};
use crate::enumerate::{Enumerator, Handle, Outputs};
use crate::program::Program;
use crate::run::Monitor;
use crate::synth::leaders::Candidate;

/// How many candidates that are read from tables may be queued.
const QUEUE: u64 = 4_000_000;
/// A candidate is promising if at a glance its loss is within this factor of the best.
const PROMISE: f64 = 1.5;

/// How far scoring has come. With the leaders, this is a checkpoint.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Progress {
    /// How many distinct candidates have been scored.
    pub scored: u64,
    /// How many rounds earlier queues held.
    flushed: usize,
    /// The length of the queue that is being scored, or 0.
    pub length: usize,
    /// For each of its rounds that has had its glance, how many candidates were promising.
    promising: Vec<usize>,
    /// How many of its rounds have been scored.
    done: usize,
}

/// On cache lines of its own.
#[repr(align(128))]
struct Apart<T>(T);

impl<E: Enumerator> Search<'_, E> {
    /// Queues this shard's part of a round, unless an earlier attempt has scored it.
    pub fn push(&mut self, mut round: Round) {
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
    pub fn flush(&mut self) {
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

    pub fn report(&self) {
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
