//! Every back end for other programs, against the interpreter, on one set of programs and states.

use std::fmt::Write;
use std::sync::LazyLock;

use itertools::Itertools;
use neurosketch::{EmitOptions, Language, Program, PuzzleFamily, Rounding, Value};

use super::Workshop;
use crate::language::known_values;
use crate::random::Random;

/// What random programs seldom reach: lists, guards, the heap, wide integers and carried neighbours.
const CORNERS: [&str; 15] = [
    "7",
    "count(var1 != var2, state, goal) + goal[state[1]] * lis(goal) + sum(neighbor(inverse(goal), 2))",
    "sum(map(var1 * var1 * var1 * var1 * var2, state, neighbor(state, -1)))",
    "len * len * len * len * len * len + state[3]",
    "9223372036854775807 - state[1]",
    "sum(map(|a| sum(map(|b| sum(map(|c| a * b % c, state)), state)), state))",
    "sum(inverse(inverse(inverse(inverse(inverse(inverse(inverse(state)))))))) + lis(index - state)",
    "sum(map(var1 * var2 - var3, state, shift(state, 1, -len), neighbor(state, 1)))",
    "max(map(var1 * var2 - var3, state, neighbor(state, -1), neighbor(state, 1)))",
    "sum(map(0.1 * var1 + 0.7 * var2, state, neighbor(state, -1)))",
    "sum(map(var1 * 1000.3 % (var2 / 7.0), state, index - state))",
    "let v = map(var1 * 0.3 + lis(map(|x| x % var1, index)), state); v[state[1]] + sum(neighbor(v, 1) - v)",
    "index[state[1]] + neighbor(state, 2)[1] + (state - index)[len - 1] + state[5000]",
    "count(var1 < 100000 and var1 == var1 or not abs(var1) >= 0, state) + -(-len) - isqrt(state[1])",
    "if (if state[1] < 2 then len > 2 else state[2] > 0) then abs(if len > 3 then -2 else 4) else 1",
];

/// Its goal is a list, as an imported puzzle's is.
static PUZZLE: LazyLock<PuzzleFamily> =
    LazyLock::new(|| PuzzleFamily::parse("goal [3, -1, 2, 2, 9]; move: swap(1, 2);").unwrap());

struct Case {
    program: Program,
    rounding: Rounding,
    states: Vec<Vec<i16>>,
}

impl Case {
    fn source(&self, language: Language) -> String {
        let (rounding, puzzle) = (self.rounding, Some(&*PUZZLE));
        let options = EmitOptions { language, rounding, puzzle, notes: Vec::new() };
        self.program.emit_with(&options).unwrap()
    }

    /// What a driver prints for each state: the interpreter's value within the stated limits.
    fn expected(&self) -> impl Iterator<Item = String> {
        let source = self.source(Language::Python);
        let limits = source.lines().find(|line| line.contains("Raises ValueError")).unwrap();
        let numbers = limits.split([' ', '.']).filter_map(|word| word.parse::<i16>().ok());
        let (max_len, low, high) = numbers.collect_tuple().unwrap();
        self.states.iter().map(move |state| {
            if state.len() > max_len as usize || state.iter().any(|t| !(low..=high).contains(t)) {
                return "refused".to_owned();
            }
            let state = state.iter().map(|&token| token.into()).collect_vec();
            match state.is_empty() {
                true => "0".to_owned(),
                false => {
                    match self.program.evaluate_on(&state, Some(&PUZZLE), self.rounding).unwrap() {
                        Value::Real(real) => (real + 0.0).to_bits().cast_signed().to_string(),
                        integer => integer.to_string(),
                    }
                }
            }
        })
    }
}

static CASES: LazyLock<Vec<(Case, Vec<String>)>> = LazyLock::new(|| {
    let mut random = Random::new(std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap()));
    let known = known_values().into_iter().map(|(text, state, _)| (text, state)).into_group_map();
    let corners = CORNERS.map(str::to_owned);
    let others = corners.into_iter().chain((0..80).map(|_| random.program())).collect_vec();
    let others = others.into_iter().map(|text| (text, Vec::new()));
    let mut cases = Vec::new();
    for (number, (text, mut states)) in others.chain(known.into_iter().sorted()).enumerate() {
        let program = Program::parse(&text).unwrap();
        let extremes = vec![i16::MIN, i16::MAX, -1, 0, i16::MAX, i16::MIN, 1];
        states.extend([vec![], vec![1], random.vector(2), random.vector(11), extremes]);
        states.push(random.permutation(19));
        if number < CORNERS.len() {
            states.push(vec![1; 4097]);
            states.extend((!text.contains("map(|")).then(|| random.permutation(4096)));
        }
        let is_real = program.to_string().contains('.');
        for rounding in [Rounding::Up, Rounding::Raw].into_iter().take(1 + usize::from(is_real)) {
            let case = Case { program: program.clone(), rounding, states: states.clone() };
            let expected = case.expected().collect();
            cases.push((case, expected));
        }
    }
    cases
});

