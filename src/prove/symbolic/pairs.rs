//! Sums over neighbouring tokens.
//!
//! Such a sum has one term f(a, b) for each two neighbours, the same function everywhere, and one
//! more, the edge term, which may read the last token and the first. A move cuts the row in a few
//! places; between the cuts it keeps each pair, at most turning it around.

use super::algebra::Form;
use super::evaluate::Symbols;
use super::outline::{Action, Goals, Outline, Segment};
use super::{Bounds, Sum};
use crate::graph::{Binary, Id, Interval, Node};
use crate::prove::decomposition::width;
use crate::prove::wording::span;
use crate::report::counted;

#[derive(Clone, Copy)]
struct Pairs {
    /// The range of f.
    pair: Interval,
    edge: Interval,
    /// The most that the edge term changes with the first token, and with the last.
    edge_changes: [i64; 2],
    /// Whether the edge term is f of the last token and the first, which closes a ring.
    is_ring: bool,
    /// The most that f changes when a pair is kept, reversed, flipped, or both.
    turned: [i64; 4],
}

/// A sum's body, taken as a function of two neighbours.
struct Body<'a> {
    sum: &'a Sum<'a>,
    symbols: &'a mut Symbols,
    /// Whether the term at a position reads the token before it, not the one after.
    looks_back: bool,
}

impl Body<'_> {
    /// The term on the positions `left` and `right`, which reads no other token.
    fn term(&mut self, root: Id, [left, right]: [Form; 2], a: &Form, b: &Form) -> Option<Form> {
        let tokens =
            |at: &Form| (*at == left).then_some(a).or((*at == right).then_some(b)).cloned();
        let position = if self.looks_back { &right } else { &left }.clone();
        let Sum { graph, level, .. } = *self.sum;
        self.symbols.evaluate(graph, root, &[(Node::Position(level), position)], &tokens)
    }

    fn pair(&mut self, at: &Form, a: &Form, b: &Form) -> Option<Form> {
        self.term(self.sum.body, [at.clone(), at.plus(1)?], a, b)
    }

    fn edge(&mut self, last: &Form, first: &Form) -> Option<Form> {
        let ends = [self.symbols.len.clone(), 1.into()];
        let own = self.term(self.sum.body, ends.clone(), last, first)?;
        match self.sum.addend {
            Some(addend) => own.plus_times(1, &self.term(addend, ends, last, first)?),
            None => Some(own),
        }
    }

    fn range(&self, form: &Form) -> Option<Interval> {
        self.symbols.algebra.range(form)
    }

    /// Unknowns that cover every two tokens of a state.
    fn cases(&mut self, outline: &Outline) -> Option<Vec<[Form; 2]>> {
        let Symbols { algebra, len } = &mut *self.symbols;
        let Some(offset) = outline.offset else {
            return Some(vec![[(); 2].map(|()| algebra.unknown(outline.tokens))]);
        };
        let most = len.plus(offset)?;
        let least = if outline.is_signed { most.times(-1)? } else { (1 + offset).into() };
        let greater = algebra.variable(least.plus(1)?, most);
        let smaller = algebra.variable(least, greater.plus(-1)?);
        Some(vec![[greater.clone(), smaller.clone()], [smaller, greater]])
    }

    fn pairs(&mut self, outline: &Outline) -> Option<Pairs> {
        let (here, there) = (self.symbols.position(1)?, self.symbols.position(1)?);
        let [x, y, z] = [(); 3].map(|()| self.symbols.algebra.unknown(outline.tokens));
        let edge = self.edge(&x, &y)?;
        let [first, last] = [self.edge(&x, &z)?, self.edge(&z, &y)?]
            .map(|other| Some(self.range(&other.minus(&edge)?)?.abs()?.high));
        let edge_changes = [first?, last?];
        let (mut pairs, mut edges, mut is_ring, mut turned) = (vec![], vec![], true, [0; 4]);
        for [a, b] in self.cases(outline)? {
            let (pair, edge) = (self.pair(&here, &a, &b)?, self.edge(&a, &b)?);
            if pair != self.pair(&there, &a, &b)? {
                return None;
            }
            is_ring &= pair == edge;
            pairs.push(self.range(&pair)?);
            edges.push(self.range(&edge)?);
            let (minus_a, minus_b) = (a.times(-1)?, b.times(-1)?);
            let images = [[&a, &b], [&b, &a], [&minus_a, &minus_b], [&minus_b, &minus_a]];
            let possible = if outline.is_signed { 4 } else { 2 };
            for (most, [a, b]) in turned.iter_mut().zip(images).take(possible) {
                let change = self.pair(&here, a, b)?.minus(&pair)?;
                *most = self.range(&change)?.abs()?.high.max(*most);
            }
        }
        let [pair, edge] = [pairs, edges].map(|ranges| ranges.into_iter().reduce(Interval::union));
        let (pair, edge) = (pair?, edge?);
        let turned = turned.map(|most| most.min(width(pair)));
        Some(Pairs { pair, edge, edge_changes, is_ring, turned })
    }

    /// The ranges of f and of the edge term at the first goal.
    fn at_goal(&mut self, offset: i64) -> Option<[Interval; 2]> {
        let at = self.symbols.position(1)?;
        let pair = self.pair(&at, &at.plus(offset)?, &at.plus(offset + 1)?)?;
        let edge = self.edge(&self.symbols.len.plus(offset)?, &(1 + offset).into())?;
        Some([self.range(&pair)?, self.range(&edge)?])
    }
}

