//! Running the command line from tests.

use std::path::PathBuf;
use std::process::Command;

pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn run(arguments: &[&str]) -> Run {
    let output = Command::new(env!("CARGO_BIN_EXE_neurosketch")).args(arguments).output().unwrap();
    Run {
        status: output.status.code().expect("neurosketch was killed by a signal"),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

/// The standard output of a command that must succeed.
pub fn output(arguments: &[&str]) -> String {
    let run = run(arguments);
    assert_eq!(run.status, 0, "{arguments:?}: {}", run.stderr);
    run.stdout
}

/// The message of a command that must refuse its input.
pub fn refusal(arguments: &[&str]) -> String {
    let run = run(arguments);
    assert_eq!(run.status, 2, "{arguments:?}: {}{}", run.stdout, run.stderr);
    run.stderr
}

/// A file in `tests/cases`.
pub fn case(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "cases", name].iter().collect()
}

pub fn tokens(text: &str) -> Vec<i16> {
    text.split_whitespace().map(|token| token.parse().unwrap()).collect()
}
