//! IDA* against the reference totals, and every fast path against a plain search.

use std::fs;

use neurosketch::FastPath::{self, *};
use neurosketch::{Outcome, Program, Puzzle, PuzzleFamily, Rounding, Solver, Unsolved, Value};

use crate::random::Random;
use crate::support::{case, tokens};

pub fn puzzle(name: &str, size: usize) -> Puzzle {
    PuzzleFamily::load(name).unwrap().at_size(size).unwrap()
}

pub const CONFIGURATIONS: [&[FastPath]; 9] = [
    &[],
    &[Avx512],
    &[Avx512, Unrolling],
    &[Avx512, Avx2, Packing],
    &[Avx512, Avx2, Packing, Unrolling],
    &[Tables, Unrolling],
    &[Avx512, Tables, Unrolling],
    &[Avx512, Avx2, Tables],
    &[Avx512, Avx2, Tables, Unrolling],
];

#[test]
fn the_reference_totals_come_out_exactly() {
    for row in fs::read_to_string(case("search.tsv")).unwrap().lines().skip(1) {
        let [name, file, limit, solved, cost, expanded, generated, text] =
            row.split('\t').collect::<Vec<_>>()[..]
        else {
            panic!("{row}")
        };
        let starts: Vec<_> = fs::read_to_string(case(file)).unwrap().lines().map(tokens).collect();
        let puzzle = puzzle(name, starts[0].len());
        let solver = Solver::new(&puzzle, Program::parse(text).unwrap()).unwrap();
        let outcomes = solver.solve_all(&starts, limit.parse().ok()).unwrap();
        let total = |of: fn(&Outcome) -> u64| outcomes.iter().map(of).sum::<u64>().to_string();
        assert_eq!(total(|outcome| outcome.solution.is_ok().into()), solved, "{row}");
        assert_eq!(
            total(|outcome| outcome.solution.as_ref().map_or(0, |found| found.cost)),
            cost,
            "{row}"
        );
        assert_eq!(total(|outcome| outcome.expanded), expanded, "{row}");
        assert!(generated == "-" || total(|outcome| outcome.generated) == generated, "{row}");
    }
}

/// Every configuration must give what evaluating each child in full gives.
pub fn assert_fast_paths_agree(
    puzzle: &Puzzle,
    text: &str,
    starts: &[Vec<i16>],
    limit: u64,
) -> bool {
    let program = Program::load_for(text, None).unwrap();
    let Ok(plain) = Solver::without(puzzle, &program, &[Increments]) else { return false };
    let expected = plain.solve_all(starts, Some(limit)).unwrap();
    for without in CONFIGURATIONS {
        let found = Solver::without(puzzle, &program, without)
            .unwrap()
            .solve_all(starts, Some(limit))
            .unwrap();
        assert_eq!(found, expected, "{text} on {starts:?} without {without:?}");
    }
    true
}

#[test]
fn fast_paths_agree_on_random_programs() {
    let mut random = Random::new(2);
    let mut compared = 0;
    for _ in 0..300 {
        let size = [6, 8, 10, 14][random.below(4)];
        let puzzle = puzzle(random.pick(&["pancake", "topspin"]), size);
        let starts = [random.permutation(size), random.permutation(size)];
        compared += usize::from(assert_fast_paths_agree(&puzzle, &random.program(), &starts, 150));
    }
    assert!(compared > 280);
}

#[test]
fn fast_paths_agree_where_vectors_and_tables_change_size() {
    let mut random = Random::new(3);
    let asymmetric = "sum(map(min(4, abs(var1 - var2 - 1)), state, neighbor(state, 1)))";
    let places = "sum(map(min(3, abs(var1 - var2)), inverse(state), neighbor(inverse(state), 1)))";
    let several_tables = "sum(map(9 * min(2, abs(var1 - var2)), state, shift(state, -1, len + 1))) \
                          + count(abs(var1 - var2) != 2, state, shift(state, -2, len + 1))";
    let large = "sum(map((var1 - var2) * (var1 - 2 * var2), state, neighbor(state, 1))) / 9";
    for size in [31, 32, 33, 62, 63, 64, 65, 95, 96, 100, 127, 128, 256] {
        for name in ["pancake", "topspin"] {
            let (puzzle, starts) = (puzzle(name, size), [random.permutation(size)]);
            for text in ["gap", "abs-gap", "topspin-gap", asymmetric, places, several_tables, large]
            {
                assert!(assert_fast_paths_agree(&puzzle, text, &starts, 4000 / size as u64));
            }
        }
    }
}

