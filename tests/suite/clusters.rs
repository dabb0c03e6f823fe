//! Shards, their merge, and Slurm.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use neurosketch::settings::Refinement;
use neurosketch::{Run, Settings, Shard, Shards, Synthesis};
use tempfile::tempdir;

use crate::long_runs::{NEIGHBOURS, pancake, results, synth, text, tiny, words};
use crate::support::{output, refusal};

/// Runs the first search once and then every shard, and gives their folders.
fn shards(home: &Path, settings: &Settings, count: u32) -> Vec<PathBuf> {
    let open = |folder: &Path, shard| Run::open(folder, &pancake(), settings, shard).unwrap();
    open(&home.join("sketches"), None).rank_sketches(&|_| {}).unwrap();
    let run = |number| {
        let folder = home.join(format!("shard-{number}"));
        let run = open(&folder, Some(Shard::new(number, count).unwrap()));
        run.with_sketches_from(&home.join("sketches")).unwrap().search_shard(&|_| {}).unwrap();
        folder
    };
    (1..=count).rev().map(run).collect()
}

fn merged(home: &Path, settings: &Settings, count: u32) -> Synthesis {
    let shards = Shards::read(&shards(home, settings, count)).unwrap();
    shards.merge(&home.join("merged"), &|_| {}).unwrap()
}

#[test]
fn merged_shards_give_exactly_the_unsharded_files() {
    let wide = r#"grammar = '''pub I: Int = { "sum" "(" "map" "(" F "," "state" ")" ")" };
        #[neural] F: Int = { "var1", "var2", "2", "40000", F "-" F, F "*" F, F "%" F, "abs" "(" F ")",
                             "if" B "then" F "else" F };
        B: Bool = { F "<" F };'''"#;
    for (changes, count) in [
        ("sketches = 3\nheuristics = 12".to_owned(), 3),
        (format!("sketch = '{NEIGHBOURS}'\nbody_size = 6\nheuristics = 12"), 5),
        (format!("sketch = '{NEIGHBOURS}'\n{wide}\nbody_size = 8\nseed = 5"), 4),
        (format!("sketch = '{NEIGHBOURS}'\nbody_size = 6\ncandidates = 2000"), 2),
        (format!("sketch = '{NEIGHBOURS}'\nbody_size = 1"), 20),
        (format!("sketch = '{NEIGHBOURS}'\nbody_size = 4\nenumerator = 'top-down'"), 2),
        (format!("sketch = '{NEIGHBOURS} - sum(map(?, state, index))'\ncandidates = 3000"), 3),
        (format!("sketch = '{NEIGHBOURS}'\nmax_factor = 2\nsurvivors = 4\nheuristics = 1"), 2),
        ("sketch = 'sum(map(?(0.5 * var1, var2), state, index))'\nbody_size = 3".to_owned(), 3),
        ("sketch = 'gap'".to_owned(), 2),
        ("method = 'bus'\ncandidates = 40_000\nsurvivors = 4".to_owned(), 2),
    ] {
        let (settings, home) = (tiny(&changes), tempdir().unwrap());
        let whole = home.path().join("whole");
        Run::open(&whole, &pancake(), &settings, None).unwrap().synthesize(&|_| {}).unwrap();
        merged(home.path(), &settings, count);
        assert_eq!(results(&home.path().join("merged")), results(&whole), "{changes}");
    }
}

#[test]
fn a_shard_with_more_than_its_part_of_the_leaders_is_done_again() {
    // These bodies are 0 at all points but one, so most of them fall to one shard.
    let grammar = r#"grammar = '''pub I: Int = { "sum" "(" "map" "(" F "," "state" ")" ")" }; C: Int = { 1..=6 };
        #[neural] F: Int = { "at" "(" <a:C> "," <b:C> ")" => if var1 == a and var2 == b then -3 else 0 };'''"#;
    let changes = format!("sketch = '{NEIGHBOURS}'\n{grammar}\nsurvivors = 36\nheuristics = 36");
    let (mut settings, home) = (tiny(&changes), tempdir().unwrap());
    settings.rungs.truncate(1);
    let has_filled = std::sync::OnceLock::new();
    let watch = |status: neurosketch::results::Status| {
        _ = status.stage.starts_with("filling").then(|| has_filled.set(()))
    };
    let shards = Shards::read(&shards(home.path(), &settings, 12)).unwrap();
    let merged = shards.merge(&home.path().join("merged"), &watch).unwrap();
    let whole = neurosketch::synthesize(&pancake(), &settings).unwrap();
    assert!(has_filled.get().is_some());
    assert_eq!(serde_json::to_value(merged).unwrap(), serde_json::to_value(whole).unwrap());
}

