use itertools::Itertools;
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;

use super::blend::mean;
use super::formula::Formula;
use super::samples::Samples;
use super::simplify::simplified;
use super::tuning::Tuning;
use super::vocabulary::Vocabulary;
use crate::program::Program;
use crate::puzzle::{Puzzle, PuzzleFamily};

const PAIRS: &str = "state, neighbor(state, 1)";

fn pancake(size: usize) -> Puzzle {
    PuzzleFamily::load("pancake").unwrap().at_size(size).unwrap()
}

fn vocabulary(puzzle: &str, sizes: &[usize]) -> Vocabulary {
    let family = PuzzleFamily::load(puzzle).unwrap();
    let puzzles = sizes.iter().map(|&size| family.at_size(size).unwrap()).collect_vec();
    Vocabulary::new(&puzzles.iter().collect_vec(), false)
}

fn formula(text: &str) -> Formula {
    Formula::of(&Program::parse(text).unwrap()).unwrap()
}

fn values(program: &Program, states: &[Vec<i16>]) -> Vec<i64> {
    states.iter().map(|state| program.evaluate(state).unwrap()).collect()
}

#[test]
fn a_formula_is_written_with_the_values_it_was_read_with() {
    let places = "inverse(state), neighbor(inverse(state), 2)";
    let sum = format!(
        "1.25 * count(var1 < var2, {PAIRS}) - 0.3 * sum(map(var1 % var2, {places})) \
         + 7 * min(count(var1 > var2, {places}), 3)"
    );
    let root = format!("isqrt(len * ({}))", sum.replace("1.25", "125").replace("0.3", "30"));
    let plain = [format!("({sum})"), root];
    for text in plain.iter().flat_map(|plain| [plain.clone(), format!("len / 18.0 * {plain}")]) {
        let once = formula(&text).program().unwrap();
        let twice = Formula::of(&once).unwrap();
        assert_eq!(twice.terms.len(), 3, "{once}");
        for size in [7, 18, 31] {
            let states = pancake(size).random_states(30, 1);
            let expected = values(&Program::parse(&text).unwrap(), &states);
            assert_eq!(values(&once, &states), expected, "{once}");
            assert_eq!(values(&twice.program().unwrap(), &states), expected, "{once}");
        }
    }
}

#[test]
fn a_disguise_is_simplified_away_and_a_real_difference_is_not() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let samples = [12, 20].map(|size| Samples::new(&pancake(size), 24, &mut random));
    let vocabulary = vocabulary("pancake", &[12, 20]);
    let pairs = "state, shift(state, -1, len + 1)";
    let simple = |body: &str| {
        let own = formula(&format!("0.5 * sum(map({body}, {pairs}))"));
        simplified(&own, &vocabulary, &samples).program().unwrap().to_string()
    };
    let difference = "(var1 + len - (var2 + len))";
    assert_eq!(
        simple(&format!("8 / min({difference} * {difference}, 2)")),
        format!("-2 * count(abs(var1 - var2) != 1, {pairs})")
    );
    assert_eq!(
        simple(&format!("min({difference} * {difference}, 9)")),
        format!("0.5 * sum(map(min((var1 - var2) * (var1 - var2), 9), {pairs}))")
    );
}

#[test]
fn a_root_keeps_a_formula_about_as_tall_and_starts_at_the_goal() {
    let (puzzle, mut random) = (pancake(20), ChaCha8Rng::seed_from_u64(1));
    let samples = Samples::new(&puzzle, 60, &mut random);
    let flat = formula(&format!(
        "2 * sum(map(min(abs(var1 - var2), 3), {PAIRS})) - 5 * count((var1 - var2) % len == 1, {PAIRS})"
    ));
    let rooted = flat.with_root_toggled(&samples).unwrap();
    let height = |formula: &Formula| {
        let program = formula.program().unwrap();
        let values = values(&program, &puzzle.random_states(100, 2));
        values.iter().sum::<i64>() as f64 / 100.0 - program.evaluate(puzzle.goal()).unwrap() as f64
    };
    // Only the pair around the end of the ring is left, of the 20 at the goal.
    let at_goal = samples.of_formula(&rooted).unwrap().at_goal();
    assert_eq!(at_goal, 2.0 * rooted.terms[0].weight);
    for other in [rooted.clone(), rooted.with_root_toggled(&samples).unwrap()] {
        assert!((0.75..1.1).contains(&(height(&other) / height(&flat))), "{other:?}");
    }
}

