//! Random changes to the body of a map. They know the language's operators, and no heuristic.

use itertools::Itertools;
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;

use super::formula::{grafted, replaced};
use crate::syntax::{Expr, Infix, Kind, Name};

/// A change to a body, which may not apply to it.
type Edit<'a> = fn(&mut Editor<'a>, &Expr) -> Option<Expr>;

pub(super) struct Editor<'a> {
    pub random: &'a mut ChaCha8Rng,
    /// What the map calls its elements.
    pub variables: Vec<Name>,
    /// `len` and the puzzle's parameters.
    pub parameters: &'a [Expr],
    /// Another heuristic's body, to borrow from.
    pub donor: Option<Expr>,
}

impl<'a> Editor<'a> {
    pub fn edit(&mut self, body: &Expr) -> Option<Expr> {
        let edits: [(u32, Edit<'a>); 9] = [
            (12, Self::nudge_constant),
            (10, Self::regrow),
            (20, Self::wrap),
            (5, Self::swap_operator),
            (9, Self::hoist),
            (4, Self::recode_variables),
            (2, Self::split_digits),
            (6, Self::pair_with_twin),
            (5, Self::borrow),
        ];
        edits.choose_weighted(self.random, |edit| edit.0).ok()?.1(self, body)
    }

    /// A random expression with at most so many levels of operators.
    pub fn grow(&mut self, depth: usize) -> Expr {
        if depth == 0 || self.random.random_bool(0.25) {
            return self.leaf();
        }
        let operand = self.grow(depth - 1);
        self.around(operand, depth - 1)
    }

    /// A random operator on `operand`.
    pub fn around(&mut self, operand: Expr, depth: usize) -> Expr {
        match self.random.random_range(0..20) {
            0 | 1 => Expr::call("abs", vec![operand]),
            2 => Expr::call("isqrt", vec![operand]),
            3 => {
                let scaled = Expr::infix(Infix::Multiply, self.constant(), operand);
                Expr::call("isqrt", vec![scaled])
            }
            4 => Expr::infix(Infix::Multiply, operand.clone(), operand),
            5 => Expr::infix(Infix::Remainder, operand, self.parameter()),
            8 | 9 => {
                let numerator = Expr::int(self.random.random_range(2..=24));
                Expr::infix(Infix::Divide, numerator, operand)
            }
            6 | 7 => {
                let tests = [Infix::Less, Infix::Greater, Infix::Equal];
                let test = tests[self.random.random_range(0..tests.len())];
                let subject = if self.random.random() { operand.clone() } else { self.leaf() };
                let test = Expr::infix(test, subject, self.leaf());
                Expr::new(Kind::If, vec![test, self.constant(), operand])
            }
            _ => {
                let mut operands = vec![operand, self.grow(depth)];
                operands.shuffle(self.random);
                Expr::new(self.operator(), operands)
            }
        }
    }

    fn operator(&mut self) -> Kind {
        use Infix::*;
        match self.random.random_range(0..7) {
            at @ 0..5 => Kind::Infix([Add, Subtract, Multiply, Divide, Remainder][at]),
            5 => Kind::Call("min".into()),
            _ => Kind::Call("max".into()),
        }
    }

    fn leaf(&mut self) -> Expr {
        let names = self.variables.sample(self.random, 2).map(|name| Expr::name(name));
        match (self.random.random_range(0..10), &names.collect_vec()[..]) {
            (0..2, [first, second]) => Expr::infix(Infix::Subtract, first.clone(), second.clone()),
            (0..4, [first, ..]) => first.clone(),
            (4..6, _) => self.parameter(),
            _ => self.constant(),
        }
    }

    /// Small integers are the likeliest.
    fn constant(&mut self) -> Expr {
        let magnitude = 14_f64.powf(self.random.random_range(-0.2..1.0)) as i64;
        Expr::int(if self.random.random_bool(0.1) { -magnitude } else { magnitude })
    }

    fn parameter(&mut self) -> Expr {
        self.parameters[self.random.random_range(0..self.parameters.len())].clone()
    }

    /// Changes one random part of `body`. Half the time, its copies change with it.
    fn change(
        &mut self,
        body: &Expr,
        suits: fn(&Expr) -> bool,
        change: impl FnOnce(&mut Self, &Expr) -> Option<Expr>,
    ) -> Option<Expr> {
        let part = body.walk().filter(|part| suits(part)).choose(self.random)?;
        let new = change(self, part)?;
        let everywhere = part.size() > 1 && self.random.random();
        Some(if everywhere { replaced(body, part, &new) } else { grafted(body, part, &new) })
    }

    fn nudge_constant(&mut self, body: &Expr) -> Option<Expr> {
        self.change(body, |part| matches!(part.kind, Kind::Int(_)), Self::nudged)
    }

    pub fn nudged(&mut self, constant: &Expr) -> Option<Expr> {
        let Kind::Int(value) = constant.kind else { return None };
        let reach = 1 + (value / 2).abs();
        let step = if self.random.random() { 1 } else { self.random.random_range(1..=reach) };
        value.checked_add(if self.random.random() { step } else { -step }).map(Expr::int)
    }

    fn regrow(&mut self, body: &Expr) -> Option<Expr> {
        let suits = |part: &Expr| is_number(part) && part.size() <= 5;
        self.change(body, suits, |editor, part| Some(editor.grow(part.size().div_ceil(3))))
    }

    fn wrap(&mut self, body: &Expr) -> Option<Expr> {
        let depth = [0, 0, 1, 2][self.random.random_range(0..4)];
        if self.random.random_bool(0.3) {
            return Some(self.around(body.clone(), depth));
        }
        self.change(body, is_number, |editor, part| Some(editor.around(part.clone(), depth)))
    }

    fn swap_operator(&mut self, body: &Expr) -> Option<Expr> {
        self.change(body, is_binary, |editor, part| {
            let mut operands = part.operands().to_vec();
            operands.shuffle(editor.random);
            let keeps = editor.random.random_bool(0.2);
            Some(Expr::new(if keeps { part.kind.clone() } else { editor.operator() }, operands))
        })
    }

    fn hoist(&mut self, body: &Expr) -> Option<Expr> {
        let suits = |part: &Expr| is_number(part) && part.size() > 1;
        self.change(body, suits, |editor, part| {
            part.operands().iter().filter(|part| is_number(part)).choose(editor.random).cloned()
        })
    }

    /// Puts every variable through the same operator. Sums and products would only cancel.
    fn recode_variables(&mut self, body: &Expr) -> Option<Expr> {
        let operators = [
            Kind::Infix(Infix::Divide),
            Kind::Infix(Infix::Remainder),
            Kind::Call("min".into()),
            Kind::Call("max".into()),
        ];
        let operator = operators.choose(self.random)?.clone();
        let by = if self.random.random_bool(0.7) { self.parameter() } else { self.constant() };
        recoded(body, &self.variables, operator, &by)
    }

    fn split_digits(&mut self, body: &Expr) -> Option<Expr> {
        let base = if self.random.random_bool(0.7) { self.parameter() } else { self.constant() };
        in_digits(body, &self.variables, &base)
    }

    /// Joins a part to a copy of it that differs in one systematic way.
    fn pair_with_twin(&mut self, body: &Expr) -> Option<Expr> {
        let suits = |part: &Expr| is_number(part) && part.size() > 2;
        self.change(body, suits, |editor, part| {
            let operator =
                if editor.random.random() { Kind::Infix(Infix::Add) } else { editor.operator() };
            Some(Expr::new(operator, vec![part.clone(), editor.twin(part)?]))
        })
    }

    /// `part` with its variables exchanged or recoded, or with one operator replaced throughout.
    pub fn twin(&mut self, part: &Expr) -> Option<Expr> {
        match self.random.random_range(0..4) {
            0 => {
                let exchanged = self.variables.iter().rev().map(|name| Expr::name(name));
                part.substitute(&self.variables.iter().cloned().zip(exchanged).collect_vec())
            }
            1 => self.recode_variables(part),
            _ => {
                let old = &part.walk().filter(|part| is_binary(part)).choose(self.random)?.kind;
                Some(with_operator(part, old, &self.operator()))
            }
        }
    }

    fn borrow(&mut self, body: &Expr) -> Option<Expr> {
        let donor = self.donor.take()?;
        let gift = donor.walk().filter(|part| is_number(part) && part.size() > 2);
        let gift = gift.choose(self.random)?.clone();
        self.change(body, is_number, |editor, part| {
            let joined = Expr::new(editor.operator(), vec![part.clone(), gift.clone()]);
            Some(if editor.random.random() { joined } else { gift })
        })
    }
}

/// Reads the variables as numbers of two digits, and applies the body to each digit.
pub(super) fn in_digits(body: &Expr, variables: &[Name], base: &Expr) -> Option<Expr> {
    let digit = |operator| recoded(body, variables, Kind::Infix(operator), base);
    Some(Expr::infix(Infix::Add, digit(Infix::Divide)?, digit(Infix::Remainder)?))
}

fn recoded(body: &Expr, variables: &[Name], operator: Kind, by: &Expr) -> Option<Expr> {
    let recoded = |name: &Name| {
        (name.clone(), Expr::new(operator.clone(), vec![Expr::name(name), by.clone()]))
    };
    body.substitute(&variables.iter().map(recoded).collect_vec())
}

fn with_operator(expr: &Expr, old: &Kind, new: &Kind) -> Expr {
    let operands = expr.operands().iter().map(|operand| with_operator(operand, old, new));
    Expr::new(if expr.kind == *old { new } else { &expr.kind }.clone(), operands.collect())
}

fn is_binary(part: &Expr) -> bool {
    is_number(part) && part.kind != Kind::Index && part.operands().len() == 2
}

/// Whether a part of a body is likely a number. The type checker has the last word.
fn is_number(part: &Expr) -> bool {
    use Infix::*;
    match &part.kind {
        Kind::Infix(operator) => matches!(operator, Add | Subtract | Multiply | Divide | Remainder),
        Kind::Name(name) => &**name != "state",
        kind => !matches!(kind, Kind::Not | Kind::Lambda(_)),
    }
}
