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
use crate::run::{Monitor, Shard};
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
            // A shard has no later stage to leave time for.
            let monitor =
                &monitor.share(if monitor.shard() == Shard::WHOLE { SEARCH_SHARE } else { 1.0 });
            let lists = if let Some(max_factor) = settings.max_factor {
                bounded::fill(family, settings, max_factor, sketches, monitor)?
            } else {
                let loss = Expansions::new(family, settings.rungs[0], settings.seed, 0)?
                    .with_beam(beam::screening(settings.beam));
                vec![Survivors::find(family, settings, sketches, &loss, monitor)?]
            };
            Ok(Self { lists, island: None })
        })
    }

    /// Pools what all shards found, and ranks it on larger sizes.
    pub fn choose(
        family: &PuzzleFamily,
        settings: &Settings,
        shards: Vec<Self>,
        monitor: &Monitor,
    ) -> Result<Refined> {
        if let Some(refinement) = settings.local_search() {
            let islands = shards.into_iter().filter_map(|shard| shard.island).collect_vec();
            return evolve::judge(family, settings, refinement, &islands, monitor);
        }
        let numbered = shards.into_iter().flat_map(|shard| shard.lists.into_iter().enumerate());
        let (mut candidates, mut lists) = (0, Vec::new());
        for (_, parts) in numbered.into_group_map().into_iter().sorted_by_key(|list| list.0) {
            candidates += parts.iter().map(|part| part.candidates).sum::<u64>();
            let leaders = parts.into_iter().map(|part| part.leaders);
            lists.push(Leaders::merged(settings.survivors, leaders).into_candidates());
        }
        let best = match settings.max_factor {
            Some(max_factor) => bounded::choose(family, settings, max_factor, &lists, monitor)?,
            None => ladder::climb(family, settings, lists.concat(), &monitor.share(0.6))?,
        };
        Ok((candidates, best).into())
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
