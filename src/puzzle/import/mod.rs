//! Other programs' puzzle files, read as the statements of a `.puzzle` file of one size.

mod cayleypy;
mod gap;

use super::language::{self, Action, Goal, Label, MoveStatement, Statement};
use crate::error::Result;
use crate::source::{Source, Span};
use crate::syntax::Expr;

/// Reads a puzzle in whichever format its text has.
pub(super) fn read(source: &Source) -> Result<Vec<Statement>> {
    let assigns = |line: &str| line.split("//").next().is_some_and(|code| code.contains(":="));
    if source.name.ends_with(".puzzle") {
        language::parse(source)
    } else if source.name.ends_with(".json") || source.text.trim_start().starts_with('{') {
        cayleypy::read(source)
    } else if source.name.ends_with(".gap") || source.text.lines().any(assigns) {
        gap::read(source)
    } else {
        language::parse(source)
    }
}

fn goal(tokens: impl IntoIterator<Item = i64>) -> Statement {
    Statement::Goal(Goal::List(tokens.into_iter().map(Expr::int).collect(), Span::default()))
}

/// `positions` count from 0.
fn action(name: &str, positions: impl IntoIterator<Item = usize>) -> Action {
    let arguments = positions.into_iter().map(|at| Expr::int(at as i64 + 1)).collect();
    Action { name: name.into(), arguments, span: Span::default() }
}

fn generator(name: &str, actions: Vec<Action>) -> Statement {
    Statement::Move(MoveStatement {
        label: Label::Joined(Some(name.into())),
        variables: Vec::new(),
        condition: None,
        cost: None,
        actions,
        span: Span::default(),
    })
}
