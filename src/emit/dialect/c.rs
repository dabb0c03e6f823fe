//! C99 that is also C++, and needs no mathematics library.

use super::{Body, Dialect, Element, LEN, Operation, Walk, Width, common_form, rows};
use crate::emit::code::Code;
use crate::emit::guard::Guard;
use crate::emit::writer::Writer;
use crate::graph::{Binary, Interval, Scalar, Value};

/// More vectors than this go on the heap, since each may take 32 KiB.
const VECTORS_ON_STACK: usize = 4;

pub(in crate::emit) struct C {
    pub width: Width,
    pub max_len: usize,
}

impl C {
    fn scalar_type(&self, scalar: Scalar) -> &'static str {
        match (scalar, self.width) {
            (Scalar::Int, Width::Narrow) => "int32_t",
            (Scalar::Int, Width::Wide) => "int64_t",
            (Scalar::Real, _) => "double",
            (Scalar::Bool, _) => "int",
        }
    }

    fn cast(&self, value: &Code, to: Scalar) -> Code {
        value.prefixed(format_args!("({})", self.scalar_type(to)))
    }
}

/// The result's type, and the value that stands for a refusal.
fn result_and_sentinel(result: Scalar) -> (&'static str, &'static str) {
    if result == Scalar::Real { ("double", "NAN") } else { ("int64_t", "INT64_MIN") }
}

/// Writes the function's comment, and returns its signature.
fn describe(out: &mut Writer, guard: Guard, result: Scalar) -> String {
    let (result, sentinel) = result_and_sentinel(result);
    out.line(
        "// The heuristic's value on `state`, or 0 if `len` is 0. Safe to call from any thread.",
    );
    out.line(format_args!("// Returns {sentinel} unless `state` points to {guard}."));
    format!("{result} heuristic(const int16_t *state, size_t len)")
}

/// Declares the function that an object file exports.
pub(crate) fn header(out: &mut Writer, guard: Guard) {
    out.line("// A program that takes the remainder of a real number needs -lm.\n\n");
    out.line("#pragma once\n\n#include <stddef.h>\n#include <stdint.h>\n");
    out.line("\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n");
    let signature = describe(out, guard, Scalar::Int);
    out.line(format_args!("{signature};\n\n#ifdef __cplusplus\n}}\n#endif"));
}

