//! Columns of small integers, and rules as vector loops over them.
//!
//! The loops are plain Rust, compiled once for each instruction set and chosen at run time.

use rustc_hash::FxHashMap;

use super::probes::{Probes, digest};
use super::reals::{self, RealOperator};
use super::sieve::sample_keys;
use crate::grammar::Placeholder;
use crate::graph::{Binary, Graph, Id, Node, Scalar, Type, Unary, Value};
use crate::processor;

/// A lane's magnitude stays below this, so that no sum, quotient or `abs` can wrap.
const LIMIT: i32 = 1 << 30;

/// The first lane of a column whose values do not fit.
pub(super) const WIDE: i32 = i32::MIN;

/// The length of a column: whole vectors, with the last point repeated as padding.
pub(super) fn width(points: usize) -> usize {
    points.next_multiple_of(16)
}

/// The length of a column of this type.
pub(super) fn width_of(ty: Type, points: usize) -> usize {
    width(points) * if ty == Type::REAL { 2 } else { 1 }
}

/// The values as a column of this type, if they all fit.
pub(super) fn column(ty: Type, values: &[Value]) -> Option<Vec<i32>> {
    match ty {
        Type::Vector(_) => None,
        Type::REAL => reals::pack(values),
        Type::Scalar(_) => narrow(values),
    }
}

fn narrow(values: &[Value]) -> Option<Vec<i32>> {
    let padded = values.iter().chain(values.last().into_iter().cycle()).take(width(values.len()));
    let lane = |value: &Value| {
        let lane = i32::try_from(value.as_int()).ok()?;
        (value.scalar() != Scalar::Real && fits(lane)).then_some(lane)
    };
    padded.map(lane).collect()
}

#[inline(always)]
fn fits(lane: i32) -> bool {
    lane.unsigned_abs() < LIMIT.cast_unsigned()
}

/// The instructions that the loops use. Only `available` makes one, so the processor has them.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
pub(super) struct Instructions(processor::Instructions);

/// Defines a method that runs an always-inlined function with the chosen instructions.
macro_rules! vectorised {
    ($name:ident = $plain:ident($($argument:ident: $ty:ty),*) -> $result:ty) => {
        #[inline]
        pub fn $name(self, $($argument: $ty),*) -> $result {
            #[cfg(target_arch = "x86_64")]
            {
                use processor::{Instructions::*, compiled_for};
                compiled_for!(Avx2, fn avx2($($argument: $ty),*) -> $result { $plain($($argument),*) });
                compiled_for!(Avx512, fn avx512($($argument: $ty),*) -> $result { $plain($($argument),*) });
                match self.0 {
                    // SAFETY: the set is one of those available.
                    Avx512 => return unsafe { avx512($($argument),*) },
                    // SAFETY: as above.
                    Avx2 => return unsafe { avx2($($argument),*) },
                    Portable => {}
                }
            }
            $plain($($argument),*)
        }
    };
}

impl Instructions {
    /// The sets that this processor has, the widest first.
    pub fn available() -> impl Iterator<Item = Self> {
        processor::Instructions::available().map(Self)
    }

    vectorised!(apply = apply(operator: Operator, operands: [&[i32]; 3], out: &mut [i32]) -> bool);
    vectorised!(hash = hash(column: &[i32], keys: &[u64]) -> u64);
    vectorised!(sample_keys = sample_keys(lanes: &[i32], weights: &[i32], keys: &mut [u32]) -> ());
}

/// Random multipliers for `hash`.
pub(super) fn keys(width: usize) -> Vec<u64> {
    (0..width as u64).map(digest).collect()
}

