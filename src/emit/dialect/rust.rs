//! Rust.

use super::{Body, Dialect, Element, LEN, Operation, Walk, Width, rows};
use crate::emit::code::{Binding, Code};
use crate::emit::guard::Guard;
use crate::emit::writer::Writer;
use crate::graph::{Binary, Interval, Scalar, Value};

pub(in crate::emit) struct Rust(pub Width);

impl Rust {
    pub fn int(&self) -> &'static str {
        if self.0 == Width::Narrow { "i32" } else { "i64" }
    }

    fn scalar_type(&self, scalar: Scalar) -> &'static str {
        match scalar {
            Scalar::Int => self.int(),
            Scalar::Real => "f64",
            Scalar::Bool => "bool",
        }
    }

    fn as_int(&self, narrower: &Code) -> Code {
        Code::call(format_args!("{}::from", self.int()), [narrower])
    }

    fn widened(&self, value: Code, element: Element) -> Code {
        if element == Element::Token { self.as_int(&value) } else { value }
    }
}

/// The state is a slice already.
fn slice(vector: &Code, element: Element) -> Code {
    if element == Element::Token { vector.clone() } else { vector.prefixed("&") }
}

fn cast(value: &Code, to: &str) -> Code {
    Code::new(Binding::Cast, format_args!("{} as {to}", value.within(Binding::Prefix)))
}

impl Dialect for Rust {
    fn helpers(&self) -> &'static str {
        include_str!("../templates/helpers.rs.txt")
    }

    fn element_type(&self, element: Element) -> &'static str {
        match element {
            Element::Token => "i16",
            Element::Integer => self.int(),
            Element::Real => "f64",
        }
    }

    fn literal(&self, value: Value) -> Code {
        Code::number(value)
    }

    fn extreme(&self, scalar: Scalar, greatest: bool) -> Code {
        let end = if greatest { "MAX" } else { "MIN" };
        Code::atom(format_args!("{}::{end}", self.scalar_type(scalar)))
    }

    fn form(&self, operation: Operation, operands: &[Code]) -> Option<Code> {
        let (first, rest) = operands.split_first()?;
        Some(match operation {
            Operation::Abs(_) => first.method("abs", &[]),
            Operation::Isqrt => first.method("max", &[Code::atom(0)]).method("isqrt", &[]),
            Operation::ToReal if self.0 == Width::Narrow => Code::call("f64::from", operands),
            Operation::ToReal => cast(first, "f64"),
            Operation::Widen if self.0 == Width::Narrow => Code::call("i64::from", operands),
            Operation::Indicator => self.as_int(first),
            Operation::Binary(Binary::Min, _) => first.method("min", rest),
            Operation::Binary(Binary::Max, _) => first.method("max", rest),
            Operation::Choice => {
                let text = format_args!("if {first} {{ {} }} else {{ {} }}", rest[0], rest[1]);
                Code::new(Binding::Choice, text)
            }
            Operation::Index(element) => {
                let index = match rest[0].integer() {
                    Some(_) => rest[0].less_one().text,
                    None => format!("{} - 1", cast(&rest[0], "usize")),
                };
                self.widened(Code::new(Binding::Call, format_args!("{first}[{index}]")), element)
            }
            Operation::Lookup(element) => {
                self.widened(Code::call("at", [&slice(first, element), &rest[1]]), element)
            }
            Operation::Increasing(element) => Code::call("increasing", [&slice(first, element)]),
            _ => return None,
        })
    }

    fn list(&self, name: &str, values: &[i64]) -> String {
        let (int, len) = (self.int(), values.len());
        format!("#[rustfmt::skip]\nstatic {name}: [{int}; {len}] = [\n{}];", rows(values))
    }

    fn constant(&self, name: &str, scalar: Scalar, value: &Code) -> String {
        // A choice between literals has no type of its own.
        match value.binding {
            Binding::Choice => format!("let {name}: {} = {value};", self.scalar_type(scalar)),
            _ => format!("let {name} = {value};"),
        }
    }

    fn variable(&self, name: &str, scalar: Scalar, value: &Code) -> String {
        format!("let mut {name}: {} = {value};", self.scalar_type(scalar))
    }

    fn vector(&self, name: &str, element: Element, _: usize) -> String {
        let element = self.element_type(element);
        format!("let mut {name}: Vec<{element}> = Vec::with_capacity({LEN} as usize);")
    }

    fn store(&self, vector: &str, _: &str, value: &Code) -> String {
        format!("{vector}.push({value});")
    }

    fn inverse(&self, name: &str, of: &Code, element: Element, _: usize) -> String {
        format!("let {name} = invert({});", slice(of, element))
    }

    fn repeat(&self, out: &mut Writer, walk: &Walk, body: &str) {
        let position = if walk.reads_position { walk.position } else { "_" };
        let Some((vector, element, name)) = walk.walked else {
            return out.block(format_args!("for {position} in 1..{LEN} + 1"), |out| out.line(body));
        };
        let header = match (walk.backward, slice(vector, element)) {
            (true, _) => format!("for &{name} in {vector}.iter().rev()"),
            (false, all) if walk.reads_position => {
                format!("for ({position}, &{name}) in (1..{LEN} + 1).zip({all})")
            }
            (false, all) => format!("for &{name} in {all}"),
        };
        out.block(header, |out| {
            if element == Element::Token {
                out.line(format_args!("let {name} = {};", self.as_int(&Code::atom(name))));
            }
            out.line(body);
        });
    }

    fn file(&self, out: &mut Writer, guard: Guard, body: &Body, support: &[String]) {
        let result = if body.result_type == Scalar::Real { "f64" } else { "i64" };
        out.line("/// The heuristic's value on `state`, or 0 if that is empty.\n///");
        out.line(format_args!("/// # Panics\n///\n/// Unless `state` has {guard}."));
        out.block(format_args!("pub fn heuristic(state: &[i16]) -> {result}"), |out| {
            out.line(format_args!(
                "assert!(state.len() <= {}, \"too many tokens\");",
                guard.max_len
            ));
            if guard.limits_tokens() {
                let Interval { low, high } = guard.tokens;
                out.line(format_args!("let is_safe = |token| ({low}..={high}).contains(token);"));
                out.line("assert!(state.iter().all(is_safe), \"a token is out of range\");");
            }
            out.line(format_args!("let {LEN} = state.len() as {};", self.int()));
            out.block(format_args!("if {LEN} == 0"), |out| {
                out.line(format_args!("return {};", Value::zero(body.result_type)));
            });
            out.line(&body.statements);
            out.line(&body.result);
        });
        for item in support {
            out.blank();
            out.line(item);
        }
    }
}
