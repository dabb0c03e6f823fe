//! The first search: lists a grammar's sketches and ranks them, or takes the user's.

use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::{FoundSketch, Settings, SketchChoice};
use crate::baselines::Method;
use crate::check::Environment;
use crate::enumerate::BaseSynthesizer;
use crate::error::Result;
use crate::grammar::{Grammar, Symbol};
use crate::graph::Scalar;
use crate::learn::{
    Dataset, HoleModel, RankSettings, Ranking, TrainedSketch, TrainingSize, rank_sketches,
};
use crate::program::Program;
use crate::puzzle::PuzzleFamily;
use crate::run::Monitor;
use crate::sketch::Sketch;

pub(crate) struct FirstSearch<'a> {
    pub grammar: &'a Grammar,
    pub environment: Environment,
    pub enumerator: BaseSynthesizer,
    pub max_size: usize,
    pub ranking: RankSettings,
}

impl<'a> FirstSearch<'a> {
    pub fn of(family: &PuzzleFamily, settings: &'a Settings) -> Self {
        let Settings { enumerator, hole_model: model, tolerance, seed, .. } = *settings;
        Self {
            grammar: &settings.grammar,
            environment: family.environment(Scalar::Int),
            enumerator,
            max_size: settings.sketch_size,
            ranking: RankSettings { model, tolerance, seed },
        }
    }

    pub fn list(&self, data: &Dataset, monitor: &Monitor) -> Result<Vec<Sketch>> {
        monitor.report("listing sketches", 0, 0);
        let (states, listing) = (data.typical_states(), monitor.share(0.4));
        let Self { grammar, environment, max_size, .. } = self;
        self.enumerator.sketches(grammar, environment, &states, *max_size, listing.alarm())
    }

    pub fn run(&self, data: &Dataset, monitor: &Monitor) -> Result<(Vec<Sketch>, Ranking)> {
        let sketches = self.list(data, monitor)?;
        let ranking = rank_sketches(&sketches, data, &self.ranking, &monitor.share(1.0))?;
        Ok((sketches, ranking))
    }
}

impl Settings {
    /// The states that holes and networks are trained on.
    pub(crate) fn distances(
        &self,
        family: &PuzzleFamily,
        sizes: &[TrainingSize],
        monitor: &Monitor,
    ) -> Result<Dataset> {
        Dataset::from_distances_watched(family, sizes, self.sampling, self.seed, monitor)
    }
}

/// What the first search found, as plain data that a build without libtorch can read.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Sketches {
    /// Those to fill, each with its size and its holes' nonterminals.
    pub chosen: Vec<(Program, usize, Vec<Symbol>)>,
    /// The head of the ranking, each with what its holes learnt.
    ranked: Vec<(FoundSketch, Option<(HoleModel, serde_json::Value)>)>,
}

impl Sketches {
    pub const STAGE: &str = "sketches";

    pub fn find(family: &PuzzleFamily, settings: &Settings, monitor: &Monitor) -> Result<Self> {
        let share = if settings.refinement.is_some() { 0.15 } else { 0.3 };
        monitor.share(share).stage(Self::STAGE, |monitor| Self::choose(family, settings, monitor))
    }

    fn choose(family: &PuzzleFamily, settings: &Settings, monitor: &Monitor) -> Result<Self> {
        let search = FirstSearch::of(family, settings);
        if let Some(own) = &settings.sketch {
            let sketch = Sketch::new(own.clone(), search.grammar, &search.environment)?;
            return Ok(Self::unranked(vec![&sketch]));
        }
        if settings.method != Method::NeuroSketcher || settings.sketch_choice == SketchChoice::None
        {
            return Ok(Self::default());
        }
        let data = settings.distances(family, &settings.training, &monitor.share(0.7))?;
        if settings.sketch_choice == SketchChoice::Random {
            let mut random = ChaCha8Rng::seed_from_u64(settings.seed);
            let sketches = search.list(&data, monitor)?;
            return Ok(Self::unranked(sketches.sample(&mut random, settings.sketches).collect()));
        }
        let (sketches, ranking) = search.run(&data, monitor)?;
        let best = ranking.ranked.iter().take(settings.sketches).map(|one| &sketches[one.index]);
        Ok(Self::new(best.collect(), FoundSketch::head(&sketches, &ranking, settings.sketches)))
    }

    fn unranked(chosen: Vec<&Sketch>) -> Self {
        let found = chosen.iter().map(|sketch| FoundSketch::new(sketch, None)).collect();
        Self::new(chosen, found)
    }

    fn new(chosen: Vec<&Sketch>, ranked: Vec<FoundSketch>) -> Self {
        let plain = |one: &Sketch| (one.program.clone(), one.size, one.fillers.clone());
        let stored = |one: FoundSketch| {
            let holes = one.trained.as_ref().map(TrainedSketch::stored_holes);
            (one, holes)
        };
        Self {
            chosen: chosen.into_iter().map(plain).collect(),
            ranked: ranked.into_iter().map(stored).collect(),
        }
    }

    pub fn to_fill(&self, family: &PuzzleFamily) -> Result<Vec<Sketch>> {
        let environment = family.environment(Scalar::Int);
        let sketch = |(program, size, fillers): (Program, _, _)| {
            Ok(Sketch { typed: program.check(&environment)?, program, size, fillers })
        };
        self.chosen.iter().cloned().map(sketch).collect()
    }

    /// Without libtorch, what networks learnt is left out.
    pub fn into_ranking(self, family: &PuzzleFamily) -> Vec<FoundSketch> {
        let environment = family.environment(Scalar::Int);
        let restored = |(one, holes): (FoundSketch, Option<_>)| {
            let trained = holes.and_then(|(model, holes)| {
                TrainedSketch::restore(&one.program.check(&environment).ok()?, model, &holes).ok()
            });
            FoundSketch { trained, ..one }
        };
        self.ranked.into_iter().map(restored).collect()
    }
}