/// A fold of a random body over a few shifts of the state or of its inverse.
fn fold_of_neighbours(random: &mut Random) -> String {
    let (arity, subject) =
        (1 + random.below(3), random.pick(&["state", "state", "inverse(state)"]));
    let shared = if subject == "state" && random.below(5) == 0 { "state[1]" } else { "var1" };
    let body = random.scalar(&[shared, "var1", "var2", "var3"][..=arity], 3);
    // Large values need lanes of 32 bits.
    let body = if random.below(4) == 0 { format!("{body} * 5000 / 7") } else { body };
    let column = |number| match (number, random.below(3), random.pick(&["1", "-1", "2", "-3", "5"]))
    {
        (0, ..) => subject.to_owned(),
        (_, 0, offset) => format!("shift({subject}, {offset}, len + 1)"),
        (_, _, offset) => format!("neighbor({subject}, {offset})"),
    };
    let columns = (0..arity).map(column).collect::<Vec<_>>().join(", ");
    format!("{}(map({body}, {columns}))", random.pick(&["sum", "sum", "sum", "sum", "min", "max"]))
}

#[test]
fn word_lanes_agree_on_random_terms_and_formulas() {
    let (mut random, mut in_words) = (Random::new(7), 0);
    for _ in 0..120 {
        let name = random.pick(&[
            "pancake",
            "topspin",
            "pancake",
            "topspin",
            "burnt-pancake",
            "reversals",
        ]);
        let sizes: &[usize] =
            if name == "reversals" { &[7, 12] } else { &[9, 15, 16, 17, 32, 33, 70] };
        let puzzle = puzzle(name, sizes[random.below(sizes.len())]);
        let [a, b] = [(); 2].map(|()| fold_of_neighbours(&mut random));
        let formula = match random.below(4) {
            0 => "a".to_owned(),
            1 => random.scalar(&["a", "b"], 2),
            2 => format!("0.3 * a - 1.5 * {}", random.scalar(&["a", "b"], 2)),
            _ => "if a * 0.5 < b then abs(a / 3.0) else max(0.1 * b, 2.5)".to_owned(),
        };
        let text = format!("let a = {a}; let b = {b}; {formula}");
        if assert_fast_paths_agree(&puzzle, &text, &puzzle.random_states(1, 1), 40) {
            let explanation = Program::parse(&text).unwrap().explain(&puzzle).unwrap();
            in_words += usize::from(explanation.kernel.contains("word lanes"));
        }
    }
    let gap = Program::load("gap").unwrap().explain(&puzzle("pancake", 9)).unwrap();
    assert!(in_words > 60 || !gap.kernel.contains("AVX"), "{in_words}");
}

#[test]
fn a_search_that_backs_up_far_finds_its_states_again() {
    for (name, size, text) in [
        ("pancake", 70, "gap"),
        ("burnt-pancake", 66, "1.1 * count(var2 - var1 != 1, state, neighbor(state, 1))"),
    ] {
        let puzzle = puzzle(name, size);
        assert!(assert_fast_paths_agree(&puzzle, text, &puzzle.random_states(2, 1), 20_000));
    }
}

#[test]
fn symmetries_of_differences_hold_past_the_size_of_tables() {
    let signed = "count(var2 - var1 != 1, state, neighbor(state, 1))";
    for (name, size, text) in [
        ("pancake", 520, "abs-gap"),
        ("burnt-pancake", 260, "abs-gap"),
        ("burnt-pancake", 260, signed),
        ("pancake", 520, signed),
    ] {
        let puzzle = puzzle(name, size);
        assert!(assert_fast_paths_agree(&puzzle, text, &puzzle.random_states(1, 1), 12));
    }
}

