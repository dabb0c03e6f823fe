//! The CPU time to train and verify each task, and a verified controller's speed on large inputs
//! beside calling its network at every step.
//!
//! `scripts/cargo-torch bench --bench npi`

use std::error::Error;

use cpu_time::ProcessTime;
use itertools::Itertools;
use neurosketch::npi::{Halt, Model, Random, RunOptions, Style, Task, Training};
use rand::SeedableRng;

const SEEDS: u64 = 5;
/// The large inputs for each model.
const INPUTS: usize = 4;
/// The network is timed on the start of a run, since a whole one can take minutes.
const NETWORK_STEPS: u64 = 20_000;

fn seconds<T>(job: impl FnOnce() -> T) -> (T, f64) {
    let start = ProcessTime::now();
    (job(), start.elapsed().as_secs_f64())
}

fn network_steps_per_second(model: &Model, input: &str) -> Result<f64, Box<dyn Error>> {
    let options = RunOptions { max_steps: Some(NETWORK_STEPS), network: true, trace: None };
    let (ending, time) = seconds(|| model.run(input, options));
    let steps = match ending? {
        Err(Halt::StepLimit(steps)) => steps,
        ending => ending?.steps,
    };
    Ok(steps as f64 / time)
}

fn measure(task: &Task) -> Result<(), Box<dyn Error>> {
    let size = if task.name() == "addition" { 100_000 } else { 1000 };
    let random = &mut Random::seed_from_u64(0);
    let (mut training_times, mut network_speeds) = (Vec::new(), Vec::new());
    let (mut verified, mut right, mut runs, mut steps, mut run_time) = (0, 0, 0, 0, 0.0);
    for seed in 0..SEEDS {
        let (trained, time) =
            seconds(|| task.train(&Training { seed, ..Default::default() }, |_| ()));
        let trained = trained?;
        training_times.push(time);
        verified += u32::from(trained.verdict.is_verified());
        let inputs = (0..INPUTS).map(|_| task.random_input(size, random)).collect_vec();
        for input in &inputs {
            let (ending, time) = seconds(|| trained.model.run(input, RunOptions::default()));
            let finished = ending??;
            let expected = task.run(Style::Iterative, input, RunOptions::default())??;
            right += u32::from(finished.answer == expected.answer);
            runs += 1;
            steps += finished.steps;
            run_time += time;
        }
        network_speeds.push(network_steps_per_second(&trained.model, &inputs[0])?);
    }
    let speed = steps as f64 / run_time;
    println!(
        "| {} | {verified}/{SEEDS} | {:.1} | {size} | {right}/{runs} | {:.1} | {:.0} | {:.0} |",
        task.name(),
        training_times.iter().format(" "),
        1e3 * run_time / f64::from(runs),
        speed / 1e6,
        speed / network_speeds.into_iter().fold(0.0, f64::max),
    );
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    println!(
        "| task | verified | seconds to train and verify | input size | right | ms a run \
         | million steps a second | times the network |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    Task::shipped().iter().try_for_each(measure)
}
