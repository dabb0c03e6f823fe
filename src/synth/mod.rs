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
mod hole;
mod ladder;
mod leaders;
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

pub use evolve::Refinement;
pub use exam::Objective;
pub use loss::Loss;
pub use result::{FoundHeuristic, FoundSketch, FrontPoint, KnownHeuristic, Synthesis};
pub use settings::{Rung, Settings, SketchChoice};
pub use trial::Score;

use crate::baselines::Method;
use crate::error::{Result, refuse};
use crate::puzzle::PuzzleFamily;
use crate::run::{Caps, monitor};
pub(crate) use crate::run::{Monitor, Status, Stop};
use evolve::Refined;
pub(crate) use expansions::Expansions;
pub(crate) use fill::{COMPILING_COST, Job};
pub(crate) use leaders::{Candidate, Leaders};
pub(crate) use loss::SketchLoss;
use searches::{choose_sketches, fill_sketches};

/// Finds heuristics for a puzzle, on rayon's threads.
///
/// ```no_run
/// use neurosketch::{PuzzleFamily, Settings, synthesize};
///
/// let pancake = PuzzleFamily::load("pancake")?;
/// let found = synthesize(&pancake, &Settings::thesis())?;
/// println!("{}", found.heuristics[0].program);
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
    let monitor = Monitor::new(Caps::new(settings.time, None), watch);
    let (sketches, ranking) = choose_sketches(family, settings, &monitor)?;
    let refined = match (settings.max_factor, &settings.refinement) {
        (Some(max_factor), _) => {
            bounded::search(family, settings, max_factor, &sketches, &monitor)?.into()
        }
        (None, Some(refinement)) if settings.method == Method::NeuroSketcher => {
            evolve::search(family, settings, refinement, &sketches, &monitor)?
        }
        _ => {
            let loss = Expansions::new(family, settings.rungs[0], settings.seed, 0)?
                .with_beam(beam::screening(settings.beam));
            let (candidates, survivors) =
                fill_sketches(family, settings, &sketches, &loss, &monitor.share(0.7))?;
            (candidates, ladder::climb(family, settings, survivors, &monitor.share(0.6))?).into()
        }
    };
    conclude(family, settings, ranking, refined, &monitor)
}

/// Tries the best on a size that was not trained on, and proves what can be proved of them.
fn conclude(
    family: &PuzzleFamily,
    settings: &Settings,
    sketches: Vec<FoundSketch>,
    refined: Refined,
    monitor: &Monitor,
) -> Result<Synthesis> {
    let Refined { mut best, mut front, candidates, sizes: trained } = refined;
    best.truncate(settings.heuristics);
    if best.is_empty() {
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
        sketches,
        candidates,
        heuristics: best.into_iter().zip(trial.scores).map(found).collect(),
        front,
        trained_sizes: trained,
        test: trial.rung,
        known: trial.known,
    })
}
