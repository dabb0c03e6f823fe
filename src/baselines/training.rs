//! The methods that give a model: the two networks, and NEAR as the thesis uses it.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use serde::Serialize;

use super::{Encoding, Method, Model};
use crate::error::{Result, refuse};
use crate::files;
use crate::learn::{Dataset, rank_sketches};
use crate::neural::regression::{self, Architecture, Reader, Schedule};
use crate::puzzle::PuzzleFamily;
use crate::search::Solver;
use crate::sketch::Sketch;
use crate::synth::{Expansions, FirstSearch, FoundSketch, Monitor, Rung, Score, Settings, Stop};

/// The version of a training's `result.json`.
const FORMAT: u32 = 1;
/// The most weights in a network's first layer.
const MAX_WEIGHTS: usize = 20_000_000;
/// A model's trial is small, since each expansion costs a thousand of a program's.
const TEST_INSTANCES: usize = 50;
/// A stream of instances that no rung has.
const TEST_STREAM: u64 = 1 << 17;

/// The result of [`train`]. All but the model is also `result.json`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Training {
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
    /// The heuristic.
    #[serde(skip)]
    pub model: Model,
    /// [`Model::loss`].
    pub loss: f64,
    /// For NEAR, the best sketches, in rising order of loss.
    pub sketches: Vec<FoundSketch>,
    /// The instances that the model was finally tried on.
    pub test: Rung,
    /// How it did on them, unless time ran out.
    pub score: Option<Score>,
}

/// Trains a model by `settings.method`, which must be one that [gives a model](Method::gives_model).
///
/// ```
/// use neurosketch::settings::{HoleModel, Method, Rung, TrainingSize};
/// use neurosketch::{Model, PuzzleFamily, Settings, Solver, train};
///
/// let (pancake, mut settings) = (PuzzleFamily::load("pancake")?, Settings::thesis());
/// (settings.method, settings.hole_model) = (Method::Near, HoleModel::Tables);
/// settings.sketch = Some("sum(map(?, state, neighbor(state, 1)))".parse()?);
/// settings.training = vec![TrainingSize { size: 5, states: 100, expansions: 200 }];
/// settings.rungs = vec![Rung { size: 5, instances: 2, limit: 100 }];
///
/// let file = tempfile::NamedTempFile::new().unwrap();
/// train(&pancake, &settings)?.model.save(&file)?;
/// let outcome = Solver::new(&pancake.at_size(5)?, Model::load(&file)?)?.solve(&[5, 2, 4, 1, 3], None)?;
/// assert!(outcome.solution.is_ok());
/// # Ok::<(), neurosketch::Error>(())
/// ```
pub fn train(family: &PuzzleFamily, settings: &Settings) -> Result<Training> {
    train_with(family, settings, &Monitor::new(settings.caps(0.0), &|_| {}))
}

pub(crate) fn train_with(
    family: &PuzzleFamily,
    settings: &Settings,
    monitor: &Monitor,
) -> Result<Training> {
    check(family, settings)?;
    let fixed_size = settings.model_size();
    if let (Some(own), Some(test)) = (fixed_size, settings.test_size)
        && own != test
    {
        refuse!(
            "this network is trained for states of {own} tokens, and cannot be tested on {test}"
        );
    }
    let (model, sketches) = monitor.stage("model", |monitor| {
        let sizes = &settings.training[..fixed_size.map_or(settings.training.len(), |_| 1)];
        let data = settings.distances(family, sizes, &monitor.share(0.2))?;
        let (model, sketches) = fit(family, &data, settings, &monitor.share(0.8))?;
        Ok((model.stored(), sketches))
    })?;
    let model = Model::restored(model);

    let last = *settings.rungs.last().expect("the settings were checked");
    let size = fixed_size.or(settings.test_size).unwrap_or(last.size);
    let test = Rung { size, instances: last.instances.min(TEST_INSTANCES), ..last };
    let score = monitor.stage("test", |monitor| {
        monitor.report(&format!("testing on size {size}"), 0, 0);
        let instances = Expansions::new(family, test, settings.seed, TEST_STREAM)?;
        score("instances", &model, &instances, monitor)
    })?;
    Ok(Training {
        format: FORMAT,
        puzzle: family.name().to_owned(),
        parameters: family.settings().map(|(name, value)| (name.to_owned(), value)).collect(),
        settings: settings.clone(),
        stopped: monitor.stop(),
        loss: model.loss(),
        model,
        sketches,
        test,
        score,
    })
}

impl Training {
    /// Writes `best.model`, `result.json` and `report.html` into `folder`.
    pub fn save(&self, folder: &Path) -> Result<()> {
        self.model.save(folder.join("best.model"))?;
        self.report().save(folder)?;
        files::write_json(&folder.join("result.json"), self)
    }
}

impl Model {
    /// [`train`] on data that is at hand, and with no trial, for runs that share their data. A
    /// network for one size takes only the states of the first size in `settings.training`.
    #[doc(hidden)]
    pub fn train_on(family: &PuzzleFamily, data: &Dataset, settings: &Settings) -> Result<Self> {
        check(family, settings)?;
        Ok(fit(family, data, settings, &Monitor::new(settings.caps(0.0), &|_| {}))?.0)
    }
}

