//! Chooses what to train on next: mostly what the network gets wrong.
//!
//! As in Reed and de Freitas, a program is drawn by a softmax over the programs' error rates. Within
//! it, some draws go to its wrong sequences.

use std::collections::BTreeMap;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::Random;
use super::sequences::{NodeId, Sequences};

/// A program that is always wrong is drawn e^this times as often as one that is always right.
const SHARPNESS: f64 = 3.0;
/// The share of a program's draws that go to its wrong sequences.
const WRONG_SHARE: f64 = 0.3;

pub(super) struct Curriculum {
    programs: Vec<Lessons>,
}

#[derive(Default)]
struct Lessons {
    all: Vec<NodeId>,
    wrong: Vec<NodeId>,
}

impl Curriculum {
    /// `wrong` is the part of `pool` that the network fails on.
    pub fn new(sequences: &Sequences, pool: &[NodeId], wrong: &[NodeId]) -> Self {
        let mut programs: BTreeMap<u16, Lessons> = BTreeMap::new();
        for &id in pool {
            programs.entry(sequences[id].program).or_default().all.push(id);
        }
        for &id in wrong {
            programs.entry(sequences[id].program).or_default().wrong.push(id);
        }
        Self { programs: programs.into_values().collect() }
    }

    pub fn draw(&self, random: &mut Random) -> NodeId {
        let weight =
            |each: &Lessons| (SHARPNESS * each.wrong.len() as f64 / each.all.len() as f64).exp();
        let lessons =
            self.programs.choose_weighted(random, weight).expect("the pool has a program");
        let revise = !lessons.wrong.is_empty() && random.random_bool(WRONG_SHARE);
        let from = if revise { &lessons.wrong } else { &lessons.all };
        *from.choose(random).expect("each program has a sequence")
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;
    use crate::npi::interpreter::Step;

    #[test]
    fn draws_follow_the_errors_and_forget_nothing() {
        let mut sequences = Sequences::default();
        let pool = [(0, 0), (0, 1), (1, 0), (1, 1)]
            .map(|(program, seen)| sequences.insert(None, program, seen, Step::Return));
        let curriculum = Curriculum::new(&sequences, &pool, &pool[3..]);
        let random = &mut Random::seed_from_u64(0);
        let mut counts = [0; 4];
        (0..2000).for_each(|_| counts[curriculum.draw(random) as usize] += 1);
        assert!(counts[3] > counts[2] && counts[2] > counts[1] && counts[1] > 0, "{counts:?}");
    }
}
