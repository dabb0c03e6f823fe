//! How much work a reproduction does, and where that falls short of the thesis.

use itertools::Itertools;

use crate::error::{Error, Result, refuse};
use crate::report::grouped;
use crate::synth::Settings;

const THESIS_SEEDS: u64 = 5;
const THESIS_INSTANCES: usize = 1000;

/// The size of a run of [`reproduce`](super::reproduce).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scale {
    /// How many seeds each network is trained with.
    pub seeds: u64,
    /// The test instances of each size.
    pub instances: usize,
    /// The CPU seconds for one method at one size, which its seeds share. When they are spent, it
    /// starts no more instances.
    pub allowance: f64,
    /// Those of every search and every network.
    pub settings: Settings,
}

impl Scale {
    /// The thesis's counts, wherever they are affordable.
    pub fn full() -> Self {
        let settings = Settings::thesis();
        Self { seeds: THESIS_SEEDS, instances: THESIS_INSTANCES, allowance: 7.0, settings }
    }

    /// A first look.
    pub fn quick() -> Self {
        let mut settings = Settings::thesis();
        for training in &mut settings.training {
            training.states /= 5;
            training.expansions /= 10;
        }
        settings.sketch_size = 7;
        settings.rungs.iter_mut().for_each(|rung| rung.instances = rung.instances.min(100));
        settings.baseline.epochs = 10;
        Self { seeds: 2, instances: 200, allowance: 0.5, settings }
    }

    /// Refuses a run that could not finish, as in a build without the `torch` feature.
    pub fn check(&self) -> Result<()> {
        if !cfg!(feature = "torch") {
            return Err(Error::NeedsTorch("reproducing the thesis"));
        }
        if !(1..=100).contains(&self.seeds) {
            refuse!("seeds must be from 1 to 100");
        }
        if !(1..=100_000).contains(&self.instances) {
            refuse!("instances must be from 1 to 100,000");
        }
        if !(self.allowance > 0.0 && self.allowance < 1e9) {
            refuse!("the allowance must be a positive number of seconds");
        }
        if self.settings.training.is_empty() {
            refuse!("networks need at least one size to train on");
        }
        Ok(())
    }

    /// A sentence for each count that is not the thesis's.
    pub(super) fn departures(&self) -> Vec<String> {
        let counts = |seeds: u64, instances: usize, settings: &Settings| {
            let list = |counts: Vec<usize>| counts.iter().map(|&n| grouped(n as u64)).join(" / ");
            let (training, rungs) = (settings.training.iter(), settings.rungs.iter());
            [
                ("Seeds", seeds.to_string()),
                ("Test instances of each size", list(vec![instances])),
                ("Training sizes", list(training.clone().map(|one| one.size).collect())),
                ("Training states", list(training.clone().map(|one| one.states).collect())),
                ("Expansions to find them", list(training.map(|one| one.expansions).collect())),
                (
                    "Epochs of the LSTM and feed-forward networks",
                    list(vec![settings.baseline.epochs]),
                ),
                ("Sizes that rank programs", list(rungs.clone().map(|one| one.size).collect())),
                ("Instances that rank programs", list(rungs.map(|one| one.instances).collect())),
            ]
        };
        let thesis = counts(THESIS_SEEDS, THESIS_INSTANCES, &Settings::thesis());
        let pairs = counts(self.seeds, self.instances, &self.settings).into_iter().zip(thesis);
        pairs
            .filter(|(ours, theirs)| ours != theirs)
            .map(|((name, ours), (_, theirs))| {
                format!("{name}: {ours}, for the thesis's {theirs}.")
            })
            .collect()
    }
}
