//! Everything that decides what a run of synthesis finds.

use serde::{Deserialize, Serialize};

use super::{Refinement, sizes};
use crate::baselines::{BaselineSettings, Method};
use crate::enumerate::BaseSynthesizer;
use crate::error::{Result, refuse};
use crate::grammar::Grammar;
use crate::learn::{HoleModel, Sampling, TrainingSize};
use crate::program::Program;
use crate::puzzle::PuzzleFamily;
use crate::run::Caps;
use crate::search::Beam;

const MAX_COUNT: usize = 1_000_000;
/// The end of a time limit is kept for proofs and for saving the result.
const FINISHING_SECONDS: f64 = 0.5;

/// The settings of [`synthesize`](crate::synthesize). Unless `time` or `memory` cuts a run short,
/// they fix its result, on any number of threads.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// Sets the training states, the instances and the networks' first weights.
    pub seed: u64,
    /// NeuroSketcher, or a baseline.
    #[serde(default)]
    pub method: Method,
    /// What only the baselines read.
    #[serde(default)]
    pub baseline: BaselineSettings,
    /// The base synthesizer of both searches.
    #[serde(default)]
    pub enumerator: BaseSynthesizer,
    /// The language to search in.
    pub grammar: Grammar,
    /// A sketch to fill, in place of the first search.
    pub sketch: Option<Program>,
    /// What stands in for a hole in the first search.
    pub hole_model: HoleModel,
    /// The states that holes are trained on.
    pub training: Vec<TrainingSize>,
    /// How those states are drawn.
    pub sampling: Sampling,
    /// The largest sketch.
    pub sketch_size: usize,
    /// A smaller sketch wins if its loss is within this share of the least.
    pub tolerance: f64,
    /// How many sketches are filled: the thesis's k.
    pub sketches: usize,
    /// The largest body for a hole.
    pub body_size: usize,
    /// The most candidates for one sketch, or for BUS. One that must be compiled counts as 200.
    pub candidates: u64,
    /// Every candidate is scored on the first rung, and the survivors on each later one.
    pub rungs: Vec<Rung>,
    /// How many candidates survive the first rung.
    pub survivors: usize,
    /// How many heuristics are returned: the thesis's n.
    pub heuristics: usize,
    /// The size that they are finally tried on. By default, a larger one that the best can solve.
    pub test_size: Option<usize>,
    /// The seconds after which the run returns its best so far.
    pub time: Option<f64>,
    /// The MiB of resident memory, of the whole process, within which it does so.
    #[serde(default)]
    pub memory: Option<u64>,
    /// If given, every heuristic returned is 0 at the goals, and is proved to be at most this many
    /// times the distance. 1 asks for admissible heuristics.
    #[serde(default)]
    pub max_factor: Option<f64>,
    /// If given, heuristics are judged by the cost of the solutions that this beam finds.
    #[serde(default)]
    pub beam: Option<Beam>,
    /// How the sketches to fill are chosen.
    #[serde(default)]
    pub sketch_choice: SketchChoice,
    /// The default search's last stage, which takes the place of the rungs after the first. It
    /// keeps `survivors` for each sketch, and does not run under a `max_factor`.
    #[serde(default)]
    pub refinement: Option<Refinement>,
}

/// How the sketches to fill are chosen. All but the first serve to measure what the first adds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SketchChoice {
    /// Those that fit true distances best.
    #[default]
    Learnt,
    /// Any of the grammar's.
    Random,
    /// None: local search starts from given heuristics, or else from random formulas.
    None,
}

/// Random instances of one size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rung {
    /// The number of tokens.
    pub size: usize,
    /// The number of instances.
    pub instances: usize,
    /// The most expansions for each.
    pub limit: u64,
}

impl Settings {
    /// The protocol of the NeuroSketcher thesis (its section 5.1.4).
    pub fn thesis() -> Self {
        Self {
            seed: 0,
            method: Method::default(),
            baseline: BaselineSettings::default(),
            enumerator: BaseSynthesizer::default(),
            grammar: Grammar::load("thesis").expect("a test loads every shipped grammar"),
            sketch: None,
            hole_model: HoleModel::default(),
            training: TrainingSize::THESIS.into(),
            sampling: Sampling::default(),
            sketch_size: 9,
            tolerance: 0.25,
            sketches: 1,
            body_size: 8,
            candidates: 100_000_000,
            rungs: vec![
                Rung { size: 10, instances: 10, limit: 4000 },
                Rung { size: 14, instances: 1000, limit: 4000 },
            ],
            survivors: 100,
            heuristics: 5,
            test_size: None,
            time: None,
            memory: None,
            max_factor: None,
            beam: None,
            sketch_choice: SketchChoice::default(),
            refinement: None,
        }
    }

