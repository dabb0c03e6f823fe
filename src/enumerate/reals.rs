//! Columns of real numbers. Each takes two lanes, so the bank stores and hashes them as it does
//! integers.

use super::lanes::{WIDE, width};
use crate::graph::{Binary, Value};

/// Past this, a quotient's floor may be more than 1 away from the true one.
const MAX_QUOTIENT: f64 = (1_u64 << 51) as f64;

#[derive(Clone, Copy, Debug)]
pub(super) enum RealOperator {
    FromInteger,
    Abs,
    Binary(Binary),
    If,
}

#[inline(always)]
pub(super) fn read(column: &[i32]) -> impl Iterator<Item = f64> {
    column.as_chunks::<2>().0.iter().map(|&pair| bytemuck::cast(pair))
}

/// Adding zero turns -0.0 into 0.0, which the language does not tell apart.
#[inline(always)]
fn lanes(value: f64) -> [i32; 2] {
    bytemuck::cast(value + 0.0)
}

/// The values as a column, unless its first lane would read as the mark of one that does not fit.
pub(super) fn pack(values: &[Value]) -> Option<Vec<i32>> {
    let padded = values.iter().chain(values.last().into_iter().cycle()).take(width(values.len()));
    let column: Vec<i32> = padded.flat_map(|value| lanes(value.as_real())).collect();
    (column[0] != WIDE).then_some(column)
}

/// Applies an operator at every point, and says whether the results are the interpreter's.
#[inline(always)]
pub(super) fn apply(operator: RealOperator, [a, b, c]: [&[i32]; 3], out: &mut [i32]) -> bool {
    macro_rules! store {
        ($inputs:expr, |$input:pat_param| $value:expr) => {{
            let mut misfits = 0_u64;
            for (out, $input) in out.as_chunks_mut::<2>().0.iter_mut().zip($inputs) {
                let value: f64 = $value;
                *out = lanes(value);
                misfits |= u64::from(!value.is_finite());
            }
            misfits == 0 && out[0] != WIDE
        }};
    }
    macro_rules! each {
        (|$x:ident, $y:ident| $value:expr) => {
            store!(read(a).zip(read(b)), |($x, $y)| $value)
        };
    }
    macro_rules! test {
        (|$x:ident, $y:ident| $holds:expr) => {{
            for (out, ($x, $y)) in out.iter_mut().zip(read(a).zip(read(b))) {
                *out = i32::from($holds);
            }
            true
        }};
    }
    use Binary::*;
    match operator {
        RealOperator::FromInteger => store!(a, |&x| x.into()),
        RealOperator::Abs => store!(read(a), |x| x.abs()),
        RealOperator::If => {
            store!(a.iter().zip(read(b).zip(read(c))), |(&test, (yes, no))| {
                if test != 0 { yes } else { no }
            })
        }
        RealOperator::Binary(Add) => each!(|x, y| x + y),
        RealOperator::Binary(Subtract) => each!(|x, y| x - y),
        RealOperator::Binary(Multiply) => each!(|x, y| x * y),
        RealOperator::Binary(Divide) => each!(|x, y| if y == 0.0 { 0.0 } else { x / y }),
        RealOperator::Binary(Remainder) => each!(|x, y| remainder(x, y)),
        RealOperator::Binary(Min) => each!(|x, y| if x < y { x } else { y }),
        RealOperator::Binary(Max) => each!(|x, y| if x > y { x } else { y }),
        RealOperator::Binary(Less) => test!(|x, y| x < y),
        RealOperator::Binary(LessOrEqual) => test!(|x, y| x <= y),
        RealOperator::Binary(Equal) => test!(|x, y| x == y),
        RealOperator::Binary(NotEqual) => test!(|x, y| x != y),
        RealOperator::Binary(And | Or) => false,
    }
}

/// The floored remainder, or NaN where only the interpreter can find it. A fused multiply-add rounds
/// once, as the interpreter does. The quotient is 1 too large if the division rounded up to a whole
/// number, which the remainder's sign shows.
#[inline(always)]
fn remainder(x: f64, y: f64) -> f64 {
    let quotient = (x / y).floor();
    let (first, second) = ((-quotient).mul_add(y, x), (1.0 - quotient).mul_add(y, x));
    let is_over = (first != 0.0) & ((first < 0.0) != (y < 0.0));
    let remainder = if is_over { second } else { first };
    let remainder = if quotient.abs() < MAX_QUOTIENT { remainder } else { f64::NAN };
    if y == 0.0 { 0.0 } else { remainder }
}
