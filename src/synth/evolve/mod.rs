//! The default search's last stage: improves the filled sketches by local search, on growing sizes.
//!
//! `founders` gives the first heuristics, and `rounds` improves them in two ways: `population` breeds
//! with the changes of `mutate` and `bodies`, and `tuning` weighs the new terms of `offers`, most of
//! which come from `library`. `course` sets the exams and decides when to climb. `blend` averages
//! several searches, and `polish` and `front` pick what to report.

mod blend;
mod bodies;
mod course;
mod formula;
mod founders;
mod front;
mod library;
mod loops;
mod mutate;
mod offers;
mod polish;
mod population;
mod rounds;
mod samples;
mod simplify;
#[cfg(test)]
mod tests;
mod tuning;
mod turn;
mod vocabulary;

use itertools::Itertools;
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::exam::Objective;
use super::work::Meter;
use super::{Candidate, FrontPoint, Settings};
use crate::error::{Result, refuse};
use crate::graph::Scalar;
use crate::program::{Program, Rounding};
use crate::puzzle::PuzzleFamily;
use crate::run::{Monitor, Shard};
use crate::sketch::Sketch;
use course::{Course, Standing};
use formula::Formula;
use founders::Founders;

/// The settings of the default search's last stage.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Refinement {
    /// The work spent on local search, where 1 is a few CPU-minutes. With 0 the heuristics are only
    /// ranked, and so stay inside the grammar or sketch.
    pub effort: f64,
    /// Heuristics to start from.
    pub from: Vec<Program>,
    /// What is minimised.
    pub objective: Objective,
    /// A cap on the mean length of solutions, as a formula such as `1.5 * len`.
    pub max_length: Option<Program>,
    /// The size to train up to, unless the puzzle has none so small. Without it, the search goes up to
    /// 40 for as long as it masters each size.
    pub largest_size: Option<usize>,
    /// The most terms in a heuristic, unless one that it started from has more.
    pub terms: usize,
    /// The share of the work that goes to tuning weights and offering new terms, from 0 to 0.9.
    pub tuning: f64,
}

impl Default for Refinement {
    fn default() -> Self {
        Self {
            effort: 1.0,
            from: Vec::new(),
            objective: Objective::default(),
            max_length: None,
            largest_size: None,
            terms: 10,
            tuning: 0.75,
        }
    }
}

impl Refinement {
    /// No size above this is trained on.
    pub(super) fn largest(&self) -> usize {
        self.largest_size.unwrap_or(40)
    }

