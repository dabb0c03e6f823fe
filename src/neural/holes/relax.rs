//! A circuit on tensors. Where an operator on learnt values has no useful gradient, a smooth one
//! stands in: a condition is a probability, and `if` blends its branches by it.

use tch::{Kind, Tensor};

use super::network::Network;
use super::{column, places, spans};
use crate::graph::{Binary, Fold, Unary};
use crate::learn::{Circuit, Step};

/// How steeply a comparison's probability rises with the difference of its sides.
const SHARPNESS: f64 = 4.0;

/// Keeps quotients and roots smooth at zero.
const SOFTENING: f64 = 0.01;

pub(super) fn evaluate(circuit: &Circuit, networks: &[Network]) -> Tensor {
    // Most known columns feed only other known ones, and never become tensors.
    let mut learnt: Vec<Option<Tensor>> = Vec::new();
    let get = |learnt: &[Option<Tensor>], number: usize| match &learnt[number] {
        Some(tensor) => tensor.shallow_clone(),
        None => column(circuit.known(number).expect("a column is learnt or known")),
    };
    for entry in &circuit.columns {
        let get = |number| get(&learnt, number);
        let tensor = match entry.step {
            Step::Known(_) => None,
            Step::Gather(source, ref at) => {
                let source = get(source);
                let end = source.numel();
                let at = places(at.iter().map(|&place| end.min(place as usize)));
                Some(source.constant_pad_nd([0, 1]).index_select(0, &at))
            }
            Step::Unary(operator, operand) => Some(unary(operator, get(operand))),
            Step::Binary(operator, [left, right]) => {
                // A known divisor needs no gradient, only a guard that makes x / 0 be 0.
                let softening = if circuit.known(right).is_some() { 1e-30 } else { SOFTENING };
                Some(binary(operator, get(left), get(right), softening))
            }
            Step::If([test, yes, no]) => Some(get(no).lerp_tensor(&get(yes), &get(test))),
            Step::Fold(fold, body) => {
                Some(reduce(fold, &get(body), circuit.entry_lengths(entry.rank).collect()))
            }
            Step::Hole(ref call) => {
                let (network, arguments) = (&networks[call.number], call.arguments.iter().copied());
                let known: Option<Vec<_>> = arguments.clone().map(|of| circuit.known(of)).collect();
                Some(match known {
                    Some(known) if !call.is_recurrent => network.on_known(call, &known),
                    _ => network.on_learnt(call, arguments.map(get).collect()),
                })
            }
        };
        learnt.push(tensor);
    }
    get(&learnt, learnt.len() - 1)
}

fn unary(operator: Unary, x: Tensor) -> Tensor {
    match operator {
        Unary::Abs => x.abs(),
        Unary::Not => 1.0 - x,
        Unary::Isqrt => (x.relu() + SOFTENING).sqrt(),
        Unary::ToReal | Unary::Round => x,
    }
}

fn binary(operator: Binary, a: Tensor, b: Tensor, softening: f64) -> Tensor {
    let quotient = || &a * &b / (b.square() + softening);
    let equality = || (((&a - &b) * SHARPNESS).square() + 1.0).reciprocal();
    match operator {
        Binary::Add => a + b,
        Binary::Subtract => a - b,
        Binary::Multiply => a * b,
        Binary::Divide => quotient(),
        Binary::Remainder => &a - &b * quotient().detach().floor(),
        Binary::Min | Binary::And => a.minimum(&b),
        Binary::Max | Binary::Or => a.maximum(&b),
        Binary::Less | Binary::LessOrEqual => ((b - a) * SHARPNESS).sigmoid(),
        Binary::Equal => equality(),
        Binary::NotEqual => 1.0 - equality(),
    }
}

/// Folds each consecutive run of `body`.
fn reduce(fold: Fold, body: &Tensor, lengths: Vec<usize>) -> Tensor {
    let count = lengths.len() as i64;
    if fold == Fold::Sum {
        let owners =
            lengths.iter().enumerate().flat_map(|(run, &len)| std::iter::repeat_n(run, len));
        let zeros = Tensor::zeros([count], (Kind::Float, body.device()));
        return zeros.index_add(0, &places(owners), body);
    }
    // Repeating a short run's last entry changes neither its least nor its greatest.
    let longest = lengths.iter().copied().max().unwrap_or(1);
    let padded = |(start, len): (usize, usize)| (0..longest).map(move |at| start + at.min(len - 1));
    let at = places(spans(lengths).into_iter().flat_map(padded));
    let rows = body.index_select(0, &at).view([count, -1]);
    if fold == Fold::Min { rows.amin(1, false) } else { rows.amax(1, false) }
}
