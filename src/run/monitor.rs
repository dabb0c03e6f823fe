//! A job's one link to the world: it reports progress, learns when to stop, and saves its state.
//!
//! ```text
//! let best = monitor.stage("rounds", |monitor| {           // Skipped if it once finished.
//!     let mut state = monitor.load("state")?.unwrap_or_else(|| State::new(monitor.shard()));
//!     while state.round < ROUNDS && !monitor.is_late() {
//!         state.step();
//!         monitor.save("state", || &state);                // Cheap unless a save is due.
//!     }
//!     Ok(state.best)
//! })?;
//! ```
//!
//! A signal needs no care: it ends the process between two whole checkpoints, so no step is ever
//! cut short by one. A cap does cut steps short, and the run goes on from what they leave. Every
//! later checkpoint then carries that [`Stop`], so a resumed run also says that it was cut short.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::Instant;

use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Caps, Journal, Shard, Stop};
use crate::error::{Error, Result};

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

#[derive(Clone)]
pub(crate) struct Monitor<'a> {
    alarm: Alarm,
    shard: Shard,
    /// The names of the enclosing stages, each with a `/` after it.
    scope: Arc<str>,
    watch: &'a (dyn Fn(Status) + Sync),
}

/// The part of a monitor that says when to stop. The default one never does.
#[derive(Clone, Default)]
pub(crate) struct Alarm {
    caps: Caps,
    run: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    stop: OnceLock<Stop>,
    journal: Option<Mutex<Journal>>,
    /// Whether a checkpoint could not be written. The job then winds up, and saves nothing more.
    has_failed: AtomicBool,
    failure: Mutex<Option<Error>>,
}

impl Alarm {
    /// [`Monitor::is_late`].
    #[inline]
    pub fn is_late(&self) -> bool {
        let reached = self.caps.reached().inspect(|&reason| self.stop_for(reason));
        reached.is_some() || self.run.has_failed.load(Relaxed)
    }

    /// [`is_late`](Self::is_late) before a step that takes this many bytes at once.
    pub fn is_late_for(&self, bytes: usize) -> bool {
        let is_full = bytes > self.caps.room();
        if is_full {
            self.stop_for(Stop::Memory);
        }
        is_full || self.is_late()
    }

    /// Whether a cache of this many bytes leaves the stage as much again to work in.
    pub fn has_room(&self, bytes: usize) -> bool {
        bytes <= self.caps.room() / 2
    }

    fn stop_for(&self, reason: Stop) {
        if reason != Stop::Finished {
            self.run.stop.get_or_init(|| reason);
        }
    }
}

impl<'a> Monitor<'a> {
    /// A monitor that saves nothing.
    pub fn new(caps: Caps, watch: &'a (dyn Fn(Status) + Sync)) -> Self {
        let alarm = Alarm { caps, run: Arc::default() };
        Self { alarm, shard: Shard::WHOLE, scope: "".into(), watch }
    }

    /// One with no caps either, that nobody watches.
    pub fn idle() -> Self {
        Self::new(Caps::default(), &|_| {})
    }

    pub fn with_journal(self, journal: Journal) -> Self {
        let stop = journal.checkpoint.stopped.map_or_else(OnceLock::new, OnceLock::from);
        let run = Shared { stop, journal: Some(Mutex::new(journal)), ..Shared::default() };
        Self { alarm: Alarm { run: Arc::new(run), ..self.alarm }, ..self }
    }

    pub fn with_shard(&self, shard: Shard) -> Self {
        Self { shard, ..self.clone() }
    }

    /// Which part of the search this process does: 1/1 unless it is sharded.
    pub fn shard(&self) -> Shard {
        self.shard
    }

    /// A monitor for a stage that may take this part of the time that is left.
    pub fn share(&self, part: f64) -> Self {
        let alarm = Alarm { caps: self.alarm.caps.share(part), ..self.alarm.clone() };
        Self { alarm, ..self.clone() }
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.alarm.caps.deadline
    }

