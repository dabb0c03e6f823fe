//! The second search, as the settings shape it. Shards divide `search`, and `choose` joins them.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::evolve::{self, Island, Refined};
use super::{
    Candidate, Expansions, Job, Leaders, Refinement, Settings, SketchLoss, beam, bounded, ladder,
};
use crate::baselines::{self, Method};
use crate::error::Result;
use crate::graph::Scalar;
use crate::puzzle::PuzzleFamily;
use crate::run::{Monitor, Shard, Stop};
use crate::sketch::Sketch;

/// The share of a time limit that goes to filling sketches, ahead of ranking and testing.
pub(crate) const SEARCH_SHARE: f64 = 0.7;

/// What one shard, or a whole run, found. It has lists of survivors or else an island.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Findings {
    /// One for each loss.
    lists: Vec<Survivors>,
    island: Option<Island>,
}

impl Findings {
    pub const STAGE: &str = "search";

    pub fn search(
        family: &PuzzleFamily,
        settings: &Settings,
        sketches: &[Sketch],
        monitor: &Monitor,
    ) -> Result<Self> {
        monitor.stage(Self::STAGE, |monitor| {
            if let Some(refinement) = settings.local_search() {
                let island = evolve::explore(family, settings, refinement, sketches, monitor)?;
                return Ok(Self { island: Some(island), ..Self::default() });
            }
            let shard = monitor.shard();
            let own = Settings { survivors: shard.quota(settings.survivors), ..settings.clone() };
            // A shard has no later stage to leave time for.
            let monitor = monitor.share(if shard == Shard::WHOLE { SEARCH_SHARE } else { 1.0 });
            Self::fill(family, &own, sketches, &monitor)
        })
    }

    fn fill(
        family: &PuzzleFamily,
        settings: &Settings,
        sketches: &[Sketch],
        monitor: &Monitor,
    ) -> Result<Self> {
        let lists = if let Some(max_factor) = settings.max_factor {
            bounded::fill(family, settings, max_factor, sketches, monitor)?
        } else {
            let loss = Expansions::new(family, settings.rungs[0], settings.seed, 0)?
                .with_beam(beam::screening(settings.beam));
            vec![Survivors::find(family, settings, sketches, &loss, monitor)?]
        };
        Ok(Self { lists, island: None })
    }

    /// Pools what the shards found, which are in order, and ranks it on larger sizes.
    pub fn choose(
        family: &PuzzleFamily,
        settings: &Settings,
        sketches: &[Sketch],
        mut shards: Vec<Self>,
        monitor: &Monitor,
    ) -> Result<Refined> {
        if let Some(refinement) = settings.local_search() {
            let islands = shards.into_iter().filter_map(|shard| shard.island).collect_vec();
            return evolve::judge(family, settings, refinement, &islands, monitor);
        }
        // A shard's quota of leaders nearly always suffices. Where it may not have, the shard is
        // done again in full, so the result is exact either way.
        let (pooled, count) = (Self::pool(&shards, settings), shards.len() as u32);
        for (number, found) in (1..).zip(&mut shards) {
            let mut lists = found.lists.iter().zip(&pooled);
            if lists.any(|(own, all)| own.leaders.may_lack_some_of(all))
                && monitor.stop() == Stop::Finished
            {
                let again = monitor.share(0.5).with_shard(Shard::new(number, count)?);
                let fill = |monitor: &Monitor| Self::fill(family, settings, sketches, monitor);
                let whole = again.stage(&format!("shard {number}"), fill)?;
                if monitor.stop() == Stop::Finished {
                    *found = whole;
                }
            }
        }
        let candidates = shards.iter().flat_map(|one| &one.lists).map(|list| list.candidates).sum();
        let lists = Self::pool(&shards, settings).into_iter().map(Leaders::into_candidates);
        let lists = lists.collect_vec();
        let best = match settings.max_factor {
            Some(max_factor) => bounded::choose(family, settings, max_factor, &lists, monitor)?,
            None => ladder::climb(family, settings, lists.concat(), &monitor.share(0.6))?,
        };
        Ok((candidates, best).into())
    }

    /// The leaders of all shards, for each loss.
    fn pool(shards: &[Self], settings: &Settings) -> Vec<Leaders> {
        let parts = |loss: usize| shards.iter().map(move |shard| &shard.lists[loss].leaders);
        let losses = 0..shards[0].lists.len();
        losses.map(|loss| Leaders::merged(settings.survivors, parts(loss))).collect()
    }
}

impl Settings {
    /// The default search's last stage, if this run has it.
    pub(super) fn local_search(&self) -> Option<&Refinement> {
        let applies = self.max_factor.is_none() && self.method == Method::NeuroSketcher;
        self.refinement.as_ref().filter(|_| applies)
    }

    /// Whether shards are islands, which differ in their mutations and not in their bodies.
    pub(super) fn has_islands(&self) -> bool {
        self.local_search().is_some_and(|refinement| refinement.effort > 0.0)
    }
}

/// The best candidates for some sketches under one loss.
#[derive(Serialize, Deserialize)]
pub(super) struct Survivors {
    /// How many were scored.
    candidates: u64,
    leaders: Leaders,
}

impl Survivors {
    /// Fills the sketches, or runs the baseline in their place.
    pub fn find(
        family: &PuzzleFamily,
        settings: &Settings,
        sketches: &[Sketch],
        loss: &dyn SketchLoss,
        monitor: &Monitor,
    ) -> Result<Self> {
        let (grammar, environment) = (&settings.grammar, &family.environment(Scalar::Int));
        let mut found = monitor.stage("baseline", |monitor| {
            let mut leaders = Leaders::new(settings.survivors);
            let candidates = baselines::search(family, settings, loss, &mut leaders, monitor)?;
            Ok(Self { candidates, leaders })
        })?;
        for (done, sketch) in sketches.iter().enumerate() {
            let monitor = monitor.share(1.0 / (sketches.len() - done) as f64);
            found = monitor.stage(&format!("sketch {done}"), |monitor| {
                let Settings { enumerator, body_size, candidates, .. } = *settings;
                let job = Job { sketch, grammar, environment, enumerator, loss, monitor };
                found.candidates += job.run(body_size, candidates, &mut found.leaders)?;
                Ok(found)
            })?;
        }
        Ok(found)
    }
}

/// [`Survivors::find`] for local search. Gives the number of candidates, and the survivors. It is a
/// stage named for its sketches and sizes, so a second call that differs only in `loss` needs a
/// stage around it.
pub(super) fn fill_sketches(
    family: &PuzzleFamily,
    settings: &Settings,
    sketches: &[Sketch],
    loss: &dyn SketchLoss,
    monitor: &Monitor,
) -> Result<(u64, Vec<Candidate>)> {
    let Settings { body_size, survivors, .. } = settings;
    let texts = sketches.iter().map(|sketch| &sketch.program).format("; ");
    let name = format!("the best {survivors} up to size {body_size} for [{texts}]");
    let shard = if settings.has_islands() { Shard::WHOLE } else { monitor.shard() };
    let find = |monitor: &Monitor| Survivors::find(family, settings, sketches, loss, monitor);
    let found = monitor.with_shard(shard).stage(&name, find)?;
    Ok((found.candidates, found.leaders.into_candidates()))
}
