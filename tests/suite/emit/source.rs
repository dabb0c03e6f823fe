//! What emitted source looks like, and the commands that write code.

use std::process::Command;

use neurosketch::{EmitOptions, Language, Program};

use super::Workshop;
use crate::random::Random;
use crate::support::{output, refusal};

const LANGUAGES: [Language; 3] = [Language::Rust, Language::C, Language::Python];

#[test]
fn rust_is_formatted() {
    let (workshop, mut random) = (Workshop::new(), Random::new(2));
    let shipped = Program::shipped().map(|name| Program::load(name).unwrap());
    let found = (0..150).map(|_| Program::parse(&random.program()).unwrap());
    let mut command = "rustfmt --check --edition 2021".to_owned();
    let sources = shipped.chain(found).filter_map(|program| program.emit(Language::Rust).ok());
    for (number, source) in sources.enumerate() {
        workshop.write(&format!("h{number}.rs"), source);
        command += &format!(" h{number}.rs");
    }
    assert!(command.contains("h140.rs"));
    workshop.run(&command, "");
    workshop.run(&command.replace("2021", "2024"), "");
}

#[test]
fn neighbours_cost_no_division_and_no_vector() {
    for name in ["gap", "abs-gap"] {
        let source = output(&["emit", name]);
        assert!(!source.contains(['%']) && !source.contains("Vec") && !source.contains("wrap"));
        assert_eq!(source.matches("fn ").count(), 1, "{source}");
    }
}

#[test]
fn notes_stay_inside_the_comment() {
    let workshop = Workshop::new();
    let hostile = "coding: utf-16 */\rboom(\n\u{202e}\0\u{2028}boom(\u{c} ???/\nends \\ ";
    for (language, file, check) in [
        (Language::Rust, "h.rs", "rustc --crate-type lib --emit metadata -D warnings h.rs"),
        (Language::C, "h.c", "cc -std=c99 -Wall -Wextra -Werror -fsyntax-only h.c"),
        (Language::Python, "h.py", "python3 h.py"),
    ] {
        let notes = vec!["A proved bound.".to_owned(), hostile.to_owned()];
        let options = EmitOptions { language, notes, ..Default::default() };
        let source = Program::load("gap").unwrap().emit_with(&options).unwrap();
        assert!(source.contains(" A proved bound.\n"));
        workshop.write(file, source);
        workshop.run(check, "");
    }
}

#[test]
fn long_programs_are_emitted_in_short_lines() {
    let chain = "let a = 0;".to_owned() + &"let a = a + state[2];".repeat(10_000) + "a";
    let workshop = Workshop::new();
    for (text, value) in [("len + ".repeat(100_000) + "1", "200001\n"), (chain, "10000\n")] {
        let program = Program::parse(&text).unwrap();
        let sources = LANGUAGES.map(|language| program.emit(language).unwrap());
        assert!(sources.iter().flat_map(|source| source.lines()).all(|line| line.len() <= 100));
        assert_eq!(
            workshop.run("python3 -", &format!("{}print(heuristic([2, 1]))", sources[2])),
            value
        );
    }
}

#[test]
fn what_cannot_be_emitted_is_refused() {
    assert!(refusal(&["emit", "9223372036854775807 + len"]).contains("64 bits"));
    assert!(refusal(&["emit", "sum(map(?, state))"]).contains("sketch"));
    assert!(refusal(&["emit", "goal[1]", "--lang", "c"]).contains("--puzzle"));
    assert!(refusal(&["emit", "gap", "--lang", "cobol"]).contains("python"));
    let nest = |inner, depth| format!("sum(map(|x{depth}| x{} + {inner}, state))", depth - 1);
    let deep = format!("let x0 = 1; {}", (1..=21).rev().fold("x21".to_owned(), nest));
    assert!(refusal(&["emit", &deep, "--lang", "python"]).contains("limit of 20"));
}

#[test]
fn a_puzzle_s_parameters_and_goal_are_built_in() {
    let options = ["--lang", "python", "--puzzle", "topspin", "--param", "window=6", "--raw"];
    let source = output(&[&["emit", "window * goal[state[1]] / 8.0"], &options[..]].concat());
    let script = format!("{source}print(heuristic([3, 1, 2, 4, 5, 6, 7]))");
    assert_eq!(Workshop::new().run("python3 -", &script), "2.25\n");
}

#[test]
fn compile_writes_a_library_and_its_header() {
    let workshop = Workshop::new();
    let library = workshop.path("libgap.so");
    output(&["compile", "abs-gap", "-o", &library]);
    let main = "#include \"libgap.h\"\n\
                int main() { const int16_t state[] = {5, 2, 4, 1, 3}; return heuristic(state, 5) != 22; }";
    workshop.write("main.cpp", main);
    workshop.run(&format!("c++ -Wall -Wextra -Werror main.cpp {library} -o main"), "");
    workshop.run("./main", "");

    assert!(refusal(&["compile", "gap", "-o", &workshop.path("gap.exe")]).contains(".so"));
    let mut command = Command::new(env!("CARGO_BIN_EXE_neurosketch"));
    command.args(["compile", "gap", "-o", &library]).env("PATH", workshop.path("nowhere"));
    let outcome = command.output().unwrap();
    assert_eq!(outcome.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&outcome.stderr).contains("Install a C compiler"));
}