#[test]
fn the_default_search_shards() {
    let mut settings = tiny(&format!("sketch = '{NEIGHBOURS}'\nbody_size = 3\nsurvivors = 4"));
    let mut refinement = Refinement::default();
    (refinement.effort, refinement.largest_size) = (0.0002, Some(6));
    settings.refinement = Some(refinement);
    let [one, two] = [1, 2].map(|count| merged(tempdir().unwrap().path(), &settings, count));
    assert!(two.candidates >= one.candidates);
    assert_eq!(two.heuristics[0].test.unwrap().solved, two.test.instances);
}

#[test]
fn a_missing_repeated_unfinished_or_mismatched_shard_is_named() {
    let home = tempdir().unwrap();
    let at = |name: &str| home.path().join(name);
    let shard = |name: &str, shard: &str, seed: &str| {
        let options = ["--sketch", NEIGHBOURS, "--body-size=3", "--shard", shard, "--seed", seed];
        output(&words(&synth(&at(name), &options)));
    };
    for (name, part, seed) in [
        ("a", "1/3", "0"),
        ("b", "2/3", "0"),
        ("c", "3/3", "0"),
        ("seed", "1/3", "7"),
        ("of-4", "3/4", "0"),
    ] {
        shard(name, part, seed);
    }
    let settings = tiny(&format!("sketch = '{NEIGHBOURS}'\nbody_size = 3"));
    Run::open(&at("begun"), &pancake(), &settings, Some("3/3".parse().unwrap())).unwrap();
    let merge = |names: &[&str], out: &str| {
        let folders = names.iter().map(|name| text(&at(name)).to_owned());
        let end = ["--out".to_owned(), text(&at(out)).to_owned()];
        ["merge".to_owned()].into_iter().chain(folders).chain(end).collect::<Vec<_>>()
    };
    for (names, cause) in [
        (&["a", "c"][..], "shard 2/3 is missing"),
        (&["b"], "shards 1/3, 3/3 are missing"),
        (&["a", "b", "c", "b"], "shard 2/3 is repeated"),
        (&["seed", "b", "c"], "seed does not match shard 2/3"),
        (&["seed", "b", "c"], "seed is 7, not 0"),
        (&["a", "b", "of-4"], "shard 3/4 in"),
        (&["a", "b", "begun"], "begun has not finished"),
        (&["a", "b", "."], "holds no shard"),
        (&["a", "b", "nowhere"], "nowhere: No such file"),
    ] {
        let message = refusal(&words(&merge(names, "merged")));
        assert!(message.contains(cause) && !at("merged").exists(), "{message}");
    }
    assert!(refusal(&words(&merge(&["a", "b", "c"], "a"))).contains("it is shard 1/3"));
    assert!(output(&words(&merge(&["c", "a", "b"], "merged"))).contains("abs-gap (known)"));
    for bad in ["0/3", "4/3", "1/0", "3"] {
        assert!(refusal(&words(&synth(&at("bad"), &["--shard", bad]))).contains("shard"));
    }
    assert!(
        refusal(&words(&synth(&at("bad"), &["--shard=1/2", "--method=near"]))).contains("near")
    );
    let stolen = synth(&at("bad"), &["--sketches-from", text(&at("a")), "--shard=1/2"]);
    assert!(refusal(&words(&stolen)).contains("other settings"));
}

const ODD_NAME: &str = "a b'c\"$(touch ran)`touch ran`; #\\ %j é";

/// A puzzle with an odd name, and the files that one process gives for it.
fn odd_run(home: &Path, options: &[&str]) -> (PathBuf, PathBuf) {
    let (puzzle, whole) = (home.join(format!("{ODD_NAME}.puzzle")), home.join("whole"));
    std::fs::write(&puzzle, pancake().text()).unwrap();
    output(&words(&synth(&whole, &[&[text(&puzzle)], options].concat())));
    (puzzle, whole)
}

