//! A loop such as `sum(map(…))`, taken apart into its body and its vectors.

use itertools::Itertools;

use super::formula::map_of;
use crate::grammar::variable;
use crate::syntax::{Expr, Infix, Kind, Name};

pub(super) struct Loop {
    pub whole: Expr,
    pub variables: Vec<Name>,
    pub body: Expr,
    pub vectors: Vec<Expr>,
}

impl Loop {
    /// A `count` becomes a sum, so that its body can grow into any number.
    pub fn of(whole: &Expr) -> Option<Self> {
        let binder = map_of(whole)?.binder()?;
        let body = match whole.kind == Kind::Call("count".into()) {
            true => Expr::new(Kind::If, vec![binder.body.clone(), Expr::int(1), Expr::int(0)]),
            false => binder.body.clone(),
        };
        let variables = (0..binder.names.len()).map(variable).collect_vec();
        let renamed = binder.names.into_iter().zip(variables.iter().map(|name| Expr::name(name)));
        let body = body.substitute(&renamed.collect_vec())?;
        Some(Self { whole: whole.clone(), variables, body, vectors: binder.vectors.to_vec() })
    }

    pub fn reduction(&self) -> &str {
        match &self.whole.kind {
            Kind::Call(name) if &**name != "count" => name,
            _ => "sum",
        }
    }

    pub fn with_body(&self, body: Expr) -> Expr {
        reduce(self.reduction(), body, &self.vectors)
    }

    /// The body on these values of its variables.
    pub fn body_on(&self, values: impl IntoIterator<Item = Expr>) -> Option<Expr> {
        self.body.substitute(&self.variables.iter().cloned().zip(values).collect_vec())
    }

    /// A sum over a vector and its `shift` pairs one end with the fill, and the other with nothing.
    /// This is that last pair, with what would stand beyond that end in the goal 1..N.
    pub fn loose_end(&self) -> Option<Expr> {
        let [vector, shifted] = &self.vectors[..] else { return None };
        let (end, beyond) = match (&shifted.kind, shifted.operands()) {
            (Kind::Call(name), [_, by, _]) if &**name == "shift" && *by == Expr::int(-1) => {
                (Expr::int(1), Expr::int(0))
            }
            (Kind::Call(name), [_, by, _]) if &**name == "shift" && *by == Expr::int(1) => {
                (Expr::name("len"), past_end())
            }
            _ => return None,
        };
        let pair = [beyond, Expr::new(Kind::Index, vec![vector.clone(), end])];
        self.body_on(pair).filter(|_| self.reduction() == "sum")
    }

    pub fn is_on_tokens(&self) -> bool {
        self.vectors[0] == Expr::name("state")
    }

    /// The first position by itself, the last, and the loose end.
    pub fn at_ends(&self) -> Vec<Expr> {
        let at = |end: Expr| {
            let element = |vector: &Expr| Expr::new(Kind::Index, vec![vector.clone(), end.clone()]);
            self.body_on(self.vectors.iter().map(element))
        };
        [at(Expr::int(1)), at(Expr::name("len")), self.loose_end()].into_iter().flatten().collect()
    }

    /// Terms that read three tokens at each position: the contrasts with `ends`, whether each is
    /// above 0, and the body at two positions in a row. `rises` says if the loop is least at the goal.
    pub fn lookaheads(&self, ends: &[Expr], rises: bool) -> Vec<Expr> {
        let choices = self.variables.iter().cartesian_product(ends);
        let contrasts = choices.filter_map(|(name, end)| self.contrast(name, end, rises));
        let contrasts = contrasts.flat_map(|count| [any_of(count.clone()), count]);
        contrasts.chain(self.two_in_a_row()).collect()
    }

    /// At how many positions the body would come nearer to the goal's, if the variable `name` were
    /// the token `end`.
    pub fn contrast(&self, name: &Name, end: &Expr, rises: bool) -> Option<Expr> {
        let changed = self.body.substitute(&[(name.clone(), end.clone())])?;
        let (lower, higher) = if rises { (&changed, &self.body) } else { (&self.body, &changed) };
        let test = match (condition_of(lower), condition_of(higher)) {
            (Some(lower), Some(higher)) => Expr::infix(Infix::And, higher.clone(), opposite(lower)),
            _ => Expr::infix(Infix::Less, lower.clone(), higher.clone()),
        };
        Some(count(test, &self.vectors))
    }

    /// The product of the body at two positions in a row.
    fn two_in_a_row(&self) -> Option<Expr> {
        let [subject, partner] = &self.vectors[..] else { return None };
        let Kind::Int(by) = partner.operands().get(1)?.kind else { return None };
        let mut other_way = partner.operands().to_vec();
        other_way[1] = Expr::int(by.checked_neg()?);
        let vectors = [subject.clone(), partner.clone(), partner.with_operands(other_way)];
        let before = self.body_on([2, 0].map(|number| Expr::name(&variable(number))))?;
        Some(match (condition_of(&self.body), condition_of(&before)) {
            (Some(own), Some(before)) => {
                count(Expr::infix(Infix::And, own.clone(), before.clone()), &vectors)
            }
            _ => reduce("sum", Expr::infix(Infix::Multiply, self.body.clone(), before), &vectors),
        })
    }
}

/// A sum of a condition's 1s and 0s is written as a `count`.
pub(super) fn reduce(reduction: &str, body: Expr, vectors: &[Expr]) -> Expr {
    match condition_of(&body).filter(|_| reduction == "sum") {
        Some(test) => count(test.clone(), vectors),
        None => Expr::call(reduction, vec![Expr::call("map", [&[body], vectors].concat())]),
    }
}

/// The c of `if c then 1 else 0`.
pub(super) fn condition_of(body: &Expr) -> Option<&Expr> {
    let (Kind::If, [test, yes, no]) = (&body.kind, body.operands()) else { return None };
    ([yes, no] == [&Expr::int(1), &Expr::int(0)]).then_some(test)
}

pub(super) fn count(test: Expr, vectors: &[Expr]) -> Expr {
    Expr::call("count", [&[test], vectors].concat())
}

pub(super) fn any_of(count: Expr) -> Expr {
    Expr::call("min", vec![count, Expr::int(1)])
}

pub(super) fn opposite(test: &Expr) -> Expr {
    let with = |operator| Expr::new(Kind::Infix(operator), test.operands().to_vec());
    match test.kind {
        Kind::Infix(Infix::Equal) => with(Infix::NotEqual),
        Kind::Infix(Infix::NotEqual) => with(Infix::Equal),
        _ => Expr::new(Kind::Not, vec![test.clone()]),
    }
}

pub(super) fn past_end() -> Expr {
    Expr::infix(Infix::Add, Expr::name("len"), Expr::int(1))
}
