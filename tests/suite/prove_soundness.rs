//! Every proof about random programs, held against exact distances.
//!
//! The prover may not list states here, or small sizes would never test its arguments.

use itertools::Itertools;
use neurosketch::prove::{Proof, Question, Verdict};
use neurosketch::{LayerLimits, Program, Puzzle, PuzzleFamily};

use crate::random::Random;

/// Puzzles with what the shipped ones lack: costs, one-way moves, repeated tokens, odd goals, wrapping
/// segments, and several actions in a move.
const UNUSUAL_PUZZLES: [&str; 9] = [
    "move for k in 2..=len cost k: reverse(1, k);",
    "require len >= 3; move for i in 1..len - 1 cost 3: cycle(i, i + 1, i + 2); move cost 2: swap(1, len);",
    "goal map(var1 / 2, index); move for k in 2..=len: reverse(1, k);",
    "goal index; goal map(len + 1 - var1, index); move for i in 1..len: swap(i, i + 1);",
    "circular; require len >= 4; move for i in 1..=len: reverse(i, i + 2); move: swap(1, 2);",
    "move for i in 1..len, j in i + 1..=len: rotate(i, j, 1);",
    "require len >= 3; move for i in 1..len: reverse(i, len); move: flip(1, 2), swap(2, 3);",
    "move for i in 1..len if state[i] > state[i + 1] or state[1] == 1: swap(i, i + 1);",
    "goal neighbor(index, turn) for turn in 0..len; move for k in 2..=len: reverse(1, k);",
];

/// A puzzle with the states nearest its goals, which at small sizes are all of them.
struct Truth {
    puzzle: Puzzle,
    states: Vec<(Vec<i16>, i64)>,
}

impl Truth {
    fn new(family: &PuzzleFamily, size: usize) -> Self {
        let puzzle = family.at_size(size).unwrap();
        let layers = puzzle.layers(LayerLimits { states: 2500, ..LayerLimits::default() });
        let states = layers.iter().flat_map(|layer| {
            layer.states().map(|state| (state, layer.distance() as i64)).collect_vec()
        });
        let states = states.chain(puzzle.random_states(60, 1).into_iter().map(|state| (state, -1)));
        Self { states: states.collect(), puzzle }
    }

    /// `claim` is `h <= slope * optimal + len + constant`.
    fn check(&self, program: &Program, proof: &Proof, [slope, constant]: [i64; 2], context: &str) {
        let (compiled, size) = (program.compile_for(&self.puzzle).unwrap(), self.puzzle.size());
        let h = |state: &[i16]| compiled.call(state).unwrap();
        let goals = self.states.iter().filter(|(_, optimal)| *optimal == 0);
        let (least, most) = goals.map(|(goal, _)| h(goal)).minmax().into_option().unwrap();
        let context = format!("{context} at size {size}: {proof:#?}");
        assert!(proof.spread.is_none_or(|spread| most.abs_diff(least) <= spread), "{context}");
        for (number, (state, optimal)) in self.states.iter().enumerate() {
            let (own, optimal) = (h(state), *optimal);
            if let Some(drop) = proof.largest_drop.filter(|_| number % 16 == 0 || optimal < 0) {
                for (_, cost, child) in self.puzzle.successors(state).unwrap() {
                    let fall = (own - h(&child)) as f64;
                    assert!(fall <= drop * f64::from(cost), "{state:?} {context}");
                }
            }
            let exceeds = |factor: f64| (own - most) as f64 > factor * optimal as f64;
            let fails = proof.factor.is_some_and(exceeds)
                || (proof.admissible == Verdict::Proved && own > optimal)
                || (proof.claim == Some(Verdict::Proved)
                    && own > slope * optimal + size as i64 + constant);
            assert!(optimal < 0 || !fails, "{state:?} {context}");
        }
        if let Some(found) = proof.steepest.as_ref().filter(|found| found.state.len() == size) {
            let mut children = self.puzzle.successors(&found.state).unwrap().into_iter();
            assert_eq!(h(&found.state), found.before, "{context}");
            assert!(
                children.any(|(step, _, child)| step == found.step && h(&child) == found.after)
            );
        }
    }
}