impl Dialect for C {
    fn helpers(&self) -> &'static str {
        include_str!("../templates/helpers.c.txt")
    }

    fn element_type(&self, element: Element) -> &'static str {
        match element {
            Element::Token => "int16_t",
            Element::Integer => self.scalar_type(Scalar::Int),
            Element::Real => "double",
        }
    }

    fn literal(&self, value: Value) -> Code {
        match value {
            // No literal reaches the least integer.
            Value::Int(i64::MIN) => Code::atom("INT64_MIN"),
            Value::Bool(truth) => Code::atom(u8::from(truth)),
            number => Code::number(number),
        }
    }

    fn extreme(&self, scalar: Scalar, greatest: bool) -> Code {
        let end = if greatest { "MAX" } else { "MIN" };
        Code::number(match (scalar, self.width) {
            (Scalar::Real, _) => format!("{}HUGE_VAL", if greatest { "" } else { "-" }),
            (_, Width::Narrow) => format!("INT32_{end}"),
            (_, Width::Wide) => format!("INT64_{end}"),
        })
    }

    fn form(&self, operation: Operation, operands: &[Code]) -> Option<Code> {
        Some(match operation {
            Operation::ToReal => self.cast(&operands[0], Scalar::Real),
            Operation::Indicator => self.cast(&operands[0], Scalar::Int),
            Operation::Binary(Binary::Multiply, Scalar::Real) => Code::call("multiply", operands),
            Operation::Index(Element::Token) if self.width == Width::Wide => {
                self.cast(&common_form(operation, operands), Scalar::Int)
            }
            _ => return None,
        })
    }

    fn list(&self, name: &str, values: &[i64]) -> String {
        format!("static const {} {name}[] = {{\n{}}};", self.scalar_type(Scalar::Int), rows(values))
    }

    fn constant(&self, name: &str, scalar: Scalar, value: &Code) -> String {
        format!("const {}", self.variable(name, scalar, value))
    }

    fn variable(&self, name: &str, scalar: Scalar, value: &Code) -> String {
        format!("{} {name} = {value};", self.scalar_type(scalar))
    }

    fn vector(&self, name: &str, element: Element, number: usize) -> String {
        let element = self.element_type(element);
        match number.checked_sub(VECTORS_ON_STACK) {
            None => format!("{element} {name}[{}];", self.max_len),
            Some(slot) => format!("{element} *{name} = ({element} *)(heap + {slot} * len);"),
        }
    }

    fn store(&self, vector: &str, position: &str, value: &Code) -> String {
        format!("{vector}[{position} - 1] = {value};")
    }

    fn inverse(&self, name: &str, of: &Code, element: Element, number: usize) -> String {
        let declaration = self.vector(name, Element::Integer, number);
        format!("{declaration}\ninvert_{}s({of}, {LEN}, {name});", element.word())
    }

    fn repeat(&self, out: &mut Writer, walk: &Walk, body: &str) {
        let (int, i) = (self.scalar_type(Scalar::Int), walk.position);
        let header = match walk.backward {
            true => format!("for ({int} {i} = {LEN}; {i} >= 1; {i}--)"),
            false => format!("for ({int} {i} = 1; {i} <= {LEN}; {i}++)"),
        };
        out.block(header, |out| {
            if let Some((vector, element, name)) = walk.walked {
                let scalar = if element == Element::Real { "double" } else { int };
                out.line(format_args!("const {scalar} {name} = {vector}[{i} - 1];"));
            }
            out.line(body);
        });
    }

    fn file(&self, out: &mut Writer, guard: Guard, body: &Body, support: &[String]) {
        let (result, sentinel) = result_and_sentinel(body.result_type);
        let on_heap = body.stored_vectors.saturating_sub(VECTORS_ON_STACK);
        if body.result_type == Scalar::Real || body.statements.contains("HUGE_VAL") {
            out.line("#include <math.h>");
        }
        out.line("#include <stddef.h>\n#include <stdint.h>");
        if on_heap > 0 {
            out.line("#include <stdlib.h>");
        }
        for item in support {
            out.blank();
            out.line(item);
        }
        out.blank();
        let signature = describe(out, guard, body.result_type);
        if on_heap > 0 {
            out.line("// It does so too if memory runs out.");
        }
        out.block(signature, |out| {
            let refuse_if = |out: &mut Writer, test: &str| {
                out.block(format_args!("if ({test})"), |out| {
                    out.line(format_args!("return {sentinel};"));
                });
            };
            let int = self.scalar_type(Scalar::Int);
            refuse_if(out, &format!("len > {} || (len > 0 && !state)", guard.max_len));
            if guard.limits_tokens() {
                let Interval { low, high } = guard.tokens;
                let above = (high < i16::MAX.into()).then(|| format!(" || state[i] > {high}"));
                out.block("for (size_t i = 0; i < len; i++)", |out| {
                    refuse_if(out, &format!("state[i] < {low}{}", above.unwrap_or_default()));
                });
            }
            out.line(format_args!("const {int} {LEN} = ({int})len;"));
            out.block(format_args!("if ({LEN} < 1)"), |out| out.line("return 0;"));
            if on_heap == 0 {
                return out.line(format_args!("{}return {};", body.statements, body.result));
            }
            out.line(format_args!("int64_t *heap = (int64_t *)calloc({on_heap} * len, 8);"));
            refuse_if(out, "!heap");
            out.line(&body.statements);
            out.line(format_args!("const {result} result = {};", body.result));
            out.line("free(heap);\nreturn result;");
        });
    }
}
