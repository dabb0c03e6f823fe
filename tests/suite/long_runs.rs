//! Runs that are killed, capped or refused a folder, and their settings as TOML.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::time::Duration;

use neurosketch::results::{Status, Stop};
use neurosketch::settings::{HoleModel, Method, Refinement};
use neurosketch::{PuzzleFamily, Run, Settings, SettingsFile, Synthesis};
use tempfile::{TempDir, tempdir};

use crate::support::{case, output, refusal};

pub const NEIGHBOURS: &str = "sum(map(?, state, neighbor(state, 1)))";

pub fn pancake() -> PuzzleFamily {
    PuzzleFamily::load("pancake").unwrap()
}

/// tests/cases/tiny.toml with some more lines of TOML.
pub fn tiny(changes: &str) -> Settings {
    let base = SettingsFile::read(case("tiny.toml")).unwrap().apply(&Settings::thesis(), None);
    SettingsFile::parse(changes).unwrap().apply(&base.unwrap(), None).unwrap()
}

pub fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

/// Every file that a user would take from a run's folder.
pub fn results(folder: &Path) -> BTreeMap<String, String> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let is_result = |path: &Path| {
        let kinds = ["json", "heur", "rs", "html", "toml", "model"];
        path.extension().is_some_and(|kind| kinds.contains(&kind.to_str().unwrap()))
    };
    let read = |path: &Path| {
        (
            text(path.strip_prefix(folder).unwrap()).to_owned(),
            std::fs::read_to_string(path).unwrap(),
        )
    };
    let results: BTreeMap<_, _> =
        entries.filter(|one| is_result(one)).map(|one| read(&one)).collect();
    assert!(results.contains_key("result.json"), "{:?}", results.keys());
    results
}

/// Runs to the end, and gives the number of its reports of progress.
fn finish(folder: &Path, settings: &Settings, also: &(dyn Fn(Status) + Sync)) -> usize {
    let reports = Mutex::new(0);
    let watch = |status: Status| {
        *reports.lock().unwrap() += 1;
        also(status);
    };
    let run =
        Run::open(folder, &pancake(), settings, None).unwrap().checkpoint_every(Duration::ZERO);
    if settings.method.gives_model() {
        run.train(&watch).unwrap();
    } else {
        run.synthesize(&watch).unwrap();
    }
    reports.into_inner().unwrap()
}

fn resumes_from_anywhere(settings: &Settings) {
    resumes_from(&[1, 2, 3, 4, 5], settings);
}

/// Copies the checkpoint at every report of a run, and resumes from so many fifths of the way.
fn resumes_from(fifths: &[usize], settings: &Settings) {
    let (whole, copies) = (tempdir().unwrap(), Mutex::new(Vec::new()));
    let copy = |_: Status| {
        let checkpoint = std::fs::read(whole.path().join("checkpoint")).unwrap();
        copies.lock().unwrap().push(checkpoint);
    };
    let all_work = finish(whole.path(), settings, &copy);
    let mut copies = copies.into_inner().unwrap();
    copies.dedup();
    assert!(copies.len() > 5, "{} has only {} checkpoints", settings.method, copies.len());
    let mut work = Vec::new();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    for fifth in fifths {
        let folder = tempdir().unwrap();
        std::fs::write(folder.path().join("checkpoint"), &copies[fifth * (copies.len() - 1) / 5])
            .unwrap();
        work.push(pool.install(|| finish(folder.path(), settings, &|_| {})));
        assert_eq!(results(folder.path()), results(whole.path()), "from fifth {fifth}");
    }
    assert!(work[work.len() / 2..].iter().all(|&left| left < all_work), "{work:?} of {all_work}");
    assert_eq!(finish(whole.path(), settings, &|_| {}), 0, "a finished run did work");
}

#[test]
fn the_thesis_protocol_resumes() {
    resumes_from_anywhere(&tiny("sketches = 2"));
}

#[test]
fn a_sketch_with_two_holes_resumes() {
    let sketch = format!("sketch = '{NEIGHBOURS} + sum(map(?, state, index))'");
    resumes_from_anywhere(&tiny(&format!("{sketch}\ncandidates = 3000")));
}

