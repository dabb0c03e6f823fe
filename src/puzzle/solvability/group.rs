//! The states that a group makes of the goals. A finite group holds each move's inverse as one of
//! its powers, so these are the solvable states even if no move undoes another.

use indexmap::IndexSet;
use rand::Rng;
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;

use super::Drawing;
use super::chain::{Budget, Chain};
use super::giant::{Giant, Signature};
use crate::puzzle::{Change, Puzzle};

#[derive(Debug)]
pub(crate) struct GoalOrbits {
    orbits: Orbits,
    /// Picks an orbit in proportion to its number of states.
    weights: WeightedIndex<f64>,
    drawing: Drawing,
}

#[derive(Debug)]
enum Orbits {
    Giant(Giant, IndexSet<Signature>),
    /// With a goal from each orbit.
    Chain(Chain, Vec<Vec<i16>>),
}

impl GoalOrbits {
    /// Nothing, if the group is too large to take apart.
    pub fn new(
        puzzle: &Puzzle,
        generators: &[&[Change]],
        goals: impl Iterator<Item = Vec<i16>>,
    ) -> Option<Self> {
        match Giant::recognise(puzzle.size, puzzle.is_signed(), generators) {
            Some(giant) => Self::of_giant(giant, goals),
            None => Self::of_chain(Chain::new(puzzle.size, generators)?, goals),
        }
    }

    fn of_giant(giant: Giant, goals: impl Iterator<Item = Vec<i16>>) -> Option<Self> {
        let mut signatures = IndexSet::new();
        for goal in goals {
            signatures.insert(giant.signature(&goal));
            if Some(signatures.len()) == giant.most_signatures() {
                break;
            }
        }
        let logs: Vec<f64> = signatures.iter().map(|each| giant.log_count(each)).collect();
        Self::weighted(Orbits::Giant(giant, signatures), &logs, Drawing::Uniform)
    }

    fn of_chain(chain: Chain, goals: impl Iterator<Item = Vec<i16>>) -> Option<Self> {
        let mut budget = Budget::for_search();
        let (mut kept, mut are_apart) = (Vec::<Vec<i16>>::new(), true);
        for goal in goals {
            let mut answers = kept.iter().map(|other| chain.connects(&goal, other, &mut budget));
            match answers.find(|&answer| answer != Some(false)) {
                Some(Some(_)) => continue,
                Some(None) => are_apart = false,
                None => {}
            }
            kept.push(goal);
        }
        let logs = match kept.len() {
            1 => Some(vec![0.0]),
            _ => kept.iter().map(|goal| chain.log_count(goal, &mut budget)).collect(),
        };
        let (logs, drawing) = match logs {
            Some(logs) if are_apart => (logs, Drawing::Uniform),
            _ => (vec![0.0; kept.len()], Drawing::UniformForEachGoal),
        };
        Self::weighted(Orbits::Chain(chain, kept), &logs, drawing)
    }

    fn weighted(orbits: Orbits, log_counts: &[f64], drawing: Drawing) -> Option<Self> {
        let greatest = log_counts.iter().copied().reduce(f64::max)?;
        let weights = WeightedIndex::new(log_counts.iter().map(|log| (log - greatest).exp()));
        Some(Self { orbits, weights: weights.ok()?, drawing })
    }

    /// Whether `state` is certainly in none of the orbits.
    pub fn excludes(&self, state: &[i16]) -> bool {
        match &self.orbits {
            Orbits::Giant(giant, all) if Some(all.len()) == giant.most_signatures() => false,
            Orbits::Giant(giant, signatures) => !signatures.contains(&giant.signature(state)),
            Orbits::Chain(chain, goals) => {
                let mut budget = Budget::for_search();
                goals.iter().all(|goal| chain.connects(state, goal, &mut budget) == Some(false))
            }
        }
    }

    pub fn drawing(&self) -> Drawing {
        self.drawing
    }

    pub fn draw(&self, random: &mut impl Rng) -> Vec<i16> {
        let orbit = self.weights.sample(random);
        match &self.orbits {
            Orbits::Giant(giant, signatures) => giant.draw(&signatures[orbit], random),
            Orbits::Chain(chain, goals) => chain.draw(&goals[orbit], random),
        }
    }
}
