//! Unsolvable states and random states, against a search of the whole puzzle.

use itertools::Itertools;
use neurosketch::{Drawing, LayerLimits, Puzzle, PuzzleFamily};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn shipped(name: &str, parameter: &str, value: i64, size: usize) -> Puzzle {
    let family = PuzzleFamily::load(name).unwrap().with_parameter(parameter, value).unwrap();
    family.at_size(size).unwrap()
}

fn written(text: &str, size: usize) -> Puzzle {
    PuzzleFamily::parse(text).unwrap().at_size(size).unwrap()
}

/// Each puzzle, and whether its tokens have signs.
fn small_puzzles() -> Vec<(Puzzle, bool)> {
    let topspins = [(4, 5), (4, 6), (4, 7), (3, 6), (5, 8), (4, 9)];
    let topspins = topspins.map(|(window, size)| shipped("topspin", "window", window, size));
    let tiles = [(2, 4), (3, 6), (2, 6), (1, 4), (5, 5), (3, 9)];
    let tiles = tiles.map(|(width, size)| shipped("sliding-tile", "width", width, size));
    let others = [
        ("move: cycle(1, 2, 3); move: cycle(3, 4, 5);", 6),
        ("goal [1, 1, 2, 2, 3, 3]; move: rotate(1, 6, 2); move: reverse(1, 6);", 6),
        // The goals' orbits have 3 and 6 states.
        ("goal [1, 1, 2, 3]; goal [1, 2, 3, 1]; move: swap(1, 2); move: swap(2, 3);", 4),
        (
            "goal [0, 0, 0, 0, 0, 0, 0, 1, 2]; goal [2, 0, 0, 0, 0, 0, 0, 1, 0];
             move for i in 1..8: swap(i, i + 1);",
            9,
        ),
        // A blank on a ring.
        ("circular; move for p in 1..=len, d in -1..=1 if 1 == state[p]: swap(p, p + d);", 5),
        ("move for i in 1..len if state[i] > state[i + 1] + 1: swap(i, i + 1);", 6),
    ];
    let signed = [
        ("move for i in 1..len: reverse(i, i + 1), flip(i, i + 1);", 4),
        ("goal map(1, index); move for i in 1..len: swap(i, i + 1); move: flip(1, 2);", 8),
        ("goal [0, 1, 1]; move: rotate(1, 3, 1), flip(1);", 3),
    ];
    let build = |(text, size)| written(text, size);
    let unsigned = topspins.into_iter().chain(tiles).chain(others.map(build));
    let signed = signed.map(build).map(|puzzle| (puzzle, true));
    unsigned.map(|puzzle| (puzzle, false)).chain(signed).collect()
}

#[test]
fn exactly_the_unsolvable_states_are_reported() {
    let random = &mut ChaCha8Rng::seed_from_u64(0);
    for (number, (puzzle, is_signed)) in small_puzzles().into_iter().enumerate() {
        let layers = puzzle.layers(LayerLimits::default());
        let mut state = puzzle.goal().to_vec();
        for _ in 0..500 {
            state.shuffle(random);
            state[0] *= if is_signed && random.random() { -1 } else { 1 };
            let is_unsolvable = layers.distance(&state).is_none();
            assert_eq!(puzzle.is_known_unsolvable(&state), is_unsolvable, "{number}: {state:?}");
        }
    }
}

#[test]
fn random_states_are_solvable_and_uniform() {
    for (number, (puzzle, _)) in small_puzzles().into_iter().enumerate() {
        assert_eq!(puzzle.drawing(), Drawing::Uniform, "{number}");
        let layers = puzzle.layers(LayerLimits::default());
        let (solvable, draws) = (layers.count() as f64, 20_000);
        let states = puzzle.random_states(draws, 7);
        assert!(states.iter().all(|state| layers.distance(state).is_some()), "{number}");
        // Pearson's statistic has mean k - 1 and variance about 2k.
        let squares: usize = states.iter().counts().values().map(|count| count * count).sum();
        let statistic = squares as f64 * solvable / draws as f64 - draws as f64;
        assert!(statistic < solvable + 6.0 * (2.0 * solvable).sqrt(), "{number}: {statistic}");
        assert_eq!(puzzle.random_states(5, 7), states[..5]);
    }
}

#[test]
fn large_puzzles_keep_their_parity_rules() {
    for (puzzle, has_parity) in [
        (shipped("topspin", "window", 4, 17), true),
        (shipped("topspin", "window", 4, 301), true),
        (shipped("topspin", "window", 4, 300), false),
        (shipped("sliding-tile", "width", 4, 16), true),
        (shipped("sliding-tile", "width", 20, 600), true),
    ] {
        for mut state in puzzle.random_states(5, 0) {
            assert!(!puzzle.is_known_unsolvable(&state));
            let (a, b) = state.iter().positions(|&token| token != 0).next_tuple().unwrap();
            state.swap(a, b);
            assert_eq!(puzzle.is_known_unsolvable(&state), has_parity);
        }
    }
}

#[test]
fn other_conditions_get_a_walk_and_a_bounded_search() {
    let puzzle = written("move for i in 1..len if state[1] != len: swap(i, i + 1);", 40);
    assert!(matches!(puzzle.drawing(), Drawing::RandomWalk(_)));
    for mut state in puzzle.random_states(3, 0) {
        assert!(!puzzle.is_goal(&state) && !puzzle.is_known_unsolvable(&state));
        state.sort_by_key(|token| -token);
        assert!(puzzle.is_known_unsolvable(&state));
    }
}
