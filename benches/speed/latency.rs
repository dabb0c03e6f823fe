//! The time from text to native code, and what compiling leaves behind.

use neurosketch::{Program, Solver};

use crate::measure::{cpu_seconds, median, neurosketch, puzzle, run as run_process};

fn milliseconds(mut work: impl FnMut()) -> f64 {
    1e3 * median((0..21).map(|_| cpu_seconds(&mut work).1).collect())
}

fn resident_mebibytes() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?;
    Some(line.split_whitespace().next()?.parse::<f64>().ok()? / 1024.0)
}

pub fn run() {
    let tiles = puzzle("sliding-tile", 16);
    for name in Program::shipped() {
        let taken =
            milliseconds(|| drop(Program::load(name).unwrap().compile_for(&tiles).unwrap()));
        println!("{name}, from text to a function: {taken:.2} ms");
    }
    for (name, heuristic) in
        [("pancake", "gap"), ("pancake", "ordered-gap"), ("topspin", "ordered-gap")]
    {
        let taken = milliseconds(|| {
            drop(Solver::new(&puzzle(name, 90), Program::load(heuristic).unwrap()).unwrap())
        });
        println!("{heuristic} on {name} 90, from text to a search kernel: {taken:.1} ms");
    }
    let eval = || {
        run_process(&mut neurosketch(&["eval", "gap", "--state", "5 2 4 1 3"]), None).wall_seconds
    };
    let torch = if cfg!(feature = "torch") { "with" } else { "without" };
    println!(
        "`eval` as a process, {torch} torch: {:.1} ms",
        1e3 * median((0..21).map(|_| eval()).collect())
    );

    let program = Program::load("abs-gap").unwrap();
    let after = |count: usize| {
        (0..count).for_each(|_| drop(program.compile(20).unwrap()));
        resident_mebibytes()
    };
    if let (Some(early), Some(late)) = (after(1000), after(199_000)) {
        println!("resident after 1,000 compilations: {early:.1} MiB; after 200,000: {late:.1} MiB");
    }
}
