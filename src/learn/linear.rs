//! A sketch that is linear in its holes, as a least-squares problem.
//!
//! Holes see few distinct inputs. With v their values on those, the sketch's errors are X v - t for
//! a sparse matrix X, and a model needs nothing of the data but XᵀX and Xᵀt.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::circuit::{BATCH_ELEMENTS, Circuit, HoleCall, Step, runs};
use super::data::batches;
use super::model::{Job, Skip};
use crate::graph::{Binary, Fold, Scalar};

/// Examples are left out once X has this many entries.
const MAX_TERMS: usize = 2_000_000;

/// The different inputs that one scalar hole is called on: its arguments, then `len`.
#[derive(Debug)]
pub(crate) struct DistinctInputs {
    pub width: usize,
    /// The inputs, one after another.
    pub values: Vec<f64>,
    /// Each input's number, by its hash.
    numbers: FxHashMap<u64, u32>,
}

impl DistinctInputs {
    pub fn new(arguments: usize) -> Self {
        Self { width: arguments + 1, values: Vec::new(), numbers: FxHashMap::default() }
    }

    pub fn count(&self) -> usize {
        self.numbers.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &[f64]> {
        self.values.chunks(self.width)
    }

    /// Adds the input of each call, and returns its number.
    pub fn add(&mut self, call: &HoleCall, arguments: &[&[f64]]) -> Vec<u32> {
        let mut input = vec![0.0; self.width];
        let number = |(at, &len): (usize, &usize)| {
            input.iter_mut().zip(arguments).for_each(|(slot, argument)| *slot = argument[at]);
            input[arguments.len()] = len as f64;
            let next = self.numbers.len() as u32;
            *self.numbers.entry(xxh3_64(bytemuck::cast_slice(&input))).or_insert_with(|| {
                self.values.extend(&input);
                next
            })
        };
        call.lengths.iter().enumerate().map(number).collect()
    }
}

/// An entry of X.
#[derive(Clone, Copy, Debug)]
struct Term {
    input: u32,
    factor: f32,
}

#[derive(Debug)]
pub(crate) struct LinearForm {
    /// By hole. v lists the first hole's values, then the second's, and so on.
    pub inputs: Vec<DistinctInputs>,
    /// t: each example's label, less the sketch's value with every hole 0.
    pub targets: Vec<f64>,
    terms: Vec<Term>,
    /// How many terms each example has.
    counts: Vec<usize>,
    /// XᵀX, if multiplying by it is cheaper than by X twice.
    gram: Option<Vec<f64>>,
}

impl LinearForm {
    pub fn new(job: &Job) -> Result<Self, Skip> {
        let holes = job.sketch.holes.iter();
        let mut inputs: Vec<_> = holes.map(|site| DistinctInputs::new(site.inputs.len())).collect();
        let (mut terms, mut owners, mut counts, mut targets) = (vec![], vec![], vec![], vec![]);
        for batch in batches(job.examples, BATCH_ELEMENTS) {
            job.check_time()?;
            let circuit = Circuit::unroll(job.sketch, batch)?;
            let mut calls = Vec::new();
            for (column, factors) in circuit.hole_factors()? {
                let Step::Hole(call) = &circuit.columns[column].step else { continue };
                let arguments = call.arguments.iter().filter_map(|&of| circuit.known(of));
                let numbers = inputs[call.number].add(call, &arguments.collect::<Vec<_>>());
                let entries = numbers.into_iter().zip(factors);
                calls.push((call.number as u32, circuit.columns[column].rank, entries));
            }
            let offsets = circuit.evaluate(|call, _| vec![0.0; call.outputs()]);
            for (example, offset) in batch.iter().zip(offsets) {
                let before = terms.len();
                for (hole, rank, entries) in &mut calls {
                    let own = entries.take(example.state.len().pow(*rank));
                    terms.extend(own.map(|(input, factor)| Term { input, factor: factor as f32 }));
                    owners.resize(terms.len(), *hole);
                }
                counts.push(terms.len() - before);
                targets.push(example.label - offset);
            }
            if terms.len() > MAX_TERMS {
                break;
            }
        }
        let first = |hole| inputs[..hole].iter().map(DistinctInputs::count).sum::<usize>();
        let firsts: Vec<usize> = (0..inputs.len()).map(first).collect();
        for (term, hole) in terms.iter_mut().zip(owners) {
            term.input += firsts[hole as usize] as u32;
        }
        let mut form = Self { inputs, targets, terms, counts, gram: None };
        form.gram = form.gram_if_small();
        Ok(form)
    }

    /// The length of v.
    pub fn unknowns(&self) -> usize {
        self.inputs.iter().map(DistinctInputs::count).sum()
    }

    /// Xᵀ times a number for each example.
    pub fn transposed_times(&self, entries: &[f64]) -> Vec<f64> {
        self.transposed(|example, _| entries[example])
    }

    /// The diagonal of XᵀX, if no example calls a hole twice on one input.
    pub fn squared_factors(&self) -> Vec<f64> {
        let mut sums = vec![0.0; self.unknowns()];
        for term in &self.terms {
            sums[term.input as usize] += f64::from(term.factor).powi(2);
        }
        sums
    }

