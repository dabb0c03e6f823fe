//! A sketch on a batch of states, as straight-line code over flat columns of numbers.

use std::borrow::Cow;
use std::iter::repeat_n;

use crate::graph::{Binary, Fold, Type, Unary, Value};

/// Circuits are built on about this many elements at a time, so that columns stay in the cache.
pub(super) const BATCH_ELEMENTS: usize = 8192;

/// Columns that each read earlier ones. The last is the result.
#[derive(Debug)]
pub(crate) struct Circuit {
    /// The length of each state of the batch.
    pub lengths: Vec<usize>,
    pub columns: Vec<Column>,
}

/// A value at every position of `rank` nested loops: len^rank entries for each state in turn.
#[derive(Debug)]
pub(crate) struct Column {
    pub rank: u32,
    pub step: Step,
}

/// Operands are the numbers of columns. Truth values are 0 and 1.
#[derive(Debug)]
pub(crate) enum Step {
    /// Depends on no hole.
    Known(Vec<f64>),
    /// The operand's entries at these places, and 0 for a place past its end.
    Gather(usize, Vec<u32>),
    Unary(Unary, usize),
    Binary(Binary, [usize; 2]),
    If([usize; 3]),
    /// Folds away the operand's innermost loop.
    Fold(Fold, usize),
    Hole(HoleCall),
}

#[derive(Debug)]
pub(crate) struct HoleCall {
    pub number: usize,
    pub result: Type,
    /// Whether the hole takes or gives a vector. Its arguments then have an entry for each element.
    pub is_recurrent: bool,
    pub arguments: Vec<usize>,
    /// The state's length at each call.
    pub lengths: Vec<usize>,
}

impl HoleCall {
    /// `len` as one more argument, with an entry for each of the others'.
    #[cfg(feature = "torch")]
    pub fn len_argument(&self) -> Vec<f64> {
        let entries = |&len: &usize| repeat_n(len as f64, if self.is_recurrent { len } else { 1 });
        self.lengths.iter().flat_map(entries).collect()
    }

    /// How many entries the hole's column has.
    pub fn outputs(&self) -> usize {
        if self.result.is_vector() { self.lengths.iter().sum() } else { self.lengths.len() }
    }
}

impl Step {
    pub fn operands(&self) -> &[usize] {
        match self {
            Self::Known(_) => &[],
            Self::Gather(one, _) | Self::Unary(_, one) | Self::Fold(_, one) => {
                std::slice::from_ref(one)
            }
            Self::Binary(_, two) => two,
            Self::If(three) => three,
            Self::Hole(call) => &call.arguments,
        }
    }
}

impl Circuit {
    /// A column's entries, if it depends on no hole.
    pub fn known(&self, column: usize) -> Option<&[f64]> {
        match &self.columns[column].step {
            Step::Known(values) => Some(values),
            _ => None,
        }
    }

    /// The length of the state that each entry of a column of this rank belongs to.
    pub fn entry_lengths(&self, rank: u32) -> impl Iterator<Item = usize> {
        self.lengths.iter().flat_map(move |&len| repeat_n(len, len.pow(rank)))
    }

    pub fn calls(&self) -> impl Iterator<Item = &HoleCall> {
        self.columns.iter().filter_map(|column| match &column.step {
            Step::Hole(call) => Some(call),
            _ => None,
        })
    }

    /// The result, with `hole` giving each hole's column from its arguments. What depends on a hole
    /// is computed on real numbers.
    pub fn evaluate(&self, mut hole: impl FnMut(&HoleCall, &[&[f64]]) -> Vec<f64>) -> Vec<f64> {
        let mut values: Vec<Cow<[f64]>> = Vec::new();
        for column in &self.columns {
            let operands: Vec<&[f64]> =
                column.step.operands().iter().map(|&operand| &*values[operand]).collect();
            values.push(match &column.step {
                Step::Known(known) => Cow::Borrowed(known),
                Step::Hole(call) => Cow::Owned(hole(call, &operands)),
                _ => Cow::Owned(self.apply(column, &operands, false)),
            });
        }
        values.pop().expect("a circuit has a result").into_owned()
    }

    /// The entries of an operator's column. One that overflows is NaN.
    pub(super) fn apply(&self, column: &Column, operands: &[&[f64]], integers: bool) -> Vec<f64> {
        let value = |x: f64| if integers { Value::Int(x as i64) } else { Value::Real(x) };
        let number = |result: Option<Value>| result.map_or(f64::NAN, Value::as_real);
        let binary = |operator: Binary, a: f64, b: f64| match operator {
            Binary::Add => a + b,
            Binary::Subtract => a - b,
            _ => number(operator.apply(value(a), value(b))),
        };
        match (&column.step, operands) {
            (Step::Gather(_, places), [source]) => {
                places.iter().map(|&at| source.get(at as usize).copied().unwrap_or(0.0)).collect()
            }
            (&Step::Unary(operator, _), [operand]) => {
                operand.iter().map(|&x| number(operator.apply(value(x)))).collect()
            }
            (&Step::Binary(operator, _), [left, right]) => {
                left.iter().zip(*right).map(|(&a, &b)| binary(operator, a, b)).collect()
            }
            (Step::If(_), [test, yes, no]) => {
                (0..test.len()).map(|at| if test[at] > 0.5 { yes[at] } else { no[at] }).collect()
            }
            (Step::Fold(fold, _), [body]) => {
                let operator = fold.operator().expect("collecting leaves a column as it is");
                let folded = |run: &[f64]| {
                    run[1..].iter().fold(run[0], |so_far, &x| binary(operator, so_far, x))
                };
                runs(body, self.entry_lengths(column.rank)).map(folded).collect()
            }
            (step, _) => unreachable!("{step:?} is no operator"),
        }
    }
}

/// Cuts `values` into consecutive runs of the given lengths.
pub(super) fn runs<T>(
    mut values: &[T],
    lengths: impl IntoIterator<Item = usize>,
) -> impl Iterator<Item = &[T]> {
    lengths.into_iter().map_while(move |length| values.split_off(..length))
}
