//! The most that one move changes the terms that read `inverse(state)`.
//!
//! Which of them a move changes depends on the state. But only the tokens that it carries get new
//! places, and each token is in few terms.

use itertools::Itertools;

use super::{Direction, Sums};
use crate::graph::Layout;
use crate::plan::Term;
use crate::prove::decomposition::width;

impl Sums<'_> {
    /// For each cost, a bound on the change of `terms` in one direction.
    pub(super) fn place_changes(&mut self, terms: &[Term], direction: Direction) -> Vec<i64> {
        let mut bounds = vec![0; self.costs.len()];
        if terms.is_empty() {
            return bounds;
        }
        let plan = self.plan;
        let is_single =
            |term: &Term| plan.shape(term).arity == 1 && plan.shape(term).layout.is_some();
        let (singles, others): (Vec<Term>, Vec<Term>) =
            terms.iter().partition(|term| is_single(term));
        let by_shape = others.into_iter().into_group_map_by(|term| term.shape);
        let groups = by_shape.into_iter().sorted_unstable().map(|(_, terms)| self.group(&terms));
        let groups = groups.collect_vec();
        for number in 0..self.puzzle.moves.len() {
            let mut bound = self.single_changes(&singles, number, direction);
            for group in &groups {
                bound += self.group_changes(group, number, direction);
            }
            let class = self.class_of(number);
            bounds[class] = bound.max(bounds[class]);
        }
        bounds
    }

    /// Terms of one token each: every position that moves holds the worst token for it.
    fn single_changes(&mut self, terms: &[Term], number: usize, direction: Direction) -> i64 {
        let changes = &self.puzzle.moves[number].changes;
        let Some(work) =
            self.work.checked_sub(4 * changes.len() * (terms.len() + self.puzzle.size))
        else {
            return terms.iter().map(|term| width(self.plan.shape(term).range)).sum();
        };
        self.work = work;
        let guard = &self.puzzle.guards[number].tokens;
        let worst = changes.iter().map(|change| {
            let mut by_token = vec![0; self.puzzle.size];
            for term in terms {
                let Some(layout) = &self.plan.shape(term).layout else { continue };
                let [before, after] = [change.from, change.to].map(|at| self.value(layout, [at]));
                by_token[usize::from(self.plan.reads(term)[0].at)] +=
                    direction.sign() * (before - after);
            }
            match guard.iter().find(|test| test.0 == usize::from(change.from)) {
                Some(test) => {
                    by_token.get(usize::from(test.1.unsigned_abs()).wrapping_sub(1)).copied()
                }
                None => by_token.into_iter().max(),
            }
        });
        worst.map(|change| change.unwrap_or(0).max(0)).sum()
    }

    fn group(&self, terms: &[Term]) -> Group {
        let tokens = |term| self.plan.reads(term).iter().map(|read| read.at);
        let most = |counts: Vec<usize>| counts.into_iter().max().unwrap_or(0) as i64;
        let sets = terms.iter().map(|term| tokens(term).sorted_unstable().collect_vec());
        Group {
            shape: terms[0].shape as usize,
            terms: terms.len() as i64,
            per_token: most(terms.iter().flat_map(tokens).counts().into_values().collect()),
            per_set: most(sets.counts().into_values().collect()),
        }
    }

    fn group_changes(&mut self, group: &Group, number: usize, direction: Direction) -> i64 {
        let (shape, changes) = (&self.plan.shapes[group.shape], &self.puzzle.moves[number].changes);
        let changed = group.terms.min(group.per_token * changes.len() as i64);
        let rough = changed * width(shape.range);
        let layout = shape.layout.as_ref().filter(|_| shape.arity == 2);
        let work = self.work.checked_sub(16 * changes.len() * self.puzzle.size);
        let Some((layout, work)) = layout.zip(work) else { return rough };
        self.work = work;
        let mut image = (0..self.puzzle.size as u16).collect_vec();
        changes.iter().for_each(|change| image[usize::from(change.from)] = change.to);
        let change = |pair: [u16; 2]| {
            let after = pair.map(|at| image[usize::from(at)]);
            direction.sign() * (self.value(layout, pair) - self.value(layout, after))
        };
        // Each pair of places is counted once, at a place that moves.
        let bounds = changes.iter().map(|moved| {
            let is_counted =
                |&other: &u16| other > moved.from || image[usize::from(other)] == other;
            let others = (0..self.puzzle.size as u16).filter(is_counted);
            let pairs =
                others.map(|other| change([moved.from, other]).max(change([other, moved.from])));
            let pairs = pairs.filter(|&change| change > 0).collect_vec();
            let worst = pairs.iter().copied().max().unwrap_or(0);
            (group.per_set * pairs.iter().sum::<i64>()).min(group.per_token * worst)
        });
        rough.min(bounds.sum())
    }

    /// A shape's value on some places, from 0.
    fn value<const ARITY: usize>(&self, layout: &Layout, places: [u16; ARITY]) -> i64 {
        self.entries[layout.index(places.map(|at| i64::from(at) + 1))].into()
    }
}

/// The terms of one shape.
struct Group {
    shape: usize,
    terms: i64,
    /// The most terms that read one token's place.
    per_token: i64,
    /// The most terms that read the places of the same tokens.
    per_set: i64,
}
