//! Rust's operators on expressions.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Rem, Sub};

use super::{Bool, Number, Operand, Scalar, Vector, number, term, vector};
use crate::syntax::{Expr, Infix, Kind};

/// Implements an operator for each pair of a left and a right type.
macro_rules! operator {
    ($name:ident $method:ident $operator:ident: $([$($generics:tt)*] $left:ty, $right:ty => $output:ty;)*) => {$(
        impl<$($generics)*> $name<$right> for $left {
            type Output = Number<$output>;

            fn $method(self, other: $right) -> Self::Output {
                number(Expr::infix(Infix::$operator, term(self), term(other)))
            }
        }
    )*};
}

macro_rules! arithmetic {
    ($($name:ident $method:ident $operator:ident),*) => {$(
        operator!($name $method $operator:
            [T: Scalar, U: Operand] Number<T>, U => T::With<U::Scalar>;
            [T: Scalar, U: Operand] &Number<T>, U => T::With<U::Scalar>;
            [T: Scalar] i64, Number<T> => T;
            [T: Scalar] i64, &Number<T> => T;
            [T: Scalar] f64, Number<T> => f64;
            [T: Scalar] f64, &Number<T> => f64;
        );
    )*};
}

arithmetic!(Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide, Rem rem Remainder);

macro_rules! elementwise_and_logical {
    ($($name:ident $method:ident $operator:ident),*; $($logic:ident $join:ident $word:ident),*) => {
        $(impl<T: Scalar, U: Scalar> $name<Vector<U>> for Vector<T> {
            type Output = Vector<T::With<U>>;

            fn $method(self, other: Vector<U>) -> Self::Output {
                vector(Expr::infix(Infix::$operator, self.0, other.0))
            }
        })*
        $(impl $logic for Bool {
            type Output = Self;

            fn $join(self, other: Self) -> Self {
                Self(Expr::infix(Infix::$word, self.0, other.0))
            }
        })*
    };
}

elementwise_and_logical!(Add add Add, Sub sub Subtract; BitAnd bitand And, BitOr bitor Or);

impl<T: Scalar> Neg for Number<T> {
    type Output = Self;

    fn neg(self) -> Self {
        -&self
    }
}

impl<T: Scalar> Neg for &Number<T> {
    type Output = Number<T>;

    fn neg(self) -> Number<T> {
        number(Expr::new(Kind::Negate, vec![term(self)]))
    }
}

impl Not for Bool {
    type Output = Self;

    fn not(self) -> Self {
        Self(Expr::new(Kind::Not, vec![self.0]))
    }
}
