//! The typing rules of the operators.

use super::{Checker, Want};
use crate::graph::{Binary, Fold, Id, Node, Scalar, Unary, Value};
use crate::syntax::{Expr, Infix, Kind};

impl Infix {
    /// The graph's operator, and whether it takes the operands the other way round.
    pub fn meaning(self) -> (Binary, bool) {
        let operator = match self {
            Self::Or => Binary::Or,
            Self::And => Binary::And,
            Self::Less | Self::Greater => Binary::Less,
            Self::LessOrEqual | Self::GreaterOrEqual => Binary::LessOrEqual,
            Self::Equal => Binary::Equal,
            Self::NotEqual => Binary::NotEqual,
            Self::Add => Binary::Add,
            Self::Subtract => Binary::Subtract,
            Self::Multiply => Binary::Multiply,
            Self::Divide => Binary::Divide,
            Self::Remainder => Binary::Remainder,
        };
        (operator, matches!(self, Self::Greater | Self::GreaterOrEqual))
    }
}

impl<'a> Checker<'a> {
    pub(super) fn negate(&mut self, operand: &'a Expr) -> Option<Id> {
        let operand = self.expect(operand, Want::Number)?;
        let zero =
            self.graph.add(Node::Constant(Value::zero(self.graph.type_of(operand).scalar())));
        Some(self.graph.binary(Binary::Subtract, zero, operand))
    }

    pub(super) fn not(&mut self, operand: &'a Expr) -> Option<Id> {
        let operand = self.expect(operand, Want::Bool)?;
        Some(self.graph.unary(Unary::Not, operand))
    }

    pub(super) fn infix(
        &mut self,
        operator: Infix,
        left: &'a Expr,
        right: &'a Expr,
        want: Want,
    ) -> Option<Id> {
        let (operator, swapped) = operator.meaning();
        let (a, b) = match operator {
            Binary::And | Binary::Or => {
                self.expect(left, Want::Bool).zip(self.expect(right, Want::Bool))?
            }
            Binary::Add | Binary::Subtract => self.alike(left, right, want, Want::Vector)?,
            _ => {
                let hint = if want == Want::Int { want } else { Want::Number };
                self.alike(left, right, hint, Want::Number)?
            }
        };
        if self.graph.type_of(a).is_vector() {
            let (level, position) = self.position()?;
            let [a, b] = [a, b].map(|vector| self.graph.element_inside(vector, position));
            let element = self.arithmetic(operator, a, b);
            return Some(self.graph.add(Node::Loop(Fold::Collect, level, element)));
        }
        Some(if swapped {
            self.arithmetic(operator, b, a)
        } else {
            self.arithmetic(operator, a, b)
        })
    }

    pub(super) fn conditional(
        &mut self,
        test: &'a Expr,
        yes: &'a Expr,
        no: &'a Expr,
        want: Want,
    ) -> Option<Id> {
        let (test, (yes, no)) =
            self.expect(test, Want::Bool).zip(self.alike(yes, no, want, Want::Bool))?;
        let [yes, no] = self.promote(yes, no);
        Some(self.graph.add(Node::If([test, yes, no])))
    }

    pub(super) fn index(&mut self, vector: &'a Expr, position: &'a Expr) -> Option<Id> {
        let operands = self.expect(vector, Want::Vector).zip(self.expect(position, Want::Int));
        if matches!(position.kind, Kind::Int(..1)) {
            let help = "the first element is `v[1]`, and the last is `v[len]`";
            return self.fault(position.span, "positions start at 1", help);
        }
        let (vector, position) = operands?;
        Some(match self.graph.is_inside(position) {
            true => self.graph.element_inside(vector, position),
            false => self.graph.add(Node::Element([vector, position])),
        })
    }

    /// Two numbers, or two of the kind `other`. A hole follows the operand beside it.
    fn alike(&mut self, a: &'a Expr, b: &'a Expr, want: Want, other: Want) -> Option<(Id, Id)> {
        if a.kind == Kind::Hole && b.kind != Kind::Hole {
            return self.alike(b, a, want, other).map(|(b, a)| (a, b));
        }
        let first = self.infer(a, want);
        let is_other = first.map(|id| self.graph.type_of(id)).is_some_and(|found| match other {
            Want::Vector => found.is_vector(),
            _ => other == Want::Bool && found.scalar() == Scalar::Bool,
        });
        let kind = if is_other { other } else { Want::Number };
        let narrower =
            matches!((kind, want), (Want::Number, Want::Int) | (Want::Vector, Want::IntVector));
        let second = self.infer(b, if narrower { want } else { kind });
        let first = self.require(first?, a, kind);
        first.zip(self.require(second?, b, kind))
    }

    /// An operator on two scalars, as `Real`s if either is one.
    pub(super) fn arithmetic(&mut self, operator: Binary, left: Id, right: Id) -> Id {
        let operands = self.promote(left, right);
        self.graph.add(Node::Binary(operator, operands))
    }

    pub(super) fn promote(&mut self, a: Id, b: Id) -> [Id; 2] {
        match [a, b].map(|id| self.graph.type_of(id).scalar()) {
            [Scalar::Int, Scalar::Real] => [self.graph.unary(Unary::ToReal, a), b],
            [Scalar::Real, Scalar::Int] => [a, self.graph.unary(Unary::ToReal, b)],
            _ => [a, b],
        }
    }
}
