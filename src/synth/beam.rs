//! The default search's loss for beam search: the cost of the solutions that a beam finds.

use super::exam::{Exam, Marks, Weighing};
use super::work::MAX_EXPANSION;
use crate::program::Program;
use crate::search::Beam;

/// Local search tells losses apart by about a tenth, but good solutions differ by a hundredth. So
/// the loss is this power of their cost.
const COST_POWER: f64 = 16.0;
/// That magnifies luck too, so a longer formula must gain this many times as much as for IDA*.
pub(super) const MAGNIFICATION: f64 = 3.0;
/// One instance's cost is taken to stray from the mean by no more than this share.
const SPREAD: f64 = 0.3;
/// A beam is given up once it is this many times as deep as a usual solution is long.
const PATIENCE: f64 = 10.0;
/// Before any solution is known, it may go this deep.
const LEAST_DEPTH: u64 = 500;
/// The modelled work of a beam for each state, besides scoring its children.
const STATE_WORK: f64 = 40.0;
/// Wider beams solve small puzzles as well with a poor heuristic as with a good one.
const SCREENING_WIDTH: usize = 4;

/// The narrow beam that every candidate for a sketch is tried with.
pub(super) fn screening(beam: Option<Beam>) -> Option<Beam> {
    beam.map(|beam| Beam::new(beam.width.min(SCREENING_WIDTH)))
}

/// A limit on expansions that was set for IDA*, raised so that a beam can go deep.
pub(super) fn limit_for(beam: Option<Beam>, limit: u64) -> u64 {
    beam.map_or(limit, |beam| limit.max(LEAST_DEPTH * beam.width as u64))
}

/// How a heuristic does in an exam with a beam. This too is a race, which drops a candidate once it
/// is unlikely to make the cut-off.
pub(super) fn marks(exam: &Exam, beam: Beam, program: &Program, cutoff: f64) -> Option<Marks> {
    let (kernel, modelled) = exam.kernel(program)?;
    let work = STATE_WORK + kernel.operations / 4.0;
    // When time counts, a slower heuristic gets a beam that is as much narrower.
    let share = if exam.weighing.counts_operations { STATE_WORK / work } else { 1.0 };
    let width = (beam.width as f64 * share).round();
    if cutoff.is_finite() && (width < 1.0 || modelled > MAX_EXPANSION) {
        return None;
    }
    let width = width.max(1.0);
    let kernel = kernel.with_beam(Beam { width: width as usize, ..beam }).ok()?;
    let mut searcher = kernel.searcher();

    let weighing = Weighing { length_power: COST_POWER, ..exam.weighing };
    let usual_cost = weighing.usual_length.max(1.0);
    let greatest_mean = usual_cost * (cutoff / exam.usual_expansions).powf(1.0 / COST_POWER);
    let deepest = (PATIENCE * usual_cost).max(LEAST_DEPTH as f64);
    let count = exam.starts.len() as f64;
    let (mut total, mut squares, mut expanded, mut solved) = (0.0, 0.0, 0.0, 0.0);
    for (start, done) in exam.starts.iter().zip(1..) {
        let done = f64::from(done);
        let allowed = greatest_mean * count.min(done + SPREAD * done.sqrt());
        // Every move costs at least 1, so a beam that is deeper than its budget has lost.
        let tally = searcher.search(start, (deepest.min(allowed - total) * width).ceil() as u64);
        exam.meter.charge((STATE_WORK + modelled) * (tally.expanded + 10) as f64);
        let cost = tally.end.map(|()| exam.puzzle.cost_of(searcher.path(&tally)) as f64);
        solved += f64::from(cost.is_ok());
        expanded += tally.expanded as f64;
        total += cost.unwrap_or(deepest);
        squares += cost.unwrap_or(deepest).powi(2);
        if total > allowed || exam.monitor.is_late() {
            return None;
        }
    }
    let mean = (total / count).max(1.0);
    let marks = Marks {
        loss: exam.usual_expansions * weighing.factor(mean),
        solved: solved / count,
        expanded: (expanded / count).max(1.0),
        median: (expanded / count).max(1.0),
        work: STATE_WORK + modelled,
        variation: COST_POWER * (squares / count / mean.powi(2) - 1.0).max(0.0).sqrt(),
        length: if solved > 0.0 {
            (total - (count - solved) * deepest) / solved
        } else {
            usual_cost
        },
    };
    (marks.loss <= cutoff).then_some(marks)
}
