//! A heuristic as the local search sees it: a weighted sum of terms, with no definitions.

use itertools::Itertools;

use super::loops::{Loop, count, opposite};
use super::samples::Samples;
use crate::program::Program;
use crate::syntax::{Definition, Expr, Infix, Kind, Name, Tree};

/// Writing definitions out can double a program at each step, so it stops here.
const MAX_INLINED_SIZE: usize = 1000;

#[derive(Clone, Debug)]
pub(super) struct Formula {
    pub terms: Vec<Term>,
    /// Whether the sum s stands in `isqrt(len * s)`. That is about as tall as s, but steeper near the
    /// goal, where a search must climb out of the last defects, and gentler far from it, where more
    /// slack only lets it wander.
    pub is_rooted: bool,
    /// The whole is multiplied by `len` over this.
    pub len_over: Option<f64>,
}

#[derive(Clone, Debug)]
pub(super) struct Term {
    pub weight: f64,
    pub value: Expr,
}

impl Formula {
    /// Nothing, if the program's definitions cannot be written out.
    pub fn of(program: &Program) -> Option<Self> {
        let (mut constants, mut functions) = (Vec::new(), Vec::new());
        for Definition { name, parameters, body } in &program.tree.definitions {
            let is_seen = |(own, _): &&(Name, Expr)| !parameters.iter().flatten().contains(own);
            let seen = constants.iter().filter(is_seen).cloned().collect_vec();
            let body = inlined(body, &seen, &functions)?;
            match parameters {
                Some(names) => functions.insert(0, (name.clone(), names.clone(), body)),
                None => constants.insert(0, (name.clone(), body)),
            }
        }
        let result = inlined(&program.tree.result, &constants, &functions)?;
        if let (Kind::Infix(Infix::Multiply), [factor, sum]) = (&result.kind, result.operands())
            && let (Kind::Infix(Infix::Divide), [len, over]) = (&factor.kind, factor.operands())
            && let (true, Kind::Real(over)) = (*len == Expr::name("len"), &over.kind)
        {
            return Some(Self { len_over: Some(*over), ..Self::of_result(sum) });
        }
        Some(Self::of_result(&result))
    }

    fn of_result(result: &Expr) -> Self {
        let outer = Self::of_term(result);
        if let [Term { weight, value }] = &outer.terms[..]
            && let (Kind::Call(name), [product]) = (&value.kind, value.operands())
            && let (Kind::Infix(Infix::Multiply), [len, sum]) = (&product.kind, product.operands())
            && &**name == "isqrt"
            && *len == Expr::name("len")
            && *weight > 0.0
        {
            let mut rooted = Self { is_rooted: true, ..outer.with_terms([]) };
            rooted.add(weight * weight, sum);
            return rooted;
        }
        outer
    }

    pub fn of_term(value: &Expr) -> Self {
        let mut formula = Self { terms: Vec::new(), is_rooted: false, len_over: None };
        formula.add(1.0, value);
        formula
    }

    pub fn with_terms(&self, terms: impl IntoIterator<Item = Term>) -> Self {
        Self { terms: terms.into_iter().collect(), ..*self }
    }

    /// With a root if it had none, or the reverse, and as tall as before.
    pub fn with_root_toggled(&self, samples: &Samples) -> Option<Self> {
        let tallness = samples.of_formula(self)?.height() / samples.size() as f64;
        let factor = if self.is_rooted { tallness.sqrt().recip() } else { tallness };
        let toggled = Self { is_rooted: !self.is_rooted, ..self.clone() };
        (tallness > 0.0).then(|| toggled.scaled(factor).grounded(samples))
    }

    /// A root is steepest at 0, so the terms under one are made 0 at the goal.
    pub fn grounded(mut self, samples: &Samples) -> Self {
        for Term { weight, value } in self.terms.iter_mut().filter(|_| self.is_rooted) {
            let zeroed = samples.zeroed(value);
            *weight *= samples.ratio(value, &zeroed).unwrap_or(1.0);
            *value = zeroed;
        }
        self
    }

    /// The same at this size, and in proportion to `len` at others.
    pub fn in_proportion(&self, size: usize) -> Self {
        Self { len_over: self.len_over.or(Some(size as f64)), ..self.clone() }
    }

    /// Counts what is amiss, and not what is right: the same up to a constant, and easier to read.
    pub fn with_positive_counts(mut self) -> Self {
        for term in self.terms.iter_mut().filter(|term| term.weight < 0.0 && !self.is_rooted) {
            if let (Kind::Call(name), [test, vectors @ ..]) =
                (&term.value.kind, term.value.operands())
                && (&**name, &test.kind) == ("count", &Kind::Infix(Infix::Equal))
            {
                *term = Term { weight: -term.weight, value: count(opposite(test), vectors) };
            }
        }
        self
    }

