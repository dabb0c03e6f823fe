//! The caps on time and memory, and each stage's part of them.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::error::{Result, refuse};

/// A stage stops at this part of the cap on memory, since it grows in steps.
const MEMORY_USED: f64 = 0.8;
/// Asking the system takes some microseconds, so an answer serves for this many milliseconds.
const SAMPLE_LIFE: u64 = 2;
/// The MiB that even the smallest run needs, beside the program itself.
const LEAST_ROOM: u64 = 32;
const MEBIBYTE: u64 = 1 << 20;

/// Why a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Stop {
    /// It did all the work that its settings ask for.
    Finished,
    /// The time limit cut some of that work short.
    Time,
    /// The memory limit did.
    Memory,
}

/// When a stage must stop.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Caps {
    pub deadline: Option<Instant>,
    memory: Option<Memory>,
}

/// In resident bytes of the whole process.
#[derive(Clone, Copy, Debug)]
struct Memory {
    of_run: u64,
    of_stage: u64,
}

impl Caps {
    /// Counts the seconds from now.
    pub fn new(seconds: Option<f64>, mebibytes: Option<u64>) -> Self {
        let deadline =
            seconds.map(|seconds| Instant::now() + Duration::from_secs_f64(seconds.max(0.0)));
        let memory = mebibytes.map(|cap| cap.saturating_mul(MEBIBYTE));
        Self { deadline, memory: memory.map(Memory::for_stage) }
    }

    /// Refuses what `new` cannot take.
    pub fn check(seconds: Option<f64>, mebibytes: Option<u64>) -> Result<()> {
        if seconds.is_some_and(|seconds| !(seconds > 0.0 && seconds < 1e9)) {
            refuse!("time must be a positive number of seconds");
        }
        let least = resident().div_ceil(MEBIBYTE) + LEAST_ROOM;
        if mebibytes.is_some_and(|cap| cap < least) {
            refuse!("memory must be at least {least} MiB in this build");
        }
        Ok(())
    }

    /// The caps for a stage that may take this part of the time that is left.
    pub fn share(self, part: f64) -> Self {
        let now = Instant::now();
        let deadline =
            self.deadline.map(|end| now + end.saturating_duration_since(now).mul_f64(part));
        Self { deadline, memory: self.memory.map(|memory| Memory::for_stage(memory.of_run)) }
    }

    /// How many more bytes the stage may take.
    pub fn room(&self) -> usize {
        self.memory.map_or(usize::MAX, |memory| memory.of_stage.saturating_sub(resident()) as usize)
    }

    /// The cap that has been reached, if any.
    #[inline]
    pub fn reached(&self) -> Option<Stop> {
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Some(Stop::Time);
        }
        self.memory.filter(|memory| resident() >= memory.of_stage).map(|_| Stop::Memory)
    }
}

impl Memory {
    /// The allocator may keep what an earlier stage freed, so a stage always gets half of what is left.
    fn for_stage(of_run: u64) -> Self {
        let usual = (of_run as f64 * MEMORY_USED) as u64;
        Self { of_run, of_stage: usual.max(resident().midpoint(of_run)).min(of_run) }
    }
}

/// The bytes of this process that are in memory.
fn resident() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    static EXPIRY: AtomicU64 = AtomicU64::new(0);
    static BYTES: AtomicU64 = AtomicU64::new(0);
    let now = START.elapsed().as_millis() as u64;
    if now >= EXPIRY.load(Relaxed) {
        let bytes = memory_stats::memory_stats().map_or(0, |used| used.physical_mem);
        BYTES.store(bytes as u64, Relaxed);
        EXPIRY.store(now + SAMPLE_LIFE, Relaxed);
    }
    BYTES.load(Relaxed)
}