/// A random linear form, which two different columns of small integers share about once in 2^64.
#[inline(always)]
fn hash(column: &[i32], keys: &[u64]) -> u64 {
    let mut sum = 0_u64;
    for (&lane, &key) in column.iter().zip(keys) {
        sum = sum.wrapping_add(key.wrapping_mul(lane.cast_unsigned().into()));
    }
    sum ^ (sum >> 32)
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Operator {
    Unary(Unary),
    Binary(Binary),
    If,
    Real(RealOperator),
}

/// Applies an operator at every point, and says whether the results fit.
#[inline(always)]
fn apply(operator: Operator, [a, b, c]: [&[i32]; 3], out: &mut [i32]) -> bool {
    macro_rules! each {
        (|$x:pat_param, $y:pat_param| $value:expr) => {
            each!(|$x, $y| $value, |_| true)
        };
        (|$x:pat_param, $y:pat_param| $value:expr, |$lane:pat_param| $fits:expr) => {{
            let mut misfits = 0_u32;
            for ((out, &$x), &$y) in out.iter_mut().zip(a).zip(b) {
                *out = i32::from($value);
                let $lane = *out;
                misfits |= u32::from(!$fits);
            }
            misfits == 0
        }};
    }
    use Binary::*;
    match operator {
        Operator::Binary(Add) => each!(|x, y| x.wrapping_add(y), |sum| fits(sum)),
        Operator::Binary(Subtract) => each!(|x, y| x.wrapping_sub(y), |sum| fits(sum)),
        // The rough product shows that the exact one has not wrapped.
        Operator::Binary(Multiply) => each!(|x, y| x.wrapping_mul(y), |product| {
            fits(product) & ((x as f32 * y as f32).abs() < 1.5 * LIMIT as f32)
        }),
        Operator::Binary(Divide) => each!(|x, y| if y == 0 { 0 } else { quotient(x, y) }),
        Operator::Binary(Remainder) => {
            each!(|x, y| if y == 0 { 0 } else { x.wrapping_sub(quotient(x, y).wrapping_mul(y)) })
        }
        Operator::Binary(Min | And) => each!(|x, y| x.min(y)),
        Operator::Binary(Max | Or) => each!(|x, y| x.max(y)),
        Operator::Binary(Less) => each!(|x, y| x < y),
        Operator::Binary(LessOrEqual) => each!(|x, y| x <= y),
        Operator::Binary(Equal) => each!(|x, y| x == y),
        Operator::Binary(NotEqual) => each!(|x, y| x != y),
        Operator::Unary(Unary::Abs) => each!(|x, _| x.wrapping_abs()),
        Operator::Unary(Unary::Not) => each!(|x, _| x == 0),
        Operator::Unary(Unary::Isqrt) => each!(|x, _| floor(f64::from(x.max(0)).sqrt())),
        Operator::Unary(Unary::ToReal | Unary::Round) => false,
        Operator::Real(operator) => reals::apply(operator, [a, b, c], out),
        Operator::If => {
            for (((out, &test), &yes), &no) in out.iter_mut().zip(a).zip(b).zip(c) {
                *out = if test != 0 { yes } else { no };
            }
            true
        }
    }
}

/// A quotient of 31-bit integers is whole, or further from whole than a double's rounding error.
#[inline(always)]
fn quotient(x: i32, y: i32) -> i32 {
    floor(f64::from(x) / f64::from(y))
}

/// Adding 1.5 × 2^52 leaves an integer in the low bits. A cast saturates, which does not vectorise.
#[inline(always)]
fn floor(value: f64) -> i32 {
    (value.floor() + (3_u64 << 51) as f64).to_bits() as i32
}

/// A rule whose value at a point depends on its children's values at that point alone.
pub(super) struct Kernel {
    /// Each step writes so many lanes of the registers, after those of the last. The last step writes
    /// the result.
    steps: Vec<(Operator, [Operand; 3], usize)>,
    /// The parts of the rule that do not read its children.
    constants: Vec<Vec<i32>>,
}

#[derive(Clone, Copy)]
enum Operand {
    Child(usize),
    Constant(usize),
    /// Its first lane, and its width.
    Register(usize, usize),
}

impl Kernel {
    /// The kernel for a rule's graph, if it is pointwise and on scalars.
    pub fn new(graph: &Graph, root: Id, probes: &Probes) -> Option<Self> {
        let mut kernel = Self { steps: Vec::new(), constants: Vec::new() };
        let mut varying: FxHashMap<Id, Operand> = FxHashMap::default();
        for id in graph.reachable(&[root]) {
            let node = &graph[id];
            let operator = match (Placeholder::of(node), node) {
                (Some(Placeholder::Slot(child)), _) => {
                    (!graph.type_of(id).is_vector()).then_some(())?;
                    varying.insert(id, Operand::Child(child));
                    continue;
                }
                // A hole's value depends on its number in the whole program.
                (None, Node::Hole(..)) => return None,
                _ if !node.operands().iter().any(|operand| varying.contains_key(operand)) => {
                    continue;
                }
                _ if graph.levels(id).innermost().is_some() => return None,
                (_, Node::Unary(Unary::ToReal, _)) => Operator::Real(RealOperator::FromInteger),
                _ if node
                    .operands()
                    .iter()
                    .any(|&operand| graph.type_of(operand) == Type::REAL) =>
                {
                    Operator::Real(match *node {
                        Node::Unary(Unary::Abs, _) => RealOperator::Abs,
                        Node::Binary(operator, _) => RealOperator::Binary(operator),
                        Node::If(_) => RealOperator::If,
                        _ => return None,
                    })
                }
                (_, &Node::Unary(operator, _)) => Operator::Unary(operator),
                (_, &Node::Binary(operator, _)) => Operator::Binary(operator),
                (_, Node::If(_)) => Operator::If,
                _ => return None,
            };
            let operands = node.operands().iter().map(|&operand| {
                varying.get(&operand).copied().or_else(|| kernel.constant(graph, operand, probes))
            });
            let operands: Vec<Operand> = operands.collect::<Option<_>>()?;
            let width = width_of(graph.type_of(id), probes.count());
            varying
                .insert(id, Operand::Register(kernel.steps.iter().map(|step| step.2).sum(), width));
            kernel.steps.push((
                operator,
                std::array::from_fn(|at| operands[at % operands.len()]),
                width,
            ));
        }
        if kernel.steps.is_empty() {
            let only =
                varying.get(&root).copied().or_else(|| kernel.constant(graph, root, probes))?;
            // The greater of a column and itself is a copy.
            let copy = match graph.type_of(root) {
                Type::REAL => Operator::Real(RealOperator::Binary(Binary::Max)),
                _ => Operator::Binary(Binary::Max),
            };
            kernel.steps.push((copy, [only; 3], width_of(graph.type_of(root), probes.count())));
        }
        Some(kernel)
    }

    fn constant(&mut self, graph: &Graph, id: Id, probes: &Probes) -> Option<Operand> {
        let ty = Some(graph.type_of(id)).filter(|ty| !ty.is_vector())?;
        self.constants.push(column(ty, &probes.evaluate(graph, id)?)?);
        Some(Operand::Constant(self.constants.len() - 1))
    }

    /// Computes the rule's column from its children's, and says whether every step fitted.
    #[inline]
    pub fn run(
        &self,
        instructions: Instructions,
        children: &[&[i32]],
        registers: &mut Vec<i32>,
        out: &mut [i32],
    ) -> bool {
        let (mut written, last) = (0, self.steps.len() - 1);
        registers.resize(self.steps[..last].iter().map(|step| step.2).sum(), 0);
        self.steps.iter().enumerate().all(|(at, &(operator, [a, b, c], width))| {
            let (earlier, own) = registers.split_at_mut(written);
            written += width;
            let column = |operand| match operand {
                Operand::Child(child) => children[child],
                Operand::Constant(constant) => &self.constants[constant][..],
                Operand::Register(first, width) => &earlier[first..][..width],
            };
            let target = if at == last { &mut *out } else { &mut own[..width] };
            instructions.apply(operator, [column(a), column(b), column(c)], target)
        })
    }
}
