//! The points at which programs are compared, and the plain way to evaluate one there.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::Xxh3Default;

use crate::grammar::{Placeholder, Scope};
use crate::graph::{Graph, Id, Interpreter, Node, Scalar, Type, Value};

/// The least number of points at which the bodies of a program's own maps are compared.
const POINTS_IN_MAPS: usize = 192;

#[derive(Clone, Debug)]
pub(crate) struct Probes {
    pub(super) scope: Scope,
    points: Vec<Point>,
}

#[derive(Clone, Debug)]
struct Point {
    /// Where the scope has no state, only its length means anything.
    state: Arc<[Value]>,
    /// Each variable's elements, or its one value.
    variables: Vec<Vec<Value>>,
}

impl Probes {
    /// For whole programs. States of one length cannot tell `len` from a literal, so give several.
    pub fn states(states: &[Vec<Value>]) -> Self {
        let point = |state: &Vec<Value>| Point { state: state[..].into(), variables: Vec::new() };
        Self { scope: Scope::program(), points: states.iter().map(point).collect() }
    }

    /// For a hole whose arguments are integers: a column of `len`, and one for each argument.
    /// The puzzle's parameters follow from `len`.
    pub fn table(lens: &[usize], arguments: &[Vec<i64>]) -> Self {
        let row = |(at, &len): (usize, _)| {
            (len, arguments.iter().map(|column| vec![Value::Int(column[at])]).collect())
        };
        Self::hole(&vec![Type::INT; arguments.len()], lens.iter().enumerate().map(row))
    }

    /// For any hole. A row is `len`, then each argument's `len` elements or its one value.
    pub fn hole(inputs: &[Type], rows: impl IntoIterator<Item = (usize, Vec<Vec<Value>>)>) -> Self {
        let mut blanks: FxHashMap<usize, Arc<[Value]>> = FxHashMap::default();
        let points = rows.into_iter().map(|(len, variables)| {
            let state = blanks.entry(len).or_insert_with(|| vec![Value::Int(0); len].into());
            Point { state: Arc::clone(state), variables }
        });
        Self { scope: Scope::hole(inputs), points: points.collect() }
    }

    /// The points with these numbers.
    pub(super) fn select(&self, numbers: &[usize]) -> Self {
        let points = numbers.iter().map(|&number| self.points[number].clone()).collect();
        Self { scope: self.scope.clone(), points }
    }

    pub(super) fn count(&self) -> usize {
        self.points.len()
    }

    /// The points for a place inside these programs. What a map will bind is not known yet, so its
    /// variables take values like those of the inputs, of positions, and of their differences.
    pub(super) fn within(&self, scope: &Scope) -> Self {
        if !scope.in_map {
            return self.clone();
        }
        let mut random = ChaCha8Rng::seed_from_u64(0);
        let outer = self.points.iter().cycle().take(self.count().max(POINTS_IN_MAPS));
        let points = outer.map(|point| {
            let variables = scope.variables.iter().map(|variable| match variable.1 {
                Type::Scalar(scalar) => vec![point.draw(scalar, &mut random)],
                Type::Vector(_) => {
                    let at = self.scope.variables.iter().position(|outer| outer == variable);
                    point.variables[at.expect("only a hole binds vectors")].clone()
                }
            });
            Point { state: Arc::clone(&point.state), variables: variables.collect() }
        });
        Self { scope: scope.clone(), points: points.collect() }
    }

    /// The values of `root` at all points, unless one leaves 64 bits.
    pub(super) fn evaluate(&self, graph: &Graph, root: Id) -> Option<Vec<Value>> {
        let mut interpreter = Interpreter::new(graph, &[root]);
        let mut values = Vec::with_capacity(self.count());
        for point in &self.points {
            let hole =
                |interpreter: &Interpreter, id: Id, out: &mut Vec<Value>| match Placeholder::of(
                    &graph[id],
                ) {
                    Some(Placeholder::Variable(index)) => out.extend(&point.variables[index]),
                    _ => uninterpreted(graph, id, interpreter, point.state.len(), out),
                };
            interpreter.run_with_holes(&point.state, &[], &hole).ok()?;
            match graph.type_of(root) {
                Type::Scalar(_) => values.push(interpreter.value(root)),
                Type::Vector(_) => values.extend(interpreter.vector(root)),
            }
        }
        Some(values)
    }
}

impl Point {
    fn draw(&self, scalar: Scalar, random: &mut ChaCha8Rng) -> Value {
        let inputs = self.state.iter().chain(self.variables.iter().flatten());
        let inputs = inputs.filter(|value| scalar == Scalar::Real || value.scalar() == Scalar::Int);
        let inputs = inputs.map(|value| value.as_real()).collect_vec();
        let [a, b] = [(); 2].map(|()| match random.random_range(0..inputs.len() * 3 / 2 + 1) {
            at if at < inputs.len() => inputs[at],
            _ => random.random_range(1..=self.state.len().max(1)) as f64,
        });
        let value = match random.random_range(0..8) {
            0 | 1 => a - b,
            2 => a + b,
            3 => random.random_range(-3..=10).into(),
            _ => a,
        };
        match scalar {
            Scalar::Int => Value::Int(value as i64),
            Scalar::Real => Value::Real(value + f64::from(random.random_range(0..4)) / 4.0),
            Scalar::Bool => Value::Bool(random.random()),
        }
    }
}

/// A hole as a random function of the *set* of its arguments: a body can read them in any order and
/// any number of times, so sketches that differ only in that are one.
fn uninterpreted(graph: &Graph, hole: Id, known: &Interpreter, len: usize, out: &mut Vec<Value>) {
    let Node::Hole(number, result, arguments) = &graph[hole] else { unreachable!("not a hole") };
    let arguments = arguments.iter().map(|&id| match graph.type_of(id) {
        Type::Scalar(_) => digest(known.value(id)),
        Type::Vector(_) => digest(known.vector(id)),
    });
    let seed = digest((number, len, arguments.sorted_unstable().dedup().collect_vec()));
    out.extend((0..if result.is_vector() { len } else { 1 }).map(|position| {
        let bits = digest((seed, position));
        // Small values exercise comparisons and large ones avoid coincidences. They are whole, so
        // that the order of a sum cannot matter.
        let value = bits.cast_signed() >> (51 + bits % 12);
        match result.scalar() {
            Scalar::Int => Value::Int(value),
            Scalar::Real => Value::Real(value as f64),
            Scalar::Bool => Value::Bool(value < 0),
        }
    }));
}

pub(super) fn digest(value: impl Hash) -> u64 {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.finish()
}
