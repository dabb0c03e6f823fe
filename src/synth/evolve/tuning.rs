//! Tunes all of a formula's weights at once, beside some new terms that start with none.
//!
//! A term seldom pays until the others have made room for it, and one exam is too noisy to show a
//! small gain. An evolution strategy copes with both: it moves the weights towards the better half of
//! many small random changes. The terms that end with little say are then dropped.

use itertools::Itertools;
use nalgebra::{DMatrix, DVector};
use rand::prelude::*;
use rayon::prelude::*;

use super::formula::{Formula, Term, rounded};
use super::samples::Samples;
use super::vocabulary::{PLAIN_PRICE, Vocabulary};
use crate::program::Program;
use crate::syntax::Expr;
use crate::synth::loss::Loss;

/// The changes tried in one step. Each is also tried in reverse.
const CHANGES: usize = 8;
/// A change to one weight alters the formula's response to a move by about this share.
const STRIDE: f64 = 0.06;
/// A weight within a few strides of 0 is pulled this many strides towards it in each step, so that a
/// useless term does not drift into use.
const PULL: f64 = 0.02;
const PULL_REACH: f64 = 3.0;
/// Terms that respond alike are told apart by larger changes, up to the inverse root of this.
const DAMPING: f64 = 0.1;
/// A new term must have this share of its response to itself, beyond what the others can imitate.
const NOVELTY: f64 = 0.1;
/// Terms with this correlation say the same.
const TWINS: f64 = 0.995;
/// A plain term stays if it has this many strides of say to itself.
const KEEPING: f64 = 0.7;
/// A favoured term is priced at this share.
const FAVOUR: f64 = 0.1;
/// Once the terms are chosen, strides are this much shorter.
const SETTLING: f64 = 0.6;
/// A change is dropped at this multiple of the last step's middling loss.
const LENIENCE: f64 = 2.5;

#[derive(Clone)]
pub(super) struct Tuning {
    terms: Vec<Expr>,
    /// In units of a plain term's.
    prices: Vec<f64>,
    /// Each term's response to a move: the root mean square of its change.
    responses: Vec<f64>,
    /// The weights, each times its term's response.
    says: DVector<f64>,
    /// The correlations of the terms' changes.
    likeness: DMatrix<f64>,
    cutoff: f64,
    stride: f64,
    /// The formula with no terms.
    frame: Formula,
}

impl Tuning {
    /// `formula`, and the first `wanted` of the `offers` that add something to it.
    pub fn new(
        formula: &Formula,
        offers: impl Iterator<Item = Expr>,
        wanted: usize,
        vocabulary: &Vocabulary,
        samples: &Samples,
    ) -> Option<Self> {
        let (mut terms, mut responses, mut says) = (Vec::<Expr>::new(), Vec::new(), Vec::new());
        let (mut columns, mut basis) = (Vec::<DVector<f64>>::new(), Vec::<DVector<f64>>::new());
        let price = |term: &Expr| vocabulary.price_of_term(term);
        let offers = offers.map(|value| Term { weight: 0.0, value });
        for Term { weight, value } in formula.terms.iter().cloned().chain(offers) {
            let Some(changes) = samples.of(&value).map(|values| values.changes()) else { continue };
            let response = changes.norm() / (changes.len() as f64).sqrt();
            let Some(column) = changes.try_normalize(1e-9) else { continue };
            let own = basis.iter().fold(column.clone(), |own, unit| &own - unit * unit.dot(&own));
            if weight == 0.0 && own.norm() < NOVELTY {
                // A cheaper way to say the same takes a term's place.
                let likeness = |at: usize| column.dot(&columns[at]);
                let is_twin =
                    |at: &usize| likeness(*at).abs() > TWINS && price(&value) < price(&terms[*at]);
                if let Some(at) = (0..terms.len()).find(is_twin) {
                    says[at] *= likeness(at);
                    (terms[at], responses[at], columns[at]) = (value, response, column);
                }
                continue;
            }
            basis.extend(own.try_normalize(1e-9));
            columns.push(column);
            terms.push(value);
            responses.push(response);
            says.push(weight * response);
            if terms.len() >= formula.terms.len() + wanted {
                break;
            }
        }
        says.iter().any(|&say| say != 0.0).then(|| {
            let columns = DMatrix::from_columns(&columns);
            let likeness = columns.tr_mul(&columns);
            Self {
                prices: terms.iter().map(|term| price(term) as f64 / PLAIN_PRICE as f64).collect(),
                terms,
                responses,
                says: says.into(),
                likeness,
                cutoff: f64::INFINITY,
                stride: STRIDE,
                frame: formula.with_terms([]),
            }
        })
    }