fn cases() -> impl Iterator<Item = (usize, &'static Case)> {
    CASES.iter().map(|(case, _)| case).enumerate()
}

/// Runs a driver on the states of the cases that are `chosen`.
fn check(workshop: &Workshop, driver: &str, chosen: impl Fn(&Case) -> bool) {
    let (mut input, mut expectations) = (String::new(), Vec::new());
    for (number, (case, expected)) in CASES.iter().enumerate().filter(|(_, it)| chosen(&it.0)) {
        for (state, expected) in case.states.iter().zip(expected) {
            let tokens: String = state.iter().map(|token| format!(" {token}")).collect();
            writeln!(input, "{number} {}{tokens}", state.len()).unwrap();
            expectations.push((case, state, expected));
        }
    }
    let output = workshop.run(driver, &input);
    for (found, (case, state, expected)) in output.lines().zip_eq(expectations) {
        assert_eq!(found, expected, "{driver}: {} on {state:?}", case.program);
    }
}

#[test]
fn no_known_value_is_refused() {
    for (text, state, value) in known_values() {
        let (program, states) = (Program::parse(&text).unwrap(), vec![state]);
        let case = Case { program, rounding: Rounding::Up, states };
        assert_eq!(case.expected().collect_vec(), [value.to_string()], "{text}");
    }
}

#[test]
fn rust_agrees_with_the_interpreter() {
    let workshop = Workshop::new();
    let mut source = include_str!("../../emit/driver.rs").to_owned();
    for (number, case) in cases() {
        writeln!(source, "mod h{number} {{\n{}}}", case.source(Language::Rust)).unwrap();
    }
    let calls = cases().map(|(number, _)| format!("|state| h{number}::heuristic(state).word()"));
    writeln!(source, "const FUNCTIONS: &[fn(&[i16]) -> i64] = &[{}];", calls.format(", ")).unwrap();
    workshop.write("main.rs", source);
    // Unoptimised, so that an overflow would panic, and in rustc's default edition of 2015.
    workshop.run("rustc -D warnings main.rs", "");
    check(&workshop, "./main", |_| true);
}

/// The C driver, for functions that are named after their cases.
fn c_driver(functions: impl Iterator<Item = (usize, String)>) -> String {
    let (mut source, mut calls) = (include_str!("../../emit/driver.c").to_owned(), String::new());
    for (number, text) in functions {
        // Each file's functions get names of their own.
        let heads = text.lines().filter(|line| line.starts_with(['s', 'i', 'd']));
        let names = heads.filter_map(|head| head.split_once(['(', '['])?.0.rsplit(' ').next());
        let (defines, undefines): (String, String) = names
            .map(|name| (format!("#define {name} {name}{number}\n"), format!("#undef {name}\n")))
            .unzip();
        source += &format!("{defines}{text}{undefines}");
        let word = if text.contains("double heuristic") { "word" } else { "" };
        calls += &format!("case {number}: return {word}(heuristic{number}(state, len));\n");
    }
    let head = "static int64_t call(int number, const int16_t *state, size_t len)";
    format!("{source}{head} {{ switch (number) {{ {calls} default: abort(); }} }}\n")
}

#[test]
fn c_and_cpp_agree_with_the_interpreter() {
    let workshop = Workshop::new();
    workshop.write("main.c", c_driver(cases().map(|(at, case)| (at, case.source(Language::C)))));
    for compiler in ["cc -std=c99 -pedantic -ftrapv", "c++ -x c++ -O2 -march=native"] {
        workshop.run(&format!("{compiler} -Wall -Wextra -Werror main.c -o main"), "");
        check(&workshop, "./main", |_| true);
    }
}

#[test]
fn python_agrees_with_the_interpreter() {
    let workshop = Workshop::new();
    for (number, case) in cases() {
        workshop.write(&format!("h{number}.py"), case.source(Language::Python));
    }
    workshop.write("driver.py", include_str!("../../emit/driver.py"));
    check(&workshop, "python3 -W error driver.py", |_| true);
}

#[test]
fn object_files_agree_with_the_interpreter() {
    let (workshop, is_rounded) = (Workshop::new(), |case: &Case| case.rounding == Rounding::Up);
    let mut files = String::new();
    let headers = cases().filter(|(_, case)| is_rounded(case)).map(|(number, case)| {
        let mut object = case.program.compile_object(Some(&PUZZLE)).unwrap();
        // One program links them all, so each exports another name of the same length.
        let name = format!("h{number:08}");
        while let Some(at) = object.code.windows(9).position(|bytes| bytes == b"heuristic") {
            object.code[at..at + 9].copy_from_slice(name.as_bytes());
        }
        workshop.write(&format!("{name}.o"), &object.code);
        write!(files, " {name}.o").unwrap();
        let header = object.header.replace("#pragma once", "");
        (number, format!("#define heuristic{number} {name}\n{header}"))
    });
    workshop.write("main.c", c_driver(headers));
    workshop.run(&format!("cc -Wall -Wextra -Werror -fPIE -pie main.c{files} -lm -o main"), "");
    check(&workshop, "./main", is_rounded);
}
