//! Removes the parts of a formula that change nothing but a term's scale.

use itertools::Itertools;

use super::formula::{Formula, Term, grafted, replaced, rounded};
use super::library::differences;
use super::loops::Loop;
use super::samples::Samples;
use super::vocabulary::Vocabulary;
use crate::syntax::{Expr, Kind};

/// The constants that a part is tried against.
const CONSTANTS: std::ops::RangeInclusive<i64> = -1..=2;

/// A formula with the same values on every one of `samples`, up to a constant and the rounding of its
/// weights, and no dearer.
pub(super) fn simplified(
    formula: &Formula,
    vocabulary: &Vocabulary,
    samples: &[Samples],
) -> Formula {
    let mut simplest = formula.clone();
    if simplest.terms.len() > 1 {
        let is_constant =
            |value| samples.iter().all(|one| one.of(value).is_some_and(|own| own.is_constant()));
        let varying = formula.terms.iter().filter(|term| !is_constant(&term.value));
        simplest = Some(formula.with_terms(varying.cloned()))
            .filter(|own| !own.terms.is_empty())
            .unwrap_or(simplest);
    }
    while let Some(simpler) = simpler(&simplest, vocabulary, samples) {
        simplest = simpler;
    }
    simplest.grounded(&samples[0])
}

fn simpler(formula: &Formula, vocabulary: &Vocabulary, samples: &[Samples]) -> Option<Formula> {
    let reweighed = |mut other: Formula| {
        for (old, new) in formula.terms.iter().zip(&mut other.terms) {
            if old.value != new.value {
                let ratio = |one: &Samples| one.ratio(&old.value, &new.value);
                let first = ratio(&samples[0])?;
                let agrees = |one| ratio(one).is_some_and(|own| (own / first - 1.0).abs() < 1e-9);
                samples[1..].iter().all(agrees).then_some(())?;
                new.weight = if first == 1.0 { old.weight } else { rounded(old.weight * first) };
            }
        }
        Some(other)
    };
    let loops = formula.loops();
    let is_dear = |term: &Expr| vocabulary.price_of_term(term) >= term.size();
    let smaller = |own| {
        let others = vocabulary.library.terms().cloned().chain(rewritings(own)).chain(cuts(own));
        others.map(|new| formula.with(own, &new))
    };
    let is_curve = |term: &Term| !loops.contains(&term.value) && is_dear(&term.value);
    let curves = formula.terms.iter().enumerate().filter(|(_, term)| is_curve(term));
    let in_curves = curves.flat_map(|(at, term)| {
        cuts(&term.value).map(move |value| {
            let mut other = formula.clone();
            other.terms[at].value = value;
            other
        })
    });
    // A cut inside a loop that other terms share would leave two loops.
    let price = |formula: &Formula| {
        let loops = formula.loops();
        let curves =
            formula.terms.iter().map(|term| &term.value).filter(|own| !loops.contains(own));
        let of_loops = loops.iter().map(|own| vocabulary.price_of_term(own));
        (of_loops.sum::<usize>(), curves.map(Expr::size).sum::<usize>())
    };
    let in_loops = loops.iter().filter(|own| is_dear(own)).flat_map(smaller);
    let mut same = in_loops.chain(in_curves).filter_map(reweighed);
    same.find(|other| price(other) < price(formula))
}

/// A loop with a smaller body, in which its variables' difference stands for a part.
fn rewritings(whole: &Expr) -> Vec<Expr> {
    let Some(own) = Loop::of(whole).filter(|own| own.vectors.len() > 1) else { return Vec::new() };
    let parts = own.body.walk().filter(|part| part.size() > 3).cartesian_product(differences());
    let parts = parts.filter(|(part, new)| new.size() < part.size());
    let parts = parts.map(|(part, new)| own.with_body(replaced(&own.body, part, &new)));
    let as_count = own.with_body(own.body.clone());
    parts.chain([as_count]).filter(|new| new.size() < whole.size()).collect()
}

/// Each way to replace a part, or all its copies, by one of its operands or a constant, or to drop a
/// map's last vector.
fn cuts(expr: &Expr) -> impl Iterator<Item = Expr> {
    expr.walk().filter(|part| part.size() > 1).flat_map(move |part| {
        let operands = part.operands();
        let shorter =
            part.binder().map(|_| part.with_operands(operands[..operands.len() - 1].into()));
        let constants = CONSTANTS.map(Expr::int).chain(folded(part).map(Expr::int));
        let smaller = operands.iter().cloned().chain(constants).chain(shorter);
        smaller.flat_map(move |new| [replaced(expr, part, &new), grafted(expr, part, &new)]).dedup()
    })
}

/// The value of a part that reads nothing.
fn folded(part: &Expr) -> Option<i64> {
    let is_closed = part.walk().all(|leaf| !matches!(leaf.kind, Kind::Name(_)));
    crate::Program::from_tree(&is_closed.then(|| part.clone())?.into()).ok()?.evaluate(&[1]).ok()
}
