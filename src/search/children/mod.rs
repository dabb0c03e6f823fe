//! The ways to compute the heuristic on all of a state's children: Cranelift's code, or a model.

mod batched;
mod looped;
mod places;
mod unrolled;

use super::steps::Steps;
use crate::check::Typed;
use crate::error::Result;
use crate::graph::Domain;
use crate::jit::{Job, StateRoutine};
use crate::plan::{Difference, Plan, Tables};
use crate::puzzle::Puzzle;
use batched::Batch;
pub(crate) use batched::{Evaluator, round_estimate};
use looped::Looped;
pub(super) use places::{PlaceRows, destinations, locate};
pub(super) use unrolled::operations as unrolled_operations;

/// Straight-line code past about this many operations compiles slowly and outgrows the cache.
pub(super) const MAX_UNROLLED_OPERATIONS: usize = 12_000;
/// The same for one evaluation, where a loop loses less.
const MAX_UNROLLED_EVALUATION: usize = 4000;
const MAX_DIFFERENCE_TERMS: usize = 4_000_000;

pub(super) enum Children {
    /// One function gives every child's value and then the state's own, from the differences.
    Unrolled(StateRoutine),
    /// The same differences, read from lists.
    Looped(Box<Looped>),
    /// Each child is made and evaluated in full.
    Rescored(StateRoutine),
    /// The children are made, and a trained model takes them all at once.
    Batched(Box<dyn Evaluator>),
}

/// What the compiled code reads besides the state. Each candidate for a sketch has its own.
#[derive(Clone, Default)]
pub(super) struct Lookups {
    pub tables: Vec<i32>,
    pub place_rows: Vec<i32>,
}

/// What the children are compiled from.
#[derive(Clone, Copy)]
pub(super) struct Blueprint<'a> {
    pub typed: &'a Typed,
    pub plan: Option<&'a Plan>,
    pub puzzle: &'a Puzzle,
    pub domain: &'a Domain,
    pub tables: &'a Tables,
}

/// Scratch space for one thread.
#[derive(Default)]
pub(super) struct ChildScratch {
    /// Each move's child's value, after `Children::score`, and then a spare word.
    pub values: Vec<i64>,
    words: Vec<i64>,
    narrow_words: Vec<i32>,
    child: Vec<i16>,
    batch: Option<Batch>,
}

impl Children {
    /// Also returns a model of the operations in one expansion. `share` is the part of the moves
    /// that a state allows.
    pub fn new(
        blueprint: Blueprint,
        share: f64,
        may_unroll: bool,
        mut listing: Option<&mut String>,
    ) -> Result<(Self, f64)> {
        let Blueprint { typed, plan, puzzle, domain, tables } = blueprint;
        let layouts = &tables.layouts;
        let flat = plan.filter(|plan| may_unroll && !plan.reads_places());
        let own = flat.map(|plan| unrolled_operations(plan, [], 1));
        let own = own.filter(|&operations| operations <= MAX_UNROLLED_EVALUATION);
        let each =
            own.map_or_else(|| typed.operations(puzzle.size), |operations| operations as f64);
        let rescoring =
            share * puzzle.moves.len() as f64 * (each + puzzle.size as f64 / 2.0 + 10.0);

        if let Some((plan, differences)) =
            plan.and_then(|plan| Some((plan, differences(plan, puzzle, rescoring)?)))
        {
            let operations =
                unrolled_operations(plan, differences.iter().flatten(), puzzle.moves.len());
            if flat.is_some()
                && operations <= MAX_UNROLLED_OPERATIONS
                && operations as f64 <= rescoring
            {
                let (graph, roots) = unrolled::graph(plan, &differences, puzzle.moves.len());
                let job = Job { graph: &graph, roots: &roots, domain: &plan.domain, layouts };
                return Ok((Self::Unrolled(StateRoutine::new(job, listing)?), operations as f64));
            }
            if (operations as f64) < rescoring
                && let Some(looped) =
                    Looped::new(plan, &differences, puzzle, layouts, listing.as_deref_mut())?
            {
                let operations = operations as f64 + looped.places.operations();
                return Ok((Self::Looped(Box::new(looped)), operations));
            }
        }
        let routine = match flat.filter(|_| own.is_some()) {
            Some(plan) => {
                let (graph, roots) = unrolled::graph(plan, &[], 0);
                StateRoutine::new(
                    Job { graph: &graph, roots: &roots, domain: &plan.domain, layouts },
                    listing,
                )
            }
            None => StateRoutine::new(
                Job { graph: &typed.graph, roots: &[typed.root], domain, layouts },
                listing,
            ),
        };
        Ok((Self::Rescored(routine?), rescoring))
    }

