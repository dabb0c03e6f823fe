//! The work that shards repeat, and how well the caps on time and memory hold.

use std::path::Path;

use neurosketch::Synthesis;

use crate::measure::{Usage, in_scratch, neurosketch, run};

const SKETCH: &str = "sum(map(?, state, neighbor(state, 1)))";

fn in_folder(folder: &Path, arguments: &[&str]) -> Usage {
    run(neurosketch(arguments).current_dir(folder), None)
}

fn fresh_folder() -> std::path::PathBuf {
    let folder = in_scratch("runs");
    _ = std::fs::remove_dir_all(&folder);
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

/// Size-9 bodies in one process, in 16 shards, and in a few of 1,000.
pub fn shards() {
    let folder = fresh_folder();
    let one = |arguments: &[&str]| in_folder(&folder, &[arguments, &["--threads=1"]].concat());
    let shard = |part: String, out: String| {
        one(&["synth", "--sketches-from=sketches", "--shard", &part, "--out", &out])
    };
    let synth = ["synth", "pancake", "--protocol=thesis", "--body-size=9"];
    let whole = one(&[&synth[..], &["--out=whole"]].concat());
    println!("one run: {:.1} s, {:.0} MiB", whole.cpu_seconds, whole.peak_mebibytes);

    let sketches = one(&[&synth[..], &["--sketches-only", "--out=sketches"]].concat()).cpu_seconds;
    let shards: Vec<Usage> =
        (1..=16).map(|number| shard(format!("{number}/16"), format!("shard-{number}"))).collect();
    let merge = one(&["merge", ".", "--out=merged"]).cpu_seconds;
    let result = |name: &str| std::fs::read(folder.join(name).join("result.json")).unwrap();
    assert!(result("merged") == result("whole"), "the merge differs from the one run");
    let seconds = || shards.iter().map(|shard| shard.cpu_seconds);
    let total = sketches + seconds().sum::<f64>() + merge;
    println!(
        "sketches {sketches:.1} s, 16 shards {:.1} s (the longest {:.1} s, at most {:.0} MiB), \
         merge {merge:.1} s: {:.2}x",
        seconds().sum::<f64>(),
        seconds().fold(0.0, f64::max),
        shards.iter().map(|shard| shard.peak_mebibytes).fold(0.0, f64::max),
        total / whole.cpu_seconds
    );
    // The first also has the bodies that are constant at the points by which they are dealt out.
    for number in [1, 2, 500, 1000] {
        let used = shard(format!("{number}/1000"), format!("of-1000-{number}"));
        println!("shard {number}/1000: {:.1} s, {:.0} MiB", used.cpu_seconds, used.peak_mebibytes);
    }
}

/// Runs that would go far past each cap, with their weight in different stages.
pub fn caps() {
    let base = if cfg!(feature = "torch") { 250 } else { 0 };
    let thesis = "--protocol=thesis";
    for (options, seconds, mebibytes) in [
        (&["pancake", thesis, "--body-size=10"][..], 2, 100),
        (&["pancake", thesis, "--body-size=10", "--sketch", SKETCH], 2, 60),
        (&["topspin", thesis, "--sketch-size=14"], 3, 100),
        (&["topspin", thesis, "--method=bus"], 2, 0),
        (&["pancake", "--admissible", "--body-size=10"], 3, 0),
        (&["pancake", "--search=beam"], 3, 0),
        (&["topspin"], 3, 0),
        (&["reversals"], 3, 0),
        (&["sliding-tile"], 3, 0),
    ] {
        let capped = |caps: &[&str]| {
            let folder = fresh_folder();
            let used = in_folder(&folder, &[&["synth", "--out=."], options, caps].concat());
            (used, Synthesis::load(&folder).unwrap().stopped)
        };
        let (used, stopped) = capped(&[&format!("--time={seconds}")]);
        print!("{}: {:.2} of {seconds} s ({stopped:?})", options.join(" "), used.wall_seconds);
        if mebibytes > 0 {
            let cap = base + mebibytes;
            let (used, stopped) = capped(&[&format!("--memory={cap}M"), "--time=20"]);
            print!(", {:.0} of {cap} MiB ({stopped:?})", used.peak_mebibytes);
        }
        println!();
    }
}