    pub(super) fn check(&self, family: &PuzzleFamily) -> Result<()> {
        if !(0.0..=1e6).contains(&self.effort) {
            refuse!("effort must be between 0 and 1,000,000");
        }
        if !(1..=500).contains(&self.largest()) {
            refuse!("largest_size must be between 1 and 500");
        }
        if !(1..=30).contains(&self.terms) {
            refuse!("terms must be between 1 and 30");
        }
        if !(0.0..=0.9).contains(&self.tuning) {
            refuse!("tuning must be between 0 and 0.9");
        }
        for program in self.from.iter().chain(&self.max_length) {
            program.typed(Some(family), Scalar::Int, Rounding::Up)?;
        }
        if let Some(program) = self.from.iter().find(|program| Formula::of(program).is_none()) {
            refuse!(
                "{} cannot be mutated: with its definitions written out it passes 1,000 operators \
                 and leaves, or one map hides another's variables",
                program.source.name
            );
        }
        Ok(())
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Refined {
    /// Best first.
    pub best: Vec<Candidate>,
    pub front: Vec<FrontPoint>,
    /// How many distinct candidates were scored.
    pub candidates: u64,
    /// The sizes that were trained on, rising.
    pub sizes: Vec<usize>,
}

impl From<(u64, Vec<Candidate>)> for Refined {
    fn from((candidates, best): (u64, Vec<Candidate>)) -> Self {
        Self { best, candidates, ..Self::default() }
    }
}

/// What one shard found. Shards start alike, and differ in their random changes.
#[derive(Serialize, Deserialize)]
pub(super) struct Island {
    /// Likely best first.
    finalists: Vec<Program>,
    /// What enumeration found, with the sizes that the grammar gives.
    filled: Vec<Candidate>,
    standing: Standing,
    candidates: u64,
}

/// The uses of random numbers. Each has a stream of its own, and none is that of `solve --random`.
enum Stream {
    Founders,
    Polishing,
    LastExam,
    Turn(u64),
}

impl Stream {
    fn random(self, seed: u64, shard: Shard) -> ChaCha8Rng {
        let number = match self {
            Self::Founders => 0,
            Self::Polishing => 1,
            Self::LastExam => 2,
            Self::Turn(turn) => 3 + turn,
        };
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(u64::from(shard.number()) << 40 | number);
        random
    }
}

/// Fills the sketches, and refines the best.
pub(super) fn explore(
    family: &PuzzleFamily,
    settings: &Settings,
    refinement: &Refinement,
    sketches: &[Sketch],
    monitor: &Monitor,
) -> Result<Island> {
    let meter = Meter::default();
    let mut course = Course::new(family, settings, refinement, &meter)?;
    let Founders { programs: founders, filled, candidates } =
        Founders::find(family, settings, refinement, sketches, &course, monitor)?;
    // With no mutation, shards divide the enumeration, and `judge` ranks what they all found.
    if founders.is_empty() || refinement.effort == 0.0 {
        return Ok(Island { finalists: Vec::new(), filled, standing: course.standing, candidates });
    }
    // A shard has no last exam to leave time for.
    let monitor = &monitor.share(if monitor.shard() == Shard::WHOLE { 0.82 } else { 1.0 });
    let mut found = rounds::run(&mut course, &founders, settings.seed, true, &monitor.share(0.94))?;
    let mut random = Stream::Polishing.random(settings.seed, monitor.shard());
    // The last exam is set for the best heuristic, not for the one with the shortest solutions.
    (0..3).for_each(|_| course.gauge(&found.finalists[0], &mut random, monitor));
    if blend::pays(&course, monitor) {
        blend::blend(&course, &founders, &mut found, &mut random, &monitor.share(0.7))?;
    }
    let finalists = [found.finalists, found.shortened].concat();
    let finalists = polish::polished(&course, &finalists, &mut random, monitor);
    let candidates = candidates + found.candidates;
    Ok(Island { finalists, filled, standing: course.standing, candidates })
}

/// Ranks all islands' finalists together, on the highest level that any of them reached.
pub(super) fn judge(
    family: &PuzzleFamily,
    settings: &Settings,
    refinement: &Refinement,
    islands: &[Island],
    monitor: &Monitor,
) -> Result<Refined> {
    let meter = Meter::default();
    let mut course = Course::new(family, settings, refinement, &meter)?;
    let filled = islands.iter().flat_map(|island| &island.filled).collect_vec();
    let islands = islands.iter().sorted_by(|a, b| a.standing.rank(&b.standing)).collect_vec();
    let mut finalists = islands.iter().flat_map(|island| island.finalists.clone()).collect_vec();
    if refinement.effort == 0.0 {
        let filled = filled.iter().copied().sorted_by(|a, b| a.rank(b));
        let filled = filled.take(settings.survivors * settings.sketches).map(|one| &one.program);
        let founders = refinement.from.iter().chain(filled).cloned().collect_vec();
        if founders.is_empty() {
            return Ok(Refined::default());
        }
        finalists = rounds::run(&mut course, &founders, settings.seed, false, &monitor.share(0.7))?
            .finalists;
    } else if let Some(island) = islands.first() {
        course.standing = island.standing.clone();
    }
    if finalists.is_empty() {
        return Ok(Refined::default());
    }
    finalists.extend(refinement.from.iter().cloned());

    let mut random = Stream::LastExam.random(settings.seed, Shard::WHOLE);
    let (mut best, front) = front::judge(&course, &finalists, &mut random, &monitor.share(0.55))?;
    for candidate in &mut best {
        let own = filled.iter().find(|filled| filled.program == candidate.program);
        candidate.size = own.map_or(candidate.size, |filled| filled.size);
    }
    let candidates = islands.iter().map(|island| island.candidates).sum();
    Ok(Refined { best, front, candidates, sizes: course.sizes() })
}
