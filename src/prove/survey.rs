//! The heuristic's values on the states nearest the goals, whose distances are exact.

use itertools::Itertools;

use super::claim::Claim;
use super::proof::Counterexample;
use super::ratio::Ratio;
use super::subject::Subject;
use crate::puzzle::{LayerLimits, Layers, LayersEnd};

/// How far a survey goes, in tokens touched while making children.
#[derive(Clone, Copy)]
pub(super) enum Extent {
    Glance = 1_000_000,
    Thorough = 70_000_000,
}

/// Enough for every arrangement of 9 tokens, or of 7 with signs.
const MAX_STATES: usize = 700_000;

pub(super) struct Survey {
    size: usize,
    layers: Layers,
    /// Each distance and value of h that occur together, nearest first, and the first such state.
    samples: Vec<(u64, i64, usize)>,
}

impl Survey {
    /// Looks no further than `distance`.
    pub fn new(subject: &Subject, extent: Extent, distance: u64) -> Self {
        let (Subject { puzzle, operations, .. }, mut heuristic) = (subject, subject.evaluator());
        let work = extent as usize;
        let expansions = (work / (puzzle.size * puzzle.moves.len()).max(1)).max(1);
        let affordable = 4.0 * work as f64 / operations.max(4.0 * puzzle.size as f64);
        let states = (affordable as usize).clamp(1, MAX_STATES);
        let layers = puzzle.layers(LayerLimits { distance, states, expansions });
        let (mut samples, mut first) = (Vec::new(), 0);
        for layer in layers.iter() {
            let values = layer.states().map(|state| heuristic(&state));
            let distinct = values.zip(first..).unique_by(|&(value, _)| value);
            let distinct = distinct.sorted_by_key(|&(value, _)| std::cmp::Reverse(value));
            samples.extend(distinct.map(|(value, number)| (layer.distance(), value, number)));
            first += layer.count();
        }
        Self { size: puzzle.size, layers, samples }
    }

    /// The number of solvable states, if it has seen them all.
    pub fn total(&self) -> Option<usize> {
        (self.layers.end() == LayersEnd::Exhausted).then(|| self.layers.count())
    }

    /// Whether it has seen every state within the distance that it was given.
    pub fn is_whole(&self) -> bool {
        self.layers.end() != LayersEnd::Cut
    }

    /// A nearest state that refutes the claim.
    pub fn counterexample(&self, claim: &Claim) -> Option<Counterexample> {
        let mut test = claim.test(self.size);
        let fails = |&&(optimal, h, _): &&(u64, i64, usize)| test(h, optimal as i64) == Some(false);
        let &(optimal, h, number) = self.samples.iter().find(fails)?;
        Some(Counterexample { state: self.layers.state(number), h, optimal })
    }

    /// Whether the claim holds in every solvable state.
    pub fn proves(&self, claim: &Claim) -> bool {
        let mut test = claim.test(self.size);
        self.total().is_some()
            && self.samples.iter().all(|&(optimal, h, _)| test(h, optimal as i64) == Some(true))
    }

    /// The least factor there is, if it has seen every solvable state.
    pub fn least_factor(&self) -> Option<Ratio> {
        self.total()?;
        let (goals, others) = self.samples.split_at(self.samples.partition_point(|one| one.0 == 0));
        let highest = i128::from(goals.first()?.1);
        let factors =
            others.iter().map(|&(optimal, h, _)| Ratio::new(i128::from(h) - highest, optimal));
        Some(factors.max().unwrap_or(Ratio::ZERO))
    }
}