#[test]
fn the_library_follows_the_shape_of_the_puzzle() {
    let texts = |puzzle, sizes| {
        let library = vocabulary(puzzle, sizes).library;
        library.of_neighbours.iter().join("\n")
    };
    let ring = texts("topspin", &[10, 14]);
    assert!(ring.contains("% len") && ring.contains("inverse") && !ring.contains("window"));
    let line = texts("pancake", &[10, 40]);
    assert!(line.contains("shift") && !line.contains("% len") && !line.contains("inverse"));
    let grid = texts("sliding-tile", &[9, 16]);
    assert!(grid.contains("-width") && !grid.contains("== 3") && !grid.contains("inverse"));
}

#[test]
fn plain_terms_on_a_ring_are_0_at_every_goal_and_cheap_after_writing() {
    let vocabulary = vocabulary("topspin", &[10, 14]);
    for term in &vocabulary.library.of_neighbours {
        let program = Formula::of_term(term).program().unwrap();
        assert_eq!(vocabulary.price_of_program(&program), 3, "{program}");
        for (size, turn) in [(10, 0), (14, 3), (41, 40)] {
            let mut goal = (1..=size).collect_vec();
            goal.rotate_left(turn);
            assert_eq!(program.evaluate(&goal).unwrap(), 0, "{program}");
        }
    }
}

#[test]
fn tuning_weighs_a_useful_new_term_and_drops_the_others() {
    let (puzzle, mut random) = (pancake(10), ChaCha8Rng::seed_from_u64(1));
    let term = |difference| format!("count(var1 - var2 == {difference}, {PAIRS})");
    let states = puzzle.random_states(60, 1);
    let wanted = Program::parse(&format!("100 * {} + 60 * {}", term(1), term(3))).unwrap();
    let wanted = values(&wanted, &states);
    let error = |program: &Program| {
        let pairs = values(program, &states).into_iter().zip(&wanted);
        Some(1.0 + pairs.map(|(own, wanted)| (own - wanted).pow(2) as f64).sum::<f64>())
    };

    let offers =
        [1, 2, 3, 4, 5].map(|difference| formula(&term(difference)).terms[0].value.clone());
    let (start, samples) = (format!("70 * {}", term(1)), Samples::new(&puzzle, 60, &mut random));
    let vocabulary = vocabulary("pancake", &[10]);
    let mut tuning =
        Tuning::new(&formula(&start), offers.iter().cloned(), 10, &vocabulary, &samples).unwrap();
    (0..40).for_each(|_| _ = tuning.step(&error, &mut random));
    tuning.prune(8);
    let terms = tuning.finish().terms;
    assert_eq!(terms.iter().map(|term| &term.value).collect::<Vec<_>>(), [&offers[0], &offers[2]]);
    // The weights go on moving by a stride, which is about 8 here.
    for (term, wanted) in terms.iter().zip([100.0, 60.0]) {
        assert!((term.weight - wanted).abs() < 16.0, "{}, not {wanted}", term.weight);
    }
}

#[test]
fn a_blend_averages_the_weights_of_formulas_that_are_alike() {
    let samples = Samples::new(&pancake(10), 60, &mut ChaCha8Rng::seed_from_u64(1));
    let vocabulary = vocabulary("pancake", &[10]);
    let [one, two, three] = [1, 2, 3].map(|by| format!("count(var1 - var2 == {by}, {PAIRS})"));
    let programs = [
        format!("80 * {one} + 60 * {two}"),
        format!("isqrt(len * {three})"),
        format!("40 * {one} + 40 * {three}"),
    ];
    let programs = programs.map(|text| Program::parse(&text).unwrap());
    let expected = formula(&format!("60 * {one} + 30 * {two} + 20 * {three}")).program().unwrap();
    let found = mean(&programs, 10, &vocabulary, &samples).unwrap();
    assert_eq!(found.to_string(), expected.to_string());
    let pruned = mean(&programs, 2, &vocabulary, &samples).unwrap();
    assert_eq!(Formula::of(&pruned).unwrap().terms.len(), 2);
    assert!(mean(&programs[..2], 10, &vocabulary, &samples).is_none());
}