/// Half are sums over neighbours with small terms, on which the prover's bounds are tight.
fn program(random: &mut Random) -> String {
    if random.below(2) == 0 {
        return random.program();
    }
    let variables: &[&str] = match random.below(4) {
        0 => &["abs(a - b)", "(a + b)", "(a * b)", "max(a, b)"],
        1 => &["(b - a)"],
        2 => &["a", "b", "i"],
        _ => &["a", "b", "(a - b)"],
    };
    let (body, subject) =
        (random.scalar(variables, 2), random.pick(&["state", "state", "state", "inverse(state)"]));
    let other = [
        "neighbor(v, 1)",
        "neighbor(v, -1)",
        "shift(v, -1, len + 1)",
        "shift(v, 1, 0)",
        "neighbor(v, 2)",
    ];
    let (other, weight) = (random.pick(&other), random.pick(&["1", "1", "1", "0.5", "-2"]));
    let whole = [
        "s",
        "s",
        "s",
        "s / 3",
        "0.3 * s",
        "s / 2.0",
        "max(s, len) - len",
        "s * s",
        "7 - s",
        "s * len",
        "s + (if state[1] == 1 then 0 else 1)",
        "min(2, abs(state[len] - state[1])) + s",
    ];
    let sum = format!("sum(map(|a, b, i| {weight} * max(-2, min({body}, 4)), v, {other}, index))");
    format!("let v = {subject}; let s = {sum}; {}", random.pick(&whole))
}

fn check_random_programs(family: &PuzzleFamily, seed: u64) {
    let count = std::env::var("PROVE_PROGRAMS").map_or(24, |count| count.parse().unwrap());
    let sizes = family.sizes().filter(|&size| matches!(size, 3..=7 | 9 | 16)).take(6);
    let truths = sizes.map(|size| Truth::new(family, size)).collect_vec();
    let (mut random, mut general) = (Random::new(seed), 0);
    for _ in 0..count {
        let text = program(&mut random);
        let (program, context) =
            (Program::parse(&text).unwrap(), format!("{text} on {}", family.text()));
        let terms @ [slope, constant] = [random.below(8) as i64, random.below(9) as i64 - 4];
        let claim = format!("h <= {slope} * optimal + len + {constant}");
        let prove =
            |size| program.prove(family, &Question { size, claim: Some(&claim), search: false });
        let mut runnable = truths.iter().filter(|truth| program.compile_for(&truth.puzzle).is_ok());
        if let Ok(proof) = prove(None) {
            general += usize::from(proof.factor.is_some());
            runnable.clone().for_each(|truth| truth.check(&program, &proof, terms, &context));
        }
        if let Some(truth) = runnable.nth(random.below(truths.len().min(5))) {
            let proof = prove(Some(truth.puzzle.size())).unwrap();
            assert!(proof.factor.is_some(), "one size always has a factor: {context}");
            truth.check(&program, &proof, terms, &context);
        }
    }
    assert!(general > 0, "nothing was proved for every size of {}", family.text());
}

#[test]
fn proofs_hold_on_shipped_puzzles() {
    for (name, seed) in PuzzleFamily::shipped().zip(0..) {
        check_random_programs(&PuzzleFamily::load(name).unwrap(), seed);
    }
}

#[test]
fn proofs_hold_on_unusual_puzzles() {
    for (text, seed) in UNUSUAL_PUZZLES.into_iter().zip(100..) {
        check_random_programs(&PuzzleFamily::parse(text).unwrap(), seed);
    }
}

#[test]
fn the_largest_drop_of_a_sum_over_neighbours_is_exact() {
    let mut random = Random::new(7);
    for (name, size) in [("pancake", 6), ("topspin", 6), ("burnt-pancake", 4), ("lrx", 6)] {
        let family = PuzzleFamily::load(name).unwrap();
        let Truth { puzzle, states } = Truth::new(&family, size);
        for _ in 0..10 {
            let text = format!(
                "sum(map({}, state, neighbor(state, 1)))",
                random.scalar(&["var1", "var2"], 3)
            );
            let program = Program::parse(&text).unwrap();
            let compiled = program.compile_for(&puzzle).unwrap();
            let h = |state: &[i16]| compiled.call(state).unwrap();
            let drops = states.iter().flat_map(|(state, _)| {
                puzzle
                    .successors(state)
                    .unwrap()
                    .into_iter()
                    .map(|(.., child)| h(state) - h(&child))
            });
            let question = Question { size: Some(size), claim: None, search: false };
            let proof = program.prove(&family, &question).unwrap();
            assert_eq!(proof.largest_drop, drops.max().map(|drop| drop as f64), "{text} on {name}");
            assert!(proof.is_drop_exact, "{text} on {name}");
        }
    }
}
