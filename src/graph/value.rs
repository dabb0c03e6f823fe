//! Scalars, and what each operator means. Every other evaluator is tested against this one.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use super::Scalar;

/// A `Real` result x becomes ceil(x - this), so that `1.1 * 50` is 55.
pub(crate) const ROUNDING_SLACK: f64 = 1e-9;

/// A number or a truth value of the heuristic language.
#[derive(Clone, Copy, Debug)]
pub enum Value {
    /// A 64-bit integer.
    Int(i64),
    /// A finite 64-bit float.
    Real(f64),
    /// The result of a comparison.
    Bool(bool),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Unary {
    Abs,
    Not,
    /// The floor of the square root, and 0 below 0.
    Isqrt,
    ToReal,
    /// A heuristic's `Real` result as an integer.
    Round,
}

/// `>` and `>=` are `<` and `<=` with their operands swapped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Min,
    Max,
    Less,
    LessOrEqual,
    Equal,
    NotEqual,
    And,
    Or,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Fold {
    Sum,
    Min,
    Max,
    /// Keeps every value, as a vector.
    Collect,
}

impl Fold {
    /// The operator that joins two values, unless all are kept.
    pub fn operator(self) -> Option<Binary> {
        match self {
            Self::Sum => Some(Binary::Add),
            Self::Min => Some(Binary::Min),
            Self::Max => Some(Binary::Max),
            Self::Collect => None,
        }
    }
}

impl Value {
    /// A value that was kept as a float.
    pub(crate) fn of(scalar: Scalar, number: f64) -> Self {
        match scalar {
            Scalar::Int => Self::Int(number as i64),
            Scalar::Real => Self::Real(number),
            Scalar::Bool => Self::Bool(number != 0.0),
        }
    }

    pub(crate) fn zero(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Int => Self::Int(0),
            Scalar::Real => Self::Real(0.0),
            Scalar::Bool => Self::Bool(false),
        }
    }

    pub(crate) fn scalar(self) -> Scalar {
        match self {
            Self::Int(_) => Scalar::Int,
            Self::Real(_) => Scalar::Real,
            Self::Bool(_) => Scalar::Bool,
        }
    }

    /// The value as an integer: a `Real` is rounded as a heuristic's result is, and true is 1.
    #[inline]
    pub fn as_int(self) -> i64 {
        match self {
            Self::Int(value) => value,
            Self::Real(value) => (value - ROUNDING_SLACK).ceil() as i64,
            Self::Bool(value) => value.into(),
        }
    }

    /// The value as a float.
    #[inline]
    pub fn as_real(self) -> f64 {
        match self {
            Self::Real(value) => value,
            other => other.as_int() as f64,
        }
    }

    pub(crate) fn cast(self, scalar: Scalar) -> Self {
        match scalar {
            Scalar::Int => Self::Int(self.as_int()),
            Scalar::Real => Self::Real(self.as_real()),
            Scalar::Bool => Self::Bool(self.as_int() > 0),
        }
    }

    fn bits(self) -> (Scalar, u64) {
        match self {
            Self::Real(value) => (Scalar::Real, value.to_bits()),
            other => (other.scalar(), other.as_int().cast_unsigned()),
        }
    }
}

impl Unary {
    /// The result, or nothing if it would leave 64 bits.
    #[inline]
    pub fn apply(self, operand: Value) -> Option<Value> {
        Some(match (self, operand) {
            (Self::Abs, Value::Real(value)) => Value::Real(value.abs()),
            (Self::Abs, _) => Value::Int(operand.as_int().checked_abs()?),
            (Self::Not, _) => Value::Bool(operand.as_int() == 0),
            (Self::Isqrt, _) => Value::Int(operand.as_int().max(0).isqrt()),
            (Self::ToReal, _) => Value::Real(operand.as_real()),
            (Self::Round, _) if operand.as_real().abs() >= i64::MAX as f64 => return None,
            (Self::Round, _) => Value::Int(operand.as_int()),
        })
    }
}

impl Binary {
    /// Whether the result is a `Bool`.
    pub fn is_test(self) -> bool {
        use Binary::*;
        matches!(self, Less | LessOrEqual | Equal | NotEqual | And | Or)
    }

    /// The result, or nothing if it would leave 64 bits.
    #[inline]
    pub fn apply(self, left: Value, right: Value) -> Option<Value> {
        match (left, right) {
            (Value::Real(a), Value::Real(b)) if self.is_test() => {
                Some(Value::Bool(self.holds(a.partial_cmp(&b)?)))
            }
            (Value::Real(a), Value::Real(b)) => self.on_reals(a, b).map(Value::Real),
            _ => {
                let result = self.on_integers(left.as_int(), right.as_int())?;
                Some(if self.is_test() { Value::Bool(result != 0) } else { Value::Int(result) })
            }
        }
    }

    /// `apply` on integers, with truth values as 0 and 1.
    #[inline]
    pub fn on_integers(self, a: i64, b: i64) -> Option<i64> {
        match self {
            Self::Add => a.checked_add(b),
            Self::Subtract => a.checked_sub(b),
            Self::Multiply => a.checked_mul(b),
            Self::Divide | Self::Remainder if b == 0 => Some(0),
            Self::Divide | Self::Remainder => {
                let remainder = a.wrapping_rem(b);
                let rounds_up = remainder != 0 && (remainder < 0) != (b < 0);
                if self == Self::Divide {
                    Some(a.checked_div(b)? - i64::from(rounds_up))
                } else {
                    Some(if rounds_up { remainder + b } else { remainder })
                }
            }
            Self::Min | Self::And => Some(a.min(b)),
            Self::Max | Self::Or => Some(a.max(b)),
            _ => Some(self.holds(a.cmp(&b)).into()),
        }
    }

    fn on_reals(self, a: f64, b: f64) -> Option<f64> {
        let result = match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide | Self::Remainder if b == 0.0 => 0.0,
            Self::Divide => a / b,
            Self::Remainder if a % b != 0.0 && (a % b < 0.0) != (b < 0.0) => a % b + b,
            Self::Remainder => a % b,
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            _ => unreachable!("{self:?} is a test"),
        };
        result.is_finite().then_some(result)
    }

    #[inline]
    fn holds(self, order: Ordering) -> bool {
        match self {
            Self::Less => order.is_lt(),
            Self::LessOrEqual => order.is_le(),
            Self::Equal => order.is_eq(),
            _ => order.is_ne(),
        }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.bits() == other.bits()
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.bits().hash(hasher);
    }
}

impl From<i16> for Value {
    fn from(token: i16) -> Self {
        Self::Int(token.into())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Int(value) => value.fmt(formatter),
            // Adding zero turns -0.0 into 0.0, which the language does not tell apart.
            Self::Real(value) => write!(formatter, "{:?}", value + 0.0),
            Self::Bool(value) => value.fmt(formatter),
        }
    }
}
