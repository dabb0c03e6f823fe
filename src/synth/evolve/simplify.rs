//! Removes the parts of a formula that change nothing.

use super::formula::{Formula, Term, grafted};
use super::samples::Samples;
use crate::syntax::{Expr, Kind};

/// The constants that a part is tried against.
const CONSTANTS: std::ops::RangeInclusive<i64> = -1..=2;

/// A formula with the same values on every one of `samples`, up to a constant, and no larger.
pub(super) fn simplified(formula: &Formula, samples: &[Samples]) -> Formula {
    let mut simplest = formula.clone();
    while let Some(simpler) = simpler(&simplest, samples) {
        simplest = simpler;
    }
    simplest
}

fn simpler(formula: &Formula, samples: &[Samples]) -> Option<Formula> {
    let fingerprint = |formula, samples: &Samples| Some(samples.of_formula(formula)?.fingerprint());
    let own: Vec<u64> =
        samples.iter().map(|one| fingerprint(formula, one)).collect::<Option<_>>()?;
    let is_same = |other: &Formula| {
        let others = samples.iter().map(|one| Some(one.of_formula(other)?.fingerprint()));
        others.zip(&own).all(|(other, &own)| other == Some(own))
    };
    let without_term = (0..formula.terms.len()).filter(|_| formula.terms.len() > 1).map(|at| {
        let mut terms = formula.terms.clone();
        terms.remove(at);
        Formula { terms }
    });
    let loops = formula.loops();
    let in_loops = loops.iter().flat_map(|own| cuts(own).map(|cut| formula.with(own, &cut)));
    let in_terms = formula.terms.iter().enumerate().flat_map(|(at, term)| {
        cuts(&term.value).map(move |value| {
            let mut terms = formula.terms.clone();
            terms[at] = Term { value, ..*term };
            Formula { terms }
        })
    });
    let size = |formula: &Formula| formula.program().map_or(usize::MAX, |program| program.size());
    let in_terms = in_terms.filter(|other| size(other) < size(formula));
    without_term.chain(in_loops).chain(in_terms).find(is_same)
}

/// Each way to replace a part by one of its operands or a constant, or to drop a map's last vector.
fn cuts(expr: &Expr) -> impl Iterator<Item = Expr> {
    expr.walk().filter(|part| part.size() > 1).flat_map(move |part| {
        let operands = part.operands();
        let shorter =
            part.binder().map(|_| part.with_operands(operands[..operands.len() - 1].into()));
        let constants = CONSTANTS.map(Expr::int).chain(folded(part).map(Expr::int));
        let smaller = operands.iter().cloned().chain(constants).chain(shorter);
        smaller.map(move |new| grafted(expr, part, &new))
    })
}

/// The value of a part that reads nothing.
fn folded(part: &Expr) -> Option<i64> {
    let is_closed = part.walk().all(|leaf| !matches!(leaf.kind, Kind::Name(_)));
    crate::Program::from_tree(&is_closed.then(|| part.clone())?.into()).ok()?.evaluate(&[1]).ok()
}