    /// The default search, with sizes that suit the puzzle.
    pub fn for_puzzle(family: &PuzzleFamily) -> Result<Self> {
        Self::refining(family, Refinement::default())
    }

    /// [`for_puzzle`](Self::for_puzzle) with this last stage, whose largest size the others keep to.
    pub fn refining(family: &PuzzleFamily, refinement: Refinement) -> Result<Self> {
        refinement.check(family)?;
        let largest_size = refinement.largest();
        let base = sizes::base_size(family, largest_size)?;
        let next = sizes::levels(family, base, largest_size).into_iter().map(|level| level.size);
        let next = next.filter(|&size| size > base).min().unwrap_or(base);
        Ok(Self {
            grammar: Grammar::load("default")?,
            training: sizes::training(family, base, largest_size),
            sketch_size: 8,
            sketches: 4,
            body_size: 5,
            candidates: 200_000,
            rungs: vec![
                Rung { size: base, instances: 6, limit: 500 },
                Rung { size: next, instances: 200, limit: 4000 },
            ],
            survivors: 15,
            refinement: Some(refinement),
            ..Self::thesis()
        })
    }

    /// These settings with no mutation, so that every result is in the grammar or sketch. Since
    /// enumeration is then the whole search, it goes as far as the thesis's.
    pub fn without_local_search(mut self) -> Self {
        let Self { body_size, survivors, rungs, .. } = Self::thesis();
        self.refinement.iter_mut().for_each(|refinement| refinement.effort = 0.0);
        if let Some(first) = self.rungs.first_mut() {
            *first = Rung { size: first.size, ..rungs[0] };
        }
        Self { body_size, survivors, candidates: 1_000_000, ..self }
    }

    /// The caps of a run that has already had so many seconds.
    pub(crate) fn caps(&self, spent: f64) -> Caps {
        let left = |time: f64| time - spent - FINISHING_SECONDS.min(time / 4.0);
        Caps::new(self.time.map(left), self.memory)
    }

    /// Refuses at once what would otherwise fail after minutes.
    pub(crate) fn check(&self, family: &PuzzleFamily) -> Result<()> {
        self.check_method()?;
        let least_instances =
            self.rungs.iter().map(|rung| rung.instances.min(rung.limit as usize)).min();
        for (name, count) in [
            ("sketch_size", self.sketch_size),
            ("sketches", self.sketches),
            ("body_size", self.body_size),
            ("candidates", self.candidates as usize),
            ("survivors", self.survivors),
            ("heuristics", self.heuristics),
            (
                "the number of rungs, and each one's instances and limit,",
                least_instances.unwrap_or(0),
            ),
        ] {
            if count == 0 {
                refuse!("{name} must be at least 1");
            }
        }
        let instances = self.rungs.iter().map(|rung| rung.instances);
        let states = self.training.iter().map(|training| training.states);
        if instances
            .chain(states)
            .chain([self.survivors, self.heuristics])
            .any(|count| count > MAX_COUNT)
        {
            refuse!("instances, states, survivors and heuristics are each limited to 1,000,000");
        }
        Caps::check(self.time, self.memory)?;
        if self.max_factor.is_some_and(|factor| !(1.0..=1e6).contains(&factor)) {
            refuse!("max_factor must be between 1, which means admissible, and 1,000,000");
        }
        if let Some(beam) = self.beam {
            if self.max_factor.is_some() || self.method.gives_model() {
                refuse!("beam search cannot be the loss for a proved bound or a trained model");
            }
            beam.check(&family.at_size(self.test_size.unwrap_or(self.rungs[0].size))?)?;
        }
        self.refinement.iter().try_for_each(|refinement| refinement.check(family))?;
        let can_start = |own: &Refinement| own.effort > 0.0 || !own.from.is_empty();
        if (self.sketch_choice == SketchChoice::None && self.sketch.is_none())
            && (self.max_factor.is_some() || !self.refinement.as_ref().is_some_and(can_start))
        {
            refuse!("only local search can run without sketches, and these settings have none");
        }
        let mut sizes = self.rungs.iter().map(|rung| rung.size).chain(self.test_size);
        sizes.try_for_each(|size| family.at_size(size).map(drop))
    }
}