impl Pairs {
    /// The most that a move changes the sum.
    fn drop(&self, outline: &Outline) -> i64 {
        let total = |actions: &Vec<Action>| {
            actions.iter().fold(0_i64, |total, &action| total.saturating_add(self.change(action)))
        };
        outline.moves.iter().map(total).max().unwrap_or(0)
    }

    /// The most terms that a move changes.
    fn changed_terms(&self, outline: &Outline) -> i64 {
        let unit = |range: Interval| Interval::new(0, width(range).min(1));
        let turned = self.turned.map(|most| most.min(1));
        Self { pair: unit(self.pair), edge: unit(self.edge), turned, ..*self }.drop(outline)
    }

    fn change(&self, action: Action) -> i64 {
        let pair = width(self.pair);
        match action {
            Action::Turn { segment, reverses, flips } => {
                let each = self.turned[usize::from(reverses) + 2 * usize::from(flips)];
                self.ends(segment) + (segment.count - 1) * each
            }
            Action::Rotate(segment) if self.is_ring && segment.at_edges == [Some(true); 2] => 0,
            Action::Rotate(segment) => self.ends(segment) + pair,
            Action::Scatter(count) => 2 * count * pair.max(width(self.edge)),
        }
    }

    /// The most that the terms across a segment's two ends change.
    fn ends(&self, segment: Segment) -> i64 {
        let (pair, edge) = (width(self.pair), width(self.edge));
        if segment.may_wrap {
            // The sum is that of a ring, less one pair, plus the edge term.
            return 2 * pair + if self.is_ring { 0 } else { pair + edge };
        }
        let end = |(at_edge, change): (Option<bool>, i64)| {
            let edge = edge.min(change);
            at_edge.map_or(pair.max(edge), |at_edge| if at_edge { edge } else { pair })
        };
        segment.at_edges.into_iter().zip(self.edge_changes).map(end).sum()
    }

    fn symmetry(&self, outline: &Outline) -> Option<&'static str> {
        let laws = ["f(a, b) = f(b, a)", "f(a, b) = f(-a, -b)", "f(a, b) = f(-b, -a)"];
        outline.moves.iter().flatten().find_map(|&action| {
            let Action::Turn { reverses, flips, .. } = action else { return None };
            let turn = usize::from(reverses) + 2 * usize::from(flips);
            (turn > 0 && self.turned[turn] == 0).then(|| laws[turn - 1])
        })
    }
}

impl Sum<'_> {
    /// Bounds, if this is a sum over neighbouring tokens.
    pub(super) fn over_pairs(&self, outline: &Outline, symbols: &mut Symbols) -> Option<Bounds> {
        // On fewer tokens, the first and the last are neighbours twice over.
        if self.len.low < 3 {
            return None;
        }
        let (pairs, looks_back) = [false, true].into_iter().find_map(|looks_back| {
            Some((Body { sum: self, symbols, looks_back }.pairs(outline)?, looks_back))
        })?;
        let moderate = Interval::new(-(1 << 44), 1 << 44);
        if !pairs.pair.union(pairs.edge).within(moderate) {
            return None;
        }
        let total = |[pair, edge]: [Interval; 2]| {
            let count = Interval::new(self.len.low - 1, self.len.high - 1);
            Interval::apply(Binary::Add, Interval::apply(Binary::Multiply, pair, count)?, edge)
        };
        let (name, drop) = (&self.name, pairs.drop(outline));
        let mut step = format!(
            "{name} has a term f(a, b), {}, for each two neighbours a, b{}.",
            self.span(pairs.pair),
            match pairs.is_ring {
                true => " of the ring".to_owned(),
                false => format!(", and one at the edge, {}", self.span(pairs.edge)),
            },
        );
        if let Some(law) = pairs.symmetry(outline) {
            step +=
                &format!(" As {law}, the pairs inside a segment that is turned keep their values.");
        }
        let changed = counted(pairs.changed_terms(outline).min(self.len.high), "term");
        let lowered = self.amount(drop);
        let mut steps = vec![format!(
            "{step} A move changes at most {changed}, and lowers {name} by at most {lowered}."
        )];
        let is_same_at_goals =
            outline.goals == Goals::One || (outline.goals == Goals::Rotations && pairs.is_ring);
        let offset = outline.offset.filter(|_| is_same_at_goals);
        let at_goal =
            offset.and_then(|offset| Body { sum: self, symbols, looks_back }.at_goal(offset));
        let mut growth = drop;
        if outline.goals == Goals::One
            && at_goal.is_some_and(|[_, edge]| edge.low >= pairs.edge.high)
        {
            let rest = Pairs { edge: Interval::point(0), is_ring: false, ..pairs };
            growth = growth.min(rest.drop(outline));
        }
        if growth < drop {
            steps.push(format!(
                "The term on the last token and the first is largest at the goal, so only the rest \
                 can lift {name} above its value there. A move lowers the rest by at most {}.",
                self.amount(growth)
            ));
        }
        let (range, at_goals) = (total([pairs.pair, pairs.edge])?, at_goal.and_then(total));
        Some(Bounds { range, at_goals, is_same_at_goals, drop, growth, steps })
    }

    pub(super) fn span(&self, range: Interval) -> String {
        match range.count() {
            _ if self.unit == 1 => span(range),
            1 => self.amount(range.low),
            _ => format!("between {} and {}", self.amount(range.low), self.amount(range.high)),
        }
    }

    pub(super) fn amount(&self, steps: i64) -> String {
        if self.unit == 1 {
            steps.to_string()
        } else {
            (steps as f64 / self.unit as f64).to_string()
        }
    }
}
