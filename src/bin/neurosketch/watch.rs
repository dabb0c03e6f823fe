//! The progress of a batch of searches, on standard error.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

/// How long a run is silent. Reports then come further and further apart, up to the longest pause.
const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// Prints a line of progress now and then, whichever thread comes by.
pub struct Watch {
    started: Instant,
    next_report: Mutex<Duration>,
    finished: AtomicUsize,
    total: usize,
}

impl Watch {
    pub fn new(total: usize) -> Self {
        Self { started: Instant::now(), next_report: FIRST_PAUSE.into(), finished: 0.into(), total }
    }

    pub fn count_finished(&self) {
        self.finished.fetch_add(1, Ordering::Relaxed);
        self.report(String::new);
    }

    pub fn report(&self, detail: impl FnOnce() -> String) {
        let elapsed = self.started.elapsed();
        if let Ok(mut next_report) = self.next_report.try_lock()
            && elapsed >= *next_report
        {
            *next_report = elapsed + (elapsed / 4).clamp(FIRST_PAUSE, LONGEST_PAUSE);
            let finished = self.finished.load(Ordering::Relaxed);
            eprintln!("{} s: {finished} of {} done{}", elapsed.as_secs(), self.total, detail());
        }
    }
}
