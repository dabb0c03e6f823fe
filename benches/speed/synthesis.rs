//! The fill-in search, and whole runs of `synth --protocol thesis`.

use neurosketch::results::Status;
use neurosketch::{Grammar, PuzzleFamily, Settings, Solver, Synthesis, synthesize_watched};

use crate::measure::{
    Usage, baseline, cpu_seconds, in_project, in_scratch, neurosketch, puzzle, run,
};

const SKETCH: &str = "sum(map(?, state, neighbor(state, 1)))";
/// About where the hundredth best candidate's total ends up, at which the baselines drop theirs.
const CUTOFF: u64 = 430;

pub fn fill() {
    let mut settings = Settings::thesis();
    settings.sketch = Some(SKETCH.parse().unwrap());
    let (start, filled) = (cpu_time::ProcessTime::now(), std::sync::OnceLock::new());
    let watch = |status: Status| {
        _ = (!status.stage.starts_with("filling")).then(|| filled.set(start.elapsed()))
    };
    let found =
        synthesize_watched(&PuzzleFamily::load("pancake").unwrap(), &settings, &watch).unwrap();
    let ours = found.candidates as f64 / filled.get().unwrap().as_secs_f64();
    println!(
        "{} distinct candidates, {ours:.0} a CPU-second, enumeration included",
        found.candidates
    );

    // The baselines are spared the enumeration, and know the final cut-off from the start.
    let bodies = r#"
        pub I: Int = { "sum" "(" "map" "(" F "," "state" "," "neighbor" "(" "state" "," "1" ")" ")" ")" };
        F: Int = { F "+" F, F "-" F, F "%" F, F "*" F, F "/" F, "min" "(" F "," F ")", "max" "(" F "," F ")",
                   "abs" "(" F ")", "-1", 0..=9, "len", "var1", "var2" };"#;
    let sample = Grammar::parse(bodies).unwrap().census(None, 14).unwrap().samples(14, 300, 1);
    let pancake = puzzle("pancake", 10);
    let starts = pancake.random_states(10, 1);
    let ((), compiling) = cpu_seconds(|| {
        for program in &sample {
            let solver = Solver::new(&pancake, program).unwrap();
            starts.iter().fold(CUTOFF, |left, start| {
                left - solver.solve(start, Some(left)).unwrap().expanded
            });
        }
    });
    // An interpreted search evaluates every child of each node that it expands.
    let children = pancake.random_states(CUTOFF as usize * 8, 2);
    let ((), interpreting) = cpu_seconds(|| {
        sample.iter().for_each(|program| _ = program.evaluate_all(&children).unwrap())
    });
    for (name, seconds) in [("compiling", compiling), ("interpreting", interpreting)] {
        let theirs = sample.len() as f64 / seconds;
        println!("{name} each: {theirs:.0} a CPU-second, so ours is {:.0}x", ours / theirs);
    }
}

fn synth(puzzle: &str, options: &[&str]) -> (Usage, Synthesis) {
    let out = in_scratch("synth");
    let mut command =
        neurosketch(&["synth", puzzle, "--protocol", "thesis", "--out", out.to_str().unwrap()]);
    let usage = run(command.args(options), None);
    let found = Synthesis::load(&out).unwrap();
    std::fs::remove_dir_all(out).unwrap();
    (usage, found)
}

/// Build with `torch` for the networks.
pub fn thesis() {
    let yardstick =
        run(&mut baseline("gap_baseline"), Some(&in_project("tests/cases/pancake-60.txt")))
            .cpu_seconds;
    println!("the yardstick: {yardstick:.1} s");
    for puzzle in ["pancake", "topspin"] {
        let [(one, found), (two, _)] =
            ["--threads=1", "--threads=2"].map(|threads| synth(puzzle, &[threads]));
        println!(
            "{puzzle}, with {:?}: {:.1} s, {:.1} yardsticks, {:.0} MiB; two threads {:.2}x, {:.0} MiB",
            found.settings.hole_model,
            one.cpu_seconds,
            one.cpu_seconds / yardstick,
            one.peak_mebibytes,
            one.wall_seconds / two.wall_seconds,
            two.peak_mebibytes
        );
    }
}

pub fn larger_bodies() {
    let (usage, found) = synth("pancake", &["--body-size=9"]);
    println!(
        "{} candidates up to size 9: {:.0} s, {:.0} MiB",
        found.candidates, usage.cpu_seconds, usage.peak_mebibytes
    );
}
