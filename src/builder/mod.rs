//! Programs built in Rust rather than parsed, so that a type error is a compile error.
//!
//! ```
//! use neurosketch::builder::{len, state};
//!
//! let below = state().shift(-1, len() + 1);
//! let gaps = state().map2(&below, |a, b| (a - b).abs().greater_than(1).choose(1, 0)).sum();
//! let program = (1.5 * gaps).build()?;
//! assert_eq!(program.evaluate(&[5, 2, 4, 1, 3])?, 8);
//! assert_eq!(program, program.to_string().parse()?);
//! # Ok::<(), neurosketch::Error>(())
//! ```
//!
//! A position is an integer, so this does not compile:
//!
//! ```compile_fail,E0271
//! use neurosketch::builder::{len, state};
//! state().at(len() * 0.5);
//! ```

mod operators;

use std::cell::Cell;
use std::marker::PhantomData;

use crate::error::{Result, refuse};
use crate::files::MAX_SOURCE_BYTES;
use crate::program::Program;
use crate::syntax::{Expr, Infix, Kind, Name};

/// An expression whose value is an `i64` or an `f64`.
#[derive(Clone, Debug)]
pub struct Number<T>(Expr, PhantomData<T>);

/// The language's `Int`.
pub type Int = Number<i64>;

/// The language's `Real`.
pub type Real = Number<f64>;

/// A condition. `&`, `|` and `!` are the language's `and`, `or` and `not`.
#[derive(Clone, Debug)]
pub struct Bool(Expr);

/// An expression whose value is a vector of `len` numbers.
#[derive(Clone, Debug)]
pub struct Vector<T>(Expr, PhantomData<T>);

/// `i64` or `f64`.
pub trait Scalar: Sized {
    /// The type of a result that mixes this with `Other`.
    type With<Other: Scalar>: Scalar;
}

impl Scalar for i64 {
    type With<Other: Scalar> = Other;
}

impl Scalar for f64 {
    type With<Other: Scalar> = f64;
}

/// A [`Number`], a reference to one, or a constant.
pub trait Operand {
    /// The type of its value.
    type Scalar: Scalar;

    /// It, as an expression.
    fn into_number(self) -> Number<Self::Scalar>;
}

impl Operand for i64 {
    type Scalar = i64;

    fn into_number(self) -> Int {
        // No literal reaches the least integer.
        if self == i64::MIN { (self + 1).into_number() - 1 } else { number(Expr::int(self)) }
    }
}

impl Operand for f64 {
    type Scalar = f64;

    fn into_number(self) -> Real {
        number(Expr::leaf(Kind::Real(self)))
    }
}

impl<T: Scalar> Operand for Number<T> {
    type Scalar = T;

    fn into_number(self) -> Self {
        self
    }
}

impl<T: Scalar> Operand for &Number<T> {
    type Scalar = T;

    fn into_number(self) -> Number<T> {
        number(self.0.clone())
    }
}

fn number<T>(expression: Expr) -> Number<T> {
    Number(expression, PhantomData)
}

fn vector<T>(expression: Expr) -> Vector<T> {
    Vector(expression, PhantomData)
}

fn term(operand: impl Operand) -> Expr {
    operand.into_number().0
}

/// The tokens.
pub fn state() -> Vector<i64> {
    vector(Expr::name("state"))
}

/// The positions, from 1.
pub fn index() -> Vector<i64> {
    vector(Expr::name("index"))
}

/// The puzzle's first goal.
pub fn goal() -> Vector<i64> {
    vector(Expr::name("goal"))
}

/// The number of tokens.
pub fn len() -> Int {
    number(Expr::name("len"))
}

/// One of the puzzle's parameters, such as `window`.
pub fn parameter(name: &str) -> Int {
    number(Expr::name(name))
}

macro_rules! comparisons {
    ($($method:ident $operator:ident $symbol:literal),*) => {$(
        #[doc = concat!("`self ", $symbol, " other`.")]
        pub fn $method(&self, other: impl Operand) -> Bool {
            Bool(Expr::infix(Infix::$operator, term(self), term(other)))
        }
    )*};
}

impl<T: Scalar> Number<T> {
    /// The program with this result. It is refused if its text would pass the limits on length or
    /// nesting, or if it has a constant that is not finite or a parameter that is not a name.
    pub fn build(&self) -> Result<Program> {
        // An expression that is used twice is printed twice, so a short loop can make a vast text.
        if self.0.walk().nth(MAX_SOURCE_BYTES).is_some() {
            refuse!("written out, this program is larger than 1 MiB, the limit for a source file");
        }
        let tree = self.0.clone().into();
        let program = Program::from_tree(&tree)?;
        if program.tree != tree {
            refuse!("a program's constants must be finite, and its parameters must be names");
        }
        Ok(program)
    }

    /// The absolute value.
    pub fn abs(&self) -> Self {
        number(Expr::call("abs", vec![term(self)]))
    }

