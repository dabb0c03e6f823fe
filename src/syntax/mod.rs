//! Text to trees and back. Nothing here knows about types or values.

mod lexer;
mod nesting;
mod parse;
mod print;
mod tree;

pub(crate) use lexer::{Lexeme, Token, lex};
pub(crate) use parse::{MAX_NESTING, SyntaxError, describe, parse, parse_program};
pub(crate) use tree::{Definition, Expr, Infix, Kind, MAP_VARIABLES, Name, Tree};

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, clippy::undocumented_unsafe_blocks, missing_docs)]
    pub(crate) language
);

/// Runs one step of a recursion over a tree. A long chain such as `1 + 1 + …` is as deep as it is
/// long, so the stack grows on demand.
pub(crate) fn descend<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 4 << 20, step)
}
