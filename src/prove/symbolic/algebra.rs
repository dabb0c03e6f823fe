//! Integer expressions in a normal form, with bounds that may depend on other expressions.
//!
//! Equal forms have equal values, which is how symmetries are proved. Whatever would overflow or is
//! not understood gives no form, and so no proof.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::graph::{Binary, Interval, Unary, Value};

/// A constant plus multiples of atoms.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Form {
    /// By the atom's number. No multiple is 0.
    multiples: BTreeMap<usize, i64>,
    constant: i64,
}

impl From<i64> for Form {
    fn from(constant: i64) -> Self {
        Self { multiples: BTreeMap::new(), constant }
    }
}

impl Form {
    pub fn constant(&self) -> Option<i64> {
        self.multiples.is_empty().then_some(self.constant)
    }

    /// `self + weight * other`.
    pub fn plus_times(&self, weight: i64, other: &Self) -> Option<Self> {
        let mut sum = self.clone();
        sum.constant = sum.constant.checked_add(other.constant.checked_mul(weight)?)?;
        for (&atom, multiple) in &other.multiples {
            let total = sum.multiples.entry(atom).or_insert(0);
            *total = total.checked_add(multiple.checked_mul(weight)?)?;
        }
        sum.multiples.retain(|_, multiple| *multiple != 0);
        Some(sum)
    }

    pub fn plus(&self, constant: i64) -> Option<Self> {
        self.plus_times(1, &constant.into())
    }

    pub fn minus(&self, other: &Self) -> Option<Self> {
        self.plus_times(-1, other)
    }

    pub fn times(&self, weight: i64) -> Option<Self> {
        Self::default().plus_times(weight, self)
    }

    /// The quotient, if `divisor` divides every coefficient.
    pub fn divided_by(&self, divisor: i64) -> Option<Self> {
        let divide = |value: i64| (value.checked_rem(divisor)? == 0).then(|| value / divisor);
        let multiples = self.multiples.iter().map(|(&atom, &value)| Some((atom, divide(value)?)));
        Some(Self {
            multiples: multiples.collect::<Option<_>>()?,
            constant: divide(self.constant)?,
        })
    }

