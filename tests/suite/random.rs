//! Seeded random programs and states, for comparing back ends.

use rand::prelude::*;
use rand_chacha::ChaCha8Rng;

pub struct Random(ChaCha8Rng);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0.random_range(0..limit)
    }

    pub fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.below(choices.len())]
    }

    pub fn permutation(&mut self, size: usize) -> Vec<i16> {
        let mut state: Vec<i16> = (1..=size as i16).collect();
        state.shuffle(&mut self.0);
        state
    }

    /// Tokens with repeats, zeros and either sign.
    pub fn vector(&mut self, size: usize) -> Vec<i16> {
        (0..size).map(|_| self.0.random_range(-(size as i16)..=size as i16)).collect()
    }

    /// An integer expression of `variables`.
    pub fn scalar(&mut self, variables: &[&str], depth: usize) -> String {
        if depth == 0 || self.below(7) == 0 {
            let constants = ["-1", "0", "1", "2", "3", "5", "9", "len"];
            let choices = if self.below(3) == 0 { &constants } else { variables };
            return self.pick(choices).to_owned();
        }
        let [a, b] = [(); 2].map(|()| self.scalar(variables, depth - 1));
        match self.below(12) {
            0..=5 => format!("({a} {} {b})", self.pick(&["+", "-", "-", "*", "/", "%"])),
            6 | 7 => format!("{}({a}, {b})", self.pick(&["min", "max"])),
            8 | 9 => format!("{}({a})", self.pick(&["abs", "abs", "-", "isqrt"])),
            _ => format!("(if {} then {a} else {b})", self.condition(variables, depth - 1)),
        }
    }

    fn condition(&mut self, variables: &[&str], depth: usize) -> String {
        let [a, b] = [(); 2].map(|()| self.scalar(variables, depth));
        let test = format!("{a} {} {b}", self.pick(&["<", "<=", ">", ">=", "==", "!="]));
        match self.below(5) {
            0 => {
                format!("not {test} {} {}", self.pick(&["and", "or"]), self.condition(variables, 0))
            }
            _ => test,
        }
    }

    fn column(&mut self) -> String {
        let offset = self.pick(&["1", "1", "1", "-1", "-1", "2", "9", "len - 3", "len + 1"]);
        match self.below(16) {
            0..=4 => "state".to_owned(),
            5..=7 => format!("neighbor(state, {offset})"),
            8..=10 => format!("shift(state, {offset}, {})", self.pick(&["len + 1", "0"])),
            11 => "index".to_owned(),
            12 => "inverse(state)".to_owned(),
            13 => format!("state - neighbor(state, {offset})"),
            14 => format!("neighbor(inverse(state), {offset})"),
            _ => "shift(state + index, state[1] - 2, 7)".to_owned(),
        }
    }

    fn mapped(&mut self) -> String {
        let arity = [1, 2, 2, 3][self.below(4)];
        let body = self.scalar(&["var1", "var2", "var3"][..arity], 3);
        let columns: Vec<String> = (0..arity).map(|_| self.column()).collect();
        format!("map({body}, {})", columns.join(", "))
    }

    /// A program that uses any part of the language. A few overflow, and must be refused.
    pub fn program(&mut self) -> String {
        let [a, b] = [(); 2].map(|()| self.mapped());
        let pair = self.scalar(&["x", "y"], 2);
        let [fold, operator] = [self.pick(&["min", "max"]), self.pick(&["+", "-", "*", "/", "%"])];
        let real = self.pick(&["0.5", "1.5", "-0.3", "1.1", "2.0"]);
        match self.below(18) {
            0 | 1 => format!("sum({a})"),
            2 => format!("sum({a}) {operator} sum({b})"),
            3 => format!("{fold}(sum({a}), sum({b}))"),
            4 => format!("{real} * sum({a})"),
            5 => format!("let a = sum({a}); a + a / 3"),
            6 => format!("sum({a}) + {fold}({b})"),
            7 => format!("fn f(x, y) = {pair}; sum(map(f(var1, state[var2]), state, {b}))"),
            8 => format!(
                "sum({a}) + (if {} then 1 else 0)",
                self.condition(&["state[1]", "state[len]"], 1)
            ),
            9 => format!(
                "sum(map(|x, i| sum(map(|y, j| if i < j then {pair} else 0, state, index)), state, index))"
            ),
            10 => format!(
                "{}(map(|x, y| (x + {real}) {operator} y, {a}, {b}))",
                self.pick(&["sum", "sum", fold])
            ),
            11 => {
                format!("lis({a}) + count(|x, y| {}, state, {b})", self.condition(&["x", "y"], 1))
            }
            12 => format!("sum(map(|x, y| {pair}, inverse({a}), neighbor({b}, 1)))"),
            13 => format!("let v = {a}; sum(map(|x| {fold}(map(|y| {pair} + v[x], v)), state))"),
            14 => format!(
                "sum(map(|x, y| {pair}, inverse(state), neighbor(inverse(state), 1))) + sum({a}) / 4"
            ),
            15 => format!("sum(map(|x, y| {pair}, state, neighbor(state, 1)))"),
            16 => {
                let of_difference = self.scalar(&["(var1 - var2)", "abs(var1 - var2)"], 2);
                format!(
                    "{real} * sum(map(min({of_difference}, 5), state, shift(state, -1, len + 1)))"
                )
            }
            _ => format!("sum(map(|x, y| {pair}, state, index))"),
        }
    }
}
