//! Random changes to a formula: its weights, its terms, and the vectors and bodies of its loops.

use rand::prelude::*;
use rand_chacha::ChaCha8Rng;

use super::bodies::Editor;
use super::formula::{Formula, grafted, places, rounded};
use super::loops::{Loop, any_of, past_end, reduce};
use super::samples::Samples;
use super::vocabulary::Vocabulary;
use crate::grammar::variable;
use crate::syntax::{Expr, Kind, Name};

/// A change to a formula, which may not apply to it.
type Mutation<'a> = fn(&mut Mutator<'a>, &Formula) -> Option<Formula>;

pub(super) struct Mutator<'a> {
    pub random: ChaCha8Rng,
    pub vocabulary: &'a Vocabulary,
    pub samples: &'a Samples,
    /// Another heuristic, to borrow from.
    pub donor: Option<&'a Formula>,
}

impl<'a> Mutator<'a> {
    /// One change, and sometimes more.
    pub fn mutate(&mut self, parent: &Formula) -> Option<Formula> {
        let mutations: [(u32, Mutation<'a>); 9] = [
            (56, Self::edit_body),
            (8, Self::reweigh_term),
            (5, Self::rescale),
            (6, Self::change_vectors),
            (3, Self::read_third_vector),
            (4, Self::drop_term),
            (6, Self::add_random_term),
            (4, Self::add_related_term),
            (3, Self::add_contrast),
        ];
        let mutation = mutations.choose_weighted(&mut self.random, |one| one.0).ok()?.1;
        let mut child = mutation(self, parent)?;
        child.terms.retain(|term| term.weight != 0.0 && term.value.reads("state"));
        if !child.terms.iter().all(|term| term.weight.is_finite()) {
            return None;
        }
        let child = if self.vocabulary.is_scale_free { child.with_whole_weights() } else { child };
        if self.random.random_bool(0.25) { self.mutate(&child) } else { Some(child) }
    }

    /// A formula from nothing, about as tall as the state is long.
    pub fn invent(&mut self) -> Option<Formula> {
        let value = self.random_loop();
        let weight = self.samples.size() as f64 * self.factor(1.5);
        let weight = rounded(weight / self.samples.of(&value)?.height());
        weight.is_finite().then(|| Formula::of_term(&value).scaled(weight))
    }

    fn editor(&mut self, variables: &[Name]) -> Editor<'_> {
        let donor = self.donor.and_then(|donor| self.some_loop(donor)).map(|own| own.body);
        let parameters = &self.vocabulary.parameters;
        Editor { random: &mut self.random, variables: variables.to_vec(), parameters, donor }
    }

    pub fn some_loop(&mut self, formula: &Formula) -> Option<Loop> {
        Loop::of(formula.loops().choose(&mut self.random)?)
    }

    /// A factor near 1, whose logarithm is within `reach`.
    fn factor(&mut self, reach: f64) -> f64 {
        (reach * (self.random.random::<f64>() - self.random.random::<f64>())).exp()
    }

    /// A change to a body often changes its scale far more than its shape, which alone would sink
    /// it. So each term is usually weighed to stand as tall as it did.
    fn rebalanced(&mut self, parent: &Formula, mut child: Formula) -> Option<Formula> {
        if self.random.random_bool(0.15) {
            return Some(child);
        }
        for (old, new) in parent.terms.iter().zip(&mut child.terms) {
            if old.value != new.value {
                let (before, after) = (self.samples.of(&old.value)?, self.samples.of(&new.value)?);
                let ratio = match before.height().abs() > 2.0 * before.step() {
                    true => before.height() / after.height(),
                    false => before.step() / after.step(),
                };
                new.weight = rounded(new.weight * ratio * self.factor(0.15));
            }
        }
        Some(child)
    }

    fn edit_body(&mut self, parent: &Formula) -> Option<Formula> {
        let own = self.some_loop(parent)?;
        let body = self.editor(&own.variables).edit(&own.body)?;
        self.rebalanced(parent, parent.with(&own.whole, &own.with_body(body)))
    }

    fn reweigh_term(&mut self, parent: &Formula) -> Option<Formula> {
        let mut child = parent.clone();
        let reach = if self.random.random() { 0.3 } else { 1.2 };
        let term = child.terms.choose_mut(&mut self.random)?;
        term.weight = rounded(term.weight * self.factor(reach));
        Some(child)
    }

    fn rescale(&mut self, parent: &Formula) -> Option<Formula> {
        Some(parent.clone().scaled(self.factor(0.7)))
    }

    /// The tokens, or their places.
    fn subject(&mut self) -> Expr {
        if self.random.random() { Expr::name("state") } else { places() }
    }

    /// A subject, and something to set beside each of its elements.
    fn random_vectors(&mut self) -> Vec<Expr> {
        let subject = self.subject();
        let partner = self.partner(&subject);
        vec![subject, partner]
    }

