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
mod monitor;
mod report;
mod result;
mod settings;
mod sizes;
mod strength;
#[cfg(test)]
mod tests;
mod trial;

pub use evolve::Refinement;
pub use exam::Objective;
pub use loss::Loss;
pub use monitor::{Status, Stop};
pub use result::{FoundHeuristic, FoundSketch, FrontPoint, KnownHeuristic, Synthesis};
pub use settings::{Rung, Settings, SketchChoice};
pub use trial::Score;

use rand::prelude::*;
use rand_chacha::ChaCha8Rng;

use crate::baselines::{self, Method};
use crate::check::Environment;
use crate::error::{Result, refuse};
use crate::graph::Scalar;
use crate::learn::{Dataset, RankSettings, rank_sketches};
use crate::puzzle::PuzzleFamily;
use crate::sketch::Sketch;
use evolve::Refined;
pub(crate) use expansions::Expansions;
pub(crate) use fill::{COMPILING_COST, Job};
pub(crate) use leaders::{Candidate, Leaders};
pub(crate) use loss::SketchLoss;
pub(crate) use monitor::Monitor;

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
    let monitor = Monitor::new(settings.time, watch);
    let environment = family.environment(Scalar::Int);

    let (sketches, ranking) = match &settings.sketch {
        Some(own) => {
            let sketch = Sketch::new(own.clone(), &settings.grammar, &environment)?;
            (vec![sketch.clone()], vec![FoundSketch::new(&sketch, None)])
        }
        None if settings.method != Method::NeuroSketcher => Default::default(),
        None if settings.sketch_choice == SketchChoice::None => Default::default(),
        None => {
            let share = if settings.refinement.is_some() { 0.15 } else { 0.3 };
            first_search(family, &environment, settings, &monitor.share(share))?
        }
    };

    let fill_these = |sketches: &[Sketch], loss: &dyn SketchLoss, filling: &Monitor| {
        let mut survivors = Leaders::new(settings.survivors);
        let mut candidates = baselines::search(family, settings, loss, &mut survivors, filling)?;
        for (done, sketch) in sketches.iter().enumerate() {
            let monitor = &filling.share(1.0 / (sketches.len() - done) as f64);
            let job = Job {
                sketch,
                grammar: &settings.grammar,
                environment: &environment,
                enumerator: settings.enumerator,
                loss,
                monitor,
            };
            candidates += job.run(settings.body_size, settings.candidates, &mut survivors)?;
        }
        Ok((candidates, survivors.into_candidates()))
    };
    let fill = |loss: &dyn SketchLoss, monitor: &Monitor| fill_these(&sketches, loss, monitor);
    let Refined { mut best, mut front, candidates, sizes: trained } =
        if let Some(max_factor) = settings.max_factor {
            bounded::search(family, settings, max_factor, &fill, &monitor)?.into()
        } else if let Some(refinement) = &settings.refinement
            && settings.method == Method::NeuroSketcher
        {
            evolve::search(family, settings, refinement, &sketches, &fill_these, &monitor)?
        } else {
            let loss = Expansions::new(family, settings.rungs[0], settings.seed, 0)?
                .with_beam(beam::screening(settings.beam));
            let (candidates, survivors) = fill(&loss, &monitor.share(0.7))?;
            (candidates, ladder::climb(family, settings, survivors, &monitor.share(0.6))?).into()
        };
    best.truncate(settings.heuristics);
    if best.is_empty() {
        refuse!(
            "the grammar has no program that can run on this puzzle, up to the sizes in the settings"
        );
    }
    let trial = trial::run(family, settings, &trained, &best, &mut front, &monitor)?;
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
        sketches: ranking,
        candidates,
        heuristics: best.into_iter().zip(trial.scores).map(found).collect(),
        front,
        trained_sizes: trained,
        test: trial.rung,
        known: trial.known,
    })
}

/// The sketches to fill, and the head of the ranking that chose them.
fn first_search(
    family: &PuzzleFamily,
    environment: &Environment,
    settings: &Settings,
    monitor: &Monitor,
) -> Result<(Vec<Sketch>, Vec<FoundSketch>)> {
    const REPORTED: usize = 20;
    monitor.report("finding distances", 0, 0);
    let data =
        Dataset::from_distances(family, &settings.training, settings.sampling, settings.seed)?;
    let sketches = settings.enumerator.sketches(
        &settings.grammar,
        environment,
        &data.typical_states(),
        settings.sketch_size,
    )?;
    if settings.sketch_choice == SketchChoice::Random {
        let mut random = ChaCha8Rng::seed_from_u64(settings.seed);
        let drawn = sketches.sample(&mut random, settings.sketches);
        return Ok(drawn.map(|sketch| (sketch.clone(), FoundSketch::new(sketch, None))).unzip());
    }
    let Settings { hole_model: model, tolerance, seed, .. } = *settings;
    let ranking = RankSettings { model, tolerance, seed, deadline: monitor.deadline() };
    let ranking =
        rank_sketches(&sketches, &data, &ranking, |progress| monitor.report_ranking(progress))?;
    if ranking.out_of_time {
        monitor.stop_for(Stop::Time);
    }
    let chosen =
        ranking.ranked.iter().take(settings.sketches).map(|one| sketches[one.index].clone());
    let reported = ranking.ranked.iter().take(REPORTED.max(settings.sketches));
    let reported = reported.map(|one| FoundSketch::new(&sketches[one.index], Some(one)));
    Ok((chosen.collect(), reported.collect()))
}
