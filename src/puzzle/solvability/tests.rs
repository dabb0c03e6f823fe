//! The quick recognition of large groups, against Schreier-Sims.

use itertools::Itertools;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::chain::{Budget, Chain};
use super::giant::Giant;
use crate::puzzle::{Change, PuzzleFamily};

/// Shuffles each block of positions within itself.
fn shuffle<T>(items: &mut [T], block: usize, random: &mut ChaCha8Rng) {
    items.chunks_mut(block).for_each(|block| block.shuffle(random));
}

#[test]
fn parities_agree_with_the_stabiliser_chain() {
    let random = &mut ChaCha8Rng::seed_from_u64(1);
    let (mut recognised, mut apart, mut together) = (0, 0, 0);
    for round in 0..120 {
        let (block, blocks) = (random.random_range(8..11), 1 + round % 2);
        let (size, is_signed) = (block * blocks + round % 5 / 4, round % 3 == 0);
        let generators = [(); 2].map(|()| {
            let mut sources = (0..size as u16).collect_vec();
            shuffle(&mut sources, block, random);
            let changes = sources.into_iter().zip(0..).map(|(from, to)| {
                let negated = is_signed && usize::from(to) < block * blocks && random.random();
                Change { to, from, negated }
            });
            changes.filter(|change| change.to != change.from || change.negated).collect_vec()
        });
        let generators = generators.each_ref().map(Vec::as_slice);
        let Some(giant) = Giant::recognise(size, is_signed, &generators) else { continue };
        recognised += 1;
        let chain = Chain::new(size, &generators).unwrap();
        // Some goals repeat a token, and some hold 0, whose sign does not show.
        let mut goal = (0..size as i16).map(|at| at + i16::from(round % 7 > 1)).collect_vec();
        goal[2] = goal[if round % 4 == 0 { 1 } else { 2 }];
        let signature = giant.signature(&goal);
        let exact = chain.log_count(&goal, &mut Budget::for_search()).unwrap();
        assert!((giant.log_count(&signature) - exact).abs() < 1e-6, "round {round}");
        let connects = |state: &[i16]| chain.connects(state, &goal, &mut Budget::for_search());
        for _ in 0..8 {
            assert_eq!(connects(&giant.draw(&signature, random)), Some(true), "round {round}");
            assert_eq!(giant.signature(&chain.draw(&goal, random)), signature, "round {round}");
            let mut state = goal.clone();
            shuffle(&mut state, block, random);
            state[0] *= if is_signed && random.random() { -1 } else { 1 };
            let same = giant.signature(&state) == signature;
            assert_eq!(connects(&state), Some(same), "round {round}");
            *(if same { &mut together } else { &mut apart }) += 1;
        }
    }
    assert!(recognised > 60 && apart > 50 && together > 50, "{recognised} {apart} {together}");
}

#[test]
fn the_shipped_groups_never_need_a_chain_from_nine_tokens_on() {
    for name in ["pancake", "topspin", "burnt-pancake", "lrx", "reversals"] {
        let family = PuzzleFamily::load(name).unwrap();
        for size in (9..40).chain([90, 151]) {
            let puzzle = family.at_size(size).unwrap();
            let generators = puzzle.moves.iter().map(|step| &step.changes[..]).collect_vec();
            assert!(
                Giant::recognise(size, puzzle.is_signed(), &generators).is_some(),
                "{name} {size}"
            );
        }
    }
}
