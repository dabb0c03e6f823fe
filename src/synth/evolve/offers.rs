//! Random new terms, for tuning to weigh. Most are plain.

use itertools::Itertools;
use rand::prelude::*;

use super::formula::{Formula, map_of};
use super::loops::{Loop, any_of};
use super::mutate::Mutator;
use crate::syntax::{Expr, Kind};

/// Up to this size, a search can afford the costly terms for two ends at once.
const SMALL_SIZE: usize = 20;

/// A way to make a term for a formula, which may not apply to it.
type Source<'a> = fn(&mut Mutator<'a>, &Formula) -> Option<Expr>;

impl<'a> Mutator<'a> {
    /// A term that reads a token or two at each position.
    pub fn offer(&mut self, formula: &Formula) -> Option<Expr> {
        let sources: [(u32, Source<'a>); 4] = [
            (88, Self::plain_term),
            (4, Self::related_loop),
            (4, Self::one_position),
            (4, Self::whether_any),
        ];
        let source = sources.choose_weighted(&mut self.random, |one| one.0).ok()?.1;
        source(self, formula).filter(|term| term.reads("state"))
    }

    /// The lookaheads of one of the formula's loops. They slow a search down.
    pub fn costly_offers(&mut self, formula: &Formula) -> Vec<Expr> {
        let is_cheap =
            |own: &Loop| own.vectors.len() == 2 && own.is_on_tokens() && !own.body.reads("state");
        let loops = formula.loops().iter().filter_map(Loop::of).filter(is_cheap).collect_vec();
        let chosen = match self.random.random_bool(0.7) {
            true => loops.first(),
            false => loops.choose(&mut self.random),
        };
        let count = if self.samples.size() <= SMALL_SIZE { 2 } else { 1 };
        let ends = self.vocabulary.ends.sample(&mut self.random, count).cloned().collect_vec();
        chosen.map(|own| own.lookaheads(&ends, self.rises(own))).unwrap_or_default()
    }

    /// Whether a loop is higher away from the goal.
    pub fn rises(&self, own: &Loop) -> bool {
        self.samples.of(&own.whole).is_some_and(|values| values.height() > 0.0)
    }

    /// A long move changes most terms that compare with the goal, so only a formula that already
    /// sets each token beside a constant gets more of them.
    fn plain_term(&mut self, formula: &Formula) -> Option<Expr> {
        let is_beside_constant = |own: &Expr| {
            map_of(own)
                .and_then(|map| map.operands().get(2))
                .is_some_and(|partner| !partner.reads("state"))
        };
        let library = &self.vocabulary.library;
        let of_goal = formula.loops().iter().any(is_beside_constant) && self.random.random();
        if of_goal { &library.of_goal } else { &library.of_neighbours }
            .choose(&mut self.random)
            .cloned()
    }

    fn one_position(&mut self, formula: &Formula) -> Option<Expr> {
        self.some_loop(formula)?.at_ends().choose(&mut self.random).cloned()
    }

    /// Whether a small count is above 0.
    fn whether_any(&mut self, formula: &Formula) -> Option<Expr> {
        let counts = formula.loops().into_iter();
        let own = counts.filter(|own| own.kind == Kind::Call("count".into()));
        let is_small = |own: &Expr| self.samples.of(own).is_some_and(|own| own.greatest() <= 4.0);
        let own = own.filter(is_small).collect_vec().choose(&mut self.random)?.clone();
        Some(any_of(own))
    }
}
