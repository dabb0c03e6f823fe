//! Synthesis: NeuroSketcher's two searches (the thesis's Algorithm 3), and what follows them.
//!
//! The first search ranks sketches by how well networks in their holes fit true distances. The second
//! fills the best ones with formulas, and sees the puzzle only through a [`Loss`].

mod beam;
mod bounded;
mod evolve;
mod exam;
mod expansions;
mod fill;
mod first_search;
mod hole;
mod ladder;
mod leaders;
mod long_run;
mod loss;
mod report;
mod result;
mod searches;
mod settings;
mod sizes;
mod strength;
#[cfg(test)]
mod tests;
mod trial;
mod work;

use rayon::prelude::*;

pub use evolve::Refinement;
pub use exam::Objective;
pub use long_run::{Run, SettingsFile, Shards, Slurm};
pub use loss::Loss;
pub use result::{FoundHeuristic, FoundSketch, FrontPoint, KnownHeuristic, Synthesis};
pub use settings::{Rung, Settings, SketchChoice};
pub use trial::Score;

use crate::error::{Result, refuse};
use crate::puzzle::PuzzleFamily;
use crate::run::monitor;
pub(crate) use crate::run::{Monitor, Status, Stop};
use evolve::Refined;
pub(crate) use expansions::Expansions;
pub(crate) use fill::{COMPILING_COST, Job};
pub(crate) use first_search::FirstSearch;
use first_search::Sketches;
pub(crate) use leaders::{Candidate, Leaders};
pub(crate) use loss::SketchLoss;
use searches::Findings;
pub(crate) use searches::SEARCH_SHARE;

/// Finds heuristics for a puzzle, on rayon's threads.
///
/// ```
/// use neurosketch::settings::Rung;
/// use neurosketch::{PuzzleFamily, Settings, Synthesis, synthesize};
///
/// // `Settings::for_puzzle(&pancake)` is the default search, which takes minutes.
/// let (pancake, mut settings) = (PuzzleFamily::load("pancake")?, Settings::thesis());
/// settings.sketch = Some("sum(map(?, state, neighbor(state, 1)))".parse()?);
/// settings.rungs = vec![Rung { size: 6, instances: 10, limit: 1000 }];
/// (settings.body_size, settings.test_size) = (4, Some(7));
///
/// let found = synthesize(&pancake, &settings)?;
/// assert!(found.heuristics[0].test.is_some_and(|score| score.solved > 0));
///
/// let folder = tempfile::tempdir().unwrap();
/// found.save(&pancake, folder.path())?;
/// assert_eq!(Synthesis::load(folder.path())?.best(), found.best());
/// # Ok::<(), neurosketch::Error>(())
/// ```
pub fn synthesize(family: &PuzzleFamily, settings: &Settings) -> Result<Synthesis> {
    synthesize_watched(family, settings, &|_| {})
}

/// [`synthesize`], which tells `watch` how far it has come, from any thread.
pub fn synthesize_watched(
    family: &PuzzleFamily,
    settings: &Settings,
    watch: &(dyn Fn(Status) + Sync),
) -> Result<Synthesis> {
    settings.check(family)?;
    synthesize_with(family, settings, &Monitor::new(settings.caps(0.0), watch))
}

/// The algorithm. Shards each do its first two lines, and their merge does the last.
fn synthesize_with(
    family: &PuzzleFamily,
    settings: &Settings,
    monitor: &Monitor,
) -> Result<Synthesis> {
    let sketches = Sketches::find(family, settings, monitor)?;
    let findings = Findings::search(family, settings, &sketches.to_fill(family)?, monitor)?;
    finish(family, settings, sketches, vec![findings], monitor)
}

fn finish(
    family: &PuzzleFamily,
    settings: &Settings,
    sketches: Sketches,
    shards: Vec<Findings>,
    monitor: &Monitor,
) -> Result<Synthesis> {
    let filled = sketches.to_fill(family)?;
    let choose = |monitor: &Monitor| Findings::choose(family, settings, &filled, shards, monitor);
    let found = monitor.stage("result", |monitor| {
        let best = monitor.stage("choice", choose)?;
        conclude(family, settings, best, monitor)
    })?;
    Ok(Synthesis { sketches: sketches.into_ranking(family), ..found })
}

/// Tries the best on a size that was not trained on, and proves what can be proved of them.
fn conclude(
    family: &PuzzleFamily,
    settings: &Settings,
    refined: Refined,
    monitor: &Monitor,
) -> Result<Synthesis> {
    let Refined { mut best, mut front, candidates, sizes: trained } = refined;
    best.truncate(settings.heuristics);
    if best.is_empty() {
        if monitor.stop() != Stop::Finished {
            refuse!("the limit on time or memory came before the first heuristic: raise it");
        }
        refuse!(
            "the grammar has no program that can run on this puzzle, up to the sizes in the settings"
        );
    }
    let trial = trial::run(family, settings, &trained, &best, &mut front, monitor)?;
    let sizes = bounded::proof_sizes(family, settings, Some(trial.rung.size));
    let found = |(Candidate { program, loss, size }, test)| {
        let guarantees = program.guarantees(family, &sizes).unwrap_or_default();
        FoundHeuristic { program, size, loss, test, guarantees }
    };
    Ok(Synthesis {
        format: result::FORMAT,
        puzzle: family.name().to_owned(),
        parameters: result::parameters_of(family),
        settings: settings.clone(),
        stopped: monitor.stop(),
        sketches: Vec::new(),
        candidates,
        heuristics: best.into_par_iter().zip(trial.scores).map(found).collect(),
        front,
        trained_sizes: trained,
        test: trial.rung,
        known: trial.known,
    })
}
