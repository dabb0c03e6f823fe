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

pub(super) fn past_end() -> Expr {
    Expr::infix(Infix::Add, Expr::name("len"), Expr::int(1))
}
