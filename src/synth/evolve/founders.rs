//! The heuristics that local search starts from.

use itertools::Itertools;
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;

use super::course::Course;
use super::formula::Formula;
use super::mutate::Mutator;
use super::samples::Samples;
use super::{Refinement, Stream};
use crate::error::Result;
use crate::program::Program;
use crate::puzzle::PuzzleFamily;
use crate::run::{Monitor, Shard};
use crate::sketch::Sketch;
use crate::synth::searches::fill_sketches;
use crate::synth::{Candidate, Expansions, Settings, beam};

/// Enumeration cannot afford weights, so each of its winners also enters with this one.
const HEAVIER: f64 = 2.5;
/// Digits are smaller than what they come from, so a body on digits is tried at these weights.
const DIGIT_WEIGHTS: [f64; 2] = [2.0, 4.0];
/// How many random formulas join a search that has few others.
const INVENTED: usize = 300;

pub(super) struct Founders {
    pub programs: Vec<Program>,
    /// Those that enumeration found, best first.
    pub filled: Vec<Candidate>,
    /// How many it scored.
    pub candidates: u64,
}

impl Founders {
    /// Fills each sketch by itself, so that each has survivors.
    pub fn find(
        family: &PuzzleFamily,
        settings: &Settings,
        refinement: &Refinement,
        sketches: &[Sketch],
        course: &Course,
        monitor: &Monitor,
    ) -> Result<Self> {
        let vocabulary = &course.vocabulary();
        let mut random = Stream::Founders.random(settings.seed, Shard::WHOLE);
        let mut loss = Expansions::new(family, settings.rungs[0], settings.seed, 0)?
            .with_beam(beam::screening(settings.beam));
        loss.starts = course.starts(0, loss.starts.len() as f64, &mut random);
        let mutates = refinement.effort > 0.0;
        let filling = monitor.share(if mutates { 0.2 } else { 0.7 });
        let (mut candidates, mut filled) = (0, Vec::new());
        for (done, sketch) in sketches.chunks(1).enumerate() {
            let monitor = &filling.share(1.0 / (sketches.len() - done) as f64);
            let own = fill_sketches(family, settings, sketch, &loss, monitor)?;
            candidates += own.0;
            filled.extend(own.1);
        }
        filled.sort_by(Candidate::rank);

        let mut programs = refinement.from.clone();
        programs.extend(filled.iter().map(|candidate| candidate.program.clone()));
        if !mutates {
            return Ok(Self { programs, filled, candidates });
        }
        programs.extend(formulas(&filled).filter_map(|one| one.scaled(HEAVIER).program()));
        if !vocabulary.bases().is_empty() {
            // How a body does on whole tokens says little of how it does on digits, so all go on.
            let smallest = Settings { body_size: 2, survivors: 100, ..settings.clone() };
            let small = fill_sketches(family, &smallest, sketches, &loss, &monitor.share(0.05))?.1;
            let split = formulas(&small).flat_map(|formula| vocabulary.in_digits(&formula));
            let weighted = split.cartesian_product(DIGIT_WEIGHTS);
            programs.extend(weighted.filter_map(|(one, weight)| one.scaled(weight).program()));
        }
        if refinement.from.is_empty() && programs.len() < settings.survivors {
            let samples = &Samples::new(course.puzzle(), 6, &mut random);
            let random = ChaCha8Rng::seed_from_u64(random.random());
            let mut mutator = Mutator { random, vocabulary, samples, donor: None };
            programs.extend((0..INVENTED).filter_map(|_| mutator.invent()?.program()));
        }
        Ok(Self { programs, filled, candidates })
    }
}

fn formulas(candidates: &[Candidate]) -> impl Iterator<Item = Formula> {
    candidates.iter().filter_map(|candidate| Formula::of(&candidate.program))
}
