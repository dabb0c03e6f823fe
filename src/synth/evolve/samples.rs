//! A formula's values on a few states, which tell its scale and its duplicates without a search.

use itertools::Itertools;
use rand::Rng;

use super::formula::Formula;
use crate::check::{Environment, Want};
use crate::graph::{Interpreter, Scalar, Value};
use crate::puzzle::Puzzle;
use crate::syntax::Expr;
use crate::synth::sizes::scrambled;

pub(super) struct Samples {
    environment: Environment,
    /// The goal, and then triples: a random state, a neighbour of it, and a state near the goal.
    states: Vec<Vec<Value>>,
}

/// An expression's value on each of the samples.
pub(super) struct Values(Vec<f64>);

impl Samples {
    pub fn new(puzzle: &Puzzle, triples: usize, random: &mut impl Rng) -> Self {
        let mut states = vec![puzzle.goal().to_vec()];
        for triple in 0..triples {
            let far = puzzle.random_state(random);
            let beside = scrambled(puzzle, &far, 1, random);
            let near = scrambled(puzzle, puzzle.goal(), 1 + triple % puzzle.size, random);
            states.extend([far, beside, near]);
        }
        let values = |state: Vec<i16>| state.into_iter().map(Value::from).collect();
        let environment = puzzle.family.environment(Scalar::Int);
        Self { environment, states: states.into_iter().map(values).collect() }
    }

    pub fn size(&self) -> usize {
        self.states[0].len()
    }

    /// Nothing, if the expression is ill-typed or overflows.
    pub fn of(&self, expr: &Expr) -> Option<Values> {
        let (graph, root) = expr.compile(&self.environment, Want::Number).ok()?;
        let mut interpreter = Interpreter::new(&graph, &[root]);
        let value = |state: &Vec<Value>| {
            interpreter.run(state, &[]).ok()?;
            Some(interpreter.value(root).as_real())
        };
        self.states.iter().map(value).collect::<Option<_>>().map(Values)
    }

    pub fn of_formula(&self, formula: &Formula) -> Option<Values> {
        let mut total = vec![0.0; self.states.len()];
        for term in &formula.terms {
            let values = self.of(&term.value)?.0;
            total.iter_mut().zip(values).for_each(|(total, value)| *total += term.weight * value);
        }
        Some(Values(total))
    }
}

impl Values {
    pub fn at_goal(&self) -> f64 {
        self.0[0]
    }

    /// How far a random state lies above the goal. Solutions tend to be about this long.
    pub fn height(&self) -> f64 {
        self.mean(|far, _| far - self.at_goal())
    }

    /// How much one move changes.
    pub fn step(&self) -> f64 {
        self.mean(|far, beside| (far - beside).powi(2)).sqrt()
    }

    /// The same for formulas that differ by a constant, as their searches are.
    pub fn fingerprint(&self) -> u64 {
        let heights = self.0.iter().map(|value| ((value - self.at_goal()) * 1e6).round() as i64);
        xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(&heights.collect_vec()))
    }

    fn mean(&self, of: impl Fn(f64, f64) -> f64) -> f64 {
        let triples = self.0[1..].chunks(3);
        triples.clone().map(|triple| of(triple[0], triple[1])).sum::<f64>() / triples.len() as f64
    }
}