#[test]
fn a_search_for_a_proved_bound_resumes() {
    resumes_from_anywhere(&tiny(&format!(
        "sketch = '{NEIGHBOURS}'\nmax_factor = 3\nsurvivors = 4\nheuristics = 1"
    )));
}

#[test]
fn the_default_search_resumes() {
    let mut settings = tiny(&format!("sketch = '{NEIGHBOURS}'\nheuristics = 2\nsurvivors = 4"));
    let mut refinement = Refinement::default();
    (refinement.effort, refinement.largest_size) = (0.0002, Some(6));
    settings.refinement = Some(refinement);
    resumes_from(&[2, 4], &settings);
}

#[test]
fn the_baselines_resume() {
    let grammar = r#"grammar = '''pub I: Int = { "sum" "(" "map" "(" F "," "state" "," "index" ")" ")" };
        F: Int = { "var1", "var2", "3", F "-" F, F "*" F, F "%" F };'''"#;
    resumes_from_anywhere(&tiny(&format!("method = 'bus'\ncandidates = 100_000\n{grammar}")));
    resumes_from_anywhere(&tiny("method = 'near'\nheuristics = 2"));
    if cfg!(feature = "torch") {
        let mut settings = tiny(
            "[baseline]\nepochs = 4\nhidden_units = 8\nrelaxations = 60\nrelaxation_steps = 3",
        );
        settings.hole_model = HoleModel::Networks;
        for method in [Method::Lstm, Method::NearAstar] {
            settings.method = method;
            resumes_from_anywhere(&settings);
        }
    }
}

pub fn synth(folder: &Path, options: &[&str]) -> Vec<String> {
    let settings = case("tiny.toml");
    let start = ["synth", "--settings", text(&settings), "--out", text(folder)];
    start.iter().chain(options).map(|&word| word.to_owned()).collect()
}

pub fn words(command: &[String]) -> Vec<&str> {
    command.iter().map(String::as_str).collect()
}

fn spawn(command: &[String]) -> Child {
    let mut process = Command::new(env!("CARGO_BIN_EXE_neurosketch"));
    process.args(command).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
}

/// Waits until a process has replaced its checkpoint so many times.
fn await_checkpoints(process: &mut Child, folder: &Path, count: usize) {
    let read = || std::fs::read(folder.join("checkpoint")).ok();
    for _ in 0..count {
        let before = read();
        while read() == before {
            assert_eq!(process.try_wait().unwrap(), None, "the run ended too soon");
            std::thread::sleep(Duration::from_micros(200));
        }
    }
}

#[cfg(unix)]
#[test]
fn the_same_command_resumes_after_each_signal_and_no_other_process_shares_the_folder() {
    use std::os::unix::process::ExitStatusExt;
    let (whole, folder) = (tempdir().unwrap(), tempdir().unwrap());
    let options = ["--body-size=7", "--threads=1"];
    let command = synth(folder.path(), &[&options[..], &["--checkpoint-every=0"]].concat());
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGKILL] {
        let mut process = spawn(&command);
        await_checkpoints(&mut process, folder.path(), 12);
        // SAFETY: `kill` takes plain integers, and the process is our child, not yet waited for.
        let send = |signal| unsafe { libc::kill(process.id().cast_signed(), signal) };
        send(libc::SIGSTOP);
        let second = crate::support::run(&words(&command));
        send(signal);
        send(libc::SIGCONT);
        assert!(second.status == 2 && second.stderr.contains("in use"), "{}", second.stderr);
        let end = process.wait_with_output().unwrap();
        assert_eq!(end.status.signal(), Some(signal));
        let said = String::from_utf8(end.stderr).unwrap();
        assert_eq!(said.contains("The same command"), signal != libc::SIGKILL, "{said}");
    }
    output(&words(&synth(folder.path(), &options)));
    output(&words(&synth(whole.path(), &["--body-size=7", "--threads=2"])));
    assert_eq!(results(folder.path()), results(whole.path()));
}

#[cfg(unix)]
#[test]
fn a_failed_write_is_an_error_that_loses_nothing() {
    let (whole, folder) = (tempdir().unwrap(), tempdir().unwrap());
    let command = synth(folder.path(), &["--checkpoint-every=0"]);
    // Past a limit on the size of files, a write fails halfway as it does on a full disk.
    let mut limited = Command::new("bash");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 10; exec \"$0\" \"$@\""]);
    let end = limited.arg(env!("CARGO_BIN_EXE_neurosketch")).args(&command).output().unwrap();
    let said = String::from_utf8(end.stderr).unwrap();
    assert!(end.status.code() == Some(2) && said.contains("checkpoint: File too large"), "{said}");
    assert_eq!(
        std::fs::read_dir(folder.path()).unwrap().count(),
        3,
        "a lock, settings, a checkpoint"
    );
    assert!(crate::support::run(&words(&command)).stderr.contains("Resuming"));
    output(&words(&synth(whole.path(), &[])));
    assert_eq!(results(folder.path()), results(whole.path()));
}

fn quick(folder: &Path, options: &[&str]) -> Vec<String> {
    synth(folder, &[&["--sketch", NEIGHBOURS, "--body-size=3"], options].concat())
}

#[test]
fn another_run_is_never_overwritten() {
    let (folder, scratch) = (tempdir().unwrap(), tempdir().unwrap());
    // Settings that fail halfway leave the folder free.
    refusal(&words(&synth(folder.path(), &["--sketch", "sum(map(?, stat))"])));
    let first = output(&words(&quick(folder.path(), &[])));
    let saved = results(folder.path());
    let namesake = scratch.path().join("pancake.puzzle");
    std::fs::write(&namesake, "move for k in 2..=len: reverse(1, k);").unwrap();
    for (options, cause) in [
        (["--seed", "2"], "seed is 0, not 2"),
        (["--shard", "1/2"], "not split into shards"),
        ([text(&namesake), "--threads=1"], "puzzle_text differs"),
    ] {
        let message = refusal(&words(&quick(folder.path(), &options)));
        assert!(message.contains(cause), "{message}");
    }
    let compare =
        ["compare", "pancake", "gap", "--size=5", "--random=1", "--out", text(folder.path())];
    assert!(refusal(&compare).contains("holds a run of synth"));
    assert_eq!(results(folder.path()), saved);

    std::fs::remove_file(folder.path().join("best.heur")).unwrap();
    assert_eq!(output(&words(&quick(folder.path(), &[]))), first);
    assert_eq!(results(folder.path()), saved);

    std::fs::write(scratch.path().join("report.html"), "mine").unwrap();
    assert!(refusal(&words(&quick(scratch.path(), &[]))).contains("report.html"));
}

#[test]
fn a_damaged_or_later_checkpoint_is_refused() {
    let folder = tempdir().unwrap();
    let (command, path) = (quick(folder.path(), &[]), folder.path().join("checkpoint"));
    output(&words(&command));
    let whole = std::fs::read(&path).unwrap();
    let changed = |at: usize| [&whole[..at], &[whole[at] ^ 3], &whole[at + 1..]].concat();
    for (bytes, cause) in [
        (whole[..whole.len() / 2].to_vec(), "damaged"),
        (changed(whole.len() - 9), "damaged"),
        (changed("neurosketch-checkpoint ".len()), "format 2"),
    ] {
        std::fs::write(&path, bytes).unwrap();
        assert!(refusal(&words(&command)).contains(cause));
    }
}

#[test]
fn without_out_a_run_finds_its_own_folder() {
    let home = tempdir().unwrap();
    let stem = home.path().join("out");
    let place = |seed: u64| {
        let settings = tiny(&format!("seed = {seed}"));
        let folder = Run::find_folder(&stem, &pancake(), &settings, None);
        Run::open(&folder, &pancake(), &settings, None).unwrap();
        text(folder.strip_prefix(home.path()).unwrap()).to_owned()
    };
    assert_eq!([1, 2, 1].map(place), ["out", "out-2", "out"]);
    std::fs::remove_dir_all(&stem).unwrap();
    assert_eq!([2, 3].map(place), ["out-2", "out"]);
}

#[test]
fn a_cap_ends_an_endless_run_which_says_why_even_when_run_again() {
    let endless = ["--sketch", NEIGHBOURS, "--body-size=20", "--threads=1"];
    let stopped = |cap: &str, message: &str| {
        let folder = tempdir().unwrap();
        let command = synth(folder.path(), &[&endless[..], &[cap]].concat());
        let first = output(&words(&command));
        assert!(first.contains(message), "{first}");
        assert_eq!(output(&words(&command)), first);
        Synthesis::load(folder.path()).unwrap().stopped
    };
    assert_eq!(stopped("--time=1", "The time limit"), Stop::Time);
    let least = refusal(&words(&quick(tempdir().unwrap().path(), &["--memory=1M"])));
    let least: u64 = least.split(' ').find_map(|word| word.parse().ok()).unwrap();
    assert_eq!(stopped(&format!("--memory={}M", least + 8), "The memory limit"), Stop::Memory);
}

#[test]
fn saved_settings_repeat_a_run_with_no_other_file() {
    let [first, second, scratch]: [TempDir; 3] = std::array::from_fn(|_| tempdir().unwrap());
    let puzzle = scratch.path().join("it's \"mine\".puzzle");
    let rules = "// '''\"\"\"\\\r\nparam reach = 2;\r\nmove for i in 1..=len - reach + 1: reverse(i, i + reach - 1);\r\nmove: reverse(1, 2);";
    std::fs::write(&puzzle, rules).unwrap();
    let seed = u64::MAX.to_string();
    output(&words(&quick(first.path(), &[text(&puzzle), "--param=reach=3", "--seed", &seed])));
    drop(scratch);
    let saved = first.path().join("settings.toml");
    output(&["synth", "--settings", text(&saved), "--out", text(second.path())]);
    assert_eq!(results(first.path()), results(second.path()));
}

