//! What is measured on one instance.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use cpu_time::ThreadTime;
use itertools::Itertools;
use serde::Serialize;

use crate::report::spreadsheet_text;
use crate::search::{Outcome, Unsolved};

/// How a heuristic or a policy did on one instance.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Attempt {
    /// The solution's cost, or why there is none.
    pub cost: Result<u64, Unsolved>,
    /// The nodes expanded. A policy does not search, and has no count.
    pub expanded: Option<u64>,
    /// The nodes generated, likewise.
    pub generated: Option<u64>,
    /// The CPU time.
    pub time: Duration,
}

impl Attempt {
    /// A search that took this long.
    pub fn new(outcome: &Outcome, time: Duration) -> Self {
        let cost = outcome.solution.as_ref().map(|solution| solution.cost).map_err(|&why| why);
        Self { cost, expanded: Some(outcome.expanded), generated: Some(outcome.generated), time }
    }
}

/// An attempt as a row of CSV or a line of JSON.
#[derive(Serialize)]
pub(super) struct Record<'a> {
    heuristic: &'a str,
    id: String,
    size: usize,
    solved: bool,
    cost: Option<u64>,
    expanded: Option<u64>,
    generated: Option<u64>,
    seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    state: &'a [i16],
}

impl<'a> Record<'a> {
    pub fn new(heuristic: &'a str, id: String, state: &'a [i16], attempt: &Attempt) -> Self {
        let Attempt { cost, expanded, generated, time } = *attempt;
        let (size, seconds) = (state.len(), time.as_secs_f64());
        let (solved, cost, reason) =
            (cost.is_ok(), cost.ok(), cost.err().map(|why| why.to_string()));
        Self { heuristic, id, size, solved, cost, expanded, generated, seconds, reason, state }
    }

    pub fn header() -> Vec<String> {
        let header = "heuristic id size solved cost expanded generated seconds reason state";
        header.split(' ').map(String::from).collect()
    }

    pub fn fields(self) -> Vec<String> {
        vec![
            spreadsheet_text(self.heuristic),
            spreadsheet_text(&self.id),
            self.size.to_string(),
            self.solved.to_string(),
            self.cost.iter().join(""),
            self.expanded.iter().join(""),
            self.generated.iter().join(""),
            self.seconds.to_string(),
            self.reason.unwrap_or_default(),
            format!("{:?}", self.state),
        ]
    }
}

/// Measures the CPU time of jobs that rayon's threads do one after another. Unlike the clock on the
/// wall, that hardly depends on the number of threads or on what else the machine runs.
pub struct Stopwatch {
    /// Each thread's CPU time when it last finished a job, in nanoseconds.
    marks: Vec<AtomicU64>,
    /// Each job's.
    times: Vec<AtomicU64>,
}

impl Stopwatch {
    /// Starts on every thread of the current pool.
    pub fn start(jobs: usize) -> Self {
        let times = (0..jobs).map(|_| 0.into()).collect();
        Self { marks: rayon::broadcast(|_| thread_time().into()), times }
    }

    /// Charges `job` with all that this thread has done since it last finished one.
    pub fn finish(&self, job: usize) {
        if let Some(mark) = rayon::current_thread_index().and_then(|at| self.marks.get(at)) {
            let now = thread_time();
            self.times[job].store(now.saturating_sub(mark.swap(now, Relaxed)), Relaxed);
        }
    }

    /// Each job's time.
    pub fn times(self) -> impl Iterator<Item = Duration> {
        self.times.into_iter().map(|time| Duration::from_nanos(time.into_inner()))
    }
}

fn thread_time() -> u64 {
    ThreadTime::now().as_duration().as_nanos() as u64
}
