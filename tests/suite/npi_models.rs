//! Model files, and what a verified one does in any build.

use std::process::Command;

use neurosketch::npi::{Halt, Model, Random, RunOptions};
use rand::SeedableRng;
use serde_json::{Value, json};

use crate::npi_tasks::assert_solves;
use crate::support::{case, output, refusal};

/// A verified quicksort model of 8 units, in format version 1.
const MODEL: &str = "npi-quicksort.json";

fn load(text: &str) -> Result<Model, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    Model::load(&file).map_err(|error| error.to_string())
}

/// Builds a model's emitted program as a user would, and checks it on random inputs.
pub fn assert_emits_a_clean_program(model: &Model) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("controller.rs"), model.emit().unwrap()).unwrap();
    let succeed = |program: &str, arguments: &[&str]| {
        let run = Command::new(program).args(arguments).current_dir(&folder).output().unwrap();
        let [stdout, stderr] =
            [run.stdout, run.stderr].map(|text| String::from_utf8(text).unwrap());
        assert!(run.status.success() && stderr.is_empty(), "{program}: {stdout}{stderr}");
        stdout
    };
    succeed("rustfmt", &["--check", "controller.rs"]);
    succeed("rustfmt", &["--check", "--edition=2024", "controller.rs"]);
    succeed("rustc", &["--edition=2024", "--crate-type=lib", "--emit=metadata", "controller.rs"]);
    succeed("rustc", &["controller.rs"]);
    let binary = folder.path().join("controller");
    let random = &mut Random::seed_from_u64(3);
    for size in (1..20).chain([200]) {
        let input = model.task().random_input(size, random);
        assert_solves(
            model.task(),
            &input,
            succeed(binary.to_str().unwrap(), &[&input]).trim_end(),
        );
    }
}

#[test]
fn a_stored_controller_runs_and_emits() {
    let model = Model::load(case(MODEL)).unwrap();
    let input = model.task().random_input(1000, &mut Random::seed_from_u64(4));
    let finished = model.run(&input, RunOptions::default()).unwrap().unwrap();
    assert_solves(model.task(), &input, &finished.answer);
    let limited = RunOptions { max_steps: Some(100), ..Default::default() };
    assert_eq!(model.run(&input, limited).unwrap(), Err(Halt::StepLimit(100)));
    assert_emits_a_clean_program(&model);
}

#[test]
fn a_file_that_was_changed_is_refused() {
    let text = std::fs::read_to_string(case(MODEL)).unwrap();
    let file: Value = serde_json::from_str(&text).unwrap();
    for (path, value, cause) in [
        ("/weights/embeddings/values/0", json!(0.123), "damaged or edited"),
        ("/weights/embeddings/values/0", json!(null), "damaged"),
        ("/controller/states/0/otherwise/next", json!(999), "damaged or edited"),
        ("/style", json!("iterative"), "damaged or edited"),
        ("/task", json!("addition"), "damaged or edited"),
        ("/version", json!(2), "format version 2"),
        ("/format", json!("other"), "not a model file"),
    ] {
        let mut edited = file.clone();
        *edited.pointer_mut(path).unwrap() = value;
        let message = load(&edited.to_string()).err().unwrap();
        assert!(message.contains(cause), "{path}: {message}");
    }
    assert!(load(&text[..text.len() / 2]).err().unwrap().contains("truncated"));
    for foreign in ["", "[1, 2]", "\0\u{1}PK"] {
        assert!(load(foreign).err().unwrap().contains("not a model file"));
    }
    let reformatted = format!("\u{feff}{file:#}").replace('\n', "\r\n");
    assert!(load(&reformatted).unwrap().controller_states().is_some());
}

#[test]
fn other_weights_lose_the_controller() {
    let model = Model::load(case(MODEL)).unwrap();
    let other = model.with_weights(model.weights().clone());
    assert_eq!(other.controller_states(), None);
    assert!(other.emit().unwrap_err().to_string().contains("not verified"));
}

#[test]
fn the_command_line_runs_traces_and_refuses() {
    let model = case(MODEL);
    assert_eq!(output(&["npi", "run", model.to_str().unwrap(), "-3 1 -4"]), "-4 -3 1\n");
    let trace = output(&["npi", "reference", "addition", "1+2", "--trace"]);
    let expected = "ADD\n  ADD1\n    WRITE OUT 3\n  LSHIFT\n    PTR INP1 LEFT\n    PTR INP2 LEFT\n    \
                    PTR CARRY LEFT\n    PTR OUT LEFT\n  ADD\n3\n";
    assert_eq!(trace, expected);
    assert!(refusal(&["npi", "reference", "topological-sort", "1>2 2>1"]).contains("cycle"));
}

#[cfg(not(feature = "torch"))]
#[test]
fn verifying_says_how_to_get_libtorch() {
    assert!(refusal(&["npi", "verify", case(MODEL).to_str().unwrap()]).contains("cargo-torch"));
}
