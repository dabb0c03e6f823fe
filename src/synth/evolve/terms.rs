//! Random simple terms, for tuning to weigh. They know the language's operators, and no heuristic.

use itertools::Itertools;
use rand::prelude::*;

use super::formula::{Formula, places, replaced};
use super::loops::{Loop, condition_of, count, reduce};
use super::mutate::Mutator;
use crate::grammar::variable;
use crate::syntax::{Expr, Infix, Kind, Name};

/// Up to this size, a search can afford the costly terms for two ends at once.
const SMALL_SIZE: usize = 20;

/// A way to make a term for a formula, which may not apply to it.
type Source<'a> = fn(&mut Mutator<'a>, &Formula) -> Option<Expr>;

impl<'a> Mutator<'a> {
    /// A term that reads a token or two at each position.
    pub fn offer(&mut self, formula: &Formula) -> Option<Expr> {
        let sources: [(u32, Source<'a>); 5] = [
            (42, Self::one_difference),
            (34, Self::curve_of_difference),
            (8, Self::related_loop),
            (8, Self::one_position),
            (8, Self::whether_any),
        ];
        let source = sources.choose_weighted(&mut self.random, |one| one.0).ok()?.1;
        source(self, formula).filter(|term| term.reads("state"))
    }

    /// Terms that read three tokens at each position, and so slow a search down, made from one of
    /// the formula's loops that does not.
    pub fn costly_offers(&mut self, formula: &Formula) -> Vec<Expr> {
        let is_cheap = |own: &Loop| own.vectors.len() == 2 && !own.body.reads("state");
        let loops = formula.loops().iter().filter_map(Loop::of).filter(is_cheap).collect_vec();
        let chosen = if self.random.random_bool(0.7) {
            loops.first()
        } else {
            loops.choose(&mut self.random)
        };
        let Some(own) = chosen else { return Vec::new() };
        // The ends are tokens, so a loop over places is set on tokens to be compared with them.
        let on_tokens = replaced(&own.whole, &places(), &Expr::name("state"));
        let Some(own) = Loop::of(&on_tokens) else { return Vec::new() };
        let ends = if self.samples.size() <= SMALL_SIZE { 2 } else { 1 };
        let ends = self.vocabulary.ends.sample(&mut self.random, ends).collect_vec();
        let choices = own.variables.iter().cartesian_product(ends);
        let contrasts = choices.filter_map(|(name, end)| self.contrast(&own, name, end));
        let contrasts = contrasts.flat_map(|count| [any_of(count.clone()), count]);
        contrasts.chain(two_in_a_row(&own)).collect()
    }

    /// At how many positions a loop's body would come nearer to the goal's, if the variable `name`
    /// were the token `end`.
    pub fn contrast(&self, own: &Loop, name: &Name, end: &Expr) -> Option<Expr> {
        let changed = own.body.substitute(&[(name.clone(), end.clone())])?;
        let rises = self.samples.of(&own.whole)?.height() > 0.0;
        let (lower, higher) = if rises { (&changed, &own.body) } else { (&own.body, &changed) };
        let test = match (condition_of(lower), condition_of(higher)) {
            (Some(lower), Some(higher)) => {
                Expr::infix(Infix::And, higher.clone(), Expr::new(Kind::Not, vec![lower.clone()]))
            }
            _ => Expr::infix(Infix::Less, lower.clone(), higher.clone()),
        };
        Some(count(test, &own.vectors))
    }

    /// Two vectors: often a pair that the formula already reads, which then costs no more to search.
    fn pair_of_vectors(&mut self, formula: &Formula) -> Vec<Expr> {
        let own = self.some_loop(formula).filter(|own| own.vectors.len() == 2);
        match own.filter(|_| self.random.random_bool(0.35)) {
            Some(own) => own.vectors,
            None if self.random.random_bool(0.3) => self.random_vectors(),
            None => {
                let subject = self.subject();
                let by = Expr::int(if self.random.random_bool(0.7) { 1 } else { 2 });
                vec![subject.clone(), Expr::call("neighbor", vec![subject, by])]
            }
        }
    }

    /// One of `differences`.
    fn difference(&mut self, as_distance: bool) -> Expr {
        let way = if as_distance { 2 } else { self.random.random_range(0..2) };
        differences()[way + 3 * usize::from(self.random.random_bool(0.6))].clone()
    }

    fn one_difference(&mut self, formula: &Formula) -> Option<Expr> {
        let as_distance = self.random.random_bool(0.15);
        let value = *[1, 1, 2, 2, 3, 4, 5].choose(&mut self.random)?;
        let test = Expr::infix(Infix::Equal, self.difference(as_distance), Expr::int(value));
        Some(count(test, &self.pair_of_vectors(formula)))
    }

    fn curve_of_difference(&mut self, formula: &Formula) -> Option<Expr> {
        let distance = self.difference(true);
        let small = Expr::int(*[2, 3, 4, 6].choose(&mut self.random)?);
        let body = match self.random.random_range(0..6) {
            0 => distance,
            1 | 2 => {
                Expr::call("isqrt", vec![Expr::infix(Infix::Multiply, Expr::int(16), distance)])
            }
            3 => Expr::infix(Infix::Remainder, self.difference(false), Expr::int(2)),
            4 => Expr::call("min", vec![distance, small]),
            _ => Expr::infix(Infix::Divide, Expr::int(12), distance),
        };
        let whole = reduce("sum", body, &self.pair_of_vectors(formula));
        let in_digits = self.vocabulary.in_digits(&Formula::of_term(&whole));
        let digits = in_digits.choose(&mut self.random).filter(|_| self.random.random_bool(0.2));
        Some(digits.map_or(whole, |digits| digits.terms[0].value.clone()))
    }

    /// One of a loop's positions by itself, at an end.
    fn one_position(&mut self, formula: &Formula) -> Option<Expr> {
        let own = self.some_loop(formula)?;
        if self.random.random_bool(0.3) {
            return own.loose_end();
        }
        let end = if self.random.random() { Expr::int(1) } else { Expr::name("len") };
        let element = |vector: &Expr| Expr::new(Kind::Index, vec![vector.clone(), end.clone()]);
        own.body_on(own.vectors.iter().map(element))
    }

    /// Whether a count is above 0.
    fn whether_any(&mut self, formula: &Formula) -> Option<Expr> {
        let counts = formula.loops().into_iter();
        let own = counts.filter(|own| own.kind == Kind::Call("count".into()));
        let is_small = |own: &Expr| self.samples.of(own).is_some_and(|own| own.greatest() <= 4.0);
        let own = own.filter(is_small).collect_vec().choose(&mut self.random)?.clone();
        Some(any_of(own))
    }
}

pub(super) fn any_of(count: Expr) -> Expr {
    Expr::call("min", vec![count, Expr::int(1)])
}

/// The product of a loop's body at two positions in a row.
fn two_in_a_row(own: &Loop) -> Option<Expr> {
    let [subject, partner] = &own.vectors[..] else { return None };
    let Kind::Int(by) = partner.operands().get(1)?.kind else { return None };
    let mut opposite = partner.operands().to_vec();
    opposite[1] = Expr::int(by.checked_neg()?);
    let vectors = [subject.clone(), partner.clone(), partner.with_operands(opposite)];
    let before = own.body_on([2, 0].map(|number| Expr::name(&variable(number))))?;
    Some(match (condition_of(&own.body), condition_of(&before)) {
        (Some(own), Some(before)) => {
            count(Expr::infix(Infix::And, own.clone(), before.clone()), &vectors)
        }
        _ => reduce("sum", Expr::infix(Infix::Multiply, own.body.clone(), before), &vectors),
    })
}

/// `var1 - var2`, its opposite and its magnitude; and then those three around a ring of `len`.
pub(super) fn differences() -> [Expr; 6] {
    let [first, second] = [0, 1].map(|number| Expr::name(&variable(number)));
    let forth = Expr::infix(Infix::Subtract, first.clone(), second.clone());
    let back = Expr::infix(Infix::Subtract, second, first);
    let ring =
        [&forth, &back].map(|way| Expr::infix(Infix::Remainder, way.clone(), Expr::name("len")));
    let distances = [Expr::call("abs", vec![forth.clone()]), Expr::call("min", ring.to_vec())];
    let ([ring_forth, ring_back], [distance, ring_distance]) = (ring, distances);
    [forth, back, distance, ring_forth, ring_back, ring_distance]
}
