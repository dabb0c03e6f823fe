//! The network of Reed and de Freitas (2016): an encoder, an LSTM that also sees the running
//! program's embedding, and heads for the end, the next program and its arguments.

use itertools::Itertools;
use tch::{Reduction, Tensor, nn};

use super::{ARGUMENTS, Batch, Call, Decision, Input, Shape, Size};
use crate::error::Result;
use crate::neural::Weights;
use crate::neural::layers::{Linear, Lstm, LstmState, Mlp};
use crate::neural::parameters::{Parameters, tensor, values};

const EMBEDDING_WIDTH: usize = 16;
const KEY_WIDTH: usize = 16;
/// The first step's learning rate, for [`Size::SMALL`]. Wider networks get less.
const LEARNING_RATE: f64 = 0.01;
/// The rate is inversely proportional to the steps taken plus this. At a steady rate, the last few
/// errors keep coming back.
const SETTLING_STEPS: f64 = 1000.0;
const WEIGHT_DECAY: f64 = 0.01;
/// Keeps the logits from growing until the gates saturate, after which a rare error cannot be undone.
const LABEL_SMOOTHING: f64 = 0.01;
const MAX_GRADIENT_NORM: f64 = 1.0;
/// The target that libtorch's loss skips.
const IGNORED: i64 = -100;

pub(crate) struct Network {
    shape: Shape,
    parameters: Parameters,
    encoder: Mlp,
    embeddings: Tensor,
    core: Vec<Lstm>,
    end: Linear,
    key: Linear,
    program_keys: Tensor,
    arguments: Linear,
}

/// The optimizer's state.
pub(crate) struct Learner {
    adam: nn::Optimizer,
    steps: u32,
}

/// The state of each LSTM layer within one call.
pub(crate) struct Memory(Vec<LstmState>);

impl Shape {
    /// The widths of the codes that the encoder reads: the features, then the arguments.
    fn code_widths(&self) -> impl Iterator<Item = usize> {
        self.features.iter().copied().chain([self.argument_values; ARGUMENTS])
    }

    /// The widths of the logits for the parts of a call.
    fn call_widths(&self) -> [usize; 1 + ARGUMENTS] {
        std::array::from_fn(|part| if part == 0 { self.programs } else { self.argument_values })
    }
}

impl Network {
    pub fn new(shape: Shape, seed: u64) -> Result<Self> {
        let Size { layers, units } = shape.size;
        let mut parameters = Parameters::new(seed);
        let all = &mut parameters;
        let lstm = |layer| {
            let inputs = if layer == 0 { units + EMBEDDING_WIDTH } else { units };
            Lstm::new(all, &format!("core/{layer}"), inputs, units)
        };
        Ok(Self {
            core: (0..layers).map(lstm).collect(),
            encoder: Mlp::new(all, "encoder", &[shape.code_widths().sum(), 2 * units, units]),
            embeddings: all.uniform("embeddings", &[shape.programs, EMBEDDING_WIDTH], 1.0),
            end: Linear::new(all, "end", units, 1),
            key: Linear::new(all, "key", units, KEY_WIDTH),
            program_keys: all.uniform("program_keys", &[KEY_WIDTH, shape.programs], 1.0),
            arguments: Linear::new(all, "arguments", units, ARGUMENTS * shape.argument_values),
            shape,
            parameters,
        })
    }

    pub fn weights(&self) -> Weights {
        self.parameters.weights()
    }

    pub fn load(&mut self, weights: &Weights) -> Result<()> {
        self.parameters.load(weights)
    }

    pub fn learner(&self) -> Learner {
        Learner { adam: self.parameters.adam(LEARNING_RATE, WEIGHT_DECAY), steps: 0 }
    }

    /// Takes one optimizer step on the negative log-likelihood of each row's target.
    pub fn learn(&mut self, learner: &mut Learner, batch: &Batch, targets: &[Option<Call>]) {
        let widths = [1].into_iter().chain(self.shape.call_widths()).map(|width| width as i64);
        let logits = self.forward(batch).split_with_sizes(widths.collect_vec(), 1);
        let ends = targets.iter().map(|target| f32::from(target.is_none())).collect_vec();
        let mut loss = logits[0].binary_cross_entropy_with_logits::<Tensor>(
            &tensor(&ends, &[ends.len(), 1]),
            None,
            None,
            Reduction::Sum,
        );
        for (part, logits) in logits[1..].iter().enumerate() {
            let class = |target: &Option<Call>| target.map_or(IGNORED, |call| call[part].into());
            let classes = Tensor::from_slice(&targets.iter().map(class).collect_vec());
            loss += logits.cross_entropy_loss::<Tensor>(
                &classes,
                None,
                Reduction::Sum,
                IGNORED,
                LABEL_SMOOTHING,
            );
        }
        let narrowness = (Size::SMALL.units as f64 / self.shape.size.units as f64).min(1.0);
        let settling = SETTLING_STEPS / (SETTLING_STEPS + f64::from(learner.steps));
        learner.adam.set_lr(LEARNING_RATE * narrowness * settling);
        learner.steps += 1;
        learner.adam.backward_step_clip_norm(&(loss / targets.len() as f64), MAX_GRADIENT_NORM);
    }

