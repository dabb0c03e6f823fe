//! How each language spells what the printer decides to say.

mod c;
mod python;
mod rust;

pub(crate) use c::header as c_header;
pub(super) use {c::C, python::Python, rust::Rust};

use super::code::{Binding, Code};
use super::guard::Guard;
use super::writer::Writer;
use crate::graph::{Binary, Scalar, Value};

/// The name of the state's length, as one of the function's integers.
pub(super) const LEN: &str = "n";

/// The size of all the integers in a function. Narrow ones divide and vectorize faster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Width {
    Narrow,
    Wide,
}

/// What a stored vector holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Element {
    /// The state's own 16-bit integers.
    Token,
    Integer,
    Real,
}

impl Element {
    pub const ALL: [Self; 3] = [Self::Token, Self::Integer, Self::Real];

    /// Its part in the names of helpers.
    pub fn word(self) -> &'static str {
        match self {
            Self::Token => "token",
            Self::Integer => "integer",
            Self::Real => "real",
        }
    }
}

/// What is known of a division's operands, which may make the language's own operator right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operands {
    Any,
    NonzeroDivisor,
    /// The divisor is positive and the dividend is not negative.
    Natural,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operation {
    Negate,
    Not,
    Abs(Scalar),
    Isqrt,
    ToReal,
    /// A `Real` result as a 64-bit integer.
    Round,
    /// An `Int` result as a 64-bit integer.
    Widen,
    /// A truth value as 1 or 0.
    Indicator,
    Binary(Binary, Scalar),
    /// `>`, or with true `>=`.
    Greater(bool),
    /// `Binary::Divide` or `Binary::Remainder`.
    Division(Binary, Scalar, Operands),
    Choice,
    Wrap,
    /// A vector's element at a position that is inside it.
    Index(Element),
    /// A vector's element, or 0. The operands are the vector, its length and the position.
    Lookup(Element),
    Increasing(Element),
}

/// The head of a loop over the positions from 1.
pub(super) struct Walk<'a> {
    pub position: &'a str,
    pub reads_position: bool,
    /// A vector, what it holds, and the name of its element.
    pub walked: Option<(&'a Code, Element, &'a str)>,
    /// Only if it walks a vector and does not read its position.
    pub backward: bool,
}

/// A printed computation, which a dialect makes into a function.
pub(super) struct Body {
    pub statements: String,
    pub result: Code,
    pub result_type: Scalar,
    pub stored_vectors: usize,
}

pub(super) trait Dialect {
    /// The helper functions, each after a line `@name`. `$int` stands for the integer type. One
    /// with `$kind` in its name is there for each `Element`, whose type is `$element`.
    fn helpers(&self) -> &'static str;

    fn element_type(&self, element: Element) -> &'static str;

    fn literal(&self, value: Value) -> Code;

    /// The least value of a type, or the greatest.
    fn extreme(&self, scalar: Scalar, greatest: bool) -> Code;

    /// The expression, unless `common_form` is right.
    fn form(&self, operation: Operation, operands: &[Code]) -> Option<Code>;

    /// Declares a constant vector outside the function.
    fn list(&self, name: &str, values: &[i64]) -> String;

    fn constant(&self, name: &str, scalar: Scalar, value: &Code) -> String;

    fn variable(&self, name: &str, scalar: Scalar, value: &Code) -> String;

    fn statement(&self, text: std::fmt::Arguments) -> String {
        format!("{text};")
    }

    /// Declares the nth stored vector, to be filled by `store`.
    fn vector(&self, name: &str, element: Element, number: usize) -> String;

    fn store(&self, vector: &str, position: &str, value: &Code) -> String;

    /// Declares the nth stored vector as the inverse of `of`.
    fn inverse(&self, name: &str, of: &Code, element: Element, number: usize) -> String;

    fn repeat(&self, out: &mut Writer, walk: &Walk, body: &str);

    /// The file after its opening comment. `support` are the lists and helpers that `body` uses.
    fn file(&self, out: &mut Writer, guard: Guard, body: &Body, support: &[String]);
}

/// The spelling that most languages share, which is a helper's call if they have no operator.
pub(super) fn common_form(operation: Operation, operands: &[Code]) -> Code {
    let first = &operands[0];
    let infix = |symbol, binding| first.infix(symbol, binding, &operands[1]);
    let helper = |name: &str, scalar| match scalar {
        Scalar::Real => Code::call(format_args!("{name}_real"), operands),
        _ => Code::call(name, operands),
    };
    match operation {
        Operation::Negate => first.prefixed("-"),
        Operation::Not => first.prefixed("!"),
        Operation::Abs(scalar) => helper("absolute", scalar),
        Operation::Isqrt => Code::call("square_root", operands),
        Operation::Round => Code::call("round_up", operands),
        Operation::ToReal | Operation::Widen | Operation::Indicator => first.clone(),
        Operation::Greater(or_equal) => {
            infix(if or_equal { ">=" } else { ">" }, Binding::Comparison)
        }
        Operation::Division(Binary::Divide, Scalar::Int, Operands::Natural)
        | Operation::Division(
            Binary::Divide,
            Scalar::Real,
            Operands::Natural | Operands::NonzeroDivisor,
        ) => infix("/", Binding::Product),
        Operation::Division(_, Scalar::Int, Operands::Natural) => infix("%", Binding::Product),
        Operation::Binary(operator, scalar) | Operation::Division(operator, scalar, _) => {
            match operator {
                Binary::Add => infix("+", Binding::Sum),
                Binary::Subtract => infix("-", Binding::Sum),
                Binary::Multiply => infix("*", Binding::Product),
                Binary::Divide => helper("divide", scalar),
                Binary::Remainder => helper("modulo", scalar),
                Binary::Min => helper("minimum", scalar),
                Binary::Max => helper("maximum", scalar),
                Binary::Less => infix("<", Binding::Comparison),
                Binary::LessOrEqual => infix("<=", Binding::Comparison),
                Binary::Equal => infix("==", Binding::Comparison),
                Binary::NotEqual => infix("!=", Binding::Comparison),
                Binary::And => infix("&&", Binding::And),
                Binary::Or => infix("||", Binding::Or),
            }
        }
        Operation::Choice => {
            let (test, [yes, no]) = (first.within(Binding::Or), [&operands[1], &operands[2]]);
            Code::new(Binding::Choice, format_args!("{test} ? {yes} : {no}"))
        }
        Operation::Wrap => Code::call("wrap", operands),
        Operation::Index(_) => {
            Code::new(Binding::Call, format_args!("{first}[{}]", operands[1].less_one()))
        }
        Operation::Lookup(element) => Code::call(format_args!("{}_at", element.word()), operands),
        Operation::Increasing(element) => {
            Code::call(format_args!("increasing_{}s", element.word()), operands)
        }
    }
}

/// The values of a list, in lines that end with commas.
pub(super) fn rows(values: &[i64]) -> String {
    let row = |row: &[i64]| format!("    {},\n", itertools::join(row, ", "));
    values.chunks(12).map(row).collect()
}
