//! The instances and search settings that `solve` and `compare` share.

use std::path::PathBuf;

use std::time::Duration;

use clap::{ArgGroup, Args, value_parser};
use itertools::Itertools;
use neurosketch::experiments::Stopwatch;
use neurosketch::{
    Beam, Drawing, Error, FastPath, Heuristic, Instance, Outcome, Puzzle, PuzzleFamily, Result,
    Solver,
};
use rayon::prelude::*;

use crate::options::{Algorithm, Threads, count};
use crate::watch::Watch;

/// The most tokens that `--random` may draw in all.
const MAX_RANDOM_TOKENS: usize = 100_000_000;

#[derive(Args)]
#[command(group = ArgGroup::new("source").required(true))]
pub struct SearchOptions {
    /// A file with one instance a line, or - for standard input.
    #[arg(long, value_name = "FILE", group = "source")]
    instances: Option<PathBuf>,
    /// Draws this many solvable instances instead.
    #[arg(long, value_name = "COUNT", group = "source")]
    #[arg(value_parser = value_parser!(u32).range(1..=10_000_000))]
    random: Option<u32>,
    /// The number of tokens; with --random, also several, as in 10,20,30. A file of instances and
    /// a puzzle of one size need none.
    #[arg(long, value_name = "N", value_delimiter = ',')]
    size: Vec<usize>,
    /// The same seed draws the same instances.
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    algorithm: Algorithm,
    /// Gives up on an instance after this many expansions. [default: no limit]
    #[arg(long, value_name = "E", value_parser = count)]
    pub limit: Option<u64>,
    #[command(flatten)]
    threads: Threads,
    /// Turns a fast path off, to measure or to check it. No count or solution changes.
    #[arg(long, value_name = "PATH", value_delimiter = ',', hide_short_help = true)]
    without: Vec<FastPath>,
}

/// Instances of any mix of sizes, and the puzzle at each of those.
pub struct Workload {
    pub instances: Vec<Instance>,
    /// In rising order of size, each with the indices of its instances.
    puzzles: Vec<(Puzzle, Vec<usize>)>,
    pub beam: Option<Beam>,
    limit: Option<u64>,
    without: Vec<FastPath>,
    pool: rayon::ThreadPool,
}

impl SearchOptions {
    pub fn load(&self, family: &PuzzleFamily) -> Result<Workload> {
        let beam = self.algorithm.beam(Beam::DEFAULT_WIDTH)?;
        let mut changes = 0;
        let mut at_size = |size: Option<usize>| {
            let puzzle = family.at_optional_size(size)?;
            changes += puzzle.changed_positions();
            if changes > Puzzle::MAX_CHANGED_POSITIONS {
                let message = "the moves of all these sizes pass the limit of 10^8 changed positions: \
                               solve fewer sizes at a time";
                return Err(Error::Invalid(message.to_owned()));
            }
            Ok(puzzle)
        };
        let (instances, puzzles) = match &self.instances {
            Some(path) => {
                let size = self.size.iter().copied().at_most_one().map_err(|_| {
                    Error::Invalid("a file's instances have their own sizes: omit --size".into())
                })?;
                let instances = Instance::read_all(path, family, size)?;
                let by_size =
                    (0..instances.len()).into_group_map_by(|&at| instances[at].state.len());
                let sized = |(size, indices)| at_size(Some(size)).map(|puzzle| (puzzle, indices));
                (instances, by_size.into_iter().sorted().map(sized).try_collect()?)
            }
            None => {
                let sizes = self.size.iter().copied().sorted().dedup().map(Some);
                let (mut instances, mut puzzles) = (Vec::new(), Vec::new());
                for size in sizes.pad_using(1, |_| None) {
                    let (puzzle, first) = (at_size(size)?, instances.len());
                    instances.extend(self.draw(&puzzle)?);
                    puzzles.push((puzzle, (first..instances.len()).collect()));
                }
                (instances, puzzles)
            }
        };
        let (limit, without) = (self.limit, self.without.clone());
        Ok(Workload { instances, puzzles, beam, limit, without, pool: self.threads.pool()? })
    }

    fn draw(&self, puzzle: &Puzzle) -> Result<Vec<Instance>> {
        let count = self.random.unwrap_or(0) as usize;
        let largest = self.size.iter().fold(puzzle.size(), |most, &size| most.max(size));
        if largest.saturating_mul(count * self.size.len().max(1)) > MAX_RANDOM_TOKENS {
            let message = format!("{count} random instances pass the limit of 10^8 tokens in all");
            return Err(Error::Invalid(message));
        }
        if puzzle.drawing() != Drawing::Uniform {
            eprintln!("Instances are drawn {}.", puzzle.drawing());
        }
        let states = puzzle.random_states(count, self.seed);
        Ok(states.into_iter().map(|state| Instance { id: None, state }).collect())
    }
}

impl Workload {
    /// The puzzle that an instance belongs to.
    pub fn puzzle_of(&self, instance: &Instance) -> &Puzzle {
        let at = self.puzzles.partition_point(|(puzzle, _)| puzzle.size() < instance.state.len());
        &self.puzzles[at].0
    }

    /// A solver for each size.
    pub fn solvers(&self, heuristic: &Heuristic) -> Result<Vec<Solver<'_>>> {
        let solvers = self.puzzles.iter().map(|(puzzle, _)| {
            let solver = Solver::without(puzzle, heuristic, &self.without)?;
            self.beam.into_iter().try_fold(solver, Solver::with_beam)
        });
        solvers.collect()
    }

    /// Each instance's outcome, in the order of the input. A long run reports to standard error.
    pub fn solve(&self, heuristic: &Heuristic) -> Result<Vec<Outcome>> {
        Ok(self.solve_timed(heuristic)?.into_iter().map(|(outcome, _)| outcome).collect())
    }

    /// [`solve`](Self::solve), with each search's CPU time.
    pub fn solve_timed(&self, heuristic: &Heuristic) -> Result<Vec<(Outcome, Duration)>> {
        // A heuristic that is refused at one size is refused before any search.
        let solvers = self.solvers(heuristic)?;
        let stopwatch = self.pool.install(|| Stopwatch::start(self.instances.len()));
        let watch = Watch::new(self.instances.len());
        let by_size = solvers.par_iter().zip(&self.puzzles).map(|(solver, (_, indices))| {
            let starts = indices.iter().map(|&at| &self.instances[at].state).collect_vec();
            let running = |at: usize, progress: neurosketch::Progress| {
                watch.report(|| {
                    let (name, bound) =
                        (self.instances[indices[at]].name(indices[at]), progress.bound);
                    format!("; instance {name} is at bound {bound}, {} expanded", progress.expanded)
                });
            };
            solver.solve_all_watched(&starts, self.limit, running, |at, _| {
                stopwatch.finish(indices[at]);
                watch.count_finished();
            })
        });
        let by_size: Vec<Vec<Outcome>> = self.pool.install(|| by_size.collect::<Result<_>>())?;
        let indices = self.puzzles.iter().flat_map(|(_, indices)| indices);
        let indexed = indices.zip(by_size.into_iter().flatten());
        let outcomes = indexed.sorted_by_key(|&(index, _)| index).map(|(_, outcome)| outcome);
        Ok(outcomes.zip(stopwatch.times()).collect())
    }
}
