//! Progress and deadlines.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::error::{Result, refuse};
use crate::learn::RankProgress;

/// How far a run has come.
#[derive(Clone, Copy, Debug)]
pub struct Status<'a> {
    /// What it is doing.
    pub stage: &'a str,
    /// How much of that is done.
    pub done: u64,
    /// How much there is, or 0 if that is unknown.
    pub total: u64,
}

/// Why a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Stop {
    /// It did all the work that its settings ask for.
    Finished,
    /// The time limit cut some of that work short.
    Time,
}

#[derive(Clone)]
pub(crate) struct Monitor<'a> {
    deadline: Option<Instant>,
    watch: &'a (dyn Fn(Status) + Sync),
    stop: Arc<OnceLock<Stop>>,
}

impl<'a> Monitor<'a> {
    pub fn new(seconds: Option<f64>, watch: &'a (dyn Fn(Status) + Sync)) -> Self {
        let deadline = seconds.map(|seconds| Instant::now() + Duration::from_secs_f64(seconds));
        Self { deadline, watch, stop: Arc::default() }
    }

    /// Refuses a time limit that `new` cannot take.
    pub fn check_seconds(seconds: Option<f64>) -> Result<()> {
        if seconds.is_some_and(|seconds| !(seconds > 0.0 && seconds < 1e9)) {
            refuse!("time must be a positive number of seconds");
        }
        Ok(())
    }

    /// A monitor for a stage that may take this part of the time that is left.
    pub fn share(&self, part: f64) -> Self {
        let now = Instant::now();
        let deadline =
            self.deadline.map(|end| now + end.saturating_duration_since(now).mul_f64(part));
        Self { deadline, ..self.clone() }
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    /// Whether the stage must stop. Ask only when there is work left, since a yes is recorded.
    pub fn is_late(&self) -> bool {
        let is_late = self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        if is_late {
            self.stop_for(Stop::Time);
        }
        is_late
    }

    pub fn stop_for(&self, reason: Stop) {
        self.stop.get_or_init(|| reason);
    }

    pub fn stop(&self) -> Stop {
        self.stop.get().copied().unwrap_or(Stop::Finished)
    }

    pub fn report_ranking(&self, progress: RankProgress) {
        let stage = format!("training sketches, round {} of {}", progress.round, progress.rounds);
        self.report(&stage, progress.done as u64, progress.total as u64);
    }

    pub fn report(&self, stage: &str, done: u64, total: u64) {
        (self.watch)(Status { stage, done, total });
    }
}
