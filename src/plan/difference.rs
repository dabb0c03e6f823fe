//! The terms that each move adds to a sum and takes from it.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Plan, Read, Subject, Term};
use crate::puzzle::{Move, Puzzle};

/// A child's sum is its origin's plus these multiples of terms, which all read the parent.
#[derive(Clone, Debug)]
pub(crate) struct Difference {
    pub origin: Origin,
    pub terms: Vec<(Term, i64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Parent,
    /// The child of the move before. A long reversal changes every term of an asymmetric sum, but
    /// differs from the next shorter one in only a few.
    Sibling,
}

type Multiples = FxHashMap<Term, i64>;

impl Plan {
    /// Each move's difference to the part of `sum` that reads tokens, unless they hold more than
    /// `budget` terms in all. Siblings are origins only if `chained`.
    pub fn differences(
        &self,
        sum: &[Term],
        puzzle: &Puzzle,
        chained: bool,
        mut budget: usize,
    ) -> Option<Vec<Difference>> {
        let mut readers = vec![Vec::new(); puzzle.size];
        for term in sum.iter().filter(|term| self.shape(term).subject == Subject::Tokens) {
            self.reads(term).iter().for_each(|read| readers[usize::from(read.at)].push(*term));
        }
        let mut sources = vec![None; puzzle.size];
        let mut previous = Multiples::default();
        let difference = |step: &Move| {
            let own = self.change(step, &readers, &mut sources);
            let mut since_sibling = std::mem::take(&mut previous);
            // What the two have in common cancels, which can pay only if they are of a size.
            let is_worth_trying = chained && own.len() > 2 && since_sibling.len() < 2 * own.len();
            if is_worth_trying {
                own.iter()
                    .for_each(|(&term, weight)| *since_sibling.entry(term).or_insert(0) -= weight);
                since_sibling.retain(|_, weight| *weight != 0);
            }
            let (origin, terms, sign) = match is_worth_trying && since_sibling.len() < own.len() {
                true => (Origin::Sibling, &since_sibling, -1),
                false => (Origin::Parent, &own, 1),
            };
            budget = budget.checked_sub(terms.len())?;
            let terms = terms.iter().map(|(&term, weight)| (term, sign * weight)).sorted_unstable();
            let difference = Difference { origin, terms: terms.collect() };
            previous = own;
            Some(difference)
        };
        puzzle.moves.iter().map(difference).collect()
    }

    /// A child's sum less its parent's. `sources` is scratch space, all `None` before and after.
    fn change(
        &self,
        step: &Move,
        readers: &[Vec<Term>],
        sources: &mut [Option<Read>],
    ) -> Multiples {
        for change in &step.changes {
            sources[usize::from(change.to)] =
                Some(Read { at: change.from, negated: change.negated });
        }
        let mut multiples =
            Multiples::with_capacity_and_hasher(2 * step.changes.len(), Default::default());
        for change in &step.changes {
            for old in &readers[usize::from(change.to)] {
                let reads = self.reads(old);
                // A term is replaced once, at the first of its positions that moves.
                let first_moved = reads.iter().find(|read| sources[usize::from(read.at)].is_some());
                if first_moved.is_some_and(|read| read.at == change.to) {
                    let mut new = *old;
                    for read in &mut new.reads[..reads.len()] {
                        if let Some(source) = sources[usize::from(read.at)] {
                            *read = Read { at: source.at, negated: source.negated ^ read.negated };
                        }
                    }
                    *multiples.entry(*old).or_insert(0) -= 1;
                    *multiples.entry(self.canonical(new)).or_insert(0) += 1;
                }
            }
        }
        step.changes.iter().for_each(|change| sources[usize::from(change.to)] = None);
        multiples.into_iter().filter(|&(_, weight)| weight != 0).collect()
    }
}
