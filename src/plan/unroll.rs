//! Writes a program's loops out, so that each read of the state is at a known position.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::check::Typed;
use crate::graph::{Binary, Domain, Fold, Graph, Id, Node, Ranges, Scalar, Schedule, Unary, Value};
use crate::puzzle::Puzzle;

/// A program of more operations than this is left as loops.
const MAX_OPERATIONS: f64 = 400_000.0;

/// A graph without loops whose only reads are `state[p]` and `inverse(state)[t]` for constants p
/// and t, unless where the program reads depends on what it has read.
pub(super) fn unroll(typed: &Typed, puzzle: &Puzzle, domain: &Domain) -> Option<(Graph, Id)> {
    if typed.operations(puzzle.size) > MAX_OPERATIONS {
        return None;
    }
    let schedule = Schedule::new(&typed.graph, &[typed.root]);
    let mut unroller = Unroller {
        source: &typed.graph,
        schedule: &schedule,
        ranges: Ranges::new(&typed.graph, &[typed.root], domain),
        puzzle,
        graph: Graph::default(),
        scalars: FxHashMap::default(),
        vectors: FxHashMap::default(),
        positions: [0; 256],
    };
    unroller.block(&schedule.top)?;
    Some((unroller.graph, unroller.scalars[&typed.root]))
}

struct Unroller<'a> {
    source: &'a Graph,
    schedule: &'a Schedule,
    ranges: Ranges,
    puzzle: &'a Puzzle,
    graph: Graph,
    scalars: FxHashMap<Id, Id>,
    vectors: FxHashMap<Id, Rc<[Id]>>,
    positions: [i64; 256],
}

impl Unroller<'_> {
    fn block(&mut self, block: &[Id]) -> Option<()> {
        for &id in block {
            if self.source.type_of(id).is_vector() {
                let elements = self.vector(id)?;
                self.vectors.insert(id, elements.into());
            } else {
                let copy = self.scalar(id)?;
                self.scalars.insert(id, copy);
            }
        }
        Some(())
    }

    fn vector(&mut self, id: Id) -> Option<Vec<Id>> {
        let indices = 0..self.puzzle.size;
        Some(match self.source[id] {
            Node::State(_) => indices.map(|at| self.graph.token(at + 1)).collect(),
            Node::List(ref list) => {
                indices.map(|at| self.graph.int(list.get(at).copied().unwrap_or(0))).collect()
            }
            Node::Loop(..) => self.bodies(id)?,
            Node::Inverse(vector) => self.inverse(vector)?,
            _ => return None,
        })
    }

    fn scalar(&mut self, id: Id) -> Option<Id> {
        Some(match self.source[id] {
            Node::Position(level) => self.graph.int(self.positions[usize::from(level)]),
            Node::Element([vector, position]) => self.element(vector, self.scalars[&position])?,
            Node::Loop(fold, _, body) => {
                let values = self.bodies(id)?;
                match self.ranges.exact_grain(body, self.puzzle.size).filter(|_| fold == Fold::Sum)
                {
                    Some(grain) => self.sum_in_grains(values, grain)?,
                    None => self.fold(fold.operator()?, values)?,
                }
            }
            ref node if node.operands().iter().any(|id| self.vectors.contains_key(id)) => {
                return None;
            }
            ref node => self.graph.add(node.map(|operand| self.scalars[&operand])),
        })
    }

    /// A loop's body at each position.
    fn bodies(&mut self, id: Id) -> Option<Vec<Id>> {
        let Node::Loop(_, level, body) = self.source[id] else { return None };
        let positions = 1..=self.puzzle.size as i64;
        let at = |position| {
            self.positions[usize::from(level)] = position;
            self.block(self.schedule.body(id))?;
            Some(self.scalars[&body])
        };
        positions.map(at).collect()
    }

    fn fold(&mut self, operator: Binary, values: Vec<Id>) -> Option<Id> {
        values.into_iter().reduce(|so_far, value| self.graph.binary(operator, so_far, value))
    }

    /// A `Real` sum that never rounds is an integer sum in disguise, and can be reordered.
    fn sum_in_grains(&mut self, values: Vec<Id>, grain: f64) -> Option<Id> {
        let grain = self.graph.add(Node::Constant(Value::Real(grain)));
        let count = |value| {
            let grains = self.graph.binary(Binary::Divide, value, grain);
            self.graph.unary(Unary::Round, grains)
        };
        let counts = values.into_iter().map(count).collect();
        let total = self.fold(Binary::Add, counts)?;
        let total = self.graph.unary(Unary::ToReal, total);
        Some(self.graph.binary(Binary::Multiply, total, grain))
    }

    fn element(&mut self, vector: Id, position: Id) -> Option<Id> {
        let Some(known) = self.graph.integer(position) else {
            let list = self.constants(vector)?.into();
            let list = self.graph.add(Node::List(list));
            return Some(self.graph.add(Node::Element([list, position])));
        };
        let element = self.vectors[&vector].get((known as usize).wrapping_sub(1)).copied();
        let zero = Node::Constant(Value::zero(self.source.type_of(vector).scalar()));
        Some(element.unwrap_or_else(|| self.graph.add(zero)))
    }

    fn constants(&self, vector: Id) -> Option<Vec<i64>> {
        self.vectors[&vector].iter().map(|&element| self.graph.integer(element)).collect()
    }

    fn inverse(&mut self, vector: Id) -> Option<Vec<Id>> {
        let is_state = matches!(self.source[vector], Node::State(_));
        let goal = || Some(self.puzzle.goal().iter().map(|&token| token.into()).collect());
        let tokens = if is_state { goal() } else { self.constants(vector) }?;
        let mut places = vec![None; tokens.len()];
        for (at, token) in tokens.iter().enumerate() {
            match places.get_mut((token.unsigned_abs() as usize).wrapping_sub(1)) {
                // A repeated token's first place does not just follow the move.
                Some(Some(_)) if is_state => return None,
                Some(place) => _ = place.get_or_insert(at as i64 + 1),
                None => {}
            }
        }
        let state = self.graph.add(Node::State(Scalar::Int));
        let inverse = self.graph.add(Node::Inverse(state));
        let place = |(place, token): (Option<i64>, i64)| match place {
            Some(_) if is_state => {
                let token = self.graph.int(token);
                self.graph.add(Node::Element([inverse, token]))
            }
            _ => self.graph.int(place.unwrap_or(0)),
        };
        Some(places.into_iter().zip(1..).map(place).collect())
    }
}
