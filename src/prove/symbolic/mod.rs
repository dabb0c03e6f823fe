//! Bounds for a whole range of sizes at once, from the program's text and the puzzle's rules.
//!
//! Nothing here lists a move or a state. The size, the moves' variables and the tokens are unknowns.

mod algebra;
mod evaluate;
mod local;
mod outline;
mod pairs;

use rustc_hash::{FxHashMap, FxHashSet};

use super::decomposition::{Decomposition, Part, meet, width};
use super::wording::{formula, part_name, quote, span};
use crate::check::Typed;
use crate::graph::{
    Binary, Domain, Fold, Graph, Id, Interval, Level, Node, Ranges, Type, Unary, Value,
};
use crate::puzzle::PuzzleFamily;

use evaluate::{STEPS_IN_ONE, Symbols};
use outline::{Goals, Outline};

/// A formula of more nodes than this is bounded only by its range.
const MAX_FORMULA_NODES: usize = 300;

/// A `sum` in the program.
struct Sum<'a> {
    graph: &'a Graph,
    level: Level,
    body: Id,
    /// A term that is added to the loop, and joins its edge term.
    addend: Option<Id>,
    len: Interval,
    name: String,
    /// How many steps of its bounds make 1.
    unit: i64,
}

impl<'a> Sum<'a> {
    fn new(graph: &'a Graph, id: Id, len: Interval, name: String) -> Option<Self> {
        let (whole, addend) = match graph[id] {
            Node::Binary(Binary::Add, [a, b]) if !graph.reads_state(a) || !graph.reads_state(b) => {
                return None;
            }
            Node::Binary(Binary::Add, [a, b]) if matches!(graph[a], Node::Loop(..)) => (a, Some(b)),
            Node::Binary(Binary::Add, [a, b]) => (b, Some(a)),
            _ => (id, None),
        };
        let Node::Loop(Fold::Sum, level, body) = graph[whole] else { return None };
        let unit = if graph.type_of(id) == Type::REAL { STEPS_IN_ONE } else { 1 };
        Some(Self { graph, level, body, addend, len, name, unit })
    }
}

/// What one argument shows of a sum. The fields are a [`Part`]'s.
struct Bounds {
    range: Interval,
    at_goals: Option<Interval>,
    is_same_at_goals: bool,
    drop: i64,
    growth: i64,
    steps: Vec<String>,
}

/// Bounds that hold at each size in `len`, unless the program could overflow there. `tokens` is
/// their range, if the caller knows it.
pub(super) fn decompose(
    typed: &Typed,
    family: &PuzzleFamily,
    len: Interval,
    tokens: Option<Interval>,
) -> Option<Decomposition> {
    let mut symbols = Symbols::new(len);
    let outline = Outline::new(&family.rules, &mut symbols, len);
    let domain = Domain::new(len, tokens.unwrap_or(outline.tokens));
    let ranges = Ranges::new(&typed.graph, &[typed.root], &domain);
    if ranges.overflow.is_some() {
        return None;
    }
    let mut splitter = Splitter { typed, len, ranges, outline, symbols };
    splitter.split(MAX_FORMULA_NODES).or_else(|| splitter.split(0))
}

struct Splitter<'a> {
    typed: &'a Typed,
    len: Interval,
    ranges: Ranges,
    outline: Outline,
    symbols: Symbols,
}

