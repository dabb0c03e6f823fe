//! The scale of each hole's inputs and outputs, measured before training so that a network works
//! with numbers near 1 whatever the data's units.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::graph::{Scalar, Type};
use crate::learn::{Circuit, Example, Job, Skip, front, mean_and_variance};

/// Scales are measured on about this many elements.
const SAMPLE_ELEMENTS: usize = 1024;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Scale {
    pub centre: f64,
    pub spread: f64,
}

impl Scale {
    /// Values that do not vary get the spread `otherwise`.
    fn of(values: impl IntoIterator<Item = f64>, otherwise: f64) -> Self {
        let (centre, variance) = mean_and_variance(values);
        let varies = variance.sqrt() > 1e-9 * centre.abs();
        Self { centre, spread: if varies { variance.sqrt() } else { otherwise } }
    }
}

/// A part of a hole's input, or the difference of two.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Contrast {
    pub plus: usize,
    pub minus: Option<usize>,
    pub scale: Scale,
}

/// All that a hole's network is built from, but its weights.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Shape {
    /// An input is the arguments, then `len`.
    pub width: usize,
    pub contrasts: Vec<Contrast>,
    pub output: Scale,
    pub result: Type,
    pub is_recurrent: bool,
}

pub(super) fn measure(job: &Job) -> Result<Vec<Shape>, Skip> {
    let examples = front(job.examples, SAMPLE_ELEMENTS);
    let circuit = Circuit::unroll(job.sketch, examples)?;
    let tokens = Scale::of(examples.iter().flat_map(|example| example.state.clone()), 1.0);
    let lengths = Scale::of(job.examples.iter().map(|example| example.state.len() as f64), 1.0);
    let sites = &job.sketch.holes;
    let mut arguments =
        sites.iter().map(|site| vec![Vec::new(); site.inputs.len() + 1]).collect_vec();
    let silent = circuit.evaluate(|call, seen| {
        arguments[call.number] =
            seen.iter().map(|argument| argument.to_vec()).chain([call.len_argument()]).collect();
        vec![0.0; call.outputs()]
    });
    let outputs = output_scales(&circuit, examples, &silent, sites.len(), tokens.spread);
    let shapes = itertools::izip!(sites, arguments, outputs).map(|(site, arguments, output)| {
        let contrast = |plus: usize, minus: Option<usize>| {
            let less = |at: usize| minus.map_or(0.0, |minus| arguments[minus][at]);
            let values = arguments[plus].iter().enumerate().map(|(at, value)| value - less(at));
            let scale = Scale::of(values, tokens.spread);
            Contrast { plus, minus, scale }
        };
        let count = site.inputs.len();
        let plain = (0..count).map(|plus| contrast(plus, None));
        let differences = (0..=count).array_combinations().map(|[a, b]| contrast(a, Some(b)));
        // A wide spread keeps a trained hole sane on states far longer than those it saw.
        let scale = Scale { spread: lengths.spread.max(lengths.centre / 4.0), ..lengths };
        let len = Contrast { plus: count, minus: None, scale };
        let is_test = site.result.scalar() == Scalar::Bool;
        Shape {
            width: count + 1,
            contrasts: plain.chain(differences).chain([len]).collect(),
            output: if is_test { Scale { centre: 0.0, spread: 4.0 } } else { output },
            result: site.result,
            is_recurrent: site.is_recurrent(),
        }
    });
    Ok(shapes.collect())
}

/// The holes that move the result share what it lacks when all are `silent`, each in proportion to
/// how much it moves it. The others feed other holes, and get the spread of the tokens.
fn output_scales(
    circuit: &Circuit,
    examples: &[&Example],
    silent: &[f64],
    holes: usize,
    token_spread: f64,
) -> Vec<Scale> {
    let lacking = examples.iter().zip(silent).map(|(example, result)| example.label - result);
    let lacking = Scale::of(lacking, 1e-3);
    let gain = |hole: usize| {
        let raised =
            circuit.evaluate(|call, _| vec![f64::from(call.number == hole); call.outputs()]);
        mean_and_variance(raised.iter().zip(silent).map(|(raised, silent)| raised - silent)).0
    };
    let gains = (0..holes).map(|hole| Some(gain(hole)).filter(|g| g.abs() > 0.01)).collect_vec();
    let sharers = gains.iter().flatten().count() as f64;
    let scale = |gain: &Option<f64>| match gain {
        Some(gain) => {
            Scale { centre: lacking.centre / gain / sharers, spread: lacking.spread / gain.abs() }
        }
        None => Scale { centre: 0.0, spread: token_spread },
    };
    gains.iter().map(scale).collect()
}
