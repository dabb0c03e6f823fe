//! A plan's differences as lists, for puzzles too large to unroll and for sums over places.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::places::BLOCK;
use super::{Lookups, PlaceRows};
use crate::error::Result;
use crate::graph::Layout;
use crate::jit::{Job, RowRoutine};
use crate::plan::{Difference, Origin, Plan, Subject, Term};
use crate::puzzle::Puzzle;

/// A term that depends on its position has a shape for each, too many to compile one by one.
const MAX_COMPILED_SHAPES: usize = 32;

pub(in crate::search) struct Looped {
    /// The distinct terms that read tokens, by shape.
    groups: Vec<Group>,
    terms: usize,
    sums: Vec<Sum>,
    pub places: PlaceRows,
    formula: RowRoutine,
    moves: usize,
}

struct Group {
    /// Each term's positions and signs, one term after another.
    reads: Vec<(u16, i16)>,
    terms: usize,
    shape: Evaluator,
}

enum Evaluator {
    Table(Layout),
    Code(RowRoutine),
}

struct Sum {
    /// The numbers of the parent's terms.
    parent: Vec<u32>,
    /// Each move's origin, and where its changes end.
    moves: Vec<(Origin, usize)>,
    /// Terms' numbers and their weights.
    changes: Vec<(u32, i32)>,
}

impl Looped {
    pub fn new(
        plan: &Plan,
        differences: &[Vec<Difference>],
        puzzle: &Puzzle,
        layouts: &[Layout],
        mut listing: Option<&mut String>,
    ) -> Result<Option<Self>> {
        let compiled = plan.shapes.iter().filter(|shape| shape.layout.is_none()).count();
        let Some(places) =
            PlaceRows::new(plan, puzzle, BLOCK).filter(|_| compiled <= MAX_COMPILED_SHAPES)
        else {
            return Ok(None);
        };
        let reads_tokens = |term: &&Term| plan.shape(term).subject == Subject::Tokens;
        let changed = differences.iter().flatten().flat_map(|difference| &difference.terms);
        let terms = plan.terms().filter(reads_tokens).chain(changed.map(|(term, _)| term));
        let terms = terms.copied().sorted_unstable().dedup().collect_vec();
        let numbers: FxHashMap<Term, u32> = terms.iter().copied().zip(0..).collect();

        let mut groups = Vec::new();
        for alike in terms.chunk_by(|a, b| a.shape == b.shape) {
            let shape = plan.shape(&alike[0]);
            let domain = &plan.domain_of(shape, puzzle);
            let job = Job { graph: &plan.graph, roots: &[shape.root], domain, layouts };
            let shape = match &shape.layout {
                Some(layout) => Evaluator::Table(layout.clone()),
                None => Evaluator::Code(RowRoutine::new(job, listing.as_deref_mut())?),
            };
            let reads = alike.iter().flat_map(|term| plan.reads(term));
            let reads = reads.map(|read| (read.at, if read.negated { -1 } else { 1 })).collect();
            groups.push(Group { reads, terms: alike.len(), shape });
        }
        let sum = |(terms, differences): (&Vec<Term>, &Vec<Difference>)| {
            let parent = terms.iter().filter(reads_tokens).map(|term| numbers[term]).collect();
            let (mut moves, mut changes) = (Vec::new(), Vec::new());
            for Difference { origin, terms } in differences {
                changes.extend(terms.iter().map(|(term, weight)| (numbers[term], *weight as i32)));
                moves.push((*origin, changes.len()));
            }
            Sum { parent, moves, changes }
        };
        let sums = plan.sums.iter().zip(differences).map(sum).collect();
        let job = Job {
            graph: &plan.graph,
            roots: &[plan.compiled_formula],
            domain: &plan.domain,
            layouts,
        };
        let formula = RowRoutine::new(job, listing)?;
        Ok(Some(Self {
            groups,
            terms: terms.len(),
            sums,
            places,
            formula,
            moves: puzzle.moves.len(),
        }))
    }

    fn widest_group(&self) -> usize {
        self.groups.iter().map(|group| group.reads.len()).max().unwrap_or(0)
    }

    pub fn scratch_words(&self) -> usize {
        self.terms + (self.moves + 1) * self.sums.len() + self.widest_group()
    }

    /// Writes each child's value, then the state's own.
    ///
    /// # Safety
    /// The tokens and the holes' tables must be within their ranges.
    #[inline(always)]
    pub unsafe fn run(
        &self,
        state: &[i16],
        lookups: &Lookups,
        outputs: &mut [i64],
        words: &mut [i64],
        narrow_words: &mut [i32],
    ) {
        let width = self.sums.len();
        let (values, words) = words.split_at_mut(self.terms);
        let (totals, arguments) = words.split_at_mut((self.moves + 1) * width);
        let mut unfilled = &mut *values;
        for Group { reads, terms, shape } in &self.groups {
            let own;
            (own, unfilled) = unfilled.split_at_mut(*terms);
            for (argument, &(at, sign)) in arguments.iter_mut().zip(reads) {
                *argument = (state[usize::from(at)] * sign).into();
            }
            match shape {
                Evaluator::Table(layout) => layout.look_up_rows(&lookups.tables, arguments, own),
                // SAFETY: the arguments are the state's tokens, as the shape's domain has them.
                Evaluator::Code(routine) => unsafe { routine.run(arguments, &lookups.tables, own) },
            }
        }
        for (number, sum) in self.sums.iter().enumerate() {
            let of_places = self.places.add_up(number, state, &lookups.place_rows, narrow_words);
            if width == 1 && sum.parent.is_empty() {
                totals.iter_mut().zip(of_places).for_each(|(total, &value)| *total = value.into());
                continue;
            }
            sum.add_up(values, totals[number..].iter_mut().step_by(width));
            for (total, &value) in totals[number..].iter_mut().step_by(width).zip(of_places) {
                *total = total.wrapping_add(value.into());
            }
        }
        // SAFETY: each total is its sum's value on a child, so it is within the sum's range.
        unsafe { self.formula.run(totals, &lookups.tables, outputs) }
    }
}

impl Sum {
    /// Writes the sum for each child, then for the state itself.
    #[inline(always)]
    fn add_up<'a>(&self, values: &[i64], mut totals: impl Iterator<Item = &'a mut i64>) {
        let add = |total: i64, &(term, weight): &(u32, i32)| {
            total.wrapping_add(values[term as usize].wrapping_mul(weight.into()))
        };
        let parent = self.parent.iter().fold(0, |total, &term| add(total, &(term, 1)));
        let (mut child, mut start) = (parent, 0);
        for (&(origin, end), total) in self.moves.iter().zip(&mut totals) {
            let origin = if origin == Origin::Parent { parent } else { child };
            child = origin.wrapping_add(self.changes[start..end].iter().fold(0, add));
            (*total, start) = (child, end);
        }
        totals.for_each(|own| *own = parent);
    }
}
