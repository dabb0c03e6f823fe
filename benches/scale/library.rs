//! Each entry point of the library on a small input and on a large one. Those that a command merely
//! wraps, such as `synthesize`, `fit` and `layers`, are timed as that command.

use std::hint::black_box;

use cpu_time::ProcessTime;
use neurosketch::{Dataset, Grammar, Instance, Language, Program, PuzzleFamily, Solver};

use crate::commands::rows;
use crate::process::duration;

/// The CPU time of one call, from as many as fit in a twentieth of a second.
fn time<T>(mut call: impl FnMut() -> T) -> String {
    let (clock, mut calls) = (ProcessTime::now(), 0);
    while clock.elapsed().as_secs_f64() < 0.05 {
        let batch = calls.max(1);
        (0..batch).for_each(|_| drop(black_box(call())));
        calls += batch;
    }
    duration(clock.elapsed().as_secs_f64() / f64::from(calls))
}

/// Prints a row for each call that `measure` times.
fn compare<const N: usize>(
    unit: &str,
    sizes: [usize; 2],
    measure: impl Fn(usize) -> [(&'static str, String); N],
) {
    let [small, large] = sizes.map(measure);
    for ((name, small), (_, large)) in small.iter().zip(large) {
        println!("| `{name}` | {}, {} {unit} | {small} | {large} |", sizes[0], sizes[1]);
    }
}

pub fn run() {
    let (pancake, gap) = (PuzzleFamily::load("pancake").unwrap(), Program::load("gap").unwrap());
    println!("| call | input | small | large |\n|---|---|---|---|");
    compare("tokens", [90, 900], |size| {
        let puzzle = pancake.at_size(size).unwrap();
        let (states, compiled) = (puzzle.random_states(100, 0), gap.compile(size).unwrap());
        let (state, solver) = (&states[0], Solver::new(&puzzle, &gap).unwrap());
        [
            ("Program::evaluate", time(|| gap.evaluate(state).unwrap())),
            ("Program::evaluate_all(100 states)", time(|| gap.evaluate_all(&states).unwrap())),
            ("Program::compile", time(|| gap.compile(size).unwrap())),
            ("Compiled::call", time(|| compiled.call(state).unwrap())),
            ("Program::guarantees", time(|| gap.guarantees(&pancake, &[size]).unwrap())),
            ("PuzzleFamily::at_size", time(|| pancake.at_size(size).unwrap())),
            ("Puzzle::random_states(1)", time(|| puzzle.random_states(1, 0))),
            ("Puzzle::successors", time(|| puzzle.successors(state).unwrap())),
            ("Solver::new", time(|| Solver::new(&puzzle, &gap).unwrap())),
            ("Solver::solve(1 expansion)", time(|| solver.solve(state, Some(1)).unwrap())),
        ]
    });
    compare("terms", [100, 1000], |count| {
        let terms: String = (0..count).map(|at| format!("count(var1 > {at}, state) + ")).collect();
        let (text, moves) = (terms + "0", "move: swap(1, 2);".repeat(count));
        let program = Program::parse(&text).unwrap();
        let grammar = format!(r#"pub I: Int = {{ 1..={count}, I "+" I }};"#);
        [
            ("Program::parse", time(|| Program::parse(&text).unwrap())),
            ("Program::emit", time(|| program.emit(Language::Rust).unwrap())),
            ("Program::compile_object", time(|| program.compile_object(None).unwrap())),
            ("PuzzleFamily::parse", time(|| PuzzleFamily::parse(&moves).unwrap())),
            ("Grammar::parse", time(|| Grammar::parse(&grammar).unwrap())),
        ]
    });
    compare("rows", [10_000, 100_000], |count| {
        let [states, labelled] =
            [false, true].map(|is_labelled| rows(count, is_labelled).collect::<String>());
        let data = Dataset::parse_csv(&labelled).unwrap();
        [
            ("Instance::parse_all", time(|| Instance::parse_all(&states, &pancake, None).unwrap())),
            ("Dataset::parse_csv", time(|| Dataset::parse_csv(&labelled).unwrap())),
            ("Dataset::predictions", time(|| data.predictions(&gap).unwrap())),
        ]
    });
}
