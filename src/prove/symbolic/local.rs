//! Sums whose terms read tokens at fixed offsets from their own position.

use super::evaluate::Symbols;
use super::outline::{Goals, Outline};
use super::{Bounds, Sum};
use crate::graph::{Binary, Id, Interval, Node};
use crate::report::counted;

impl Sum<'_> {
    /// Bounds from how many terms read the positions that a move changes. `each` bounds a term.
    pub(super) fn over_windows(
        &self,
        each: Interval,
        outline: &Outline,
        symbols: &mut Symbols,
    ) -> Option<Bounds> {
        let reads = self.reads()?;
        let reach = outline.moves.iter().map(|rule| rule.iter().map(|action| action.reach()).sum());
        let reach = reach.max().unwrap_or(0).min(self.len.high);
        let changed = (reach * reads).min(self.len.high);
        let (name, drop) = (&self.name, changed.checked_mul(each.high.checked_sub(each.low)?)?);
        let step = format!(
            "{name} has a term, {}, for each position, and a token is read by at most {}. A move \
             changes at most {}, so it lowers {name} by at most {}.",
            self.span(each),
            counted(reads, "term"),
            counted(reach, "position"),
            self.amount(drop),
        );
        let total = |each| Interval::apply(Binary::Multiply, each, self.len);
        let is_same_at_goals = outline.goals == Goals::One || reads == 0;
        let at_goals = outline.offset.filter(|_| is_same_at_goals).and_then(|offset| {
            let position = [(Node::Position(self.level), symbols.position(0)?)];
            let term = symbols.evaluate(self.graph, self.body, &position, &|at| at.plus(offset))?;
            total(symbols.algebra.range(&term)?)
        });
        let (range, steps) = (total(each)?, vec![step]);
        Some(Bounds { range, at_goals, is_same_at_goals, drop, growth: drop, steps })
    }

    /// How many tokens a term reads, if each is at a fixed offset.
    fn reads(&self) -> Option<i64> {
        let graph = self.graph;
        let is_state = |id: &Id| matches!(graph[*id], Node::State(_));
        let (nodes, mut reads) = (graph.reachable(&[self.body]), 0);
        let mut varying = rustc_hash::FxHashSet::default();
        for id in nodes {
            let operands = graph[id].operands();
            match graph[id] {
                Node::Element([vector, at]) if is_state(&vector) && self.is_offset(at) => {
                    reads += 1
                }
                _ if operands.iter().any(is_state) => return None,
                _ if !operands.iter().any(|operand| varying.contains(operand)) => continue,
                Node::Loop(..) => return None,
                _ => {}
            }
            varying.insert(id);
        }
        Some(reads)
    }

    /// Whether a position is the term's own plus a constant, so that no two terms share it.
    fn is_offset(&self, mut position: Id) -> bool {
        loop {
            position = match self.graph[position] {
                Node::Position(level) => return level == self.level,
                Node::Wrap([inner, _]) => inner,
                Node::Binary(Binary::Add | Binary::Subtract, [inner, by])
                    if self.graph.integer(by).is_some() =>
                {
                    inner
                }
                _ => return false,
            }
        }
    }
}
