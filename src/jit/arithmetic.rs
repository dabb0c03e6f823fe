//! The scalar operators. A machine's division traps where the language's does not, so it is guarded
//! wherever range analysis cannot rule that out.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I32, I64};
use cranelift_codegen::ir::{AbiParam, InstBuilder, Value as Register};
use cranelift_module::Linkage;

use super::failed;
use super::translate::Translator;
use crate::error::Result;
use crate::graph::{Binary, Id, Interval, ROUNDING_SLACK, Scalar, Unary, Value};

/// The C library's remainder of two floats, the one function that generated code calls.
pub(super) const REAL_REMAINDER: &str = "fmod";

impl Translator<'_, '_> {
    fn is_real(&self, value: Register) -> bool {
        self.builder.func.dfg.value_type(value) == F64
    }

    pub(super) fn unary(&mut self, operator: Unary, x: Register) -> Register {
        match operator {
            Unary::Abs if self.is_real(x) => self.builder.ins().fabs(x),
            Unary::Abs => self.builder.ins().iabs(x),
            Unary::Not => self.builder.ins().bxor_imm_u(x, 1),
            Unary::ToReal => self.builder.ins().fcvt_from_sint(F64, x),
            // Older processors have no instruction for `ceil`.
            Unary::Round => {
                let slack = self.constant(Value::Real(ROUNDING_SLACK));
                let x = self.builder.ins().fsub(x, slack);
                let truncated = self.builder.ins().fcvt_to_sint_sat(I64, x);
                let back = self.builder.ins().fcvt_from_sint(F64, truncated);
                let short = self.builder.ins().fcmp(FloatCC::LessThan, back, x);
                let short = self.builder.ins().uextend(I64, short);
                self.builder.ins().iadd(truncated, short)
            }
            // Rounding to a float can put the root one too high, but never too low.
            Unary::Isqrt => {
                let zero = self.int(0);
                let x = self.builder.ins().smax(x, zero);
                let real = self.builder.ins().fcvt_from_sint(F64, x);
                let root = self.builder.ins().sqrt(real);
                let root = self.builder.ins().fcvt_to_sint_sat(I64, root);
                let square = self.builder.ins().imul(root, root);
                let over = self.builder.ins().icmp(IntCC::UnsignedGreaterThan, square, x);
                let over = self.builder.ins().uextend(I64, over);
                self.builder.ins().isub(root, over)
            }
        }
    }

    pub(super) fn binary(&mut self, operator: Binary, operands: [Id; 2]) -> Result<Register> {
        let [a, b] = operands.map(|operand| self.get(operand));
        match operator {
            Binary::Divide | Binary::Remainder if self.is_real(a) => {
                self.divide_reals(operator, a, b)
            }
            Binary::Divide | Binary::Remainder => Ok(self.divide_integers(operator, operands)),
            _ => Ok(self.total(operator, a, b)),
        }
    }

    /// The value that a fold starts from.
    pub(super) fn neutral(&mut self, operator: Binary, scalar: Scalar) -> Register {
        self.constant(match (operator, scalar) {
            (Binary::Min, Scalar::Real) => Value::Real(f64::MAX),
            (Binary::Max, Scalar::Real) => Value::Real(f64::MIN),
            (Binary::Min, _) => Value::Int(i64::MAX),
            (Binary::Max, _) => Value::Int(i64::MIN),
            _ => Value::zero(scalar),
        })
    }

