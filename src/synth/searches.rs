//! The two searches, as the settings shape them.

use rand::prelude::*;
use rand_chacha::ChaCha8Rng;

use super::{
    Candidate, FoundSketch, Job, Leaders, Monitor, Settings, SketchChoice, SketchLoss, Stop,
};
use crate::baselines::{self, Method};
use crate::error::Result;
use crate::graph::Scalar;
use crate::learn::{Dataset, RankSettings, rank_sketches};
use crate::puzzle::PuzzleFamily;
use crate::sketch::Sketch;

/// The sketches to fill, and the head of the ranking that chose them.
pub(super) fn choose_sketches(
    family: &PuzzleFamily,
    settings: &Settings,
    monitor: &Monitor,
) -> Result<(Vec<Sketch>, Vec<FoundSketch>)> {
    match &settings.sketch {
        Some(own) => {
            let sketch =
                Sketch::new(own.clone(), &settings.grammar, &family.environment(Scalar::Int))?;
            Ok((vec![sketch.clone()], vec![FoundSketch::new(&sketch, None)]))
        }
        None if settings.method != Method::NeuroSketcher => Ok(Default::default()),
        None if settings.sketch_choice == SketchChoice::None => Ok(Default::default()),
        None => {
            let share = if settings.refinement.is_some() { 0.15 } else { 0.3 };
            first_search(family, settings, &monitor.share(share))
        }
    }
}

fn first_search(
    family: &PuzzleFamily,
    settings: &Settings,
    monitor: &Monitor,
) -> Result<(Vec<Sketch>, Vec<FoundSketch>)> {
    const REPORTED: usize = 20;
    monitor.report("finding distances", 0, 0);
    let data =
        Dataset::from_distances(family, &settings.training, settings.sampling, settings.seed)?;
    let sketches = settings.enumerator.sketches(
        &settings.grammar,
        &family.environment(Scalar::Int),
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

/// The second search, or the baseline in its place. Gives the number of candidates, and the survivors.
pub(super) fn fill_sketches(
    family: &PuzzleFamily,
    settings: &Settings,
    sketches: &[Sketch],
    loss: &dyn SketchLoss,
    monitor: &Monitor,
) -> Result<(u64, Vec<Candidate>)> {
    let (grammar, environment) = (&settings.grammar, &family.environment(Scalar::Int));
    let mut survivors = Leaders::new(settings.survivors);
    let mut candidates = baselines::search(family, settings, loss, &mut survivors, monitor)?;
    for (done, sketch) in sketches.iter().enumerate() {
        let monitor = &monitor.share(1.0 / (sketches.len() - done) as f64);
        let job =
            Job { sketch, grammar, environment, enumerator: settings.enumerator, loss, monitor };
        candidates += job.run(settings.body_size, settings.candidates, &mut survivors)?;
    }
    Ok((candidates, survivors.into_candidates()))
}