    pub fn scratch(&self, puzzle: &Puzzle) -> ChildScratch {
        let (words, narrow_words) = match self {
            Self::Unrolled(routine) | Self::Rescored(routine) => (routine.scratch_words, 0),
            Self::Looped(looped) => (looped.scratch_words(), looped.places.scratch_words()),
            Self::Batched(_) => (0, 0),
        };
        ChildScratch {
            values: vec![0; puzzle.moves.len() + 1],
            words: vec![0; words],
            narrow_words: vec![0; narrow_words],
            child: vec![0; puzzle.size],
            batch: match self {
                Self::Batched(evaluator) => Some(Batch::new(&**evaluator)),
                _ => None,
            },
        }
    }

    /// Brings what is derived from the tables up to date.
    pub fn prepare(&self, lookups: &mut Lookups) {
        if let Self::Looped(looped) = self {
            lookups.place_rows.resize(looped.places.entries(), 0);
            looped.places.fill(&lookups.tables, &mut lookups.place_rows, |entry| entry);
        }
    }

    /// Computes the values of at least the `wanted` moves' children.
    ///
    /// # Safety
    /// The tokens and the holes' tables must be within their ranges.
    #[inline(always)]
    pub unsafe fn score(
        &self,
        state: &[i16],
        wanted: impl Iterator<Item = u32>,
        steps: &Steps,
        lookups: &Lookups,
        scratch: &mut ChildScratch,
    ) {
        let ChildScratch { values, words, narrow_words, child, batch } = scratch;
        // SAFETY: the caller vouches for the state and the tables, and a move keeps the tokens.
        unsafe {
            match self {
                Self::Unrolled(routine) => routine.run(state, &lookups.tables, values, words),
                Self::Looped(looped) => looped.run(state, lookups, values, words, narrow_words),
                Self::Rescored(routine) => wanted.for_each(|step| {
                    steps.apply(step as usize, state, child);
                    routine.run(child, &lookups.tables, &mut values[step as usize..], words);
                }),
                Self::Batched(_) => {
                    let batch = batch.as_mut().expect("the scratch was made for a model");
                    batch.score(state, wanted, steps, child, values)
                }
            }
        }
    }

    /// The heuristic on `state` itself.
    ///
    /// # Safety
    /// As for `score`.
    pub unsafe fn value(
        &self,
        state: &[i16],
        steps: &Steps,
        lookups: &Lookups,
        scratch: &mut ChildScratch,
    ) -> i64 {
        if let Some(batch) = &mut scratch.batch {
            return batch.value(state);
        }
        let own = scratch.values.len() - 1;
        // SAFETY: the caller vouches for the state and the tables.
        unsafe {
            match self {
                Self::Rescored(routine) => {
                    routine.run(
                        state,
                        &lookups.tables,
                        &mut scratch.values[own..],
                        &mut scratch.words,
                    );
                }
                _ => self.score(state, std::iter::empty(), steps, lookups, scratch),
            }
        }
        scratch.values[own]
    }
}

/// Each sum's differences, unless they are so many that evaluating each child costs less.
fn differences(plan: &Plan, puzzle: &Puzzle, rescoring: f64) -> Option<Vec<Vec<Difference>>> {
    let budget = MAX_DIFFERENCE_TERMS.min(rescoring as usize);
    plan.sums.iter().map(|sum| plan.differences(sum, puzzle, true, budget)).collect()
}
