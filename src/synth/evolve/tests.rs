use rand::prelude::*;
use rand_chacha::ChaCha8Rng;

use super::formula::Formula;
use super::samples::Samples;
use super::simplify::simplified;
use super::tuning::Tuning;
use crate::program::Program;
use crate::puzzle::{Puzzle, PuzzleFamily};

const PAIRS: &str = "state, neighbor(state, 1)";

fn pancake(size: usize) -> Puzzle {
    PuzzleFamily::load("pancake").unwrap().at_size(size).unwrap()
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
    for text in [sum.clone(), format!("len / 18.0 * ({sum})")] {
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
    let simple = |body: &str| {
        let own = formula(&format!("0.5 * sum(map({body}, {PAIRS}))"));
        simplified(&own, &samples).program().unwrap().to_string()
    };
    let difference = "(var1 + len - (var2 + len))";
    assert_eq!(
        simple(&format!("8 / min({difference} * {difference}, 2)")),
        format!("2 * count(abs(var1 - var2) == 1, {PAIRS})")
    );
    assert_eq!(
        simple(&format!("min({difference} * {difference}, 9)")),
        format!("0.5 * sum(map(min((var1 - var2) * (var1 - var2), 9), {PAIRS}))")
    );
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
    let mut tuning = Tuning::new(&formula(&start), offers.iter().cloned(), 10, &samples).unwrap();
    (0..40).for_each(|_| _ = tuning.step(&error, &mut random));
    let terms = tuning.finish(8).terms;
    assert_eq!(terms.iter().map(|term| &term.value).collect::<Vec<_>>(), [&offers[0], &offers[2]]);
    // The weights go on moving by a stride, which is about 8 here.
    for (term, wanted) in terms.iter().zip([100.0, 60.0]) {
        assert!((term.weight - wanted).abs() < 16.0, "{}, not {wanted}", term.weight);
    }
}