#[cfg(unix)]
#[test]
fn the_scripts_run_without_slurm_and_names_stay_text() {
    let home = tempdir().unwrap();
    let (puzzle, whole) = odd_run(home.path(), &[]);
    let folder = home.path().join(format!("{ODD_NAME}\n#SBATCH --hold\ntouch ran"));
    let write = |more: &[&str]| synth(&folder, &[&[text(&puzzle), "--slurm=2"], more].concat());
    for bad in ["--account=a\ntouch ran", "--sbatch=qos", "--sbatch=--array=1-9"] {
        refusal(&words(&write(&[bad])));
    }
    output(&words(&write(&[
        "--account=lab",
        "--job-time=4:00:00",
        "--sbatch",
        "--comment=a \"b\" #c",
    ])));
    std::fs::remove_file(&puzzle).unwrap();
    let script = std::fs::read_to_string(folder.join("shards.sbatch")).unwrap();
    for line in ["--array=1-2", "--account=lab", "--time=4:00:00", r#"--comment="a \"b\" #c""#] {
        assert!(script.contains(&format!("\n#SBATCH {line}\n")), "{script}");
    }
    for (job, task) in [("sketches", ""), ("shards", "2"), ("shards", "1"), ("merge", "")] {
        let mut bash = Command::new("bash");
        bash.arg(folder.join(format!("{job}.sbatch"))).env("SLURM_ARRAY_TASK_ID", task);
        let end = bash.current_dir(home.path()).output().unwrap();
        assert!(end.status.success(), "{end:?}");
    }
    assert_eq!(results(&folder), results(&whole));
    assert!(!home.path().join("ran").exists() && !folder.join("ran").exists());
}

fn slurm(tool: &str, arguments: &[&str]) -> String {
    let end = Command::new(tool).args(arguments).output().unwrap();
    assert!(end.status.success(), "{tool}: {end:?}");
    String::from_utf8(end.stdout).unwrap()
}

#[test]
#[ignore = "needs the cluster that .ci/with-slurm starts"]
fn slurm_runs_the_jobs_and_a_requeued_shard_resumes() {
    assert!(std::env::var_os("NEUROSKETCH_TEST_CLUSTER").is_some(), "run it under .ci/with-slurm");
    let home = tempdir().unwrap();
    let (puzzle, whole) = odd_run(home.path(), &["--body-size=7"]);
    let folder = home.path().join(ODD_NAME.replace('\\', ""));

    // The first attempt at shard 1 halts once it has saved some work, so that it is surely cut short.
    let halting = home.path().join("halting");
    let script = r#"#!/bin/bash
        if [ "$SLURM_ARRAY_TASK_ID.${SLURM_RESTART_COUNT:-0}" != 1.0 ]; then exec "$PROGRAM" "$@"; fi
        "$PROGRAM" "$@" --checkpoint-every 0 &
        until grep -qs /progress shard-1/checkpoint; do :; done
        kill -STOP $!
        touch halted
        wait"#;
    std::fs::write(&halting, script.replace("$PROGRAM", env!("CARGO_BIN_EXE_neurosketch")))
        .unwrap();
    slurm("chmod", &["+x", text(&halting)]);
    let comment = format!("--sbatch=--comment={ODD_NAME}");
    let options = ["--slurm=2", "--submit", "--account=lab", "--job-time=5", "--body-size=7"];
    let more = [text(&puzzle), &comment, "--shard-program", text(&halting)];
    let jobs = output(&words(&synth(&folder, &[&options[..], &more].concat())));
    let array = jobs.lines().find_map(|line| line.strip_prefix("shards: job ")).unwrap();

    let start = Instant::now();
    let await_file = |name: &str| {
        while !folder.join(name).exists() {
            assert!(
                start.elapsed().as_secs() < 120,
                "no {name}: {}",
                slurm("scontrol", &["show", "job"])
            );
            std::thread::sleep(Duration::from_millis(100));
        }
    };
    await_file("halted");
    let first = format!("{array}_1");
    let job = slurm("scontrol", &["show", "job", &first]);
    for field in ["Account=lab", "TimeLimit=00:05:00", &format!("Comment={ODD_NAME}")] {
        assert!(job.contains(field), "{job}");
    }
    slurm("scontrol", &["requeue", &first]);
    // Slurm would hold it back for two minutes.
    slurm("scontrol", &["update", &format!("JobId={first}"), "StartTime=now"]);
    await_file("result.json");
    assert_eq!(results(&folder), results(&whole));
    let log = std::fs::read_to_string(folder.join("logs/shard-1.log")).unwrap();
    assert!(log.contains("Resuming"), "{log}");
}
