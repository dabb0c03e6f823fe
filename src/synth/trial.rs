//! Tries the heuristics that were found, and the known ones, on a size that was not trained on.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::expansions::Expansions;
use super::leaders::Candidate;
use super::monitor::Monitor;
use super::work::Work;
use super::{FrontPoint, KnownHeuristic, Rung, Settings};
use crate::error::Result;
use crate::graph::Scalar;
use crate::program::{Program, Rounding};
use crate::puzzle::PuzzleFamily;
use crate::syntax::Expr;

const INSTANCES: usize = 50;
const LIMIT: u64 = 100_000;
/// A puzzle with many moves gets a lower limit, at which a search looks at this many children.
const CHILDREN: u64 = 10_000_000;
/// So does a slow heuristic: its search takes this much work, if that leaves so many expansions.
const WORK: f64 = 1e8;
const LEAST_LIMIT: f64 = 10_000.0;
/// The test size grows by about this factor, up to the largest, while the best heuristic copes.
const GROWTH: f64 = 1.4;
const LARGEST: usize = 100;
/// Streams of instances that no rung has.
const PROBING_STREAM: u64 = 1 << 16;
const TEST_STREAM: u64 = PROBING_STREAM + 1;

/// How a heuristic did on the test instances.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// How many it solved within the limit.
    pub solved: usize,
    /// The mean expansions over all of them.
    pub expanded: f64,
    /// The mean cost of its solutions.
    pub cost: Option<f64>,
}

pub(super) struct Trial {
    pub rung: Rung,
    /// For each heuristic found, unless it cannot run at this size or time ran out.
    pub scores: Vec<Option<Score>>,
    pub known: Vec<KnownHeuristic>,
}

pub(super) fn run(
    family: &PuzzleFamily,
    settings: &Settings,
    trained: &[usize],
    found: &[Candidate],
    front: &mut [FrontPoint],
    monitor: &Monitor,
) -> Result<Trial> {
    let size = match settings.test_size {
        Some(size) => size,
        None => monitor.share(0.3).stage("test size", |monitor| {
            reachable_size(family, settings, trained, &found[0].program, monitor)
        })?,
    };
    let limit = super::beam::limit_for(settings.beam, limit(family, size, &found[0].program)?);
    let rung = Rung { size, instances: INSTANCES, limit };
    monitor.report(&format!("testing on size {size}"), 0, 0);
    let test = Expansions::new(family, rung, settings.seed, TEST_STREAM)?
        .with_beam(settings.beam)
        .until(monitor.alarm());
    let score = |program: &Program| {
        monitor.stage(&format!("test of {program}"), |monitor| Ok(score(&test, program, monitor)))
    };
    let scores = found.iter().map(|candidate| score(&candidate.program)).collect::<Result<_>>()?;
    for point in front {
        point.test = score(&point.program)?;
    }
    let mut known = Vec::new();
    for (name, program) in Program::shipped_for(family) {
        let multiple = monitor
            .stage(&format!("multiple of {name}"), |monitor| {
                Ok(best_multiple(&test, &program, monitor))
            })?
            .map(|(weight, program)| (format!("{weight} * {name}"), program));
        for (name, program) in [(name.to_owned(), program)].into_iter().chain(multiple) {
            known.push(KnownHeuristic { name, test: score(&program)?, program });
        }
    }
    Ok(Trial { rung, scores, known })
}

fn limit(family: &PuzzleFamily, size: usize, best: &Program) -> Result<u64> {
    let puzzle = family.at_size(size)?;
    let branching = if puzzle.has_conditions() { 1 } else { puzzle.moves.len().max(1) };
    let typed = best.typed(Some(family), Scalar::Int, Rounding::Up)?.at_size(size);
    let affordable = WORK / Work::least(best, &typed, &puzzle, LIMIT as f64).expansion;
    Ok(LIMIT.min(CHILDREN / branching as u64).min(affordable.max(LEAST_LIMIT) as u64))
}

/// The next size up from the rungs, and then each further one that `best` solves with ease.
fn reachable_size(
    family: &PuzzleFamily,
    settings: &Settings,
    climbed: &[usize],
    best: &Program,
    monitor: &Monitor,
) -> Result<usize> {
    let trained = settings
        .rungs
        .iter()
        .map(|rung| rung.size)
        .chain(settings.training.iter().map(|one| one.size));
    let trained = trained.chain(climbed.iter().copied()).max().unwrap_or(0);
    let above = |size: usize| {
        family
            .sizes()
            .find(|&larger| larger as f64 >= GROWTH * size as f64 && larger % 2 == size % 2)
    };
    let any_above = |size: usize| family.sizes().find(|&larger| larger > size);
    let next = |&size: &usize| {
        [above(size).filter(|&larger| larger <= 2 * size), any_above(size)]
            .into_iter()
            .flatten()
            .next()
    };
    let mut sizes = std::iter::successors(next(&trained), next);
    let mut chosen = sizes.next().unwrap_or(trained);
    for size in sizes.take_while(|&size| size <= LARGEST && !monitor.is_late()) {
        let limit = limit(family, size, best)?;
        let probe = Expansions::new(
            family,
            Rung { size, instances: 8, limit },
            settings.seed,
            PROBING_STREAM,
        )?
        .with_beam(settings.beam)
        .until(monitor.alarm());
        if probe.score_in_parallel(best, limit as f64 / 10.0).is_none() {
            break;
        }
        chosen = size;
    }
    Ok(chosen)
}

/// The integer multiple of a known heuristic that does best, unless that is the heuristic itself.
fn best_multiple(
    test: &Expansions,
    program: &Program,
    monitor: &Monitor,
) -> Option<(i64, Program)> {
    let (mut best, mut cutoff) = (None, test.limit as f64);
    // Middling weights tend to win, and trying them first lets the others be cut off early.
    for weight in [3, 2, 4, 5, 6, 7, 8, 9, 10, 1].into_iter().take_while(|_| !monitor.is_late()) {
        let multiple = program.times(Expr::int(weight)).ok()?;
        if let Some(loss) =
            test.score_in_parallel(&multiple, cutoff).filter(|&loss| loss < cutoff || weight == 1)
        {
            (best, cutoff) = (Some((weight, multiple)), loss);
        }
    }
    best.filter(|&(weight, _)| weight > 1)
}

fn score(test: &Expansions, program: &Program, monitor: &Monitor) -> Option<Score> {
    let kernel = (!monitor.is_late()).then(|| test.kernel(program).ok())??;
    let outcomes = test.starts.par_iter().with_max_len(1).map_init(
        || kernel.searcher(),
        |searcher, start| {
            let tally = (!monitor.is_late()).then(|| searcher.search(start, test.limit))?;
            Some((
                tally.expanded,
                tally.end.ok().map(|()| test.puzzle.cost_of(searcher.path(&tally))),
            ))
        },
    );
    let outcomes: Vec<(u64, Option<u64>)> = outcomes.collect::<Option<_>>()?;
    Some(Score::of(&outcomes))
}

impl Score {
    /// From each instance's expansions, and its solution's cost if it was solved.
    pub(crate) fn of(outcomes: &[(u64, Option<u64>)]) -> Self {
        let costs: Vec<u64> = outcomes.iter().filter_map(|&(_, cost)| cost).collect();
        Self {
            solved: costs.len(),
            expanded: outcomes.iter().map(|&(expanded, _)| expanded).sum::<u64>() as f64
                / outcomes.len() as f64,
            cost: (!costs.is_empty())
                .then(|| costs.iter().sum::<u64>() as f64 / costs.len() as f64),
        }
    }
}
