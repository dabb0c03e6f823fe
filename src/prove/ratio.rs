//! Exact factors. A move may cost more than 1, so a factor need not be whole.

use std::cmp::Ordering;
use std::fmt;

/// A fraction that is not negative, in lowest terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Ratio {
    pub numerator: i128,
    pub denominator: i128,
}

impl Ratio {
    pub const ZERO: Self = Self { numerator: 0, denominator: 1 };
    pub const ONE: Self = Self { numerator: 1, denominator: 1 };

    /// The quotient, or 0 if it is negative. The denominator must be positive.
    pub fn new(numerator: impl Into<i128>, denominator: impl Into<i128>) -> Self {
        let (numerator, denominator) = (numerator.into().max(0), denominator.into());
        let (mut divisor, mut rest) = (denominator, numerator);
        while rest != 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        Self { numerator: numerator / divisor, denominator: denominator / divisor }
    }

    /// The product with `count`, rounded down.
    pub fn times(self, count: i64) -> i128 {
        self.numerator * i128::from(count) / self.denominator
    }

    pub fn ceil(self) -> i128 {
        (self.numerator + self.denominator - 1) / self.denominator
    }

    /// A float that is no smaller, so that it is still a bound.
    pub fn rounded_up(self) -> f64 {
        let nearest = self.numerator as f64 / self.denominator as f64;
        match (self.numerator < 1 << 53, self.denominator.count_ones() == 1) {
            (true, true) => nearest,
            (true, false) => nearest.next_up(),
            (false, _) => nearest * (1.0 + 4.0 * f64::EPSILON),
        }
    }
}

impl Ord for Ratio {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.numerator * other.denominator).cmp(&(other.numerator * self.denominator))
    }
}

impl PartialOrd for Ratio {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Ratio {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.denominator {
            1 => write!(formatter, "{}", self.numerator),
            _ => write!(formatter, "{}/{}", self.numerator, self.denominator),
        }
    }
}
