//! Emitted Rust for GAP beside a hand-written function: `cargo bench --bench emit`.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use neurosketch::{Language, Program};

/// What a program prints for a file of states, and its CPU seconds.
fn timed(binary: &Path, argument: &str, states: &str) -> (String, f64) {
    let mut shell = Command::new("sh");
    shell.args(["-c", r#""$0" "$1" && times"#]).arg(binary).arg(argument);
    let output = shell.stdin(File::open(states).unwrap()).output().unwrap();
    let output = String::from_utf8(output.stdout).unwrap();
    let lines: Vec<&str> = output.lines().collect();
    // The last line holds the child's user time first, such as `0m1.25s`.
    let parts = lines[2].split(['m', 's']).take(2).map(|part| part.parse::<f64>().unwrap());
    (lines[0].to_owned(), parts.fold(0.0, |total, part| 60.0 * total + part))
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let (source, binary) = (folder.path().join("main.rs"), folder.path().join("main"));
    let emitted = Program::load("gap").unwrap().emit(Language::Rust).unwrap();
    fs::write(&source, include_str!("baselines/emitted_function.rs").to_owned() + &emitted)
        .unwrap();
    for flags in [&["-O"][..], &["-O", "-Ctarget-cpu=native"]] {
        let status = Command::new("rustc").args(flags).arg("-o").args([&binary, &source]).status();
        assert!(status.unwrap().success());
        for size in [20, 90] {
            let states = format!("{}/tests/cases/pancake-{size}.txt", env!("CARGO_MANIFEST_DIR"));
            let [theirs, ours] = ["by-hand", "emitted"].map(|which| timed(&binary, which, &states));
            assert_eq!(ours.0, theirs.0);
            let (flags, ratio) = (flags.join(" "), theirs.1 / ours.1);
            println!("{flags}, {size} tokens: {ratio:.2}x the speed of the hand-written function");
        }
    }
}