#[test]
fn a_partial_file_means_what_the_same_options_do() {
    let home = tempdir().unwrap();
    std::fs::write(home.path().join("mine.heur"), NEIGHBOURS).unwrap();
    let saved = |name: &str, options: &[&str]| {
        let folder = home.path().join(name);
        output(
            &[&["synth", "topspin", "--sketches-only", "--out", text(&folder)], options].concat(),
        );
        std::fs::read_to_string(folder.join("settings.toml")).unwrap()
    };
    let file = home.path().join("some.toml");
    let lines = "\u{feff}seed = 9\r\nsketch = 'mine.heur'\r\ntime = 50\r\nbeam.width = 7\r\n[refinement]\r\nlargest_size = 8";
    std::fs::write(&file, lines).unwrap();
    let options =
        ["--sketch", NEIGHBOURS, "--time=50", "--search=beam", "--width=7", "--largest-size=8"];
    let by_file = saved("file", &["--settings", text(&file), "--seed=4"]);
    assert_eq!(by_file, saved("options", &[&options[..], &["--seed=4"]].concat()));
    assert!(by_file.contains("seed = 4") && by_file.contains("effort = 0.0"), "{by_file}");
}

#[test]
fn a_slip_in_a_settings_file_is_named() {
    for (toml, help) in [
        ("sead = 1", "Did you mean `seed`?"),
        ("body-size = 1", "Did you mean `body_size`?"),
        ("protocl = 'thesis'", "Did you mean `protocol`?"),
        ("efort = 1", "Did you mean `effort`, under [refinement]?"),
        ("[refinement]\nseed = 1", "Did you mean `seed`, above every table?"),
        ("[[rungs]]\nsize = 5\nlimt = 1", "`rungs.limt` is not a setting. Did you mean `limit`?"),
        ("sampling = 'even_depths'", "Did you mean `even-depths`?"),
        ("seed = -1", "`seed`: invalid value"),
        ("rungs = [{ size = 5 }]", "`rungs[0]`: missing field `instances`"),
        ("time = inf", "`time` must be a finite number"),
        ("format = 2\nnovelty = 1", "format 2"),
        ("seed = 1\nseed = 2", "line 2"),
    ] {
        let read = SettingsFile::parse(toml).and_then(|file| file.apply(&Settings::thesis(), None));
        let message = read.unwrap_err().to_string();
        assert!(message.contains(help), "{message}");
    }
}
