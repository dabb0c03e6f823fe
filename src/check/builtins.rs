//! The built-in functions, each spelt out as a loop over positions.

use super::{Checker, Want};
use crate::graph::{Binary, Fold, Graph, Id, Level, Node, Unary};
use crate::syntax::{Expr, Kind, MAP_VARIABLES, Name};

/// Each function and its arguments, for messages.
pub(super) const BUILTINS: [(&str, &str); 13] = [
    ("abs", "x"),
    ("isqrt", "n"),
    ("min", "a, b)` or `min(vector"),
    ("max", "a, b)` or `max(vector"),
    ("sum", "vector"),
    ("map", "body, v1[, v2[, v3]]"),
    ("count", "condition, v1[, v2[, v3]]"),
    ("any", "condition, v1[, v2[, v3]]"),
    ("all", "condition, v1[, v2[, v3]]"),
    ("neighbor", "vector, offset"),
    ("shift", "vector, offset, fill"),
    ("inverse", "vector"),
    ("lis", "vector"),
];

impl<'a> Checker<'a> {
    pub(super) fn builtin(&mut self, name: &str, arguments: &'a [Expr]) -> Option<Id> {
        let node = match (name, arguments) {
            ("abs", [x]) => Node::Unary(Unary::Abs, self.expect(x, Want::Number)?),
            ("isqrt", [n]) => Node::Unary(Unary::Isqrt, self.expect(n, Want::Int)?),
            ("min" | "max", [_, _]) => {
                let operator = if name == "min" { Binary::Min } else { Binary::Max };
                let operands = self.expect_all(arguments, Want::Number)?;
                return Some(self.arithmetic(operator, operands[0], operands[1]));
            }
            ("sum", [vector]) => self.reduce(Fold::Sum, vector)?,
            ("min", [vector]) => self.reduce(Fold::Min, vector)?,
            ("max", [vector]) => self.reduce(Fold::Max, vector)?,
            ("map", [body, vectors @ ..]) if (1..=3).contains(&vectors.len()) => {
                let (level, body) = self.each(body, vectors, Want::Number)?;
                Node::Loop(Fold::Collect, level, body)
            }
            ("count" | "any" | "all", [test, vectors @ ..]) if (1..=3).contains(&vectors.len()) => {
                let (level, test) = self.each(test, vectors, Want::Bool)?;
                let [one, zero] = [1, 0].map(|value| self.graph.int(value));
                let indicator = self.graph.add(Node::If([test, one, zero]));
                let count = self.graph.add(Node::Loop(Fold::Sum, level, indicator));
                match name {
                    "any" => Node::Binary(Binary::Less, [zero, count]),
                    "all" => Node::Binary(Binary::Equal, [count, self.graph.add(Node::Len)]),
                    _ => return Some(count),
                }
            }
            ("neighbor", [vector, offset]) => self.neighbor(vector, offset)?,
            ("shift", [vector, offset, fill]) => self.shift(vector, offset, fill)?,
            ("inverse", [vector]) => Node::Inverse(self.expect(vector, Want::IntVector)?),
            ("lis", [vector]) => Node::Increasing(self.expect(vector, Want::IntVector)?),
            _ => {
                return match BUILTINS.iter().find(|&&(builtin, _)| builtin == name) {
                    Some((_, usage)) => self.wrong_count(name, usage),
                    None => self.report(self.scope.unknown_function(name, self.graph.span)),
                };
            }
        };
        Some(self.graph.add(node))
    }

    fn reduce(&mut self, fold: Fold, vector: &'a Expr) -> Option<Node> {
        let vector = self.expect(vector, Want::Vector)?;
        let (level, position) = self.position()?;
        Some(Node::Loop(fold, level, self.graph.element_inside(vector, position)))
    }

    /// Checks the body of a map, with its variables bound to the vectors' elements.
    fn each(&mut self, body: &'a Expr, vectors: &'a [Expr], want: Want) -> Option<(Level, Id)> {
        let (names, inner): (Vec<Name>, _) = match &body.kind {
            Kind::Lambda(names) if names.len() != vectors.len() => {
                let message = format!("{} names for {} vectors", names.len(), vectors.len());
                return self.fault(body.span, message, "give each vector's element one name");
            }
            Kind::Lambda(names) => (names.clone(), &body.operands()[0]),
            _ => (MAP_VARIABLES.map(Name::from).into(), body),
        };
        let (level, position) = self.position()?;
        let elements = vectors.iter().map(|vector| {
            let vector = self.expect(vector, Want::Vector)?;
            Some(self.graph.element_inside(vector, position))
        });
        let elements: Vec<Option<Id>> = elements.collect();
        self.scope.enter_map(names.into_iter().zip(elements.iter().copied()));
        self.depth += 1;
        let body = self.expect(inner, want);
        self.depth -= 1;
        self.scope.leave_map();
        Some((level, body.filter(|_| elements.iter().all(Option::is_some))?))
    }

    fn neighbor(&mut self, vector: &'a Expr, offset: &'a Expr) -> Option<Node> {
        let (vector, offset) =
            self.expect(vector, Want::Vector).zip(self.expect(offset, Want::Int))?;
        let (level, position) = self.position()?;
        let len = self.graph.add(Node::Len);
        let offset = self.tame(offset, |graph| graph.binary(Binary::Remainder, offset, len));
        let source = self.graph.binary(Binary::Subtract, position, offset);
        let source = self.graph.add(Node::Wrap([source, len]));
        Some(Node::Loop(Fold::Collect, level, self.graph.element_inside(vector, source)))
    }

    fn shift(&mut self, vector: &'a Expr, offset: &'a Expr, fill: &'a Expr) -> Option<Node> {
        let operands = self.expect(vector, Want::Vector).zip(self.expect(offset, Want::Int));
        let ((vector, offset), fill) = operands.zip(self.expect(fill, Want::Number))?;
        let (level, position) = self.position()?;
        let (zero, len) = (self.graph.int(0), self.graph.add(Node::Len));
        let direction = self.graph.integer(offset).map(i64::signum);
        let offset = self.tame(offset, |graph| {
            let least = graph.binary(Binary::Subtract, zero, len);
            let above = graph.binary(Binary::Max, offset, least);
            graph.binary(Binary::Min, above, len)
        });
        let source = self.graph.binary(Binary::Subtract, position, offset);
        let after_start = self.graph.binary(Binary::Less, zero, source);
        let before_end = self.graph.binary(Binary::LessOrEqual, source, len);
        let inside = match direction {
            Some(1) => after_start,
            Some(_) => before_end,
            None => self.graph.binary(Binary::And, after_start, before_end),
        };
        let element = self.graph.element_inside(vector, source);
        let [element, fill] = self.promote(element, fill);
        Some(Node::Loop(Fold::Collect, level, self.graph.add(Node::If([inside, element, fill]))))
    }

    /// An offset may be any integer, so all but small literals are reduced before positions use them.
    fn tame(&mut self, offset: Id, reduce: impl FnOnce(&mut Graph) -> Id) -> Id {
        match self.graph.integer(offset) {
            Some(-16..=16) => offset,
            _ => reduce(&mut self.graph),
        }
    }
}
