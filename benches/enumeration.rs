//! Bottom-up enumeration of the thesis's hole bodies, each one's table shown to a test.
//! The targets: size 8 in 1 CPU-second and 500 MB, size 9 in 2.5 GiB, and 1.8x from two threads.

use std::time::Instant;

use cpu_time::ProcessTime;
use itertools::Itertools;
use neurosketch::Grammar;

/// The CPU and wall seconds that it takes to find one table among all up to `max_size`.
fn enumerate(max_size: usize, threads: usize) -> (f64, f64) {
    let small = (1..=10).cartesian_product(1..=10).map(|(a, b)| (10, a, b));
    let large = (0..50).zip([14, 20, 41, 70, 90].into_iter().cycle());
    let large =
        large.map(|(at, len)| (len as usize, at * 37 % len + 1, (at * at * 11 + 3) % len + 1));
    let (lens, first, second): (Vec<usize>, Vec<i64>, Vec<i64>) = small.chain(large).multiunzip();
    let wanted = first.iter().zip(&second).map(|(a, b)| (a - b).abs().min(7) as i32).collect_vec();
    let grammar = Grammar::load("thesis").unwrap();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();

    let (cpu, wall) = (ProcessTime::now(), Instant::now());
    let found = pool.install(|| {
        grammar.formulas("F", &lens, &[first, second], max_size, |column| column == wanted)
    });
    assert_eq!(found.unwrap().len(), 1);
    (cpu.elapsed().as_secs_f64(), wall.elapsed().as_secs_f64())
}

fn peak_memory() -> String {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    peak.unwrap_or("unknown").trim().to_owned()
}

fn main() {
    let best = |threads| (0..5).map(|_| enumerate(8, threads)).min_by(|a, b| a.1.total_cmp(&b.1));
    let (cpu, wall) = best(1).unwrap();
    println!("bodies up to size 8: {cpu:.2} CPU-seconds, peak memory {}", peak_memory());
    println!("two threads against one: {:.2}x", wall / best(2).unwrap().1);
    let (cpu, _) = enumerate(9, 1);
    println!("bodies up to size 9: {cpu:.1} CPU-seconds, peak memory {}", peak_memory());
}