    /// The mean square of the entries of X.
    pub fn mean_squared_factor(&self) -> f64 {
        self.squared_factors().iter().sum::<f64>() / self.terms.len().max(1) as f64
    }

    /// XᵀX v.
    pub fn gram_times(&self, values: &[f64]) -> Vec<f64> {
        let Some(gram) = &self.gram else {
            let product = |term: &Term| f64::from(term.factor) * values[term.input as usize];
            return self.transposed(|_, terms| terms.iter().map(product).sum());
        };
        let mut sums = vec![0.0; values.len()];
        for (row, value) in gram.chunks(values.len()).zip(values) {
            sums.iter_mut().zip(row).for_each(|(sum, entry)| *sum += entry * value);
        }
        sums
    }

    fn rows(&self) -> impl Iterator<Item = &[Term]> {
        runs(&self.terms, self.counts.iter().copied())
    }

    /// Xᵀ times the vector whose entry for each example `entry` gives.
    fn transposed(&self, entry: impl Fn(usize, &[Term]) -> f64) -> Vec<f64> {
        let mut sums = vec![0.0; self.unknowns()];
        for (example, terms) in self.rows().enumerate() {
            let entry = entry(example, terms);
            for term in terms {
                sums[term.input as usize] += f64::from(term.factor) * entry;
            }
        }
        sums
    }

    fn gram_if_small(&self) -> Option<Vec<f64>> {
        let size = self.unknowns();
        let work: usize = self.counts.iter().map(|count| count * count).sum();
        (size > 0 && size * size <= 2 * self.terms.len() && work <= 64 * self.terms.len()).then(
            || {
                let mut gram = vec![0.0; size * size];
                for terms in self.rows() {
                    for a in terms {
                        let row = &mut gram[a.input as usize * size..][..size];
                        for b in terms {
                            row[b.input as usize] += f64::from(a.factor) * f64::from(b.factor);
                        }
                    }
                }
                gram
            },
        )
    }
}

impl Circuit {
    /// Whether the result is linear in the holes' values.
    pub(crate) fn is_linear(&self) -> bool {
        self.hole_factors().is_ok()
    }

    /// Each hole's column, with the factor of each entry in its state's result. The factors are
    /// derivatives, so they are passed backwards from the result.
    fn hole_factors(&self) -> Result<Vec<(usize, Vec<f64>)>, Skip> {
        let mut pending: Vec<Option<Vec<f64>>> = vec![None; self.columns.len()];
        pending[self.columns.len() - 1] = Some(vec![1.0; self.lengths.len()]);
        let mut holes = Vec::new();
        for (number, column) in self.columns.iter().enumerate().rev() {
            let Some(factors) = pending[number].take() else { continue };
            let known = |column| self.known(column).ok_or(Skip::NotLinear);
            let times = |column, weight: fn(f64) -> f64| {
                Ok(factors.iter().zip(known(column)?).map(|(f, &x)| f * weight(x)).collect())
            };
            let passed: Vec<(usize, Vec<f64>)> = match column.step {
                Step::Known(_) => continue,
                Step::Hole(ref call)
                    if !call.is_recurrent
                        && call.result.scalar() != Scalar::Bool
                        && call.arguments.iter().all(|&argument| known(argument).is_ok()) =>
                {
                    holes.push((number, factors));
                    continue;
                }
                Step::Gather(source, ref places) => {
                    let mut sums = vec![0.0; self.entry_lengths(self.columns[source].rank).count()];
                    for (&place, factor) in places.iter().zip(factors) {
                        sums.get_mut(place as usize).into_iter().for_each(|sum| *sum += factor);
                    }
                    vec![(source, sums)]
                }
                Step::Fold(Fold::Sum, body) => {
                    let each = factors.into_iter().zip(self.entry_lengths(column.rank));
                    vec![(body, each.flat_map(|(f, len)| std::iter::repeat_n(f, len)).collect())]
                }
                Step::Binary(Binary::Add, [a, b]) => vec![(a, factors.clone()), (b, factors)],
                Step::Binary(Binary::Subtract, [a, b]) => {
                    vec![(b, factors.iter().map(|factor| -factor).collect()), (a, factors)]
                }
                Step::Binary(Binary::Multiply, [a, b]) => {
                    let (fixed, learnt) = if known(a).is_ok() { (a, b) } else { (b, a) };
                    vec![(learnt, times(fixed, |x| x)?)]
                }
                Step::Binary(Binary::Divide, [a, b]) => {
                    vec![(a, times(b, |x| if x == 0.0 { 0.0 } else { x.recip() })?)]
                }
                Step::If([test, yes, no]) => {
                    vec![(yes, times(test, |x| x)?), (no, times(test, |x| 1.0 - x)?)]
                }
                _ => return Err(Skip::NotLinear),
            };
            for (operand, factors) in passed {
                match &mut pending[operand] {
                    Some(sums) => sums.iter_mut().zip(factors).for_each(|(sum, f)| *sum += f),
                    empty => *empty = Some(factors),
                }
            }
        }
        Ok(holes)
    }
}
