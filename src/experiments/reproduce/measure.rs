//! Runs each method's heuristics on the test instances of one size, within an allowance of CPU time.

use std::time::Duration;

use cpu_time::ThreadTime;
use itertools::Itertools;

use super::Scale;
use super::methods::{Contender, Role};
use crate::error::Result;
use crate::experiments::{Attempt, Stopwatch};
use crate::heuristic::Heuristic;
use crate::puzzle::Puzzle;
use crate::search::Solver;
use crate::synth::Status;

/// The expansions that show how slow a model is.
const PILOT: u64 = 20;
/// A model's limit is lowered until each seed can afford to fail on this many instances.
const LEAST_INSTANCES: f64 = 2.0;
/// But not below this many expansions for each token.
const LEAST_LIMIT_PER_TOKEN: u64 = 2;

/// Every method on the same instances of one puzzle and size.
pub(super) struct Panel {
    pub puzzle: String,
    pub size: usize,
    pub limit: u64,
    pub lines: Vec<Line>,
}

/// One method's results.
pub(super) struct Line {
    pub name: String,
    pub role: Role,
    pub limit: u64,
    /// For each seed, its attempts at the panel's first instances.
    pub runs: Vec<Vec<Attempt>>,
}

impl Panel {
    pub fn measure(
        puzzle: &Puzzle,
        limit: u64,
        contenders: &[Contender],
        scale: &Scale,
        watch: &(dyn Fn(Status) + Sync),
    ) -> Result<Self> {
        let starts = puzzle.random_states(scale.instances, scale.settings.seed);
        let (name, size) = (puzzle.family.name(), puzzle.size);
        let line = |(done, contender)| {
            let stage = &format!("{name}: solving instances of size {size}");
            watch(Status { stage, done, total: contenders.len() as u64 });
            Line::measure(contender, puzzle, &starts, limit, scale.allowance)
        };
        let lines = (0..).zip(contenders).map(line).try_collect()?;
        Ok(Self { puzzle: name.to_owned(), size, limit, lines })
    }
}

impl Line {
    fn measure(
        Contender { name, role, heuristics }: &Contender,
        puzzle: &Puzzle,
        starts: &[Vec<i16>],
        mut limit: u64,
        allowance: f64,
    ) -> Result<Self> {
        // Seeds that found the same program share its run.
        let first_alike = |seed: usize| {
            let is_alike = |&other: &usize| match (&heuristics[other], &heuristics[seed]) {
                (Heuristic::Program(one), Heuristic::Program(other)) => one == other,
                _ => false,
            };
            (0..seed).find(is_alike).unwrap_or(seed)
        };
        let firsts = (0..heuristics.len()).map(first_alike).collect_vec();
        let allowance = allowance / firsts.iter().unique().count() as f64;
        let solvers: Vec<Solver> =
            heuristics.iter().map(|heuristic| Solver::new(puzzle, heuristic)).try_collect()?;
        for (heuristic, solver) in heuristics.iter().zip(&solvers) {
            if let Heuristic::Model(_) = heuristic {
                limit = limit.min(affordable_limit(solver, &starts[0], allowance)?);
            }
        }
        let mut runs: Vec<Vec<Attempt>> = Vec::new();
        for (solver, first) in solvers.iter().zip(firsts) {
            let shared = runs.get(first).cloned();
            runs.push(shared.map_or_else(|| run(solver, starts, limit, allowance), Ok)?);
        }
        Ok(Self { name: name.clone(), role: *role, limit, runs })
    }
}

/// The limit that a model can afford, to one significant digit.
fn affordable_limit(solver: &Solver, start: &[i16], allowance: f64) -> Result<u64> {
    let clock = ThreadTime::now();
    let expanded = solver.solve(start, Some(PILOT))?.expanded.max(1);
    let each = clock.elapsed().as_secs_f64() / expanded as f64;
    let limit = (allowance / LEAST_INSTANCES / each) as u64;
    let limit = limit.max(LEAST_LIMIT_PER_TOKEN * start.len() as u64);
    Ok(limit - limit % 10_u64.pow(limit.ilog10()))
}

/// Attempts at the first instances, until they or the allowance are used up.
fn run(solver: &Solver, starts: &[Vec<i16>], limit: u64, allowance: f64) -> Result<Vec<Attempt>> {
    let (mut attempts, mut spent) = (Vec::new(), Duration::ZERO);
    while attempts.len() < starts.len() && spent.as_secs_f64() < allowance {
        // Batches grow, so that threads stay busy and the allowance is overrun by little.
        let rest = &starts[attempts.len()..];
        let batch = &rest[..rest.len().min((attempts.len() / 8).max(2))];
        let stopwatch = Stopwatch::start(batch.len());
        let outcomes = solver.solve_all_watched(
            batch,
            Some(limit),
            |_, _| {},
            |at, _| stopwatch.finish(at),
        )?;
        for (outcome, time) in outcomes.iter().zip(stopwatch.times()) {
            attempts.push(Attempt::new(outcome, time));
            spent += time;
        }
    }
    Ok(attempts)
}
