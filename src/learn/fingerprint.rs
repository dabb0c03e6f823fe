//! Tells which sketches can learn the same functions, so that only the smallest is trained.
//!
//! A hole can learn to swap or rescale its arguments, to ignore a constant or repeated one, to
//! change sign, and to add any function of `len`. Most sketches differ from a smaller one only in
//! such ways.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::circuit::{Circuit, HoleCall};
use super::data::{Example, mean_and_variance};
use crate::graph::Scalar;

/// Trying fewer variants can only miss a match.
const MAX_VARIANTS: usize = 48;

/// How many states sketches are compared on, and the fewest that say enough.
const PROBES: usize = 32;
const MIN_PROBES: usize = 16;

/// One way to bend a hole's stand-in.
#[derive(Clone)]
struct Variant {
    /// Which of the orders of its arguments it reads them in.
    order: usize,
    sign: f64,
}

/// States to compare sketches on. They come in pairs of one length, because a state alone at its
/// length tells nothing once constants are set aside.
pub(super) fn probes<'a>(examples: &[&'a Example]) -> Vec<&'a Example> {
    let mut waiting = FxHashMap::default();
    let pairs = examples.iter().filter_map(|&example| {
        let twin = waiting.remove(&example.state.len());
        waiting.extend(twin.is_none().then_some((example.state.len(), example)));
        Some([twin?, example])
    });
    let probes = pairs.flatten().take(PROBES).collect_vec();
    if probes.is_empty() { examples[..1].to_vec() } else { probes }
}

/// A hash of the circuit's results with arbitrary functions for its holes: the least over their
/// variants. Circuits to be compared must be on the same [`probes`].
pub(super) fn fingerprint(circuit: &Circuit) -> Option<u64> {
    let calls = circuit.calls().collect_vec();
    if circuit.lengths.len() < MIN_PROBES
        || calls.iter().any(|call| call.is_recurrent)
        || !calls.iter().map(|c| c.number).all_unique()
    {
        return None;
    }
    let results = |variants: &[Variant], raised: Option<usize>| {
        let mut variants = variants.iter().enumerate();
        circuit.evaluate(|call, arguments| {
            let (turn, variant) = variants.next().expect("each call has a variant");
            let rise = f64::from(u8::from(raised == Some(turn)));
            stand_in(call, arguments, turn, variant).map(|value| value + rise).collect()
        })
    };
    let choices = calls.iter().map(|call| variants(call)).multi_cartesian_product();
    let choices = choices.take(MAX_VARIANTS).collect_vec();
    let plain = results(&choices[0], None);
    let absorbs_constants = |turn: usize| {
        let raised = results(&choices[0], Some(turn));
        let rises = raised.iter().zip(&plain).map(|(raised, plain)| raised - plain).collect_vec();
        rises.iter().all(|rise| rise.abs() > 1e-6)
            && centred(circuit, &rises).iter().all(|spread| spread.abs() < 1e-6)
    };
    let centre = (0..calls.len()).any(absorbs_constants);
    let hash = |variants: &Vec<Variant>| {
        let results = results(variants, None);
        let results = if centre { centred(circuit, &results) } else { results };
        let rounded = results.iter().map(|&result| result as f32 + 0.0).collect_vec();
        xxh3_64_with_seed(bytemuck::cast_slice(&rounded), centre.into())
    };
    // Without holes, a result is exactly what it is, however large.
    let exact = || xxh3_64(bytemuck::cast_slice(&plain));
    if calls.is_empty() { Some(exact()) } else { choices.iter().map(hash).min() }
}

fn variants(call: &HoleCall) -> Vec<Variant> {
    let orders: usize = (1..=call.arguments.iter().unique().take(4).count()).product();
    (0..orders).flat_map(|order| [1.0, -1.0].map(|sign| Variant { order, sign })).collect()
}

/// An argument's values in a form that no shift, scaling or change of sign alters, unless they are
/// all the same.
fn standardised(values: &[f64]) -> Option<Vec<i64>> {
    let (mean, variance) = mean_and_variance(values.iter().copied());
    let skew: f64 = values.iter().map(|value| (value - mean).powi(3)).sum();
    let unit = variance.sqrt().copysign(skew + 1e-6) / 1e6;
    let standard = values.iter().map(|value| ((value - mean) / unit).round() as i64);
    (!values.iter().all_equal()).then(|| standard.collect())
}

/// An arbitrary function. Its values span many magnitudes, so that neither side of a `min` with a
/// constant always wins, and have few bits, so that their sums are exact in any order.
fn stand_in(
    call: &HoleCall,
    arguments: &[&[f64]],
    turn: usize,
    variant: &Variant,
) -> impl Iterator<Item = f64> {
    let varying = arguments.iter().filter_map(|values| standardised(values)).unique().collect_vec();
    let order = (0..varying.len()).permutations(varying.len()).take(variant.order + 1).last();
    (0..call.lengths.len()).map(move |at| {
        let mix =
            |hash, &argument: &usize| xxh3_64_with_seed(&varying[argument][at].to_le_bytes(), hash);
        let start = xxh3_64_with_seed(&call.lengths[at].to_le_bytes(), turn as u64);
        let hash = order.iter().flatten().fold(start, mix);
        let value =
            variant.sign * (f64::from(hash as i8) + 0.5) * f64::from(1 << (hash >> 61)) / 32.0;
        if call.result.scalar() == Scalar::Bool { f64::from(u8::from(value > 0.0)) } else { value }
    })
}

/// Each state's result, less that of the first state of its length.
fn centred(circuit: &Circuit, results: &[f64]) -> Vec<f64> {
    let mut firsts = FxHashMap::default();
    let centre = |(len, &result): (&usize, &f64)| result - *firsts.entry(*len).or_insert(result);
    circuit.lengths.iter().zip(results).map(centre).collect()
}
