//! What a run of synthesis found, and the files that hold it.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Rung, Score, Settings, Stop};
use crate::emit::EmitOptions;
use crate::error::{Error, Result, refuse};
use crate::files;
use crate::learn::{REPORTED_SKETCHES, RankedSketch, Ranking, TrainedSketch};
use crate::program::Program;
use crate::prove::Guarantee;
use crate::puzzle::PuzzleFamily;
use crate::sketch::Sketch;

/// The version of `result.json`.
pub(super) const FORMAT: u32 = 1;

/// The result of [`synthesize`](crate::synthesize), which is also `result.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Synthesis {
    /// The version of this format.
    pub format: u32,
    /// The puzzle's name.
    pub puzzle: String,
    /// The parameters that were set on it.
    pub parameters: BTreeMap<String, i64>,
    /// The settings of the run.
    pub settings: Settings,
    /// Why it ended.
    pub stopped: Stop,
    /// The best sketches, best first.
    pub sketches: Vec<FoundSketch>,
    /// How many distinct candidates were scored.
    pub candidates: u64,
    /// The best heuristics, best first. There is at least one.
    pub heuristics: Vec<FoundHeuristic>,
    /// The heuristics that trade expansions, solution length and size best, by rising length.
    #[serde(default)]
    pub front: Vec<FrontPoint>,
    /// The sizes that the default search climbed, rising.
    #[serde(default)]
    pub trained_sizes: Vec<usize>,
    /// The instances that they were finally tried on, which played no part in ranking them.
    pub test: Rung,
    /// The puzzle's shipped heuristics on those instances.
    pub known: Vec<KnownHeuristic>,
}

/// A program with holes.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FoundSketch {
    /// The sketch.
    pub program: Program,
    /// Its size in the grammar.
    pub size: usize,
    /// Its mean squared error on held-out states, unless the user gave the sketch.
    pub loss: Option<f64>,
    /// What its holes learnt. This is not stored.
    #[serde(skip)]
    #[doc(hidden)]
    pub trained: Option<TrainedSketch>,
}

/// A heuristic that was found.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FoundHeuristic {
    /// The heuristic.
    pub program: Program,
    /// Its size in the grammar.
    pub size: usize,
    /// Its loss on the last rung.
    pub loss: f64,
    /// How it did on the test instances, unless it cannot run at their size or time ran out.
    pub test: Option<Score>,
    /// What is proved of its solutions' cost, and for which sizes.
    #[serde(default)]
    pub guarantees: Vec<Guarantee>,
}

/// A heuristic that no other beats in expansions, solution length and size at once.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FrontPoint {
    /// The heuristic.
    pub program: Program,
    /// Its number of operators and leaves.
    pub size: usize,
    /// Its mean expansions on the largest size trained on.
    pub expanded: f64,
    /// The mean cost of its solutions there.
    pub cost: f64,
    /// How it did on the test instances, unless it cannot run at their size or time ran out.
    pub test: Option<Score>,
}

/// A shipped heuristic, or its best integer multiple.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct KnownHeuristic {
    /// Such as `gap` or `2 * gap`.
    pub name: String,
    /// The heuristic.
    pub program: Program,
    /// How it did on the test instances, unless time ran out.
    pub test: Option<Score>,
}

pub(super) fn parameters_of(family: &PuzzleFamily) -> BTreeMap<String, i64> {
    family.settings().map(|(name, value)| (name.to_owned(), value)).collect()
}

impl FoundSketch {
    pub(crate) fn new(sketch: &Sketch, ranked: Option<&RankedSketch>) -> Self {
        let (loss, trained) =
            (ranked.map(|one| one.loss), ranked.and_then(|one| one.trained.clone()));
        Self { program: sketch.program.clone(), size: sketch.size, loss, trained }
    }

    /// The head of a ranking of `sketches`, with at least `least` of them if there are so many.
    pub(crate) fn head(sketches: &[Sketch], ranking: &Ranking, least: usize) -> Vec<Self> {
        let head = ranking.ranked.iter().take(REPORTED_SKETCHES.max(least));
        head.map(|one| Self::new(&sketches[one.index], Some(one))).collect()
    }
}

impl Synthesis {
    /// The best heuristic.
    pub fn best(&self) -> &Program {
        &self.heuristics[0].program
    }

    /// Writes `result.json`, `best.heur`, `best.rs`, `front-1.heur` onwards and
    /// `report.html` into `folder`. `family` is the run's puzzle.
    pub fn save(&self, family: &PuzzleFamily, folder: &Path) -> Result<()> {
        files::write(&folder.join("best.heur"), format!("{}\n", self.best()))?;
        self.save_front(folder)?;
        let notes = self.heuristics[0].guarantees.iter().map(Guarantee::to_string).collect();
        let source = self.best().emit_with(&EmitOptions {
            puzzle: Some(family),
            notes,
            ..EmitOptions::default()
        })?;
        files::write(&folder.join("best.rs"), source)?;
        self.report(family).save(folder)?;
        // It comes last, so a folder that has it is complete.
        files::write_json(&folder.join("result.json"), self)
    }

    fn save_front(&self, folder: &Path) -> Result<()> {
        let path = |number: usize| folder.join(format!("front-{number}.heur"));
        for (FrontPoint { program, expanded, cost, .. }, number) in self.front.iter().zip(1..) {
            let size = self.trained_sizes.last().unwrap_or(&self.test.size);
            let note = format!("On size {size}: {expanded:.0} expansions, length {cost:.1}.");
            files::write(&path(number), format!("// {note}\n{program}\n"))?;
        }
        // An earlier run's longer front would pass for a part of this one.
        let mut stale = (self.front.len() + 1..).map(path).take_while(|path| path.is_file());
        stale.try_for_each(|path| {
            std::fs::remove_file(&path).map_err(|cause| Error::File { path, cause })
        })
    }

    /// Reads the `result.json` in `folder`.
    pub fn load(folder: &Path) -> Result<Self> {
        let path = folder.join("result.json");
        let invalid =
            |cause| Error::Invalid(format!("{} is not a result: {cause}", path.display()));
        let json: serde_json::Value =
            serde_json::from_str(&files::read_text(&path)?).map_err(invalid)?;
        if json["format"].as_u64().is_some_and(|format| format > FORMAT.into()) {
            refuse!("{} is in format {}, from a later neurosketch", path.display(), json["format"]);
        }
        let result: Self = serde_json::from_value(json).map_err(invalid)?;
        if result.heuristics.is_empty() {
            refuse!("{} holds no heuristic", path.display());
        }
        Ok(result)
    }
}