    /// An operator that cannot trap.
    pub(super) fn total(&mut self, operator: Binary, a: Register, b: Register) -> Register {
        let is_real = self.is_real(a);
        let mut test = |integers: IntCC, reals: FloatCC| match is_real {
            true => self.builder.ins().fcmp(reals, a, b),
            false => self.builder.ins().icmp(integers, a, b),
        };
        match operator {
            Binary::Less => test(IntCC::SignedLessThan, FloatCC::LessThan),
            Binary::LessOrEqual => test(IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
            Binary::Equal => test(IntCC::Equal, FloatCC::Equal),
            Binary::NotEqual => test(IntCC::NotEqual, FloatCC::NotEqual),
            Binary::Add if is_real => self.builder.ins().fadd(a, b),
            Binary::Subtract if is_real => self.builder.ins().fsub(a, b),
            Binary::Multiply if is_real => self.builder.ins().fmul(a, b),
            Binary::Min if is_real => self.builder.ins().fmin(a, b),
            Binary::Max if is_real => self.builder.ins().fmax(a, b),
            Binary::Add => self.builder.ins().iadd(a, b),
            Binary::Subtract => self.builder.ins().isub(a, b),
            Binary::Multiply => self.builder.ins().imul(a, b),
            Binary::Min => self.builder.ins().smin(a, b),
            Binary::Max => self.builder.ins().smax(a, b),
            Binary::And => self.builder.ins().band(a, b),
            Binary::Or => self.builder.ins().bor(a, b),
            Binary::Divide | Binary::Remainder => unreachable!("division can trap"),
        }
    }

    fn divide_integers(&mut self, operator: Binary, operands: [Id; 2]) -> Register {
        let [mut a, mut b] = operands.map(|operand| self.get(operand));
        let [dividends, divisors] = operands.map(|operand| self.ranges.of(operand));
        let [zero, one] = [0, 1].map(|value| self.int(value));
        // Both x / 0 and x % 0 are what 0 and 1 give, and x / -1 is -x / 1.
        for trap in [0, -1] {
            if divisors.contains(trap) && (trap == 0 || dividends.contains(i64::MIN)) {
                let hit = self.builder.ins().icmp_imm_s(IntCC::Equal, b, trap);
                let instead = if trap == 0 { zero } else { self.builder.ins().ineg(a) };
                a = self.builder.ins().select(hit, instead, a);
                b = self.builder.ins().select(hit, one, b);
            }
        }
        let is_natural = dividends.low >= 0 && divisors.low >= 0;
        let narrow = Interval::new((-i32::MAX).into(), i32::MAX.into());
        let quotient = if dividends.within(narrow) && divisors.within(narrow) {
            let [a, b] = [a, b].map(|value| self.builder.ins().ireduce(I32, value));
            let ins = self.builder.ins();
            let quotient = if is_natural { ins.udiv(a, b) } else { ins.sdiv(a, b) };
            self.builder.ins().sextend(I64, quotient)
        } else {
            self.builder.ins().sdiv(a, b)
        };
        let product = self.builder.ins().imul(quotient, b);
        let remainder = self.builder.ins().isub(a, product);
        let truncated = if operator == Binary::Divide { quotient } else { remainder };
        if is_natural {
            return truncated;
        }
        let signs = self.builder.ins().bxor(remainder, b);
        let signs = self.builder.ins().select(remainder, signs, zero);
        let all_ones_if_rounded_up = self.builder.ins().sshr_imm_u(signs, 63);
        let correction = match operator {
            Binary::Divide => all_ones_if_rounded_up,
            _ => self.builder.ins().band(all_ones_if_rounded_up, b),
        };
        self.builder.ins().iadd(truncated, correction)
    }

    fn divide_reals(&mut self, operator: Binary, a: Register, b: Register) -> Result<Register> {
        let zero = self.constant(Value::Real(0.0));
        let result = if operator == Binary::Divide {
            self.builder.ins().fdiv(a, b)
        } else {
            let mut signature = self.module.make_signature();
            signature.params.extend([AbiParam::new(F64); 2]);
            signature.returns.push(AbiParam::new(F64));
            let function =
                self.module.declare_function(REAL_REMAINDER, Linkage::Import, &signature);
            let function =
                self.module.declare_func_in_func(function.map_err(failed)?, self.builder.func);
            let call = self.builder.ins().call(function, &[a, b]);
            let remainder = self.builder.inst_results(call)[0];
            let [below, divisor_below] = [remainder, b].map(|x| self.total(Binary::Less, x, zero));
            let signs_differ = self.builder.ins().bxor(below, divisor_below);
            let inexact = self.total(Binary::NotEqual, remainder, zero);
            let rounded_up = self.builder.ins().band(signs_differ, inexact);
            let floored = self.builder.ins().fadd(remainder, b);
            self.builder.ins().select(rounded_up, floored, remainder)
        };
        let by_zero = self.total(Binary::Equal, b, zero);
        Ok(self.builder.ins().select(by_zero, zero, result))
    }
}