    /// Adds a multiple of `value`, taken apart into terms.
    pub fn add(&mut self, weight: f64, value: &Expr) {
        match (&value.kind, value.operands()) {
            (Kind::Infix(operator @ (Infix::Add | Infix::Subtract)), [left, right]) => {
                self.add(weight, left);
                self.add(if *operator == Infix::Add { weight } else { -weight }, right);
            }
            (Kind::Infix(Infix::Multiply), [factor, rest] | [rest, factor])
                if number(factor).is_some() =>
            {
                self.add(significant(weight * number(factor).unwrap_or(1.0), 12), rest);
            }
            _ => match self.terms.iter_mut().find(|term| term.value == *value) {
                Some(term) => term.weight += weight,
                None => self.terms.push(Term { weight, value: value.clone() }),
            },
        }
    }

    pub fn scaled(mut self, factor: f64) -> Self {
        self.terms.iter_mut().for_each(|term| term.weight = rounded(term.weight * factor));
        self
    }

    /// So many times as tall.
    pub fn heightened(self, factor: f64) -> Self {
        let power = if self.is_rooted { 2 } else { 1 };
        self.scaled(factor.powi(power))
    }

    /// A multiple with small whole weights in about the same proportions. Its sums then merge into
    /// one, which vector kernels need, and no tie-breaking term is rounded away.
    pub fn with_whole_weights(mut self) -> Self {
        let weights = || self.terms.iter().map(|term| term.weight.abs());
        let least = weights().fold(f64::INFINITY, f64::min);
        let is_near_whole = |weight: f64| (weight - weight.round()).abs() <= weight / 8.0;
        let mut factors = [1.0, 2.0, 3.0].into_iter().map(|unit| unit / least);
        let factor = factors.find(|factor| weights().all(|weight| is_near_whole(weight * factor)));
        let factor = factor.unwrap_or(4.0 / least);
        self.terms.iter_mut().for_each(|term| term.weight = (term.weight * factor).round());
        self
    }

    /// A weight such as 0.98 acts as 1 while sums are small, and then fails on larger sizes.
    pub fn with_near_weights_whole(mut self) -> Self {
        for Term { weight, .. } in &mut self.terms {
            if (*weight - weight.round()).abs() <= 0.05 && weight.round() != 0.0 {
                *weight = weight.round();
            }
        }
        self
    }

    /// The distinct outermost loops, such as `sum(map(…))`, in the order of the terms.
    pub fn loops(&self) -> Vec<Expr> {
        let mut found = Vec::new();
        for term in &self.terms {
            term.value.replace(&mut |part| {
                let is_new = !found.contains(part);
                map_of(part).inspect(|_| found.extend(is_new.then(|| part.clone()))).cloned()
            });
        }
        found
    }

    /// With the loose end of each sum over a `shift` paired too.
    pub fn with_both_ends(&self) -> Self {
        let mut closed = self.clone();
        for Term { weight, value } in &self.terms {
            if let Some(pair) = Loop::of(value).and_then(|own| own.loose_end()) {
                closed.add(*weight, &pair);
            }
        }
        closed
    }

    /// Replaces `old` wherever it stands, so that the terms that share a loop go on sharing it.
    pub fn with(&self, old: &Expr, new: &Expr) -> Self {
        let term = |term: &Term| Term { value: replaced(&term.value, old, new), ..*term };
        self.with_terms(self.terms.iter().map(term))
    }

    /// What the first loop reads: tokens or places, and whether it compares them with each other.
    pub fn sketch(&self) -> String {
        let first = self.loops().into_iter().next();
        let vectors = first.as_ref().and_then(map_of).map(|map| &map.operands()[1..]);
        match vectors.unwrap_or_default() {
            [subject, partner, ..] if partner.reads("state") => format!("pairs of {subject}"),
            [subject, ..] => subject.to_string(),
            [] => String::new(),
        }
    }

