//! Input at and past the limits, under a cap of 2 GiB on memory, and readers that go away.

use std::process::{Command, Stdio};

use itertools::Itertools;
use neurosketch::prove::Question;
use neurosketch::{Language, Program, PuzzleFamily, Solver};

use crate::support::{case, output};

const BINARY: &str = env!("CARGO_BIN_EXE_neurosketch");

/// Runs a command, whose word `FILE` is a file with these contents, and expects it to name a limit.
#[track_caller]
fn assert_refused(command: &str, contents: &str, limit: &str) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("FILE"), contents).unwrap();
    // Each thread's heap reserves address space, and macOS has no such cap.
    let script = format!("ulimit -v 2097152; RAYON_NUM_THREADS=2 exec \"$0\" {command}");
    let run =
        Command::new("sh").args(["-c", &script, BINARY]).current_dir(&folder).output().unwrap();
    let message = String::from_utf8_lossy(&run.stderr);
    assert!(run.status.code() == Some(2) && message.contains(limit), "{command}: {message:.500}");
}

#[test]
fn every_command_refuses_a_program_past_each_limit() {
    let nest = |inner, at| format!("max(map(|x{}| {inner} - x{at}, state))", at + 1);
    let product = (1..=9).map(|at| format!("x{at}")).join(" * ");
    let slow = (0..9).rev().fold(product, nest);
    for (text, limit) in [
        (" ".repeat(1 << 20) + "1", "1 MiB"),
        ("(".repeat(257) + "1" + &")".repeat(257), "256"),
        (format!("let x0 = 1; {slow}"), "10^9"),
    ] {
        for command in [
            "eval FILE --state '1 2 3 4 5 6 7 8 9 10 11 12'",
            "solve pancake FILE --size 12 --random 1",
            "compare pancake FILE --size 12 --random 1",
            "explain FILE --puzzle pancake --size 12",
            "prove pancake FILE --size 12",
            "emit FILE --solver pancake --size 12",
        ] {
            assert_refused(command, &text, limit);
        }
        if limit != "10^9" {
            for command in [
                "emit FILE",
                "compile FILE -o h.o",
                "synth pancake --sketch FILE",
                "layers FILE",
                "grammar FILE",
            ] {
                assert_refused(command, &text, limit);
            }
        }
    }
}

