//! The text of an expression, which knows when it needs brackets.

use std::fmt::{self, Display};

use itertools::Itertools;

/// How tightly an expression binds, loosest first. Where the languages differ, or a compiler
/// would suggest brackets, this is the loosest of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Binding {
    Choice,
    Or,
    And,
    /// Python's `not`.
    Negation,
    Comparison,
    /// Rust's `as`.
    Cast,
    Sum,
    Product,
    Prefix,
    Call,
    /// A name or a literal.
    Atom,
}

#[derive(Clone, Debug)]
pub(super) struct Code {
    pub text: String,
    pub binding: Binding,
}

impl Code {
    pub fn new(binding: Binding, text: impl Display) -> Self {
        Self { text: text.to_string(), binding }
    }

    pub fn atom(text: impl Display) -> Self {
        Self::new(Binding::Atom, text)
    }

    pub fn number(text: impl Display) -> Self {
        let text = text.to_string();
        Self { binding: if text.starts_with('-') { Binding::Prefix } else { Binding::Atom }, text }
    }

    pub fn call<'a>(function: impl Display, arguments: impl IntoIterator<Item = &'a Code>) -> Self {
        Self::new(Binding::Call, format_args!("{function}({})", arguments.into_iter().format(", ")))
    }

    pub fn method(&self, name: &str, arguments: &[Code]) -> Self {
        Self::call(format_args!("{}.{name}", self.within(Binding::Call)), arguments)
    }

    pub fn prefixed(&self, operator: impl Display) -> Self {
        Self::new(Binding::Prefix, format_args!("{operator}{}", self.within(Binding::Call)))
    }

    pub fn infix(&self, symbol: &str, binding: Binding, right: &Code) -> Self {
        let [left, right] = match binding {
            Binding::Sum => [self.within(Binding::Sum), right.within(Binding::Product)],
            Binding::Product => [self.within(Binding::Product), right.within(Binding::Prefix)],
            Binding::Comparison => [self, right].map(|side| side.within(Binding::Sum)),
            _ => [self, right].map(|side| {
                side.within(if side.binding == binding { binding } else { Binding::Negation })
            }),
        };
        Self::new(binding, format_args!("{left} {symbol} {right}"))
    }

    /// The text for a place that needs at least this binding.
    pub fn within(&self, needed: Binding) -> String {
        if self.binding < needed { format!("({self})") } else { self.text.clone() }
    }

    /// Its value, if it is an integer literal.
    pub fn integer(&self) -> Option<i64> {
        self.text.parse().ok()
    }

    /// The index from 0 of this position from 1.
    pub fn less_one(&self) -> Self {
        match self.integer() {
            Some(position) => Self::number(position - 1),
            None => self.infix("-", Binding::Sum, &Self::atom(1)),
        }
    }
}

impl Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}
