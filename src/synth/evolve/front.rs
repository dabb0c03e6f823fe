//! The last exam: ranks the finalists, and picks those that trade expansions, length and size best.

use itertools::Itertools;
use rand::Rng;

use super::course::Course;
use super::population::PARSIMONY;
use crate::error::Result;
use crate::program::Program;
use crate::run::Monitor;
use crate::synth::FrontPoint;
use crate::synth::exam::Marks;
use crate::synth::leaders::Candidate;
use crate::synth::loss::Loss;

/// The front holds nothing with more than this multiple of the leader's expansions.
const MAX_SLOWDOWN: f64 = 60.0;
/// A point stays only if it beats each better-ranked one by this factor in expansions, length or
/// size. That hides noise, and keeps the front short.
const MARGINS: [f64; 3] = [1.1, 1.05, 1.4];

/// The finalists that can run, best first, and the front by rising length.
pub(super) fn judge(
    course: &Course,
    finalists: &[Program],
    random: &mut impl Rng,
    monitor: &Monitor,
) -> Result<(Vec<Candidate>, Vec<FrontPoint>)> {
    monitor.report(&format!("ranking the finalists on size {}", course.puzzle().size()), 0, 0);
    let finalists = finalists.iter().unique_by(|program| program.to_string()).collect_vec();
    let (exam, survey) = (course.last_exam(random, monitor), course.survey(random, monitor));

    let cutoff = exam.score(finalists[0], f64::INFINITY).map_or(f64::INFINITY, |loss| 1.5 * loss);
    let candidate = |program: &Program, loss| Candidate {
        program: program.clone(),
        loss,
        size: program.size(),
    };
    let score = |one: &&Program| Some(candidate(one, exam.score(one, cutoff)?));
    let mut ranked = monitor.map("exam", &finalists, score)?.into_iter().flatten().collect_vec();
    let vocabulary = course.vocabulary();
    let price = |one: &Candidate| vocabulary.price_of_program(&one.program) as f64;
    let fitness = |one: &Candidate| one.loss.ln() + PARSIMONY * exam.magnification() * price(one);
    ranked.sort_by(|a, b| fitness(a).total_cmp(&fitness(b)).then_with(|| a.rank(b)));
    let mut ranked = ranked.into_iter().unique_by(|one| one.loss.to_bits()).collect_vec();
    if ranked.is_empty() && monitor.is_late() {
        ranked.push(candidate(finalists[0], survey.usual_expansions));
    }

    let in_order = ranked.iter().map(|one| &one.program).chain(finalists);
    let in_order = in_order.unique_by(|program| program.to_string()).collect_vec();
    let cutoff = MAX_SLOWDOWN * survey.usual_expansions;
    let marks = monitor.map("survey", &in_order, |program| survey.marks(program, cutoff))?;
    let marked = in_order.into_iter().zip(marks).filter_map(|(one, marks)| Some((one, marks?)));
    let front = front(marked.collect());
    Ok((ranked, front))
}

fn front(marked: Vec<(&Program, Marks)>) -> Vec<FrontPoint> {
    let solved = marked.first().map_or(1.0, |(_, marks)| 0.95 * marks.solved);
    let point = |(program, marks): (&Program, Marks)| FrontPoint {
        program: program.clone(),
        size: program.size(),
        expanded: marks.expanded,
        cost: marks.length,
        test: None,
    };
    let points =
        marked.into_iter().filter(|(_, marks)| marks.solved >= solved && marks.solved > 0.0);
    let points = points.map(point).collect_vec();
    let figures = |point: &FrontPoint| [point.expanded, point.cost, point.size as f64];
    let covers = |a: &FrontPoint, b: &FrontPoint, margins: [f64; 3]| {
        itertools::izip!(figures(a), figures(b), margins).all(|(a, b, margin)| a <= b * margin)
    };
    let is_beaten = |point: &FrontPoint| {
        points
            .iter()
            .any(|other| covers(other, point, [1.0; 3]) && figures(other) != figures(point))
    };
    let mut front: Vec<FrontPoint> = Vec::new();
    for point in points.iter().filter(|point| !is_beaten(point)) {
        if !front.iter().any(|kept| covers(kept, point, MARGINS)) {
            front.push(point.clone());
        }
    }
    front.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    front
}