#[test]
fn the_largest_stack_is_sorted() {
    let (puzzle, mut state) = (puzzle("pancake", 4096), Random::new(4).permutation(4096));
    let twice_gap = "2 * count(abs(var1 - var2) > 1, state, shift(state, -1, len + 1))";
    let outcome = Solver::new(&puzzle, Program::parse(twice_gap).unwrap())
        .unwrap()
        .solve(&state, None)
        .unwrap();
    outcome.solution.unwrap().moves.iter().for_each(|step| state[..step + 2].reverse());
    assert!(state.is_sorted());
}

#[test]
fn a_goal_needs_no_expansion_and_a_limit_is_met_exactly() {
    let puzzle = puzzle("pancake", 4);
    let solver = Solver::new(&puzzle, Program::parse("-3").unwrap()).unwrap();
    assert_eq!(solver.solve(&[1, 2, 3, 4], Some(0)).unwrap().solution.unwrap().cost, 0);
    let cut_short = solver.solve(&[2, 4, 1, 3], Some(7)).unwrap();
    assert_eq!((cut_short.solution, cut_short.expanded), (Err(Unsolved::Limit), 7));
    assert!(solver.solve(&[1, 2, 2, 4], None).is_err());
}

/// IDA* as its definition has it, on the interpreter and the puzzle's own successors.
struct Plain<'a> {
    puzzle: &'a Puzzle,
    program: &'a Program,
    family: &'a PuzzleFamily,
    limit: u64,
    counts: (u64, u64),
    path: Vec<String>,
}

impl Plain<'_> {
    fn value(&self, state: &[i16]) -> i64 {
        let state: Vec<Value> = state.iter().map(|&token| token.into()).collect();
        self.program.evaluate_on(&state, Some(self.family), Rounding::Up).unwrap().as_int()
    }

    /// The least f past the bound, or else whether the search ended at a goal.
    fn visit(&mut self, state: &[i16], parent: &[i16], cost: i64, bound: i64) -> Result<i64, bool> {
        let f = cost + self.value(state);
        if f > bound {
            return Ok(f);
        }
        if self.puzzle.is_goal(state) || self.counts.0 == self.limit {
            return Err(self.puzzle.is_goal(state));
        }
        self.counts.0 += 1;
        let mut least = i64::MAX;
        for (label, step, child) in self.puzzle.successors(state).unwrap() {
            if child != parent {
                self.counts.1 += 1;
                self.path.push(label.to_owned());
                least = least.min(self.visit(&child, state, cost + i64::from(step), bound)?);
                self.path.pop();
            }
        }
        Ok(least)
    }
}

#[test]
fn kernels_search_as_the_definition_does_on_every_kind_of_puzzle() {
    let mut random = Random::new(6);
    for (name, size) in [
        ("pancake", 6),
        ("topspin", 8),
        ("burnt-pancake", 4),
        ("sliding-tile", 9),
        ("sliding-tile", 25),
        ("lrx", 5),
        ("reversals", 5),
    ] {
        let family = &PuzzleFamily::load(name).unwrap();
        let puzzle = &family.at_size(size).unwrap();
        let shipped = Program::shipped_for(family).map(|(_, program)| program.to_string());
        for text in shipped.chain((0..12).map(|_| random.program())).collect::<Vec<_>>() {
            let starts = puzzle.random_states(2, random.below(1000) as u64);
            if !assert_fast_paths_agree(puzzle, &text, &starts, 200) {
                continue;
            }
            let program = &Program::parse(&text).unwrap();
            let mut plain =
                Plain { puzzle, program, family, limit: 25, counts: (0, 0), path: Vec::new() };
            let mut bound = Ok(plain.value(&starts[0]));
            while let Ok(least) = bound {
                bound = plain.visit(&starts[0], &[], 0, least);
            }
            let found = Solver::new(puzzle, program).unwrap().solve(&starts[0], Some(25)).unwrap();
            assert_eq!((found.expanded, found.generated), plain.counts, "{text} on {name}");
            let labels = found
                .solution
                .ok()
                .map(|solution| puzzle.labels(&solution.moves).map(String::from).collect());
            assert_eq!(labels, (bound == Err(true)).then_some(plain.path), "{text} on {name}");
        }
    }
}
