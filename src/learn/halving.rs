//! Successive halving: a short training for every sketch, then longer ones for the contenders.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::circuit::Circuit;
use super::data::Dataset;
use super::fingerprint::{fingerprint, probes};
use super::model::{HoleModel, Skip};
use super::ranking::{RankedSketch, Ranking, TrainedSketch};
use super::split::{Effort, Split};
use crate::error::{Result, refuse};
use crate::graph::{Node, Scalar};
use crate::run::{Monitor, Stop};
use crate::sketch::Sketch;

/// Losses below this share of the labels' variance count as equal. A ratio of two such losses says
/// more about how long training ran than about the sketches.
const NEGLIGIBLE: f64 = 0.005;

/// The first round takes this many sketches at a time, and keeps this many trained models.
const SKETCHES_AT_ONCE: usize = 256;
const MODELS_KEPT: usize = 200;
/// So many of the best go into a result, with what they learnt.
pub(crate) const REPORTED_SKETCHES: usize = 20;

struct Round {
    /// How many of the last round's best take part, beside the best of each size and kind.
    contenders: usize,
    /// How much data it trains on, and at most tests on.
    elements: usize,
    steps: usize,
    /// The share of the time to the deadline by which it ends.
    ends_by: f64,
}

const ROUNDS: [Round; 3] = [
    Round { contenders: usize::MAX, elements: 6_000, steps: 30, ends_by: 0.55 },
    Round { contenders: 24, elements: 60_000, steps: 150, ends_by: 0.8 },
    Round { contenders: 6, elements: 500_000, steps: 600, ends_by: 1.0 },
];

/// How sketches are trained and ranked.
#[derive(Clone, Copy, Debug)]
pub struct RankSettings {
    /// What stands in for a hole.
    pub model: HoleModel,
    /// A smaller sketch wins if its loss is within this share of the least. 0.25 by default.
    pub tolerance: f64,
    /// Sets the held-out examples and the networks' first weights.
    pub seed: u64,
}

impl Default for RankSettings {
    fn default() -> Self {
        Self { model: HoleModel::default(), tolerance: 0.25, seed: 0 }
    }
}

/// Trains the holes of `sketches` on `data`, on the current rayon pool, and ranks them by held-out
/// mean squared error. At least one is trained, however late it is.
pub(crate) fn rank_sketches(
    sketches: &[Sketch],
    data: &Dataset,
    settings: &RankSettings,
    monitor: &Monitor,
) -> Result<Ranking> {
    check(sketches, data, settings)?;
    let mut search = Search {
        sketches,
        settings,
        data: Split::new(data, settings.model, settings.seed)?,
        negligible: (NEGLIGIBLE * data.label_variance()).max(1e-9),
        start: Instant::now(),
        monitor,
        done: AtomicUsize::new(0),
        any_trained: AtomicBool::new(false),
        nonlinear: FxHashSet::default(),
        ranking: Ranking { ranked: Vec::new(), skipped: Vec::new(), out_of_time: false },
    };
    search.screen()?;
    (1..ROUNDS.len()).try_for_each(|round| search.retrain(round))?;
    search.recall();
    if search.ranking.out_of_time {
        monitor.stop_for(Stop::Time);
    }
    search.ranking.skipped.sort_by_key(|&(index, _)| index);
    Ok(search.ranking)
}

fn check(sketches: &[Sketch], data: &Dataset, settings: &RankSettings) -> Result<()> {
    let tolerance = settings.tolerance;
    if !(tolerance.is_finite() && tolerance >= 0.0) {
        refuse!("the tolerance must be a number from 0 up, not {tolerance}");
    }
    let reads_integers = |sketch: &Sketch| {
        let graph = &sketch.typed.graph;
        graph
            .reachable(&[sketch.typed.root])
            .iter()
            .any(|&id| graph[id] == Node::State(Scalar::Int))
    };
    if data.tokens == Scalar::Real && sketches.iter().any(reads_integers) {
        refuse!("the data holds real numbers, but the sketches are for vectors of integers");
    }
    Ok(())
}

/// What one training gave. A checkpoint leaves out the first round's models, which are many and cheap.
#[derive(serde::Serialize, serde::Deserialize)]
struct Lesson {
    loss: f64,
    stored: Option<(HoleModel, serde_json::Value)>,
    #[serde(skip)]
    trained: Option<TrainedSketch>,
}

