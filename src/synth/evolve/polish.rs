//! Readies the finalists for the last exam, and adds variants that only so long an exam can judge.

use itertools::Itertools;
use rand::Rng;
use rayon::prelude::*;

use super::course::Course;
use super::formula::Formula;
use super::samples::Samples;
use super::simplify::simplified;
use crate::program::Program;
use crate::run::Monitor;

/// How many of the best also enter with both ends paired, which gains a move or so.
const CLOSED: usize = 6;
/// The best and the shortest also enter at these heights. Short exams miss the rare traps that a
/// taller formula avoids, and a lower one finds shorter solutions.
const HEIGHTS: [f64; 8] = [1.45, 1.3, 1.15, 0.9, 0.8, 0.7, 0.6, 0.5];

/// `finalists` has the likely best first, and the one with the shortest solutions last.
pub(super) fn polished(
    course: &Course,
    finalists: &[Program],
    random: &mut impl Rng,
    monitor: &Monitor,
) -> Vec<Program> {
    let vocabulary = course.vocabulary();
    let sample = |puzzle| Samples::new(puzzle, 24, random);
    let samples = course.puzzles().rev().take(2).map(sample).collect_vec();
    let distinct = finalists.iter().unique_by(|program| program.to_string()).collect_vec();
    let polish = |program: &&Program| {
        let formula = Formula::of(program)?;
        let formula =
            if monitor.is_late() { formula } else { simplified(&formula, &vocabulary, &samples) };
        Some(formula.with_near_weights_whole().with_positive_counts())
    };
    let formulas: Vec<Option<Formula>> = distinct.par_iter().map(polish).collect();
    let closed = formulas.iter().take(CLOSED).flatten().map(Formula::with_both_ends);
    let ends = [formulas.first(), formulas.last()].into_iter().flatten().flatten();
    let ends = ends.filter(|_| !vocabulary.is_scale_free);
    let rescaled =
        ends.cartesian_product(HEIGHTS).map(|(one, factor)| one.clone().heightened(factor));

    let size = course.puzzle().size();
    let leader = formulas.first().and_then(Option::as_ref);
    let fewer = leader.into_iter().flat_map(|leader| with_fewer_terms(leader, &samples[0]));
    let grows = leader.is_some_and(|leader| course.wants_proportion(leader, random));
    let written = |formula: &Formula| match () {
        () if grows => formula.in_proportion(size).program(),
        () if vocabulary.is_scale_free => formula.clone().with_whole_weights().program(),
        () => formula.program(),
    };
    let own = formulas.iter().zip(distinct);
    let own = own.map(|(formula, program)| {
        formula.as_ref().and_then(written).unwrap_or_else(|| program.clone())
    });
    own.chain(rescaled.chain(closed).chain(fewer).filter_map(|formula| written(&formula))).collect()
}

/// A formula's first term, its first two, and so on, each weighed to stand as tall as the whole.
fn with_fewer_terms(formula: &Formula, samples: &Samples) -> impl Iterator<Item = Formula> {
    let height = |formula: &Formula| Some(samples.of_formula(formula)?.height());
    (1..formula.terms.len()).filter_map(move |count| {
        let first = formula.with_terms(formula.terms[..count].iter().cloned());
        let ratio = Some(height(formula)? / height(&first)?).filter(|ratio| ratio.is_normal())?;
        Some(first.scaled(ratio))
    })
}
