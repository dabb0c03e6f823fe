//! The most that one move changes the terms that read tokens.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::maximise::{IMPOSSIBLE, Supply, Table, maximise};
use super::{Direction, Lead, Sums};
use crate::graph::Layout;
use crate::plan::{Difference, Read};

/// A move that leaves terms on more positions than this is bounded term by term.
const MAX_VARIABLES: usize = 300;

/// A move's change with its positions numbered from 0, so that moves which differ only in where
/// they act are bounded once.
#[derive(PartialEq, Eq, Hash)]
struct Pattern {
    /// Each term's shape, variables and weight.
    terms: Vec<(u32, Vec<Read>, i64)>,
    /// The tokens that the move's condition fixes.
    fixed: Vec<(usize, i16)>,
    variables: usize,
    class: usize,
}

impl Sums<'_> {
    /// For each cost, a bound on the change in one direction, and where it may be attained.
    pub(super) fn token_changes(
        &mut self,
        differences: &[Difference],
        direction: Direction,
    ) -> Vec<(i64, Option<Lead>)> {
        let mut patterns = IndexMap::<_, _, FxBuildHasher>::default();
        for (number, difference) in differences.iter().enumerate() {
            let (pattern, positions) = self.pattern(number, difference, direction);
            patterns.entry(pattern).or_insert((number, positions));
        }
        let mut best = vec![(0, None); self.costs.len()];
        let patterns = patterns.iter().map(|entry| (self.termwise(&entry.0.terms), entry));
        for (rough, (pattern, (number, positions))) in patterns.sorted_by_key(|entry| -entry.0) {
            let (bound, lead) = &mut best[pattern.class];
            if rough <= *bound {
                continue;
            }
            let Some((tables, rest)) = self.tables(pattern) else {
                *bound = rough;
                continue;
            };
            let supply = self.supply();
            let found = maximise(tables, pattern.variables, &supply, *bound - rest, &mut self.work);
            *bound = rough.min(found.bound + rest);
            if let Some(tokens) = found.tokens {
                let least = self.puzzle.tokens().low;
                let tokens = tokens.iter().map(|&token| (least + token as i64) as i16);
                let tokens = positions.iter().copied().zip(tokens).collect();
                *lead = Some(Lead { step: *number, tokens });
            }
        }
        best
    }

    fn pattern(
        &self,
        number: usize,
        difference: &Difference,
        direction: Direction,
    ) -> (Pattern, Vec<usize>) {
        let guard = &self.puzzle.guards[number].tokens;
        let reads = difference.terms.iter().flat_map(|(term, _)| self.plan.reads(term));
        let positions =
            reads.map(|read| usize::from(read.at)).chain(guard.iter().map(|test| test.0));
        let positions = positions.sorted_unstable().dedup().collect_vec();
        let variable = |at: usize| positions.partition_point(|&other| other < at);
        let terms = difference.terms.iter().map(|(term, weight)| {
            let renumber = |read: &Read| Read { at: variable(read.at.into()) as u16, ..*read };
            let reads = self.plan.reads(term).iter().map(renumber).collect();
            (term.shape, reads, -direction.sign() * weight)
        });
        let pattern = Pattern {
            terms: terms.collect(),
            fixed: guard.iter().map(|&(at, token)| (variable(at), token)).collect(),
            variables: positions.len(),
            class: self.class_of(number),
        };
        (pattern, positions)
    }

    /// A bound that takes each term at its own extreme.
    fn termwise<'t>(&self, terms: impl IntoIterator<Item = &'t (u32, Vec<Read>, i64)>) -> i64 {
        let extreme = |(shape, _, weight): &(u32, Vec<Read>, i64)| {
            let range = self.plan.shapes[*shape as usize].range;
            (weight * range.low).max(weight * range.high)
        };
        terms.into_iter().map(extreme).sum()
    }

    /// The pattern's tables and a bound on the terms that have none, if the work allows.
    fn tables(&mut self, pattern: &Pattern) -> Option<(Vec<Table>, i64)> {
        let layout = |shape: u32| self.plan.shapes[shape as usize].layout.as_ref();
        let (listed, rest): (Vec<_>, Vec<_>) =
            pattern.terms.iter().partition(|term| layout(term.0).is_some());
        let tokens = self.puzzle.tokens();
        let entries = listed.iter().filter_map(|term| layout(term.0)).map(Layout::entries);
        let work = 4 * entries.sum::<usize>() + pattern.variables * tokens.count();
        self.work = self.work.checked_sub(work).filter(|_| pattern.variables <= MAX_VARIABLES)?;
        let mut merged = IndexMap::<Vec<usize>, Vec<i64>, FxBuildHasher>::default();
        for (shape, reads, weight) in listed {
            let own = layout(*shape)?;
            let reads = reads.iter().map(|read| (usize::from(read.at), read.negated));
            let scope = reads.clone().map(|read| read.0).sorted_unstable().collect_vec();
            let slots = reads.map(|(at, negated)| {
                (scope.partition_point(|&other| other < at), if negated { -1 } else { 1 })
            });
            let slots = slots.collect_vec();
            let values = merged.entry(scope).or_insert_with(|| vec![0; own.entries()]);
            let mut values = values.iter_mut();
            own.try_for_each_point(|point| {
                let index = own.index(slots.iter().map(|&(slot, sign)| sign * point[slot]));
                *values.next()? += weight * i64::from(self.entries[index]);
                Some(())
            });
        }
        let supply = self.supply();
        let allowed = (0..pattern.variables).map(|variable| {
            let mut left = supply.counts.clone();
            let (own, others): (Vec<_>, Vec<_>) =
                pattern.fixed.iter().partition(|test| test.0 == variable);
            for &(_, token) in others.into_iter().unique_by(|test: &&(usize, i16)| test.0) {
                if let Some(&kind) = supply.kinds.get((i64::from(token) - tokens.low) as usize) {
                    left[kind] = left[kind].saturating_sub(1);
                }
            }
            let values = tokens.values().zip(&supply.kinds).map(|(token, &kind)| {
                let fits = left[kind] > 0 && own.iter().all(|test| i64::from(test.1) == token);
                if fits { 0 } else { IMPOSSIBLE }
            });
            (vec![variable], values.collect())
        });
        let tables =
            merged.into_iter().chain(allowed).map(|(scope, values)| Table { scope, values });
        Some((tables.collect(), self.termwise(rest)))
    }

    fn supply(&self) -> Supply {
        let tokens = self.puzzle.tokens();
        let kind = |token: i64| match self.puzzle.is_signed() {
            true => token.unsigned_abs() as usize,
            false => (token - tokens.low) as usize,
        };
        let mut counts = vec![0; tokens.count()];
        self.puzzle.goal().iter().for_each(|&token| counts[kind(token.into())] += 1);
        Supply { kinds: tokens.values().map(kind).collect(), counts }
    }
}