#[test]
fn every_command_refuses_too_many_tokens_or_moves() {
    for command in [
        "solve PUZZLE 0 --random 1",
        "compare PUZZLE 0 --random 1",
        "layers PUZZLE",
        "prove PUZZLE 0",
        "explain 0 --puzzle PUZZLE",
        "emit 0 --solver PUZZLE",
    ] {
        assert_refused(&command.replace("PUZZLE", "pancake --size 4097"), "", "4,096");
        assert_refused(&command.replace("PUZZLE", "reversals --size 449"), "", "100,000 moves");
    }
    let tokens = (1..=4097).join(",");
    assert_refused(&format!("eval gap --state {tokens}"), "", "4,096");
    for (command, contents) in [
        ("solve pancake gap --instances FILE", tokens.clone()),
        ("solve pancake gap --instances FILE", "1 ".repeat(17_000_000)),
        ("fit FILE", format!("{tokens},1")),
        ("fit FILE", "1,".repeat(17_000_000)),
        ("layers FILE", format!("goal [{tokens}]; move: swap(1, 2);")),
        ("layers FILE", format!("a:=({tokens});")),
        ("layers FILE", format!(r#"{{"generators": [[0,{tokens}]]}}"#)),
    ] {
        assert_refused(command, &contents, "4,096");
    }
}

#[test]
fn many_large_sizes_are_refused_before_they_fill_memory() {
    let sizes = (4080..4096).join(",");
    assert_refused(&format!("solve pancake gap --random 1 --size {sizes}"), "", "fewer sizes");
}

#[test]
fn a_file_without_an_end_is_refused() {
    assert_refused("eval /dev/zero --state 1", "", "1 MiB");
    assert_refused("solve pancake gap --instances - < /dev/zero", "", "500 MiB");
}

#[test]
fn fit_refuses_a_sketch_that_is_too_slow_on_its_rows() {
    let sketch = "? + sum(map(|a| sum(map(|b| sum(map(|c| a * b % c, state)), state)), state))";
    assert_refused(&format!("fit FILE --sketch '{sketch}'"), &("1,".repeat(2000) + "1"), "10^9");
}

#[test]
fn short_files_that_stand_for_vast_work_are_refused() {
    let names =
        |count: usize, form: &str| (0..count).map(|at| form.replace('#', &at.to_string())).join("");
    for (text, limit) in [
        ("- ".repeat(200_000) + "(" + &"let ".repeat(100_000), "256"),
        ("if len > 1 then 1 else ".repeat(20_000) + "(" + &"let ".repeat(100_000), "256"),
        (format!("let {} = 1; {}", "a".repeat(400_000), "b".repeat(400_000)), "not defined"),
        (format!("fn f({}) = 1; 1", names(257, "a#,")), "256 parameters"),
    ] {
        assert_refused("eval FILE --state 1", &text, limit);
    }
    for (text, limit) in [
        (names(257, "param a# = 1;") + "move: swap(1, 2);", "256 parameters"),
        (format!("move for {} j in 1..9: swap(1, 2);", names(256, "i# in 1..2,")), "256"),
        (format!("move {} for i in 1..100000: swap(1, 2);", "x".repeat(900_000)), "256 bytes"),
        (format!("move for i in 1..100000: {}flip(1);", "flip(1),".repeat(999)), "10^8"),
        (
            "require sum(map(|a| sum(map(|b| a * b % 7, index)), index)) < 0; move: flip(1);"
                .into(),
            "10^9",
        ),
        (format!("a:=({});Gen:=[{}];", (1..=4096).join(","), "a,".repeat(400_000)), "2^19"),
    ] {
        assert_refused("layers FILE --size 8", &text, limit);
    }
}

#[test]
fn nesting_up_to_the_limit_is_accepted() {
    for (open, close) in
        [("if len < 2 then 0 else ", ""), ("if len > 1 then ", " else 0"), ("-(", ")")]
    {
        let text = open.repeat(254) + "len" + &close.repeat(254);
        assert_eq!(Program::parse(&text).unwrap().evaluate(&[1, 2]).unwrap(), 2, "{open}");
    }
    let wide = "-len * -1 + (if not len < 0 then -1 else 0) + ".repeat(1000) + "0";
    assert_eq!(Program::parse(&wide).unwrap().evaluate(&[1, 2]).unwrap(), 1000);
}

/// Such programs keep their values in memory, and the prover interprets them.
#[test]
fn programs_with_many_loops_agree_in_every_back_end() {
    let chain = |start: &str, link: &str, end: &str| {
        let links = (0..250).map(|at| format!("let a = {};", link.replace('#', &at.to_string())));
        format!("let a = {start}; {} {end}", links.format(""))
    };
    let inner = (0..100).map(|at| format!("count(|y| y * {at} % 7 > x, state)")).join(" + ");
    let family = PuzzleFamily::load("pancake").unwrap();
    let puzzle = family.at_size(5).unwrap();
    for text in [
        chain("0", "a + sum(map(abs(var1 - #), state, index)) * state[# % 5 + 1]", "a"),
        chain("0.5", "if any(var1 > a, state) then a + max(map(var1 * 0.#, state)) else 0.25", "a"),
        chain("state", "map((var1 * 3 + var2 + #) % 11, a, neighbor(a, 1))", "sum(a) + a[2]"),
        chain("state", "inverse(neighbor(a, lis(a)))", "a[1] - a[len]"),
        format!("sum(map(|x, i| i * ({inner}), state, index))"),
    ] {
        let program = Program::parse(&text).unwrap();
        let (compiled, states) = (program.compile(5).unwrap(), puzzle.random_states(8, 0));
        let values = states.iter().map(|state| compiled.call(state).unwrap()).collect_vec();
        assert_eq!(values, program.evaluate_all(&states).unwrap(), "{text:.100}");
        assert!(Solver::new(&puzzle, &program).unwrap().solve(&states[0], Some(5)).is_ok());
        assert!(program.emit(Language::C).unwrap().len() < 30 * text.len(), "{text:.100}");

        let question = Question { size: Some(5), claim: Some("h != h"), search: true };
        let found = program.prove(&family, &question).unwrap().counterexample.unwrap();
        assert_eq!(found.h, compiled.call(&found.state).unwrap());
    }
}

#[test]
fn a_closed_pipe_ends_every_command_quietly() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("rows.csv"), "1,2,3\n2,2,4\n5,1,6\n").unwrap();
    std::fs::copy(case("npi-quicksort.json"), folder.path().join("model")).unwrap();
    // Bubble sort takes ten billion steps on this.
    std::fs::write(folder.path().join("long"), "1 ".repeat(100_000)).unwrap();
    for command in [
        "--help",
        "completions bash",
        "eval gap --state 1",
        "solve pancake gap --size 5 --random 500",
        "solve pancake gap --size 5 --random 500 --json",
        "solve pancake gap --size 5 --random 500 --csv",
        "compare pancake gap --size 5 --random 500 --csv",
        "explain gap --puzzle pancake --size 5 --ir",
        "emit gap --solver pancake",
        "compile gap -o gap.o",
        "prove pancake gap --size 5",
        "layers pancake --size 5",
        "grammar thesis",
        "fit rows.csv --sketch sum(map(?,state))",
        "synth pancake --sketch sum(map(?,state,index)) --body-size 1 --largest-size 6 --test-size 6",
        "npi tasks",
        "npi emit model",
        "npi run model 1 --trace",
        "npi reference bubble-sort long --trace",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut run = Command::new(BINARY);
        run.args(command.split(' ')).current_dir(&folder).stdin(Stdio::null());
        let status = run.stderr(writer.try_clone().unwrap()).stdout(writer).status().unwrap();
        assert_eq!(status.code(), Some(0), "{command}");
    }
}

#[test]
fn completions_name_every_command() {
    let help = output(&["--help"]);
    let commands = help.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap();
    let names = commands.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let names = names.filter(|name| !name.is_empty()).collect_vec();
    assert!(names.contains(&"synth"));
    for shell in ["bash", "zsh", "fish"] {
        let script = output(&["completions", shell]);
        assert!(names.iter().all(|name| script.contains(name)), "{shell}");
    }
}
