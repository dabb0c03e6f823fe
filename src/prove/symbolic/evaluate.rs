//! Runs a piece of a graph on forms instead of numbers.

use rustc_hash::FxHashMap;

use super::algebra::{Algebra, Form};
use crate::graph::{Binary, Fold, Graph, Id, Interval, Node, Type, Unary, Value};
use crate::syntax::descend;

/// The form of a `Real` counts steps of 1 / this. One that may lie between steps has no form.
pub(super) const STEPS_IN_ONE: i64 = 1 << 10;

/// Floats hold this many steps exactly, even when a state's worth are added up.
const MAX_STEPS: i64 = 1 << 39;

/// An evaluation gives up after this many nodes.
const MAX_NODES: usize = 2000;

/// The token at a position, if it may be read.
pub(super) type Reader<'a> = &'a dyn Fn(&Form) -> Option<Form>;

/// Forms over the size of a puzzle.
pub(super) struct Symbols {
    pub algebra: Algebra,
    pub len: Form,
}

impl Symbols {
    pub fn new(len: Interval) -> Self {
        let mut algebra = Algebra::default();
        let len = if len.count() == 1 { len.low.into() } else { algebra.unknown(len) };
        Self { algebra, len }
    }

    /// Any position from the first to the one `margin` before the last.
    pub fn position(&mut self, margin: i64) -> Option<Form> {
        Some(self.algebra.variable(1.into(), self.len.plus(-margin)?))
    }

    /// Whether a form is certainly a position.
    pub fn is_inside(&self, position: &Form) -> bool {
        self.algebra.at_most(&1.into(), position) && self.algebra.at_most(position, &self.len)
    }

    /// The form of `root`, where some nodes have given forms.
    pub fn evaluate(
        &mut self,
        graph: &Graph,
        root: Id,
        given: &[(Node, Form)],
        tokens: Reader,
    ) -> Option<Form> {
        let (given, known) = (given.to_vec(), FxHashMap::default());
        Evaluation { symbols: self, graph, given, tokens, known, fuel: MAX_NODES }.form(root)
    }
}

struct Evaluation<'a> {
    symbols: &'a mut Symbols,
    graph: &'a Graph,
    given: Vec<(Node, Form)>,
    tokens: Reader<'a>,
    known: FxHashMap<Id, Form>,
    fuel: usize,
}

impl Evaluation<'_> {
    fn form(&mut self, id: Id) -> Option<Form> {
        let given = self.given.iter().rfind(|(node, _)| *node == self.graph[id]);
        if let Some(form) = given.map(|(_, form)| form).or_else(|| self.known.get(&id)) {
            return Some(form.clone());
        }
        self.fuel = self.fuel.checked_sub(1)?;
        let form = descend(|| self.infer(id))?;
        let is_exact = self.graph.type_of(id) != Type::REAL
            || self.symbols.algebra.range(&form)?.within(Interval::new(-MAX_STEPS, MAX_STEPS));
        self.known.insert(id, form.clone());
        is_exact.then_some(form)
    }

    fn infer(&mut self, id: Id) -> Option<Form> {
        let is_real = self.graph.type_of(id) == Type::REAL;
        match self.graph[id] {
            Node::Constant(Value::Real(value)) => {
                let steps = value * STEPS_IN_ONE as f64;
                (steps.fract() == 0.0).then(|| (steps as i64).into())
            }
            Node::Constant(value) => Some(value.as_int().into()),
            Node::Len => Some(self.symbols.len.clone()),
            Node::Wrap([position, _]) => {
                let position = self.form(position)?;
                let turns = [0, 1, -1].map(|turns| position.plus_times(turns, &self.symbols.len));
                turns.into_iter().flatten().find(|turned| self.symbols.is_inside(turned))
            }
            Node::Element([vector, position]) => {
                let position = self.form(position)?;
                self.element(vector, position)
            }
            Node::Unary(Unary::ToReal, a) => self.form(a)?.times(STEPS_IN_ONE),
            Node::Unary(operator, a) => {
                let a = self.form(a)?;
                self.symbols.algebra.unary(operator, &a)
            }
            Node::Binary(Binary::Multiply, [a, b]) if is_real => {
                let (a, b) = (self.form(a)?, self.form(b)?);
                self.symbols.algebra.binary(Binary::Multiply, &a, &b)?.divided_by(STEPS_IN_ONE)
            }
            Node::Binary(Binary::Divide, [a, b]) if is_real => {
                self.form(a)?.times(STEPS_IN_ONE)?.divided_by(self.form(b)?.constant()?)
            }
            Node::Binary(Binary::Remainder, _) if is_real => None,
            Node::Binary(operator, [a, b]) => {
                let (a, b) = (self.form(a)?, self.form(b)?);
                self.symbols.algebra.binary(operator, &a, &b)
            }
            Node::If([test, yes, no]) => {
                let test = self.form(test)?;
                if let Some(truth) = test.constant() {
                    return self.form(if truth != 0 { yes } else { no });
                }
                let (yes, no) = (self.form(yes)?, self.form(no)?);
                self.symbols.algebra.choice(test, yes, no)
            }
            _ => None,
        }
    }

    fn element(&mut self, vector: Id, position: Form) -> Option<Form> {
        let Symbols { algebra, len } = &*self.symbols;
        if algebra.at_most(&position, &0.into()) || algebra.at_most(&len.plus(1)?, &position) {
            return Some(0.into());
        }
        match self.graph[vector] {
            _ if !self.symbols.is_inside(&position) => None,
            Node::State(_) => (self.tokens)(&position),
            Node::Loop(Fold::Collect, level, body) => {
                let outer = std::mem::take(&mut self.known);
                self.given.push((Node::Position(level), position));
                let element = self.form(body);
                self.given.pop();
                self.known = outer;
                element
            }
            _ => None,
        }
    }
}