    fn partner(&mut self, vector: &Expr) -> Expr {
        let distance = [1, 1, 1, 2, 2, 3, 4][self.random.random_range(0..7)];
        let distance = match self.vocabulary.parameters.split_last() {
            Some((_, own @ [_, ..])) if self.random.random_bool(0.2) => {
                own[self.random.random_range(0..own.len())].clone()
            }
            _ => Expr::int(distance),
        };
        let back = match distance.kind {
            Kind::Int(distance) => Expr::int(-distance),
            _ => Expr::new(Kind::Negate, vec![distance.clone()]),
        };
        match self.random.random_range(0..8) {
            0 => Expr::name("index"),
            1 => Expr::name("goal"),
            2 | 3 => Expr::call("neighbor", vec![vector.clone(), distance]),
            4 => Expr::call("neighbor", vec![vector.clone(), back]),
            5 => Expr::call("shift", vec![vector.clone(), distance, Expr::int(0)]),
            _ => Expr::call("shift", vec![vector.clone(), back, past_end()]),
        }
    }

    fn random_loop(&mut self) -> Expr {
        let body = self.editor(&[variable(0), variable(1)]).grow(3);
        let reduction = ["min", "max"].get(self.random.random_range(0..20)).unwrap_or(&"sum");
        reduce(reduction, body, &self.random_vectors())
    }

    /// The same body on other vectors.
    fn moved(&mut self, own: &Loop) -> Expr {
        let mut vectors = own.vectors.clone();
        match self.random.random_range(0..3) {
            0 if vectors.len() == 2 => vectors = self.random_vectors(),
            _ => {
                let at = self.random.random_range(1..vectors.len().max(2)).min(vectors.len() - 1);
                vectors[at] = self.partner(&vectors[0]);
            }
        }
        reduce(own.reduction(), own.body.clone(), &vectors)
    }

    fn change_vectors(&mut self, parent: &Formula) -> Option<Formula> {
        let own = self.some_loop(parent)?;
        let child = parent.with(&own.whole, &self.moved(&own));
        self.rebalanced(parent, child)
    }

    fn read_third_vector(&mut self, parent: &Formula) -> Option<Formula> {
        let mut own = self.some_loop(parent).filter(|own| own.vectors.len() < 3)?;
        let third = variable(own.vectors.len());
        let partner = self.partner(&own.vectors[0]);
        own.vectors.push(if self.random.random() { Expr::name("index") } else { partner });
        let part = own.body.walk().choose(&mut self.random)?;
        let part = if self.random.random() { part } else { &own.body };
        let new = self.editor(&[third]).around(part.clone(), 1);
        let new = own.with_body(grafted(&own.body, part, &new));
        self.rebalanced(parent, parent.with(&own.whole, &new))
    }

    fn drop_term(&mut self, parent: &Formula) -> Option<Formula> {
        let mut child = Some(parent).filter(|parent| parent.terms.len() > 1)?.clone();
        child.terms.remove(self.random.random_range(0..parent.terms.len()));
        self.as_tall_as(parent, child)
    }

    fn as_tall_as(&mut self, parent: &Formula, child: Formula) -> Option<Formula> {
        let height = |formula| self.samples.of_formula(formula).map(|values| values.height());
        let ratio = height(parent)? / height(&child)?;
        Some(child.scaled(ratio * self.factor(0.15)))
    }

    /// Adds a term that has some say in the choice of a move, but not all of it. It usually rises
    /// away from the goal, unless it has a `sign`.
    fn with_term(&mut self, parent: &Formula, value: &Expr, sign: Option<f64>) -> Option<Formula> {
        let (whole, own) = (self.samples.of_formula(parent)?, self.samples.of(value)?);
        let say = whole.step().max(1.0) * 0.5 * self.factor(2.0);
        let weight = say / own.step().max(own.height().abs() / whole.height().abs().max(1.0));
        let usual = if self.random.random_bool(0.8) { 1.0 } else { -1.0 } * own.height().signum();
        let mut child = parent.clone();
        child.add(rounded(weight * sign.unwrap_or(usual)), value);
        child.terms.iter_mut().for_each(|term| term.weight = rounded(term.weight));
        if self.random.random() { self.as_tall_as(parent, child) } else { Some(child) }
    }

    fn add_random_term(&mut self, parent: &Formula) -> Option<Formula> {
        let value = match self.random.random_range(0..4) {
            0 => {
                let end = self.vocabulary.ends.choose(&mut self.random)?.clone();
                self.editor(&[]).around(end, 1)
            }
            1 => self.random_loop(),
            _ => self.offer(parent)?,
        };
        self.with_term(parent, &value, None)
    }

    /// A loop of the donor's, or a variant of one of the parent's.
    pub fn related_loop(&mut self, parent: &Formula) -> Option<Expr> {
        let own = self.some_loop(parent)?;
        Some(match self.random.random_range(0..3) {
            0 => self.some_loop(self.donor?)?.whole,
            1 => self.moved(&own),
            _ => own.with_body(self.editor(&own.variables).twin(&own.body)?),
        })
    }

    fn add_related_term(&mut self, parent: &Formula) -> Option<Formula> {
        let value = self.related_loop(parent)?;
        self.with_term(parent, &value, None)
    }

    fn add_contrast(&mut self, parent: &Formula) -> Option<Formula> {
        let own = self.some_loop(parent)?;
        let name = own.variables.choose(&mut self.random)?;
        let end = self.vocabulary.ends.choose(&mut self.random)?;
        let count = own.contrast(name, end, self.rises(&own))?;
        let value = if self.random.random() { any_of(count) } else { count };
        self.with_term(parent, &value, Some(-1.0))
    }
}
