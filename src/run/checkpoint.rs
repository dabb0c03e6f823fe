//! The file from which a run resumes: a line that says what it is, then CBOR.
//!
//! JSON would not do, since states hold infinities and must come back bit for bit.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use ciborium::Value;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::Stop;
use crate::error::{Error, Result, refuse};
use crate::files;

const KIND: &str = "neurosketch-checkpoint";
const FORMAT: u32 = 1;
/// A large state is saved less often, so that saving takes at most one part in this many of the time.
const WORK_PER_SAVE: u32 = 10;

/// Named states, and what the run had used up when they were saved.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Checkpoint {
    #[serde(skip)]
    path: PathBuf,
    /// The cap that has cut some work short.
    pub stopped: Option<Stop>,
    /// Wall time, over all attempts.
    pub seconds: f64,
    /// Each is CBOR in turn, so that saving one does not encode the others again.
    states: BTreeMap<String, Value>,
}

impl Checkpoint {
    pub fn empty(path: &Path) -> Self {
        Self { path: path.to_owned(), ..Self::default() }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).map_err(files::at(path))?;
        let mut parts = bytes.splitn(2, |&byte| byte == b'\n');
        let header = String::from_utf8_lossy(parts.next().unwrap_or_default());
        let body = parts.next().unwrap_or_default();
        let [KIND, format, checksum] = header.split(' ').collect::<Vec<_>>()[..] else {
            return Err(damaged(path));
        };
        if format != FORMAT.to_string() {
            refuse!("{} is in format {format}, and this build reads {FORMAT}", path.display());
        }
        let is_whole = u64::from_str_radix(checksum, 16) == Ok(xxh3_64(body));
        let read = is_whole.then(|| ciborium::from_reader(body).ok()).flatten();
        Ok(Self { path: path.to_owned(), ..read.ok_or_else(|| damaged(path))? })
    }

    pub fn write(&self) -> Result<()> {
        let body = encode(self);
        let header = format!("{KIND} {FORMAT} {:016x}\n", xxh3_64(&body));
        files::write(&self.path, [header.into_bytes(), body].concat())
    }

    pub fn has(&self, name: &str) -> bool {
        self.states.contains_key(name)
    }

    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let decode = |state: &Value| ciborium::from_reader(&state.as_bytes()?[..]).ok();
        let state = self.states.get(name);
        state.map(|state| decode(state).ok_or_else(|| damaged(&self.path))).transpose()
    }

    /// Also forgets the states whose names lie under `name`, which were steps on the way to it.
    pub fn set(&mut self, name: &str, state: &impl Serialize) {
        let under = format!("{name}/");
        self.states.retain(|other, _| !other.starts_with(&under));
        self.states.insert(name.to_owned(), Value::Bytes(encode(state)));
    }
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    ciborium::into_writer(value, &mut bytes).expect("a state is plain data");
    bytes
}

fn damaged(path: &Path) -> Error {
    Error::Invalid(format!(
        "{} is damaged, or from another version of neurosketch: remove it to start that run afresh",
        path.display()
    ))
}

/// A checkpoint that a running job keeps up to date.
#[derive(Debug)]
pub(crate) struct Journal {
    pub checkpoint: Checkpoint,
    interval: Duration,
    due: Instant,
    /// Up to when the checkpoint's `seconds` count.
    counted: Instant,
    has_news: bool,
}

impl Journal {
    pub fn new(checkpoint: Checkpoint, interval: Duration, start: Instant) -> Self {
        Self { checkpoint, interval, due: start + interval, counted: start, has_news: false }
    }

    pub fn is_due(&self) -> bool {
        Instant::now() >= self.due
    }

    pub fn set(&mut self, name: &str, state: &impl Serialize) {
        self.checkpoint.set(name, state);
        self.has_news = true;
    }

    pub fn write(&mut self, stopped: Option<Stop>) -> Result<()> {
        if !self.has_news {
            return Ok(());
        }
        let start = Instant::now();
        self.checkpoint.seconds += (start - self.counted).as_secs_f64();
        (self.checkpoint.stopped, self.counted, self.has_news) = (stopped, start, false);
        self.checkpoint.write()?;
        if !self.interval.is_zero() {
            self.due = Instant::now() + self.interval.max(WORK_PER_SAVE * start.elapsed());
        }
        Ok(())
    }
}
