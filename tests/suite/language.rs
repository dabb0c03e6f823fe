//! The heuristic language. Each file in `tests/language` is a test: those in `run` state their
//! values, and those in `fail` the faults that must be reported.

use std::fs;

use neurosketch::{Error, Program};

use crate::support::{case, output, refusal, tokens};

fn files(folder: &str) -> Vec<(String, String)> {
    let folder = case("../language").join(folder);
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.display().to_string(), fs::read_to_string(path).unwrap())).collect()
}

/// Programs, states and values: the reference table, then each `//= state -> value` line in `run`.
pub fn known_values() -> Vec<(String, Vec<i16>, i64)> {
    let mut rows = Vec::new();
    for line in fs::read_to_string(case("values.tsv")).unwrap().lines().skip(1) {
        let [text, state, value] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        rows.push((text.to_owned(), tokens(state), value.parse().unwrap()));
    }
    for (_, text) in files("run") {
        for claim in text.lines().filter_map(|line| line.strip_prefix("//= ")) {
            let (state, value) = claim.split_once(" -> ").unwrap();
            rows.push((text.clone(), tokens(state), value.parse().unwrap()));
        }
    }
    rows
}

#[test]
fn the_interpreter_gives_the_known_values() {
    for (text, state, value) in known_values() {
        assert_eq!(Program::parse(&text).unwrap().evaluate(&state).unwrap(), value, "{text}");
    }
}

#[test]
fn printed_programs_parse_back() {
    for (text, ..) in known_values() {
        let program = Program::parse(&text).unwrap();
        assert_eq!(Program::parse(&program.to_string()).unwrap(), program, "{text}");
    }
}

#[test]
fn faults_are_reported_on_their_lines_with_a_fix() {
    for (path, text) in files("fail") {
        let outcome = Program::parse(&text).and_then(|program| program.evaluate(&[3, 1, 2]));
        let Err(Error::Source(diagnostics)) = outcome else { panic!("{path}: {outcome:?}") };
        let lines = text.lines().enumerate();
        let expected: Vec<_> =
            lines.filter_map(|(at, line)| Some((at, line.split_once("//! ")?.1))).collect();
        assert_eq!(diagnostics.faults().len(), expected.len(), "{path}: {diagnostics}");
        for (fault, (line, words)) in diagnostics.faults().iter().zip(expected) {
            assert_eq!(
                text[..fault.span.start].matches('\n').count(),
                line,
                "{path}: {diagnostics}"
            );
            let said = format!("{}: {}", fault.message, fault.help.as_ref().unwrap());
            assert!(said.contains(words), "{path}: `{said}` lacks `{words}`");
        }
    }
}

#[test]
fn long_programs_run_and_deep_ones_are_refused() {
    let value = |text: String| Program::parse(&text)?.evaluate(&[2, 1]);
    assert_eq!(value("len + ".repeat(100_000) + "1").unwrap(), 200_001);
    assert_eq!(
        value("let a = 0;".to_owned() + &"let a = a + state[2];".repeat(10_000) + "a").unwrap(),
        10_000
    );
    let stored = "let a = state;".to_owned()
        + &"let a = map(max(var1, var2), a, neighbor(a, 1));".repeat(10_000);
    assert_eq!(value(stored + "sum(a)").unwrap(), 4);
    assert_eq!(value("abs(".repeat(256) + "len" + &")".repeat(256)).unwrap(), 2);
    for deep in ["(".repeat(257) + "1" + &")".repeat(257), "- ".repeat(100_000) + "len"] {
        assert!(value(deep).unwrap_err().to_string().contains("256"));
    }
    let doubling = "fn f(x) = x + 1;".to_owned() + &"fn f(x) = f(f(x));".repeat(60) + "f(len)";
    assert!(value(doubling).unwrap_err().to_string().contains("limit"));
    assert!(value(" ".repeat(1 << 20) + "1").unwrap_err().to_string().contains("1 MiB"));
}

#[test]
fn a_slow_program_is_refused_before_it_runs() {
    let cubic = "sum(map(|a| sum(map(|b| sum(map(|c| a * b % c, state)), state)), state))";
    let error = Program::parse(cubic).unwrap().evaluate(&[1; 4096]).unwrap_err();
    assert!(error.to_string().contains("10^9"));
}

#[test]
fn eval_takes_any_numbers_and_suggests_names() {
    assert_eq!(output(&["eval", "abs-gap", "--state", "5 2 4 1 3"]), "22\n");
    assert_eq!(output(&["eval", "-sum(state)", "--state", "-1.5, 0.25", "--raw"]), "1.25\n");
    assert_eq!(
        output(&["eval", "window * goal[2]", "--state", "9 9 9 9 9", "--puzzle", "topspin"]),
        "8\n"
    );
    assert!(refusal(&["eval", "abs-gpa", "--state", "1"]).contains("Did you mean `abs-gap`"));
    assert!(
        refusal(&["eval", "heuristics/gap.huer", "--state", "1"]).contains("`heuristics/gap.heur`")
    );
    assert!(refusal(&["eval", "nothing-alike", "--state", "1"]).contains("no file or shipped"));
    assert!(refusal(&["eval", "gap", "--state", "1 two"]).contains("`two`"));
}

#[test]
fn a_word_in_the_wrong_place_gets_a_hint() {
    assert!(refusal(&["prove", "gap", "pancake"]).contains("That is a heuristic"));
    let run = tempfile::tempdir().unwrap();
    fs::write(run.path().join("best.heur"), "1").unwrap();
    let hint = |word: &std::path::Path| refusal(&["eval", word.to_str().unwrap(), "--state", "1"]);
    assert!(hint(run.path()).contains("/best.heur`?"));
    assert!(hint(&run.path().join("bset")).contains("/best.heur`?"));
    assert!(!hint(&run.path().join("gas")).contains("best.heur"));
}