struct Search<'a> {
    sketches: &'a [Sketch],
    settings: &'a RankSettings,
    data: Split<'a>,
    negligible: f64,
    start: Instant,
    monitor: &'a Monitor<'a>,
    /// How many sketches of the round in hand are done.
    done: AtomicUsize,
    any_trained: AtomicBool,
    nonlinear: FxHashSet<usize>,
    ranking: Ranking,
}

impl Search<'_> {
    /// The first round: every sketch that can learn something new, smallest first.
    fn screen(&mut self) -> Result<()> {
        let total = self.sketches.len();
        let by_size = (0..total).sorted_by_key(|&index| self.sketches[index].size).collect_vec();
        let probes = probes(&self.data.training);
        let mut firsts = FxHashMap::default();
        for some in by_size.chunks(SKETCHES_AT_ONCE) {
            let deadline = self.deadline(0);
            let probe = |&index: &usize| {
                if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                    return Err(Skip::OutOfTime);
                }
                let circuit = Circuit::unroll(&self.sketches[index].typed, &probes)?;
                Ok((fingerprint(&circuit), circuit.is_linear()))
            };
            let probed: Vec<_> = some.par_iter().map(probe).collect();
            let mut novel = Vec::new();
            for (&index, probed) in some.iter().zip(probed) {
                let outcome = probed.and_then(|(print, is_linear)| {
                    self.nonlinear.extend((!is_linear).then_some(index));
                    let first = print.map_or(index, |print| *firsts.entry(print).or_insert(index));
                    if first == index { Ok(()) } else { Err(Skip::SameAs(first)) }
                });
                match outcome {
                    Ok(()) => novel.push(index),
                    Err(reason) => self.skip(index, reason),
                }
            }
            self.advance(0, some.len() - novel.len(), total);
            for (index, outcome) in self.train_all(&novel, 0, total)? {
                match outcome {
                    Ok(ranked) => self.ranking.ranked.push(ranked),
                    Err(reason) => self.skip(index, reason),
                }
            }
            self.order();
            self.ranking.ranked.iter_mut().skip(MODELS_KEPT).for_each(|far| far.trained = None);
        }
        Ok(())
    }

    /// A later round. A sketch that does not finish it keeps its last result.
    fn retrain(&mut self, round: usize) -> Result<()> {
        let mut contenders = self.contenders(ROUNDS[round].contenders);
        // If all will finish, the slowest start first, so that no thread is left alone with one.
        if self.monitor.deadline().is_none() {
            contenders.sort_by_key(|&index| Reverse(self.sketches[index].size));
        }
        self.done = AtomicUsize::new(0);
        for (index, outcome) in self.train_all(&contenders, round, contenders.len())? {
            let entry = self.ranking.ranked.iter_mut().find(|entry| entry.index == index);
            match outcome {
                Ok(ranked) => *entry.expect("a contender is in the ranking") = ranked,
                Err(reason) => self.ranking.out_of_time |= reason == Skip::OutOfTime,
            }
        }
        self.order();
        Ok(())
    }

    fn skip(&mut self, index: usize, reason: Skip) {
        self.ranking.out_of_time |= reason == Skip::OutOfTime;
        self.ranking.skipped.push((index, reason));
    }

    /// The sketches worth a longer training, in the ranking's order so that a deadline costs only
    /// the least likely. Beside the `count` best they are the best of each size, which may yet win
    /// by the tolerance, and the best that are not linear, which learn more slowly.
    fn contenders(&self, count: usize) -> Vec<usize> {
        let ranked = &self.ranking.ranked;
        let by_loss = ranked.iter().sorted_by(|a, b| a.loss.total_cmp(&b.loss)).collect_vec();
        let Some(last) = by_loss.iter().take(count).next_back() else { return Vec::new() };
        let close = || {
            let close = by_loss.iter().take_while(|entry| entry.loss <= 2.0 * last.loss);
            close.map(|entry| entry.index)
        };
        let share = count.div_ceil(8);
        let mut chosen: FxHashSet<usize> = close().take(count).collect();
        chosen.extend(ranked.iter().take(count / 2).map(|entry| entry.index));
        chosen.extend(close().filter(|index| self.nonlinear.contains(index)).take(share));
        for same_size in close().into_group_map_by(|&index| self.sketches[index].size).values() {
            chosen.extend(same_size.iter().take(share));
        }
        ranked.iter().map(|entry| entry.index).filter(|index| chosen.contains(index)).collect()
    }

    /// Threads take the sketches in order, and the outcomes come back in order.
    fn train_all(
        &self,
        indices: &[usize],
        round: usize,
        total: usize,
    ) -> Result<Vec<(usize, std::result::Result<RankedSketch, Skip>)>> {
        let name = format!("round {round} of {:x}", xxh3_64(bytemuck::cast_slice(indices)));
        let lessons = self.monitor.map(&name, indices, |&index| {
            let outcome = self.train(index, round, self.deadline(round));
            self.advance(round, 1, total);
            let (loss, trained) = outcome?;
            Ok(Lesson {
                loss,
                stored: (round > 0).then(|| trained.stored_holes()),
                trained: Some(trained),
            })
        })?;
        let ranked = |index: usize, Lesson { loss, stored, trained }| {
            self.any_trained.store(true, Relaxed);
            let restore = |(model, holes)| {
                TrainedSketch::restore(&self.sketches[index].typed, model, &holes).ok()
            };
            let trained = trained.or_else(|| restore(stored?));
            RankedSketch { index, loss, rounds: round + 1, trained }
        };
        let outcomes = indices.iter().zip(lessons);
        Ok(outcomes.map(|(&index, lesson)| (index, lesson.map(|one| ranked(index, one)))).collect())
    }

    fn train(
        &self,
        index: usize,
        round: usize,
        deadline: Option<Instant>,
    ) -> std::result::Result<(f64, TrainedSketch), Skip> {
        if self.any_trained.load(Relaxed) && self.monitor.is_late() {
            return Err(Skip::OutOfTime);
        }
        let Round { elements, steps, .. } = ROUNDS[round];
        let effort = Effort { elements, steps, deadline };
        let outcome = self.data.train(&self.sketches[index].typed, effort)?;
        self.any_trained.store(true, Relaxed);
        Ok(outcome)
    }

    /// Trains again those of the best whose models a checkpoint left out.
    fn recall(&mut self) {
        let mut ranked = std::mem::take(&mut self.ranking.ranked);
        for one in ranked.iter_mut().take(REPORTED_SKETCHES).filter(|one| one.trained.is_none()) {
            one.trained =
                self.train(one.index, one.rounds - 1, None).ok().map(|(_, trained)| trained);
        }
        self.ranking.ranked = ranked;
    }

    /// When a round must end. Nothing ends before one sketch is trained.
    fn deadline(&self, round: usize) -> Option<Instant> {
        let deadline = self.monitor.deadline().filter(|_| self.any_trained.load(Relaxed))?;
        let allowed = deadline.saturating_duration_since(self.start);
        Some(self.start + allowed.mul_f64(ROUNDS[round].ends_by))
    }

    fn advance(&self, round: usize, by: usize, total: usize) {
        let done = self.done.fetch_add(by, Relaxed) + by;
        let stage = format!("training sketches, round {} of {}", round + 1, ROUNDS.len());
        self.monitor.report(&stage, done as u64, total as u64);
    }

    /// Sorts the ranking into tiers, each within the tolerance of its least loss, smallest first.
    /// Losses from different rounds are on different data, so only those of the last round that was
    /// reached decide the first tier.
    fn order(&mut self) {
        let ranked = &mut self.ranking.ranked[..];
        let last_round = ranked.iter().map(|entry| entry.rounds).max();
        let is_early = |entry: &RankedSketch| Some(entry.rounds) != last_round;
        let by_loss = |a: &RankedSketch, b: &RankedSketch| {
            a.loss.total_cmp(&b.loss).then(a.index.cmp(&b.index))
        };
        ranked.sort_by(|a, b| is_early(a).cmp(&is_early(b)).then(by_loss(a, b)));
        let mut start = 0;
        while let Some(best) = ranked.get(start) {
            let limit = best.loss.max(self.negligible) * (1.0 + self.settings.tolerance);
            let belongs =
                |entry: &&RankedSketch| entry.loss <= limit && (start > 0 || !is_early(entry));
            let end = start + ranked[start..].iter().take_while(belongs).count();
            ranked[start..end].sort_by_key(|entry| self.sketches[entry.index].size);
            if start == 0 {
                ranked[end..].sort_by(by_loss);
            }
            start = end;
        }
    }
}