impl Settings {
    /// The one size that the model will run on, if it has one.
    fn model_size(&self) -> Option<usize> {
        let is_fixed =
            self.method == Method::FeedForward || self.baseline.encoding == Encoding::OneHot;
        self.training.first().filter(|_| is_fixed).map(|training| training.size)
    }
}

fn check(family: &PuzzleFamily, settings: &Settings) -> Result<()> {
    settings.check(family)?;
    if !settings.method.gives_model() {
        refuse!("{} gives programs and no model: call `synthesize`", settings.method);
    }
    if settings.training.is_empty() {
        refuse!("a model needs at least one size to train on");
    }
    Ok(())
}

fn fit(
    family: &PuzzleFamily,
    data: &Dataset,
    settings: &Settings,
    monitor: &Monitor,
) -> Result<(Model, Vec<FoundSketch>)> {
    match settings.method {
        Method::Near => near(family, data, settings, monitor),
        _ => Ok((network(family, data, settings, monitor)?, Vec::new())),
    }
}

fn network(
    family: &PuzzleFamily,
    data: &Dataset,
    settings: &Settings,
    monitor: &Monitor,
) -> Result<Model> {
    let (own, size) = (settings.baseline, settings.model_size());
    let mut data = data.clone();
    data.examples.retain(|example| size.is_none_or(|size| example.state.len() == size));
    if data.examples.is_empty() {
        refuse!("there are no states of the network's size to train on");
    }
    let puzzle = family.at_size(settings.training[0].size)?;
    let range = Some([puzzle.tokens().low as i16, puzzle.tokens().high as i16]);
    let architecture = Architecture {
        reader: match settings.method {
            Method::Lstm => Reader::Lstm { units: own.recurrent_units },
            _ => Reader::Flat { size: puzzle.size },
        },
        one_hot: range.filter(|_| own.encoding == Encoding::OneHot),
        hidden_units: own.hidden_units,
    };
    let [least, greatest] = architecture.one_hot.unwrap_or([i16::MIN, i16::MAX]).map(f64::from);
    let is_token = |token: &f64| token.fract() == 0.0 && (least..=greatest).contains(token);
    if !data.rows().all(|(state, _)| state.iter().all(is_token)) {
        refuse!("the training data holds numbers that are no tokens of {}", family.name());
    }
    if architecture.head_widths()[0] * own.hidden_units > MAX_WEIGHTS {
        refuse!("the network's first layer would pass the limit of 20 million weights");
    }
    let schedule = Schedule {
        epochs: own.epochs,
        batch: own.batch,
        learning_rate: own.learning_rate,
        seed: settings.seed,
    };
    let (weights, loss) = regression::train(architecture, &data, &schedule, monitor)?;
    Ok(Model::network(architecture, weights, size, loss))
}

/// NeuroSketcher's first search alone. Of the `settings.heuristics` sketches of least loss, the one
/// that does best in IDA* on the last rung wins, as in the thesis's section 5.1.4.
fn near(
    family: &PuzzleFamily,
    data: &Dataset,
    settings: &Settings,
    monitor: &Monitor,
) -> Result<(Model, Vec<FoundSketch>)> {
    let mut search = FirstSearch::of(family, settings);
    search.ranking.tolerance = 0.0;
    let ranking = &monitor.share(0.7);
    let sketches = match &settings.sketch {
        Some(own) => vec![Sketch::new(own.clone(), search.grammar, &search.environment)?],
        None => search.list(data, ranking)?,
    };
    let ranking = rank_sketches(&sketches, data, &search.ranking, ranking)?;
    let found = FoundSketch::head(&sketches, &ranking, 0);
    let model = |one: &FoundSketch| {
        Some(Model::neurosymbolic(&one.program, one.trained.as_ref()?, one.loss?))
    };
    let models = found.iter().filter_map(model).take(settings.heuristics).collect_vec();
    let Some(mut winner) = models.first() else {
        let reason = ranking.skipped.first().map(|(_, reason)| format!(": {reason}"));
        refuse!("no sketch can be trained{}", reason.unwrap_or_default());
    };
    if models.len() > 1 {
        let last = settings.rungs.len() - 1;
        let instances = Expansions::new(family, settings.rungs[last], settings.seed, last as u64)?;
        let mut best: Option<Score> = None;
        for (done, model) in (0..).zip(&models) {
            let stage = format!("ranking on size {}", instances.puzzle.size);
            monitor.report(&stage, done, models.len() as u64);
            let Ok(Some(score)) = score(&format!("rank {done}"), model, &instances, monitor) else {
                continue;
            };
            if best.is_none_or(|best| (best.solved, score.expanded) < (score.solved, best.expanded))
            {
                (best, winner) = (Some(score), model);
            }
        }
    }
    Ok((winner.clone(), found))
}

/// Nothing if time runs out. `name` is that of the stage.
fn score(
    name: &str,
    model: &Model,
    instances: &Expansions,
    monitor: &Monitor,
) -> Result<Option<Score>> {
    let solver = Solver::new(&instances.puzzle, model)?;
    let outcomes = monitor.map(name, &instances.starts, |start| {
        let solve = || solver.solve(start, Some(instances.limit)).ok();
        let outcome = (!monitor.is_late()).then(solve)??;
        Some((outcome.expanded, outcome.solution.ok().map(|path| path.cost)))
    })?;
    Ok(outcomes.into_iter().collect::<Option<Vec<_>>>().map(|all| Score::of(&all)))
}