    /// Makes `term` far likelier to stay, if its weight is positive.
    pub fn favour(&mut self, term: &Expr) {
        if let Some(at) =
            self.terms.iter().position(|own| own == term).filter(|&at| self.says[at] > 0.0)
        {
            self.prices[at] *= FAVOUR;
        }
    }

    /// Returns how many formulas were scored.
    pub fn step(&mut self, loss: &dyn Loss, random: &mut impl Rng) -> usize {
        let (stride, count) = (self.stride(), self.terms.len());
        let mut spread = self.likeness.clone().symmetric_eigen();
        spread.eigenvalues.apply(|value| *value = stride / (*value + DAMPING).sqrt());
        let spread = spread.recompose();
        let signs = |_| DVector::from_fn(count, |_, _| if random.random() { 1.0 } else { -1.0 });
        let changes = (0..CHANGES).map(signs).map(|signs| &spread * signs);
        let tries = changes.flat_map(|change| [&self.says + &change, &self.says - change]);
        let score =
            |says: DVector<f64>| Some((loss.score(&self.program(&says)?, self.cutoff)?, says));
        let tries = tries.collect_vec().into_par_iter().with_max_len(1);
        let mut better: Vec<_> = tries.filter_map(score).collect();
        better.sort_by(|a, b| a.0.total_cmp(&b.0));
        better.truncate(CHANGES);
        self.cutoff = LENIENCE * better.last().map_or(self.cutoff, |middling| middling.0);

        let share = |rank: usize| ((CHANGES as f64 + 0.5) / (rank + 1) as f64).ln();
        let total: f64 = (0..CHANGES).map(share).sum();
        let from = self.says.clone();
        for (rank, (_, says)) in better.iter().enumerate() {
            self.says += (says - &from) * (share(rank) / total);
        }
        for say in self.says.iter_mut().filter(|say| say.abs() < PULL_REACH * stride) {
            *say = say.signum() * (say.abs() - PULL * stride).max(0.0);
        }
        2 * CHANGES
    }

    /// Drops the terms that the others can stand in for, until at most `max_terms` are left.
    pub fn prune(&mut self, max_terms: usize) {
        let stride = self.stride();
        while self.terms.len() > 1 {
            let count = self.terms.len();
            let steadied = &self.likeness + DMatrix::identity(count, count) * 1e-6;
            let Some(inverse) = steadied.try_inverse() else { break };
            // A term's gain goes with the square of its say.
            let price = |at: usize| self.prices[at].sqrt();
            let own_say = |at: usize| self.says[at].abs() / inverse[(at, at)].sqrt() / price(at);
            let least = (0..count).min_by(|&a, &b| own_say(a).total_cmp(&own_say(b))).unwrap_or(0);
            if count <= max_terms && own_say(least) > KEEPING * stride {
                break;
            }
            // The others take over as much of its response as they can, by least squares.
            let handed = inverse.column(least) * (self.says[least] / inverse[(least, least)]);
            self.says = (&self.says - handed).remove_row(least);
            self.likeness = self.likeness.clone().remove_row(least).remove_column(least);
            self.terms.remove(least);
            self.prices.remove(least);
            self.responses.remove(least);
        }
        self.stride = SETTLING * STRIDE;
    }

    /// The formula with short weights, and the terms in order of their say.
    pub fn finish(&self) -> Formula {
        let by_say = |&a: &usize, &b: &usize| self.says[b].abs().total_cmp(&self.says[a].abs());
        let terms = (0..self.terms.len()).sorted_by(by_say);
        self.frame.with_terms(terms.filter_map(|at| self.term(at, self.says[at], rounded)))
    }

    fn stride(&self) -> f64 {
        self.stride * self.says.dot(&(&self.likeness * &self.says)).sqrt()
    }

    fn program(&self, says: &DVector<f64>) -> Option<Program> {
        let terms = says.iter().enumerate().filter_map(|(at, &say)| self.term(at, say, hundredths));
        self.frame.with_terms(terms).program()
    }

    /// Nothing, if its weight rounds to 0.
    fn term(&self, at: usize, say: f64, round: fn(f64) -> f64) -> Option<Term> {
        let weight = round(say / self.responses[at]);
        (weight != 0.0).then(|| Term { weight, value: self.terms[at].clone() })
    }
}

fn hundredths(weight: f64) -> f64 {
    (weight * 100.0).round() / 100.0
}