impl Splitter<'_> {
    /// The formula is the scalar arithmetic at the top of the program, if that has at most `room`
    /// nodes. What it reads are the parts.
    fn split(&mut self, room: usize) -> Option<Decomposition> {
        let (source, root) = (&self.typed.graph, self.typed.root);
        let joined: FxHashSet<Id> = self.joined_sums();
        let is_arithmetic = |id: Id| {
            use Node::*;
            room > 0
                && !joined.contains(&id)
                && matches!(source[id], Constant(_) | Len | Unary(..) | Binary(..) | If(_))
        };
        let inner = source.reachable_where(&[root], is_arithmetic);
        if inner.len() > room {
            return None;
        }
        let mut leaves: Vec<Id> =
            inner.iter().flat_map(|&id| source[id].operands()).copied().collect();
        leaves.push(root);
        leaves.retain(|&id| !is_arithmetic(id));
        leaves.sort_unstable();
        leaves.dedup();
        let (mut graph, mut copies) = (Graph::default(), FxHashMap::default());
        let (mut parts, mut steps, mut is_same_at_goals) = (Vec::new(), Vec::new(), true);
        for (number, &id) in leaves.iter().enumerate() {
            let bounds = self.bounds(id, part_name(number, leaves.len()))?;
            let mut input = graph.add(Node::Input(number as u32));
            if source.type_of(id) == Type::REAL {
                let step = graph.add(Node::Constant(Value::Real(1.0 / STEPS_IN_ONE as f64)));
                input = graph.unary(Unary::ToReal, input);
                input = graph.binary(Binary::Multiply, input, step);
            }
            copies.insert(id, input);
            let Bounds { range, drop, growth, .. } = bounds;
            let (drop, growth) = (drop.min(width(range)), growth.min(width(range)));
            let at_goals = meet(bounds.at_goals.unwrap_or(range), range);
            parts.push(Part {
                range,
                at_goals,
                drops: vec![Interval::new(-drop, drop)],
                growth: vec![growth],
            });
            is_same_at_goals &= bounds.is_same_at_goals;
            steps.extend(bounds.steps);
        }
        let mut shown = Graph::default();
        let mut shown_copies: FxHashMap<Id, Id> = leaves
            .iter()
            .zip(0..)
            .map(|(&id, number)| (id, shown.add(Node::Input(number))))
            .collect();
        for id in inner {
            copies.insert(id, graph.add(source[id].map(|operand| copies[&operand])));
            shown_copies.insert(id, shown.add(source[id].map(|operand| shown_copies[&operand])));
        }
        let names = leaves.iter().enumerate().map(|(number, &id)| {
            let place = source.span_of(id);
            let text = self.typed.source.text.get(place.start..place.end).unwrap_or("...");
            format!(", where {} is {}", part_name(number, leaves.len()), quote(text))
        });
        let whole = formula(&shown, shown_copies[&root], leaves.len());
        steps.insert(0, format!("{whole}{}.", names.collect::<String>()));
        let costs = vec![self.outline.least_cost];
        let mut decomposition =
            Decomposition::new((graph, copies[&root]), self.len, costs, parts, steps)?;
        if is_same_at_goals {
            decomposition.spread = 0;
        }
        Some(decomposition)
    }

    /// The sums over neighbours that have a term on the first or last token added to them. A move
    /// that changes that term spares another, so the two are better bounded together.
    fn joined_sums(&mut self) -> FxHashSet<Id> {
        let graph = &self.typed.graph;
        let outer =
            graph.reachable_where(&[self.typed.root], |id| !matches!(graph[id], Node::Loop(..)));
        let is_joined = |&id: &Id| {
            let sum = Sum::new(graph, id, self.len, String::new());
            sum.is_some_and(|sum| sum.over_pairs(&self.outline, &mut self.symbols).is_some())
        };
        outer.into_iter().rev().take(MAX_FORMULA_NODES).filter(is_joined).collect()
    }

    /// The best bounds on a part. A `Real` one has bounds only if it is added up exactly.
    fn bounds(&mut self, id: Id, name: String) -> Option<Bounds> {
        let (graph, outline) = (&self.typed.graph, &self.outline);
        let is_real = graph.type_of(id) == Type::REAL;
        let by_range = (!is_real).then(|| {
            let range = self.ranges.of(id);
            let steps = vec![format!("{name} is always {}.", span(range))];
            let (drop, is_same_at_goals) = (width(range), outline.goals == Goals::One);
            Bounds { range, at_goals: None, is_same_at_goals, drop, growth: drop, steps }
        });
        let Some(sum) = Sum::new(graph, id, self.len, name) else { return by_range };
        let (each, is_plain) = (self.ranges.of(sum.body), !is_real && sum.addend.is_none());
        let arguments = [
            sum.over_pairs(outline, &mut self.symbols),
            is_plain.then(|| sum.over_windows(each, outline, &mut self.symbols)).flatten(),
            by_range,
        ];
        let range = arguments.iter().flatten().map(|bounds| bounds.range).reduce(meet)?;
        let at_goals = arguments.iter().flatten().filter_map(|bounds| bounds.at_goals).reduce(meet);
        let is_same_at_goals = arguments.iter().flatten().any(|bounds| bounds.is_same_at_goals);
        let best = arguments.into_iter().flatten().min_by_key(|bounds| bounds.growth)?;
        Some(Bounds { range, at_goals, is_same_at_goals, ..best })
    }
}
