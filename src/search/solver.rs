//! Solving instances, as the library's users do it.

use rayon::prelude::*;

use super::guards::GuardScratch;
use super::ida::Tally;
use super::{Beam, FastPath, Kernel, Outcome, Progress, Searcher, Solution, Unsolved};
use crate::error::Result;
use crate::graph::Scalar;
use crate::heuristic::Heuristic;
use crate::program::Rounding;
use crate::puzzle::Puzzle;

/// IDA* or beam search with one heuristic on one puzzle, compiled once for any number of instances.
///
/// ```
/// use neurosketch::{Program, PuzzleFamily, Solver};
///
/// let pancake = PuzzleFamily::load("pancake")?.at_size(5)?;
/// let solver = Solver::new(&pancake, &Program::load("gap")?)?;
/// let outcome = solver.solve(&[5, 2, 4, 1, 3], None)?;
/// assert_eq!(outcome.solution.unwrap().cost, 5);
/// # Ok::<(), neurosketch::Error>(())
/// ```
pub struct Solver<'a> {
    pub(super) kernel: Kernel<'a>,
}

impl<'a> Solver<'a> {
    /// Compiles `heuristic` for `puzzle`. It may be a `&Program`, a `&Model` or a `&Heuristic`.
    pub fn new(puzzle: &'a Puzzle, heuristic: impl Into<Heuristic>) -> Result<Self> {
        Self::without(puzzle, heuristic, &[])
    }

    /// [`new`](Self::new) with some fast paths turned off, to measure or to check them.
    #[doc(hidden)]
    pub fn without(
        puzzle: &'a Puzzle,
        heuristic: impl Into<Heuristic>,
        paths: &[FastPath],
    ) -> Result<Self> {
        let family = Some(&puzzle.family);
        let kernel = match heuristic.into() {
            Heuristic::Program(program) => {
                let typed = program.typed(family, Scalar::Int, Rounding::Up)?;
                Kernel::new(&typed.at_size(puzzle.size), puzzle, paths, None)?
            }
            Heuristic::Model(model) => {
                Kernel::for_model(model.evaluator(puzzle.goal(), puzzle.tokens(), family)?, puzzle)?
            }
        };
        Ok(Self { kernel })
    }

    /// Searches with a beam instead of IDA*. That solves far larger puzzles, but promises neither
    /// the cheapest solution nor one at all.
    ///
    /// ```
    /// use neurosketch::{Beam, Program, PuzzleFamily, Solver};
    ///
    /// let pancake = PuzzleFamily::load("pancake")?.at_size(100)?;
    /// let solver = Solver::new(&pancake, &Program::load("gap")?)?.with_beam(Beam::new(100))?;
    /// let outcome = solver.solve(&pancake.random_states(1, 0)[0], None)?;
    /// assert!(outcome.solution.unwrap().cost < 130);
    /// # Ok::<(), neurosketch::Error>(())
    /// ```
    pub fn with_beam(self, beam: Beam) -> Result<Self> {
        Ok(Self { kernel: self.kernel.with_beam(beam)? })
    }

    /// Searches from `start`, for at most `limit` expansions.
    pub fn solve(&self, start: &[i16], limit: Option<u64>) -> Result<Outcome> {
        self.solve_with(&mut self.kernel.searcher(), start, limit, &mut |_| {})
    }

    /// Searches from each start, on rayon's threads. The outcomes are in the order of the starts.
    ///
    /// ```
    /// use neurosketch::{Program, PuzzleFamily, Solver, Unsolved};
    ///
    /// let pancake = PuzzleFamily::load("pancake")?.at_size(4)?;
    /// let outcomes = Solver::new(&pancake, &Program::load("gap")?)?.solve_all(&[[2, 1, 3, 4], [2, 4, 1, 3]], Some(1))?;
    /// assert!(pancake.labels(&outcomes[0].solution.as_ref().unwrap().moves).eq(["2"]));
    /// assert_eq!(outcomes[1].solution, Err(Unsolved::Limit));
    /// # Ok::<(), neurosketch::Error>(())
    /// ```
    pub fn solve_all<Start>(&self, starts: &[Start], limit: Option<u64>) -> Result<Vec<Outcome>>
    where
        Start: AsRef<[i16]> + Sync,
    {
        self.solve_all_watched(starts, limit, |_, _| {}, |_, _| {})
    }

    /// [`solve_all`](Self::solve_all), which tells `running` a few times a second where each search
    /// stands, and `finished` of each outcome. Both get the start's index.
    #[doc(hidden)]
    pub fn solve_all_watched<Start: AsRef<[i16]> + Sync>(
        &self,
        starts: &[Start],
        limit: Option<u64>,
        running: impl Fn(usize, Progress) + Sync,
        finished: impl Fn(usize, &Outcome) + Sync,
    ) -> Result<Vec<Outcome>> {
        // Instances differ in cost by orders of magnitude, so threads take them one at a time.
        let mut outcomes: Vec<(usize, Outcome)> = (starts.iter().enumerate().par_bridge())
            .map_init(
                || self.kernel.searcher(),
                |searcher, (index, start)| {
                    let watch = &mut |progress| running(index, progress);
                    let outcome = self.solve_with(searcher, start.as_ref(), limit, watch)?;
                    finished(index, &outcome);
                    Ok((index, outcome))
                },
            )
            .collect::<Result<_>>()?;
        outcomes.sort_unstable_by_key(|&(index, _)| index);
        Ok(outcomes.into_iter().map(|(_, outcome)| outcome).collect())
    }

    fn solve_with(
        &self,
        searcher: &mut Searcher,
        start: &[i16],
        limit: Option<u64>,
        watch: &mut dyn FnMut(Progress),
    ) -> Result<Outcome> {
        let puzzle = self.kernel.puzzle;
        puzzle.check_state(start)?;
        if puzzle.is_known_unsolvable(start) {
            return Ok(Outcome { solution: Err(Unsolved::Unsolvable), expanded: 0, generated: 0 });
        }
        let tally = searcher.search_watched(start, limit.unwrap_or(u64::MAX), watch);
        let Tally { end, expanded, children, .. } = tally;
        let path = searcher.path(&tally);
        let solution = end.map(|()| Solution {
            cost: puzzle.cost_of(path),
            moves: path.iter().map(|&step| step as usize).collect(),
        });
        let unseen = if self.kernel.beam.is_some() { 0 } else { self.unseen_siblings(start, path) };
        Ok(Outcome { solution, expanded, generated: children - unseen })
    }

    /// Kernels score all of a node's children at once, but the plain algorithm has not yet looked at
    /// those that come after the path that it ends on.
    fn unseen_siblings(&self, start: &[i16], path: &[u32]) -> u64 {
        let (moves, guards) = (&self.kernel.puzzle.moves, &self.kernel.guards);
        let (mut state, mut scratch) = (start.to_vec(), GuardScratch::default());
        let (mut unseen, mut skipped) = (0, None);
        for &taken in path {
            // SAFETY: the start was checked, and moves only rearrange it.
            let allowed = unsafe { guards.allowed(&state, &mut scratch) };
            let later = &allowed[allowed.partition_point(|&step| step <= taken)..];
            let is_skipped =
                skipped.is_some_and(|step| later.binary_search(&(step as u32)).is_ok());
            unseen += later.len() - usize::from(is_skipped);
            skipped = moves[taken as usize].undone_by;
            if guards.reads_state() {
                state = moves[taken as usize].apply(&state);
            }
        }
        unseen as u64
    }
}
