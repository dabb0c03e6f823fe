//! A formula's values on a few states, which tell its scale and its duplicates without a search.

use std::sync::{Arc, Mutex};

use itertools::Itertools;
use nalgebra::DVector;
use rand::Rng;
use rustc_hash::FxHashMap;

use super::formula::Formula;
use super::loops::{Loop, condition_of, count, opposite};
use crate::check::{Environment, Want};
use crate::graph::{Interpreter, Scalar, Value};
use crate::puzzle::Puzzle;
use crate::syntax::{Expr, Infix};
use crate::synth::sizes::scrambled;

pub(super) struct Samples {
    environment: Environment,
    /// The goal, and then fours: a random state, one near the goal, and a neighbour after each.
    states: Vec<Vec<Value>>,
    /// The values of the terms that have been met, by their text. A child has most of its parent's.
    known: Mutex<FxHashMap<String, Option<Values>>>,
}

/// An expression's value on each of the samples.
#[derive(Clone)]
pub(super) struct Values(Arc<[f64]>);

impl Samples {
    pub fn new(puzzle: &Puzzle, fours: usize, random: &mut impl Rng) -> Self {
        let mut states = vec![puzzle.goal().to_vec()];
        for four in 0..fours {
            let far = puzzle.random_state(random);
            let near = scrambled(puzzle, puzzle.goal(), 1 + four % puzzle.size, random);
            for state in [far, near] {
                let beside = scrambled(puzzle, &state, 1, random);
                states.extend([state, beside]);
            }
        }
        Self::on(puzzle, states)
    }

    pub fn of_goal(puzzle: &Puzzle) -> Self {
        Self::on(puzzle, vec![puzzle.goal().to_vec()])
    }

    fn on(puzzle: &Puzzle, states: Vec<Vec<i16>>) -> Self {
        let values = |state: Vec<i16>| state.into_iter().map(Value::from).collect();
        let environment = puzzle.family.environment(Scalar::Int);
        let states = states.into_iter().map(values).collect();
        Self { environment, states, known: Mutex::default() }
    }

    pub fn size(&self) -> usize {
        self.states[0].len()
    }

    pub fn is_divided_by(&self, parameter: &Expr) -> bool {
        let value = self.of(parameter).map_or(0.0, |values| values.at_goal());
        value > 1.0 && self.size() as f64 % value == 0.0
    }

    /// A sum, changed by a constant at each position so that it is 0 at the goal, or nearer to it.
    pub fn zeroed(&self, term: &Expr) -> Expr {
        let each = self.of(term).map_or(0.0, |values| values.at_goal() / self.size() as f64);
        let own = Loop::of(term).filter(|own| own.reduction() == "sum");
        match (own, each.round() as i64) {
            (None, _) | (_, 0) => term.clone(),
            (Some(own), each) => match condition_of(&own.body) {
                Some(test) => count(opposite(test), &own.vectors),
                None => {
                    own.with_body(Expr::infix(Infix::Subtract, own.body.clone(), Expr::int(each)))
                }
            },
        }
    }

    /// Nothing, if the expression is ill-typed or overflows.
    pub fn of(&self, expr: &Expr) -> Option<Values> {
        let known = || self.known.lock().expect("no thread panics while it holds the values");
        let text = expr.to_string();
        if let Some(values) = known().get(&text) {
            return values.clone();
        }
        let values = self.each(expr, |values| values.collect::<Option<_>>().map(Values));
        known().insert(text, values.clone());
        values
    }

    /// The weighted sum of its terms, without a root or a factor of `len`.
    pub fn of_formula(&self, formula: &Formula) -> Option<Values> {
        let mut total = vec![0.0; self.states.len()];
        for term in &formula.terms {
            let values = self.of(&term.value)?.0;
            total.iter_mut().zip(&*values).for_each(|(total, own)| *total += term.weight * own);
        }
        Some(Values(total.into()))
    }

    /// The r for which `old` is r times `new` plus a constant, if there is one. Most are told apart by
    /// the first few states.
    pub fn ratio(&self, old: &Expr, new: &Expr) -> Option<f64> {
        let old = self.of(old)?;
        self.each(new, |values| {
            let (at_goal, mut ratio) = (values.next()??, None);
            for (above, value) in old.0[1..].iter().map(|own| own - old.at_goal()).zip(values) {
                let new_above = value? - at_goal;
                if above != 0.0 || new_above != 0.0 {
                    let own = Some(above / new_above).filter(|own| own.is_normal())?;
                    ((own / *ratio.get_or_insert(own) - 1.0).abs() < 1e-9).then_some(())?;
                }
            }
            ratio
        })
    }

    fn each<T>(
        &self,
        expr: &Expr,
        take: impl FnOnce(&mut dyn Iterator<Item = Option<f64>>) -> Option<T>,
    ) -> Option<T> {
        let (graph, root) = expr.compile(&self.environment, Want::Number).ok()?;
        let mut interpreter = Interpreter::new(&graph, &[root]);
        take(&mut self.states.iter().map(|state| {
            interpreter.run(state, &[]).ok()?;
            Some(interpreter.value(root).as_real())
        }))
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

    /// What each of the sample moves changes.
    pub fn changes(&self) -> DVector<f64> {
        self.0[1..].chunks(2).map(|pair| pair[1] - pair[0]).collect_vec().into()
    }

    pub fn is_constant(&self) -> bool {
        self.0.iter().all_equal()
    }

    pub fn greatest(&self) -> f64 {
        self.0.iter().copied().fold(f64::NEG_INFINITY, f64::max)
    }

    /// The same for formulas that differ by a constant, as their searches are.
    pub fn fingerprint(&self) -> u64 {
        let heights = self.0.iter().map(|value| ((value - self.at_goal()) * 1e6).round() as i64);
        xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(&heights.collect_vec()))
    }

    fn mean(&self, of: impl Fn(f64, f64) -> f64) -> f64 {
        let fours = self.0[1..].chunks(4);
        fours.clone().map(|four| of(four[0], four[1])).sum::<f64>() / fours.len() as f64
    }
}
