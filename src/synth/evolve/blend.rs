//! Averages the leaders of several searches.
//!
//! On a hard size, many sets of weights do equally well, and one search drifts among them. Those at
//! the edges fail on larger sizes, and nothing on this size shows which. Their mean lies in the middle.

use rand::prelude::*;

use super::Refinement;
use super::course::Course;
use super::formula::Formula;
use super::rounds::{self, State};
use super::samples::Samples;
use super::tuning::Tuning;
use super::vocabulary::Vocabulary;
use crate::error::Result;
use crate::program::Program;
use crate::run::{Monitor, Stop};
use crate::synth::loss::Loss;
use crate::synth::work::Meter;

/// So many more searches are run, each with this share of the effort.
const SEARCHES: usize = 4;
const EFFORT: f64 = 0.25;
/// With less effort than this, they would end too poor to help.
const LEAST_EFFORT: f64 = 0.5;
/// The mean is refused at this multiple of the leader's loss, as when unlike formulas were mixed.
const LENIENCE: f64 = 1.5;

/// The weight that drifts most is the spread's, so only a puzzle that has one repays the searches.
/// A run that a cap has already cut short has nothing to spare for them.
pub(super) fn pays(course: &Course, monitor: &Monitor) -> bool {
    course.is_hard()
        && monitor.stop() == Stop::Finished
        && course.refinement.effort >= LEAST_EFFORT
        && !course.vocabulary().library.spread.is_empty()
}

/// Searches again from the `founders`. The mean of all the leaders replaces the finalists that were
/// `found`, if it is any good. They would only add luck to the last exam.
pub(super) fn blend(
    course: &Course,
    founders: &[Program],
    found: &mut State,
    random: &mut impl Rng,
    monitor: &Monitor,
) -> Result<()> {
    let refinement =
        Refinement { effort: EFFORT * course.refinement.effort, ..course.refinement.clone() };
    let mut leaders = vec![found.finalists[0].clone()];
    for done in 0..SEARCHES {
        let (meter, clock) = (Meter::default(), monitor.share(1.0 / (SEARCHES - done) as f64));
        let (mut own, seed) = (course.afresh(&refinement, &meter), random.random());
        let search = |clock: &Monitor| rounds::run(&mut own, founders, seed, false, clock);
        let mut other = clock.stage(&format!("search {done}"), search)?;
        found.candidates += other.candidates;
        // A resumed run skips a finished search, and leaves `own` at the foot.
        if other.standing.level() == course.standing.level() {
            leaders.push(other.finalists.swap_remove(0));
        }
    }
    let samples = Samples::new(course.puzzle(), 60, random);
    let exam = course.last_exam(random, monitor);
    let is_good = |mean: &Program| {
        let leader = exam.score(&leaders[0], f64::INFINITY);
        leader.and_then(|loss| exam.score(mean, LENIENCE * loss)).is_some()
    };
    let mean = mean(&leaders, course.refinement.terms, &course.vocabulary(), &samples);
    if let Some(mean) = mean.filter(is_good) {
        found.finalists = vec![mean];
    }
    Ok(())
}

/// Of those that have a root if the first has, unless it is alone. It is pruned as a tuning is.
pub(super) fn mean(
    programs: &[Program],
    max_terms: usize,
    vocabulary: &Vocabulary,
    samples: &Samples,
) -> Option<Program> {
    let formulas: Vec<Formula> = programs.iter().filter_map(Formula::of).collect();
    let first = formulas.first()?;
    let alike = || formulas.iter().filter(|formula| formula.is_rooted == first.is_rooted);
    let (mut mean, count) = (first.with_terms([]), alike().count() as f64);
    (count > 1.0).then_some(())?;
    for term in alike().flat_map(|formula| &formula.terms) {
        mean.add(term.weight / count, &term.value);
    }
    let mut tuning = Tuning::new(&mean, std::iter::empty(), 0, vocabulary, samples)?;
    tuning.prune(max_terms.max(first.terms.len()));
    tuning.finish().program()
}