    /// A sign, and the same one of `self` and its negative whichever of them is given.
    fn unsigned(&self) -> Option<(i64, Self)> {
        let sign = if self.multiples.values().next() < Some(&0) { -1 } else { 1 };
        Some((sign, self.times(sign)?))
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Atom {
    Variable(usize),
    Unary(Unary, Form),
    Binary(Binary, Form, Form),
    If(Form, Form, Form),
}

/// Truth values are 0 and 1.
#[derive(Default)]
pub(super) struct Algebra {
    /// Each atom's least and greatest value, as forms of earlier atoms.
    atoms: IndexMap<Atom, [Form; 2], FxBuildHasher>,
}

impl Algebra {
    /// A new unknown between two ends.
    pub fn variable(&mut self, low: Form, high: Form) -> Form {
        self.atom(Atom::Variable(self.atoms.len()), [low, high])
    }

    pub fn unknown(&mut self, range: Interval) -> Form {
        self.variable(range.low.into(), range.high.into())
    }

    /// Bounds on a form, from replacing its atoms by their ends, latest first.
    pub fn range(&self, form: &Form) -> Option<Interval> {
        let end = |is_upper: bool| {
            let mut rest = form.clone();
            while let Some((atom, multiple)) = rest.multiples.pop_last() {
                let end = &self.atoms[atom][usize::from((multiple > 0) == is_upper)];
                rest = rest.plus_times(multiple, end)?;
            }
            Some(rest.constant)
        };
        // Ends cross only where a variable has no value, and no conclusion is wanted there.
        Some(Interval::new(end(false)?, end(true)?)).filter(|range| range.low <= range.high)
    }

    /// Whether `a <= b` is certain.
    pub fn at_most(&self, a: &Form, b: &Form) -> bool {
        a.minus(b).and_then(|excess| self.range(&excess)).is_some_and(|excess| excess.high <= 0)
    }

    pub fn unary(&mut self, operator: Unary, a: &Form) -> Option<Form> {
        let (zero, range) = (Form::default(), self.range(a)?);
        match operator {
            Unary::Not => Form::from(1).minus(a),
            Unary::Abs if range.low >= 0 => Some(a.clone()),
            Unary::Abs if range.high <= 0 => zero.minus(a),
            Unary::Abs => Some(self.bounded(Atom::Unary(operator, a.unsigned()?.1), range.abs()?)),
            Unary::Isqrt => {
                let root = |end| operator.apply(Value::Int(end)).map(Value::as_int);
                let range = Interval::new(root(range.low)?, root(range.high)?);
                Some(self.bounded(Atom::Unary(operator, a.clone()), range))
            }
            Unary::ToReal | Unary::Round => None,
        }
    }

    pub fn binary(&mut self, operator: Binary, a: &Form, b: &Form) -> Option<Form> {
        use Binary::*;
        let zero = Form::default();
        match (operator, a.constant(), b.constant()) {
            (_, Some(a), Some(b)) => operator.on_integers(a, b).map(Form::from),
            (Add, ..) => a.plus_times(1, b),
            (Subtract, ..) => a.minus(b),
            (Multiply, Some(weight), _) => b.times(weight),
            (Multiply, _, Some(weight)) => a.times(weight),
            (Multiply, ..) => {
                let ((sign, a), (other_sign, b)) = (a.unsigned()?, b.unsigned()?);
                self.commuting(operator, a, b)?.times(sign * other_sign)
            }
            (Remainder, ..) if a == b || zero.minus(a)? == *b => Some(zero),
            (Remainder, ..) if self.at_most(&zero, a) && self.at_most(&a.plus(1)?, b) => {
                Some(a.clone())
            }
            (Divide | Remainder, ..) => self.opaque(operator, a.clone(), b.clone()),
            (Min | And, ..) if self.at_most(a, b) => Some(a.clone()),
            (Min | And, ..) if self.at_most(b, a) => Some(b.clone()),
            (Max | Or, ..) if self.at_most(a, b) => Some(b.clone()),
            (Max | Or, ..) if self.at_most(b, a) => Some(a.clone()),
            (Min | Max | And | Or, ..) => self.commuting(operator, a.clone(), b.clone()),
            (Less, ..) => self.binary(LessOrEqual, &a.plus(1)?, b),
            (LessOrEqual, ..) => self.opaque(operator, a.minus(b)?, zero),
            (Equal, ..) => self.opaque(operator, a.minus(b)?.unsigned()?.1, zero),
            (NotEqual, ..) => Form::from(1).minus(&self.binary(Equal, a, b)?),
        }
    }

    pub fn choice(&mut self, test: Form, yes: Form, no: Form) -> Option<Form> {
        if let Some(step) = yes.minus(&no)?.constant() {
            return no.plus_times(step, &test);
        }
        let range = self.range(&yes)?.union(self.range(&no)?);
        Some(self.bounded(Atom::If(test, yes, no), range))
    }

    fn commuting(&mut self, operator: Binary, a: Form, b: Form) -> Option<Form> {
        if a <= b { self.opaque(operator, a, b) } else { self.opaque(operator, b, a) }
    }

    fn opaque(&mut self, operator: Binary, a: Form, b: Form) -> Option<Form> {
        let range = Interval::apply(operator, self.range(&a)?, self.range(&b)?)?;
        Some(self.bounded(Atom::Binary(operator, a, b), range))
    }

    fn bounded(&mut self, atom: Atom, Interval { low, high }: Interval) -> Form {
        if low == high { low.into() } else { self.atom(atom, [low.into(), high.into()]) }
    }

    fn atom(&mut self, atom: Atom, ends: [Form; 2]) -> Form {
        let number = self.atoms.insert_full(atom, ends).0;
        Form { multiples: BTreeMap::from([(number, 1)]), constant: 0 }
    }
}
