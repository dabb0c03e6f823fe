//! The experiments of the NeuroSketcher thesis: its Figures 5.2, 5.3, 6.1 and 6.2.
//!
//! `methods` gets each method's heuristics, `measure` runs them, and `report` draws the results.

mod measure;
mod methods;
mod report;
mod scale;

use std::time::Duration;

use cpu_time::ProcessTime;

use crate::error::Result;
use crate::puzzle::PuzzleFamily;
use crate::synth::Status;
use measure::Panel;
use methods::{Laboratory, Searches};
pub use scale::Scale;

/// One of the thesis's two puzzles.
struct Domain {
    puzzle: &'static str,
    /// The shipped names of its admissible heuristic, and of the one that the thesis found.
    gap: &'static str,
    published: &'static str,
    /// Each size of Figure 5.2, with its limit on expansions.
    panels: [(usize, u64); 3],
}

/// The thesis's text gives one test limit, 12,000 for 90 pancakes. The others are ours.
const DOMAINS: [Domain; 2] = [
    Domain {
        puzzle: "pancake",
        gap: "gap",
        published: "abs-gap",
        panels: [(14, 4_000), (70, 12_000), (90, 12_000)],
    },
    Domain {
        puzzle: "topspin",
        gap: "topspin-gap",
        published: "ordered-gap",
        panels: [(14, 10_000), (18, 50_000), (20, 100_000)],
    },
];

/// The limit in the study of networks, which runs on the first puzzle at its first training size.
const NETWORK_STUDY_LIMIT: u64 = 4_000;

/// What [`reproduce`] measured.
pub struct Reproduction {
    scale: Scale,
    /// For each puzzle, how its programs were found, and its panels of Figure 5.2.
    domains: Vec<(Searches, Vec<Panel>)>,
    /// Figures 5.3 and 6.2.
    networks: Panel,
    time: Duration,
}

/// Runs the thesis's experiments on rayon's threads, and tells `watch` how far they have come. This
/// needs the `torch` feature.
pub fn reproduce(scale: &Scale, watch: &(dyn Fn(Status) + Sync)) -> Result<Reproduction> {
    scale.check()?;
    let clock = ProcessTime::now();
    let (mut domains, mut networks) = (Vec::new(), None);
    for domain in &DOMAINS {
        let family = PuzzleFamily::load(domain.puzzle)?;
        let laboratory = Laboratory::new(domain, &family, scale, watch)?;
        let (searches, methods) = laboratory.general_methods()?;
        let measure = |(size, limit), methods| {
            Panel::measure(&family.at_size(size)?, limit, methods, scale, watch)
        };
        let panels = domain.panels.into_iter().map(|panel| measure(panel, &methods));
        domains.push((searches, panels.collect::<Result<_>>()?));
        if networks.is_none() {
            let panel = (scale.settings.training[0].size, NETWORK_STUDY_LIMIT);
            networks = Some(measure(panel, &laboratory.one_size_methods()?)?);
        }
    }
    let networks = networks.expect("there is a first puzzle");
    Ok(Reproduction { scale: scale.clone(), domains, networks, time: clock.elapsed() })
}
