//! The plain evaluator.

use std::sync::Arc;

use super::{Graph, Id, Node, Scalar, Schedule, Value};

/// Evaluates some roots of a graph, any number of times.
pub(crate) struct Interpreter<'a> {
    graph: &'a Graph,
    schedule: Arc<Schedule>,
    scalars: Vec<Value>,
    vectors: Vec<Vec<Value>>,
    positions: [i64; 256],
}

impl<'a> Interpreter<'a> {
    pub fn new(graph: &'a Graph, roots: &[Id]) -> Self {
        let size = roots.iter().map(|root| root.index() + 1).max().unwrap_or(0);
        Self {
            graph,
            schedule: Arc::new(Schedule::new(graph, roots)),
            scalars: vec![Value::Int(0); size],
            vectors: vec![Vec::new(); size],
            positions: [0; 256],
        }
    }

    /// Evaluates every root, or names the node whose value left 64 bits. There must be no holes.
    pub fn run(&mut self, state: &[Value], inputs: &[i64]) -> Result<(), Id> {
        self.run_with_holes(state, inputs, &|_, _, _| unreachable!("a sketch cannot run"))
    }

    /// `run`, where `holes` pushes a hole's value or its elements. Its arguments are known by then.
    pub fn run_with_holes(
        &mut self,
        state: &[Value],
        inputs: &[i64],
        holes: &impl Fn(&Self, Id, &mut Vec<Value>),
    ) -> Result<(), Id> {
        let schedule = Arc::clone(&self.schedule);
        self.run_block(&schedule, &schedule.top, state, inputs, holes)
    }

    /// A scalar root's value in the last run.
    pub fn value(&self, root: Id) -> Value {
        self.scalars[root.index()]
    }

    /// A vector root's value in the last run.
    pub fn vector(&self, root: Id) -> &[Value] {
        &self.vectors[root.index()]
    }

    fn run_block(
        &mut self,
        schedule: &Schedule,
        block: &[Id],
        state: &[Value],
        inputs: &[i64],
        holes: &impl Fn(&Self, Id, &mut Vec<Value>),
    ) -> Result<(), Id> {
        let len = state.len();
        for &id in block {
            match self.graph[id] {
                Node::State(_) => state.clone_into(&mut self.vectors[id.index()]),
                Node::List(ref list) => {
                    let padded = list.iter().copied().chain(std::iter::repeat(0));
                    self.vectors[id.index()] = padded.take(len).map(Value::Int).collect();
                }
                Node::Inverse(vector) => self.vectors[id.index()] = inverse(self.vector(vector)),
                Node::Hole(..) => {
                    let mut values = std::mem::take(&mut self.vectors[id.index()]);
                    values.clear();
                    holes(self, id, &mut values);
                    self.scalars[id.index()] = values[0];
                    self.vectors[id.index()] = values;
                }
                Node::Loop(fold, level, body) => {
                    let mut values = std::mem::take(&mut self.vectors[id.index()]);
                    values.clear();
                    for position in 1..=len as i64 {
                        self.positions[usize::from(level)] = position;
                        self.run_block(schedule, schedule.body(id), state, inputs, holes)?;
                        values.push(self.value(body));
                    }
                    if let (Some(operator), [first, rest @ ..]) = (fold.operator(), &values[..]) {
                        let folded = rest.iter().try_fold(*first, |a, &b| operator.apply(a, b));
                        self.scalars[id.index()] = folded.ok_or(id)?;
                    }
                    self.vectors[id.index()] = values;
                }
                ref node => self.scalars[id.index()] = self.scalar(node, len, inputs).ok_or(id)?,
            }
        }
        Ok(())
    }

    fn scalar(&self, node: &Node, len: usize, inputs: &[i64]) -> Option<Value> {
        let integer = |id: Id| self.value(id).as_int();
        Some(match *node {
            Node::Constant(value) => value,
            Node::Len => Value::Int(len as i64),
            Node::Input(number) => Value::Int(inputs[number as usize]),
            Node::Position(level) => Value::Int(self.positions[usize::from(level)]),
            Node::Element([vector, position]) => match usize::try_from(integer(position)) {
                Ok(position) if (1..=len).contains(&position) => self.vector(vector)[position - 1],
                _ => Value::zero(self.graph.type_of(vector).scalar()),
            },
            Node::Wrap([position, len]) => {
                let remainder = integer(position).checked_rem_euclid(integer(len))?;
                Value::Int(if remainder == 0 { integer(len) } else { remainder })
            }
            Node::Unary(operator, operand) => operator.apply(self.value(operand))?,
            Node::Binary(operator, [a, b]) => operator.apply(self.value(a), self.value(b))?,
            Node::If([test, yes, no]) => self.value(if integer(test) != 0 { yes } else { no }),
            Node::Increasing(vector) => Value::Int(longest_increasing(self.vector(vector))),
            _ => unreachable!("{node:?} is no scalar"),
        })
    }
}

pub(crate) fn inverse(vector: &[Value]) -> Vec<Value> {
    let mut positions = vec![Value::zero(Scalar::Int); vector.len()];
    for (index, token) in vector.iter().enumerate().rev() {
        let slot = (token.as_int().unsigned_abs() as usize).wrapping_sub(1);
        if let Some(position) = positions.get_mut(slot) {
            *position = Value::Int(index as i64 + 1);
        }
    }
    positions
}

pub(crate) fn longest_increasing(vector: &[Value]) -> i64 {
    // The least element that ends a subsequence of each length.
    let mut ends: Vec<i64> = Vec::new();
    for element in vector.iter().map(|value| value.as_int()).filter(|&element| element != 0) {
        match ends.partition_point(|&end| end < element) {
            length if length == ends.len() => ends.push(element),
            length => ends[length] = element,
        }
    }
    ends.len() as i64
}
