//! The syntax tree of the heuristic language.

use std::sync::Arc;

use super::descend;
use crate::source::Span;

pub(crate) type Name = Arc<str>;

/// What `map` calls its elements unless the body names them.
pub(crate) const MAP_VARIABLES: [&str; 3] = ["var1", "var2", "var3"];

/// A whole program: definitions, then the result.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tree {
    pub definitions: Vec<Definition>,
    pub result: Expr,
}

/// `let name = body;`, or `fn name(parameters) = body;`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Definition {
    pub name: Name,
    pub parameters: Option<Vec<Name>>,
    pub body: Expr,
}

/// An expression. Cloning shares the operands, and equality ignores spans.
#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub kind: Kind,
    pub span: Span,
    operands: Option<Arc<[Expr]>>,
    nesting: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Kind {
    Int(i64),
    Real(f64),
    Name(Name),
    Negate,
    Not,
    Infix(Infix),
    If,
    /// `vector[position]`.
    Index,
    Call(Name),
    /// `|a, b| body`, the first argument of a map.
    Lambda(Vec<Name>),
    /// `?`, or `?(operands)`.
    Hole,
    /// Where a grammar's alternative has its nth nonterminal.
    Slot(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Infix {
    Or,
    And,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl Infix {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Or => "or",
            Self::And => "and",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Remainder => "%",
        }
    }
}

impl Expr {
    pub fn new(kind: Kind, operands: Vec<Expr>) -> Self {
        // A negative literal is one leaf.
        match (&kind, operands.first().map(|operand| &operand.kind)) {
            (Kind::Negate, Some(&Kind::Int(value))) if value != i64::MIN => {
                return Self::int(-value);
            }
            (Kind::Negate, Some(&Kind::Real(value))) => return Self::leaf(Kind::Real(0.0 - value)),
            _ => {}
        }
        // Nobody reads `a + b + c` as nested, nor a map's body as two levels.
        let free = usize::from(matches!(kind, Kind::Infix(_) | Kind::Lambda(_)));
        let depths = operands.iter().enumerate();
        let nesting = depths.map(|(at, operand)| operand.nesting + u32::from(at >= free)).max();
        let operands = (!operands.is_empty()).then(|| operands.into());
        Self { kind, span: Span::default(), operands, nesting: nesting.unwrap_or(0) }
    }

    pub fn leaf(kind: Kind) -> Self {
        Self::new(kind, Vec::new())
    }

    pub fn int(value: i64) -> Self {
        Self::leaf(Kind::Int(value))
    }

    pub fn name(name: &str) -> Self {
        Self::leaf(Kind::Name(name.into()))
    }

    pub fn infix(operator: Infix, left: Expr, right: Expr) -> Self {
        Self::new(Kind::Infix(operator), vec![left, right])
    }

    pub fn call(function: &str, arguments: Vec<Expr>) -> Self {
        Self::new(Kind::Call(function.into()), arguments)
    }

    pub fn at(mut self, start: usize, end: usize) -> Self {
        self.span = Span { start, end };
        self
    }

    pub fn operands(&self) -> &[Expr] {
        self.operands.as_deref().unwrap_or_default()
    }

    /// The same operator on other operands.
    pub fn with_operands(&self, operands: Vec<Expr>) -> Self {
        Self::new(self.kind.clone(), operands).at(self.span.start, self.span.end)
    }

    pub fn nesting(&self) -> usize {
        self.nesting as usize
    }

    /// Every subexpression, each before its operands, from left to right.
    pub fn walk(&self) -> impl Iterator<Item = &Expr> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.operands().iter().rev());
            Some(next)
        })
    }

    /// The number of operators and leaves.
    pub fn size(&self) -> usize {
        self.walk().filter(|part| !matches!(part.kind, Kind::Lambda(_))).count()
    }

    /// Replaces the outermost subexpressions for which `replacement` has one, in `walk`'s order.
    pub fn replace(&self, replacement: &mut impl FnMut(&Expr) -> Option<Expr>) -> Expr {
        replacement(self).unwrap_or_else(|| {
            let operands = self.operands().iter();
            descend(|| self.with_operands(operands.map(|part| part.replace(replacement)).collect()))
        })
    }
}

impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && descend(|| self.operands() == other.operands())
    }
}

impl Drop for Expr {
    fn drop(&mut self) {
        if let Some(operands) = self.operands.take() {
            descend(|| drop(operands));
        }
    }
}

impl Tree {
    /// The bodies of the definitions, then the result.
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.definitions.iter().map(|definition| &definition.body).chain([&self.result])
    }

    /// The holes, in the order that numbers them.
    pub fn holes(&self) -> impl Iterator<Item = &Expr> {
        self.expressions().flat_map(Expr::walk).filter(|part| part.kind == Kind::Hole)
    }
}

impl From<Expr> for Tree {
    fn from(result: Expr) -> Self {
        Self { definitions: Vec::new(), result }
    }
}