    /// The decision at each row.
    pub fn decide(&self, batch: &Batch) -> Vec<Decision> {
        self.decisions(&tch::no_grad(|| self.forward(batch)))
    }

    /// One step of a call. `None` is the zero state in which every call starts.
    pub fn step(&self, input: Input, memory: Option<&Memory>) -> (Decision, Memory) {
        let _guard = tch::no_grad_guard();
        let mut signal = self.encode(&[input]);
        let mut states = Vec::new();
        for (index, layer) in self.core.iter().enumerate() {
            let state = layer.step(&layer.project(&signal), memory.map(|memory| &memory.0[index]));
            signal = state.hidden.shallow_clone();
            states.push(state);
        }
        (self.decisions(&self.heads(&signal)).remove(0), Memory(states))
    }

    fn encode(&self, inputs: &[Input]) -> Tensor {
        let width = self.shape.code_widths().sum();
        let mut codes = Vec::with_capacity(inputs.len() * width);
        for input in inputs {
            let values = input.features.iter().chain(&input.call[1..]);
            for (&value, width) in values.zip(self.shape.code_widths()) {
                codes.extend(thermometer(value, width));
            }
        }
        let state = self.encoder.forward(&tensor(&codes, &[inputs.len(), width]));
        let programs = inputs.iter().map(|input| i64::from(input.call[0])).collect_vec();
        Tensor::cat(&[state, self.embeddings.index_select(0, &Tensor::from_slice(&programs))], 1)
    }

    /// The logits of every row. Each distinct input is encoded once, and each shared beginning of
    /// a sequence is run once.
    fn forward(&self, batch: &Batch) -> Tensor {
        let levels = &batch.levels;
        let inputs = levels.iter().flat_map(|level| &level.inputs).copied().collect_vec();
        let lengths = levels.iter().map(|level| level.inputs.len() as i64).collect_vec();
        let mut signal = self.encode(&batch.inputs);
        for (index, layer) in self.core.iter().enumerate() {
            let mut projected = layer.project(&signal);
            if index == 0 {
                projected = projected.index_select(0, &Tensor::from_slice(&inputs));
            }
            let mut states: Vec<LstmState> = Vec::new();
            for (level, projected) in levels.iter().zip(projected.split_with_sizes(&lengths, 0)) {
                let before =
                    states.last().map(|last| last.select(&Tensor::from_slice(&level.parents)));
                states.push(layer.step(&projected, before.as_ref()));
            }
            signal = Tensor::cat(&states.iter().map(|state| &state.hidden).collect_vec(), 0);
        }
        self.heads(&signal)
    }

    /// For each row: the logit of returning, each program's match with the key, and the logits of
    /// each argument.
    fn heads(&self, hidden: &Tensor) -> Tensor {
        let programs = self.key.forward(hidden).mm(&self.program_keys);
        Tensor::cat(&[self.end.forward(hidden), programs, self.arguments.forward(hidden)], 1)
    }

    fn decisions(&self, logits: &Tensor) -> Vec<Decision> {
        let widths = self.shape.call_widths();
        let row_width = 1 + widths.iter().sum::<usize>();
        values(logits).chunks(row_width).map(|row| decision(row, widths)).collect()
    }
}

/// A code in which near values look alike. From few traces, it learns sums better than a one-hot code.
fn thermometer(value: u8, width: usize) -> impl Iterator<Item = f32> {
    (0..width).map(move |mark| if mark <= usize::from(value) { 0.25 } else { -0.25 })
}

fn decision(logits: &[f32], widths: [usize; 1 + ARGUMENTS]) -> Decision {
    if !logits.iter().all(|logit| logit.is_finite()) {
        return Decision { call: None, margin: 0.0 };
    }
    // A logit of 0 is the paper's threshold, a probability of one half.
    let (end, mut rest) = (logits[0], &logits[1..]);
    if end >= 0.0 {
        return Decision { call: None, margin: end };
    }
    let mut margin = -end;
    let call = widths.map(|width| {
        let part = rest.split_off(..width).expect("the row holds every part");
        let best = part.iter().position_max_by(|a, b| a.total_cmp(b)).expect("no part is empty");
        let others = part.iter().enumerate().filter(|&(index, _)| index != best);
        margin = others.fold(margin, |margin, (_, logit)| margin.min(part[best] - logit));
        best as u8
    });
    Decision { call: Some(call), margin }
}