    /// Whether the stage must stop, for time, memory or a full disk. Ask only when there is work
    /// left, since a yes is recorded.
    #[inline]
    pub fn is_late(&self) -> bool {
        self.alarm.is_late()
    }

    pub fn alarm(&self) -> &Alarm {
        &self.alarm
    }

    pub fn stop_for(&self, reason: Stop) {
        self.alarm.stop_for(reason);
    }

    pub fn stop(&self) -> Stop {
        self.alarm.run.stop.get().copied().unwrap_or(Stop::Finished)
    }

    pub fn report(&self, stage: &str, done: u64, total: u64) {
        (self.watch)(Status { stage, done, total });
    }

    /// Does `work` once in a run, however often the run is resumed. `name` must be unique within
    /// the enclosing stage. What `work` saves is private to it, and is dropped when it ends.
    pub fn stage<T: Serialize + DeserializeOwned>(
        &self,
        name: &str,
        work: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        if let Some(done) = self.load(name)? {
            return Ok(done);
        }
        let result = work(&Self { scope: format!("{}/", self.path(name)).into(), ..self.clone() });
        if let (Ok(done), Some(mut journal)) = (&result, self.journal()) {
            journal.set(&self.path(name), done);
            if journal.is_due() {
                self.write(&mut journal);
            }
        }
        self.failure().and(result)
    }

    /// The state that an earlier attempt last saved under `name`, within the enclosing stage.
    pub fn load<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        self.journal().map_or(Ok(None), |journal| journal.checkpoint.get(&self.path(name)))
    }

    /// Offers a state to resume from. Call it after every step: `state` runs only every few seconds.
    pub fn save<T: Serialize>(&self, name: &str, state: impl FnOnce() -> T) {
        if let Some(mut journal) = self.journal().filter(|journal| journal.is_due()) {
            journal.set(&self.path(name), &state());
            self.write(&mut journal);
        }
    }

    /// A stage that maps `items` in parallel, first to last, and does not repeat one on resuming.
    pub fn map<Item: Sync, T: Serialize + DeserializeOwned + Send>(
        &self,
        name: &str,
        items: &[Item],
        work: impl Fn(&Item) -> T + Sync,
    ) -> Result<Vec<T>> {
        self.stage(name, |monitor| {
            let done: BTreeMap<usize, T> = monitor.load("done")?.unwrap_or_default();
            let left: Vec<usize> = (0..items.len()).filter(|at| !done.contains_key(at)).collect();
            let done = Mutex::new(done);
            left.into_iter().par_bridge().for_each(|at| {
                let result = work(&items[at]);
                let mut done = locked(&done);
                done.insert(at, result);
                monitor.save("done", || &*done);
            });
            Ok(std::mem::take(&mut *locked(&done)).into_values().collect())
        })
    }

    /// Writes the stages that have ended since the last checkpoint.
    pub fn flush(&self) -> Result<()> {
        self.journal().into_iter().for_each(|mut journal| self.write(&mut journal));
        self.failure()
    }

    fn path(&self, name: &str) -> String {
        format!("{}{name}", self.scope)
    }

    fn journal(&self) -> Option<MutexGuard<'_, Journal>> {
        self.alarm
            .run
            .journal
            .as_ref()
            .map(locked)
            .filter(|_| !self.alarm.run.has_failed.load(Relaxed))
    }

    fn write(&self, journal: &mut Journal) {
        if let Err(failure) = journal.write(self.alarm.run.stop.get().copied()) {
            *locked(&self.alarm.run.failure) = Some(failure);
            self.alarm.run.has_failed.store(true, Relaxed);
        }
    }

    fn failure(&self) -> Result<()> {
        match &*locked(&self.alarm.run.failure) {
            None => Ok(()),
            Some(Error::File { path, cause }) => {
                let cause = std::io::Error::new(cause.kind(), cause.to_string());
                Err(Error::File { path: path.clone(), cause })
            }
            Some(other) => Err(Error::Invalid(other.to_string())),
        }
    }
}

fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().expect("no thread panics while it holds a run's state")
}
