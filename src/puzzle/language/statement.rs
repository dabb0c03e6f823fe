//! The syntax tree of a puzzle file.

use crate::source::Span;
use crate::syntax::{Definition, Expr, Name};

#[derive(Debug)]
pub(crate) enum Statement {
    Define(Definition),
    /// `param name = default if applies;`
    Parameter {
        name: Name,
        span: Span,
        default: Expr,
        applies: Option<Expr>,
    },
    /// `require test, "message";`
    Require {
        test: Expr,
        message: Option<String>,
    },
    /// Positions wrap around.
    Circular,
    Goal(Goal),
    Move(MoveStatement),
}

/// `name in first..end`, or `name in first..=end`.
#[derive(Debug)]
pub(crate) struct Variable {
    pub name: Name,
    pub first: Expr,
    pub end: Expr,
    pub includes_end: bool,
}

#[derive(Debug)]
pub(crate) enum Goal {
    /// `goal [1, 1, 2];`, which also fixes the size.
    List(Vec<Expr>, Span),
    /// `goal vector for variables;`
    Vector(Expr, Vec<Variable>),
}

/// `move label for variables if condition cost cost: actions;`
#[derive(Debug)]
pub(crate) struct MoveStatement {
    pub label: Label,
    pub variables: Vec<Variable>,
    pub condition: Option<Expr>,
    pub cost: Option<Expr>,
    pub actions: Vec<Action>,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum Label {
    /// A name, if any, then the variables' values, all joined by `-`.
    Joined(Option<Name>),
    /// Quoted text, in which `{k}` stands for a variable's value.
    Template(String, Span),
}

impl Label {
    /// What the file writes.
    pub fn text(&self) -> &str {
        match self {
            Self::Joined(name) => name.as_deref().unwrap_or_default(),
            Self::Template(text, _) => text,
        }
    }
}

/// `name(arguments)`, such as `reverse(1, k)`.
#[derive(Debug)]
pub(crate) struct Action {
    pub name: Name,
    pub arguments: Vec<Expr>,
    pub span: Span,
}
