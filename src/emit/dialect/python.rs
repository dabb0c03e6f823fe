//! Python 3.8 and later.

use super::{Body, Dialect, Element, LEN, Operands, Operation, Walk, rows};
use crate::emit::code::{Binding, Code};
use crate::emit::guard::Guard;
use crate::emit::writer::Writer;
use crate::graph::{Binary, Interval, Scalar, Value};

pub(in crate::emit) struct Python;

impl Python {
    /// CPython compiles no deeper nest of loops.
    pub const MAX_LOOP_DEPTH: usize = 20;
}

impl Dialect for Python {
    fn helpers(&self) -> &'static str {
        include_str!("../templates/helpers.py.txt")
    }

    fn element_type(&self, element: Element) -> &'static str {
        if element == Element::Real { "float" } else { "int" }
    }

    fn literal(&self, value: Value) -> Code {
        match value {
            Value::Bool(truth) => Code::atom(if truth { "True" } else { "False" }),
            number => Code::number(number),
        }
    }

    fn extreme(&self, _: Scalar, greatest: bool) -> Code {
        Code::number(if greatest { "math.inf" } else { "-math.inf" })
    }

    fn form(&self, operation: Operation, operands: &[Code]) -> Option<Code> {
        let (first, rest) = operands.split_first()?;
        let infix = |symbol, binding| first.infix(symbol, binding, &rest[0]);
        Some(match operation {
            Operation::Not => {
                Code::new(Binding::Negation, format_args!("not {}", first.within(Binding::Sum)))
            }
            Operation::Abs(_) => Code::call("abs", operands),
            Operation::Isqrt => {
                Code::call("math.isqrt", [&Code::call("max", [first, &Code::atom(0)])])
            }
            Operation::ToReal => Code::call("float", operands),
            Operation::Indicator => Code::call("int", operands),
            Operation::Binary(Binary::Min, _) => Code::call("min", operands),
            Operation::Binary(Binary::Max, _) => Code::call("max", operands),
            Operation::Binary(Binary::And, _) => infix("and", Binding::And),
            Operation::Binary(Binary::Or, _) => infix("or", Binding::Or),
            Operation::Division(_, _, Operands::Any) => return None,
            Operation::Division(Binary::Divide, Scalar::Int, _) => infix("//", Binding::Product),
            Operation::Division(Binary::Remainder, ..) => infix("%", Binding::Product),
            Operation::Choice => {
                Code::new(Binding::Choice, format_args!("{} if {first} else {}", rest[0], rest[1]))
            }
            Operation::Lookup(Element::Real) => Code::call("real_at", [first, &rest[1]]),
            Operation::Lookup(_) => Code::call("at", [first, &rest[1]]),
            Operation::Increasing(_) => Code::call("increasing", [first]),
            _ => return None,
        })
    }

    fn list(&self, name: &str, values: &[i64]) -> String {
        format!("{name} = (\n{})", rows(values))
    }

    fn constant(&self, name: &str, scalar: Scalar, value: &Code) -> String {
        self.variable(name, scalar, value)
    }

    fn variable(&self, name: &str, _: Scalar, value: &Code) -> String {
        format!("{name} = {value}")
    }

    fn statement(&self, text: std::fmt::Arguments) -> String {
        text.to_string()
    }

    fn vector(&self, name: &str, _: Element, _: usize) -> String {
        format!("{name} = []")
    }

    fn store(&self, vector: &str, _: &str, value: &Code) -> String {
        format!("{vector}.append({value})")
    }

    fn inverse(&self, name: &str, of: &Code, _: Element, _: usize) -> String {
        format!("{name} = invert({of})")
    }

    fn repeat(&self, out: &mut Writer, walk: &Walk, body: &str) {
        let position = walk.position;
        out.line(match (walk.walked, walk.reads_position) {
            (None, true) => format!("for {position} in range(1, {LEN} + 1):"),
            (None, false) => format!("for _ in range({LEN}):"),
            (Some((vector, _, name)), true) => {
                format!("for {position}, {name} in enumerate({vector}, 1):")
            }
            (Some((vector, _, name)), false) if walk.backward => {
                format!("for {name} in reversed({vector}):")
            }
            (Some((vector, _, name)), false) => format!("for {name} in {vector}:"),
        });
        out.indented(|out| out.line(body));
    }

    fn file(&self, out: &mut Writer, guard: Guard, body: &Body, support: &[String]) {
        let texts = || support.iter().chain([&body.statements, &body.result.text]);
        for module in ["bisect", "math"] {
            if texts().any(|text| text.contains(&format!("{module}."))) {
                out.line(format_args!("import {module}"));
            }
        }
        out.line("import operator\n\n\ndef heuristic(state):");
        let (Interval { low, high }, max_len) = (guard.tokens, guard.max_len);
        let limits = format!("at most {max_len} tokens, each from {low} to {high}");
        let zero = Value::zero(body.result_type);
        out.indented(|out| {
            out.line(format_args!(
                r#""""The heuristic's value on a sequence of integers, or 0 if that is empty.

Raises ValueError unless it has {limits}.
"""
# An array's own integers would wrap around.
state = list(map(operator.index, state))
{LEN} = len(state)
if {LEN} == 0:
    return {zero}
if {LEN} > {max_len} or min(state) < {low} or max(state) > {high}:
    raise ValueError("expected {limits}")
{}return {}"#,
                body.statements, body.result
            ));
        });
        for item in support {
            out.line(format_args!("\n\n{item}"));
        }
    }
}
