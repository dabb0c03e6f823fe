//! Trees to text that parses back to the same trees, with no needless brackets.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;

use super::{Definition, Expr, Infix, Kind, Tree, descend};

/// How tightly an expression binds, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    If,
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Product,
    Sign,
    Atom,
}

/// An operator's own binding, then the least that its left and right operands need.
fn bindings(operator: Infix) -> [Binding; 3] {
    use Binding::*;
    match operator {
        Infix::Or => [Or, Or, And],
        Infix::And => [And, And, Not],
        Infix::Add | Infix::Subtract => [Sum, Sum, Product],
        Infix::Multiply | Infix::Divide | Infix::Remainder => [Product, Product, Sign],
        _ => [Comparison, Sum, Sum],
    }
}

fn binding(kind: &Kind) -> Binding {
    match *kind {
        Kind::If | Kind::Lambda(_) => Binding::If,
        Kind::Infix(operator) => bindings(operator)[0],
        Kind::Not => Binding::Not,
        Kind::Negate | Kind::Int(..0) => Binding::Sign,
        Kind::Real(value) if value < 0.0 => Binding::Sign,
        _ => Binding::Atom,
    }
}

/// An expression, in brackets if it binds more loosely than its place needs.
struct Operand<'a>(&'a Expr, Binding);

impl Display for Operand<'_> {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        let Self(operand, needed) = *self;
        if binding(&operand.kind) < needed {
            write!(formatter, "({operand})")
        } else {
            operand.fmt(formatter)
        }
    }
}

impl Display for Expr {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let parts = self.operands();
        let operand = |at: usize, needed| Operand(&parts[at], needed);
        descend(|| match &self.kind {
            // No literal reaches the least integer.
            Kind::Int(i64::MIN) => write!(out, "({} - 1)", -i64::MAX),
            Kind::Int(value) => write!(out, "{value}"),
            Kind::Real(value) => write!(out, "{value:?}"),
            Kind::Name(name) => out.write_str(name),
            Kind::Negate => write!(out, "-{}", operand(0, Binding::Atom)),
            Kind::Not => write!(out, "not {}", operand(0, Binding::Not)),
            Kind::Infix(operator) => {
                let [_, left, right] = bindings(*operator);
                write!(out, "{} {} {}", operand(0, left), operator.symbol(), operand(1, right))
            }
            Kind::If => {
                let (test, yes) = (operand(0, Binding::Or), operand(1, Binding::Or));
                write!(out, "if {test} then {yes} else {}", parts[2])
            }
            Kind::Index => write!(out, "{}[{}]", operand(0, Binding::Atom), parts[1]),
            Kind::Call(function) => write!(out, "{function}({})", parts.iter().format(", ")),
            Kind::Lambda(names) => write!(out, "|{}| {}", names.iter().format(", "), parts[0]),
            Kind::Hole if parts.is_empty() => out.write_str("?"),
            Kind::Hole => write!(out, "?({})", parts.iter().format(", ")),
            Kind::Slot(number) => write!(out, "<{number}>"),
        })
    }
}

impl Display for Tree {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        for Definition { name, parameters, body } in &self.definitions {
            match parameters {
                None => writeln!(out, "let {name} = {body};")?,
                Some(names) => writeln!(out, "fn {name}({}) = {body};", names.iter().format(", "))?,
            }
        }
        self.result.fmt(out)
    }
}