    /// Several terms get a name for each loop, and whole weights with a common factor. The compiler
    /// then merges the sums that read the same positions.
    pub fn program(&self) -> Option<Program> {
        let (mut named, mut definitions) = (self.clone(), Vec::new());
        let places = places();
        if self
            .terms
            .iter()
            .flat_map(|term| term.value.walk())
            .filter(|part| **part == places)
            .count()
            > 2
        {
            named = named.with(&places, &Expr::name("places"));
            definitions.push(Definition { name: "places".into(), parameters: None, body: places });
        }
        for (body, number) in named.loops().into_iter().zip(1..).filter(|_| self.terms.len() > 1) {
            let name = format!("part{number}");
            named = named.with(&body, &Expr::name(&name));
            definitions.push(Definition { name: name.into(), parameters: None, body });
        }
        let scaled = |term: &Term, scale: f64| significant(term.weight * scale, 12);
        let makes_whole =
            |&scale: &f64| self.terms.iter().all(|term| scaled(term, scale).fract() == 0.0);
        let scale = match () {
            () if self.is_rooted => [1.0, 1e2].into_iter().find(makes_whole).unwrap_or(1e4),
            () if self.terms.len() == 1 => 1.0,
            () => [1.0, 1e1, 1e2, 1e3, 1e4].into_iter().find(makes_whole).unwrap_or(1.0),
        };
        let (first, rest) = named.terms.split_first()?;
        let sum = rest.iter().fold(multiple(scaled(first, scale), &first.value), |so_far, term| {
            let operator = if term.weight < 0.0 { Infix::Subtract } else { Infix::Add };
            Expr::infix(operator, so_far, multiple(scaled(term, scale).abs(), &term.value))
        });
        let (sum, scale) = match self.is_rooted {
            true => {
                let product = Expr::infix(Infix::Multiply, Expr::name("len"), sum);
                (Expr::call("isqrt", vec![product]), scale.sqrt())
            }
            false => (sum, scale),
        };
        let result = match self.len_over {
            None => multiple(1.0 / scale, &sum),
            Some(over) => {
                let divisor = Expr::leaf(Kind::Real(over * scale));
                let factor = Expr::infix(Infix::Divide, Expr::name("len"), divisor);
                Expr::infix(Infix::Multiply, factor, sum)
            }
        };
        Program::from_tree(&Tree { definitions, result }).ok()
    }
}

pub(super) fn places() -> Expr {
    Expr::call("inverse", vec![Expr::name("state")])
}

/// The `map` or `count` of a loop that gives a number.
pub(super) fn map_of(expr: &Expr) -> Option<&Expr> {
    match (&expr.kind, expr.operands()) {
        (Kind::Call(name), _) if &**name == "count" => Some(expr),
        (Kind::Call(name), [map]) if matches!(&**name, "sum" | "min" | "max") => {
            map.binder().map(|_| map)
        }
        _ => None,
    }
}

pub(super) fn replaced(expr: &Expr, old: &Expr, new: &Expr) -> Expr {
    expr.replace(&mut |part| (part == old).then(|| new.clone()))
}

/// Replaces one occurrence: `part` must be borrowed from `expr`.
pub(super) fn grafted(expr: &Expr, part: &Expr, new: &Expr) -> Expr {
    expr.replace(&mut |own| std::ptr::eq(own, part).then(|| new.clone()))
}

/// Steps of 1% to 5% are as fine as a search can tell apart, or a reader wants.
pub(super) fn rounded(weight: f64) -> f64 {
    let leads_with_one = format!("{:e}", weight.abs()).starts_with('1');
    significant(weight, if leads_with_one { 3 } else { 2 })
}

fn significant(number: f64, digits: usize) -> f64 {
    format!("{number:.*e}", digits - 1).parse().unwrap_or(number)
}

fn multiple(weight: f64, value: &Expr) -> Expr {
    let is_whole = weight.fract() == 0.0 && weight.abs() < 1e9;
    let factor = if is_whole { Expr::int(weight as i64) } else { Expr::leaf(Kind::Real(weight)) };
    if weight == 1.0 { value.clone() } else { Expr::infix(Infix::Multiply, factor, value.clone()) }
}

fn number(expr: &Expr) -> Option<f64> {
    match expr.kind {
        Kind::Int(value) => Some(value as f64),
        Kind::Real(value) => Some(value),
        _ => None,
    }
}

fn inlined(
    expr: &Expr,
    constants: &[(Name, Expr)],
    functions: &[(Name, Vec<Name>, Expr)],
) -> Option<Expr> {
    let is_small = |expr: &Expr| expr.walk().nth(MAX_INLINED_SIZE).is_none();
    let expr = Some(expr).filter(|expr| is_small(expr))?.substitute(constants).filter(is_small)?;
    let mut failed = false;
    let written_out = expr.replace(&mut |part| {
        let Kind::Call(called) = &part.kind else { return None };
        let (_, names, body) = functions.iter().find(|(name, ..)| name == called)?;
        let arguments = part.operands().iter().map(|argument| inlined(argument, &[], functions));
        let call = arguments.collect::<Option<Vec<_>>>().and_then(|arguments| {
            body.substitute(&names.iter().cloned().zip(arguments).collect_vec())
        });
        failed |= call.is_none();
        Some(call.unwrap_or_else(|| part.clone()))
    });
    Some(written_out).filter(|expr| !failed && is_small(expr))
}
