//! A task's observations and steps: their numbers, their names, and how the network sees them.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::interpreter::{Observation, Step};
use crate::error::{Result, refuse};
use crate::neural::npi::{ARGUMENTS, Call, Input, Shape, Size};

const MAX_OBSERVATIONS: usize = 1 << 15;
const MAX_SIGNATURES: usize = 255;
/// As many as [`super::Values`] has bits.
const MAX_VALUES: u8 = 64;

/// What a model's weights mean. A model file repeats it, to notice a task that has changed.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Names {
    /// Each feature's name and number of values.
    pub features: Vec<(String, u8)>,
    pub hidden_features: usize,
    pub programs: Vec<String>,
    pub primitives: Vec<String>,
}

pub(super) struct Vocabulary {
    pub names: Names,
    /// For the programs, then the primitives.
    calls: Vec<Call>,
    by_call: FxHashMap<Call, Step>,
    by_signature: FxHashMap<String, Step>,
}

impl Vocabulary {
    pub fn new(names: Names) -> Result<Self> {
        let mut sizes = names.features.iter().map(|&(_, size)| size);
        if sizes.clone().any(|size| !(1..=MAX_VALUES).contains(&size)) {
            refuse!("a feature must have from 1 to {MAX_VALUES} values");
        }
        if names.hidden_features >= names.features.len() {
            refuse!("a task needs a feature that is not hidden");
        }
        let times = |product: usize, size| product.checked_mul(usize::from(size));
        if sizes.try_fold(1, times).is_none_or(|count| count > MAX_OBSERVATIONS) {
            refuse!("the features have over {MAX_OBSERVATIONS} combinations, the limit");
        }
        let signatures = names.programs.iter().chain(&names.primitives).cloned().collect_vec();
        if names.programs.is_empty() || signatures.len() > MAX_SIGNATURES {
            refuse!("a task needs a program, and has at most {MAX_SIGNATURES} signatures");
        }
        if let Some(twice) = signatures.iter().duplicates_by(|text| identifier(text)).next() {
            refuse!("the signature `{twice}` is defined twice");
        }
        let calls = number_words(&signatures)?;
        let steps = (0..names.programs.len() as u16)
            .map(Step::Call)
            .chain((0..names.primitives.len() as u16).map(Step::Act));
        Ok(Self {
            by_call: calls.iter().copied().zip(steps.clone()).collect(),
            by_signature: signatures.into_iter().zip(steps).collect(),
            calls,
            names,
        })
    }

    pub fn step(&self, signature: &str) -> Result<Step> {
        match self.by_signature.get(signature) {
            Some(&step) => Ok(step),
            None => refuse!("`{signature}` is neither a program nor a primitive"),
        }
    }

    pub fn signature(&self, step: Step) -> &str {
        match step {
            Step::Call(program) => &self.names.programs[usize::from(program)],
            Step::Act(primitive) => &self.names.primitives[usize::from(primitive)],
            Step::Return => "return",
        }
    }

    pub fn observation_count(&self) -> usize {
        self.names.features.iter().map(|&(_, size)| usize::from(size)).product()
    }

    pub fn observations(&self) -> impl Iterator<Item = Observation> + use<> {
        0..self.observation_count() as Observation
    }

    /// The value of each feature: the inverse of [`number`].
    pub fn features(&self, mut observation: Observation) -> impl Iterator<Item = u8> {
        self.names.features.iter().map(move |&(_, size)| {
            let value = observation % Observation::from(size);
            observation /= Observation::from(size);
            value as u8
        })
    }

    pub fn visible_features(&self) -> &[(String, u8)] {
        &self.names.features[..self.names.features.len() - self.names.hidden_features]
    }

    /// The observation with its hidden features set to 0.
    pub fn visible(&self, observation: Observation) -> Observation {
        observation
            % self
                .visible_features()
                .iter()
                .map(|&(_, size)| Observation::from(size))
                .product::<Observation>()
    }

    pub fn array<const N: usize>(&self, observation: Observation) -> [u8; N] {
        self.features(observation).collect_array().expect("the task has N features")
    }

    /// The first `count` features by name.
    pub fn describe(&self, observation: Observation, count: usize) -> String {
        let features = self.names.features.iter().zip(self.features(observation)).take(count);
        features.map(|((name, _), value)| format!("{name}={value}")).join(" ")
    }

    pub fn shape(&self, size: Size) -> Shape {
        let count = |words: &[u8]| usize::from(words.iter().copied().max().unwrap_or(0)) + 1;
        Shape {
            features: self.visible_features().iter().map(|&(_, size)| size.into()).collect(),
            programs: self.calls.iter().map(|call| count(&call[..1])).max().unwrap_or(1),
            argument_values: self.calls.iter().map(|call| count(&call[1..])).max().unwrap_or(1),
            size,
        }
    }

    /// What the network is given inside a call of `program`.
    pub fn input(&self, program: u16, observation: Observation) -> Input {
        Input {
            call: self.calls[usize::from(program)],
            features: self.features(observation).take(self.visible_features().len()).collect(),
        }
    }

    /// What the network should say to take `step`.
    pub fn encode(&self, step: Step) -> Option<Call> {
        match step {
            Step::Call(program) => Some(self.calls[usize::from(program)]),
            Step::Act(index) => Some(self.calls[self.names.programs.len() + usize::from(index)]),
            Step::Return => None,
        }
    }

    /// The step that the network means, unless it gave a program arguments that it does not take.
    pub fn decode(&self, call: Option<Call>) -> Option<Step> {
        call.map_or(Some(Step::Return), |call| self.by_call.get(&call).copied())
    }
}

/// Numbers an observation, with the first feature varying fastest.
pub(super) fn number<const N: usize>(values: [u8; N], sizes: [u8; N]) -> Observation {
    values.into_iter().zip(sizes).rev().fold(0, |number, (value, size)| {
        assert!(value < size, "the environment shows {value} in a feature of {size} values");
        number * Observation::from(size) + Observation::from(value)
    })
}

/// A signature as the name of a Rust constant.
pub(super) fn identifier(signature: &str) -> String {
    signature.replace(' ', "_")
}

/// Numbers the words in each place of the signatures. An absent argument is 0.
fn number_words(signatures: &[String]) -> Result<Vec<Call>> {
    let mut known: [Vec<&str>; 1 + ARGUMENTS] =
        std::array::from_fn(|place| if place == 0 { vec![] } else { vec![""] });
    let is_word = |word: &str| {
        !word.is_empty()
            && word.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
    };
    let mut calls = Vec::new();
    for signature in signatures {
        let words = signature.split(' ').collect_vec();
        let starts_with_letter = signature.starts_with(|c: char| c.is_ascii_uppercase());
        if !starts_with_letter || words.len() > known.len() || !words.iter().copied().all(is_word) {
            refuse!("{signature:?} should be a name and up to {ARGUMENTS} arguments, in capitals");
        }
        let mut call = Call::default();
        for ((word, known), number) in words.into_iter().zip(&mut known).zip(&mut call) {
            *number = known.iter().position(|&other| other == word).unwrap_or_else(|| {
                known.push(word);
                known.len() - 1
            }) as u8;
        }
        calls.push(call);
    }
    Ok(calls)
}