    /// The lesser of the two.
    pub fn min<U: Operand>(&self, other: U) -> Number<T::With<U::Scalar>> {
        number(Expr::call("min", vec![term(self), term(other)]))
    }

    /// The greater of the two.
    pub fn max<U: Operand>(&self, other: U) -> Number<T::With<U::Scalar>> {
        number(Expr::call("max", vec![term(self), term(other)]))
    }

    comparisons!(
        less_than Less "<", at_most LessOrEqual "<=", greater_than Greater ">",
        at_least GreaterOrEqual ">=", equals Equal "==", differs_from NotEqual "!="
    );
}

impl Int {
    /// The square root, rounded down, and 0 below 0.
    pub fn isqrt(&self) -> Self {
        number(Expr::call("isqrt", vec![term(self)]))
    }
}

impl Bool {
    /// `if self then yes else no`.
    pub fn choose<Y: Operand, N: Operand>(
        &self,
        yes: Y,
        no: N,
    ) -> Number<<Y::Scalar as Scalar>::With<N::Scalar>> {
        number(Expr::new(Kind::If, vec![self.0.clone(), term(yes), term(no)]))
    }
}

impl<T: Scalar> Vector<T> {
    /// `body` of each element.
    pub fn map<R: Scalar>(&self, body: impl FnOnce(&Number<T>) -> Number<R>) -> Vector<R> {
        vector(over("map", [&self.0], |[a]| body(&number(a)).0))
    }

    /// `body` of the two vectors' elements at each position.
    pub fn map2<U, R: Scalar>(
        &self,
        second: &Vector<U>,
        body: impl FnOnce(&Number<T>, &Number<U>) -> Number<R>,
    ) -> Vector<R> {
        vector(over("map", [&self.0, &second.0], |[a, b]| body(&number(a), &number(b)).0))
    }

    /// `body` of the three vectors' elements at each position.
    pub fn map3<U, V, R: Scalar>(
        &self,
        second: &Vector<U>,
        third: &Vector<V>,
        body: impl FnOnce(&Number<T>, &Number<U>, &Number<V>) -> Number<R>,
    ) -> Vector<R> {
        let body = |[a, b, c]: [Expr; 3]| body(&number(a), &number(b), &number(c)).0;
        vector(over("map", [&self.0, &second.0, &third.0], body))
    }

    /// How many elements pass `test`.
    pub fn count(&self, test: impl FnOnce(&Number<T>) -> Bool) -> Int {
        number(over("count", [&self.0], |[a]| test(&number(a)).0))
    }

    /// The sum of the elements, from left to right.
    pub fn sum(&self) -> Number<T> {
        number(self.pass_to("sum", []))
    }

    /// The least element.
    pub fn min(&self) -> Number<T> {
        number(self.pass_to("min", []))
    }

    /// The greatest element.
    pub fn max(&self) -> Number<T> {
        number(self.pass_to("max", []))
    }

    /// The vector rotated right by `offset`.
    pub fn neighbor(&self, offset: impl Operand<Scalar = i64>) -> Self {
        vector(self.pass_to("neighbor", [term(offset)]))
    }

    /// The vector moved right by `offset`, with `fill` in the vacated places.
    pub fn shift<U: Operand>(
        &self,
        offset: impl Operand<Scalar = i64>,
        fill: U,
    ) -> Vector<T::With<U::Scalar>> {
        vector(self.pass_to("shift", [term(offset), term(fill)]))
    }

    /// The element at `position`, from 1, and 0 outside the vector.
    pub fn at(&self, position: impl Operand<Scalar = i64>) -> Number<T> {
        number(Expr::new(Kind::Index, vec![self.0.clone(), term(position)]))
    }

    fn pass_to<const N: usize>(&self, function: &str, rest: [Expr; N]) -> Expr {
        Expr::call(function, [self.0.clone()].into_iter().chain(rest).collect())
    }
}

impl Vector<i64> {
    /// For each t from 1, the first position that holds t or -t, else 0.
    pub fn inverse(&self) -> Self {
        vector(self.pass_to("inverse", []))
    }

    /// The length of the longest strictly increasing subsequence of the nonzero elements.
    pub fn lis(&self) -> Int {
        number(self.pass_to("lis", []))
    }
}

/// `function(|variables| body, vectors)`. The variables are named after the number of closures
/// that are running, so an inner map never hides those of an outer one.
fn over<const N: usize>(
    function: &str,
    vectors: [&Expr; N],
    body: impl FnOnce([Expr; N]) -> Expr,
) -> Expr {
    thread_local!(static DEPTH: Cell<usize> = const { Cell::new(0) });
    let depth = DEPTH.replace(DEPTH.get() + 1);
    let names: [Name; N] =
        std::array::from_fn(|at| format!("{}{}", ["x", "y", "z"][at], depth + 1).into());
    let body = body(names.each_ref().map(|name| Expr::name(name)));
    DEPTH.set(depth);
    let lambda = Expr::new(Kind::Lambda(names.into()), vec![body]);
    Expr::call(function, [lambda].into_iter().chain(vectors.map(Expr::clone)).collect())
}
