//! A run of synthesis that lives in a folder, outlasts its process, and can be split over many.
//!
//! `folder` claims the folder, `settings_file` reads and writes TOML, `merge` joins shards, and
//! `slurm` writes the scripts that run them on a cluster.

mod folder;
mod merge;
mod settings_file;
mod slurm;

pub use merge::Shards;
pub use settings_file::SettingsFile;
pub use slurm::Slurm;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::first_search::Sketches;
use super::searches::Findings;
use super::{FoundSketch, Settings, Synthesis};
use crate::baselines::{Method, Training, train_with};
use crate::error::{Error, Result, refuse};
use crate::puzzle::PuzzleFamily;
use crate::run::{Journal, Monitor, Shard, Status, Stop};
use folder::{Folder, Identity, Part};

type Watch<'a> = &'a (dyn Fn(Status) + Sync);

/// [`synthesize`](crate::synthesize) or [`train`](crate::train) with checkpoints. Opening the same
/// run again, however it ended, goes on from the last one and gives the same result.
///
/// ```
/// use neurosketch::{PuzzleFamily, Run, Settings};
///
/// let (pancake, folder) = (PuzzleFamily::load("pancake")?, tempfile::tempdir().unwrap());
/// let mut settings = Settings::thesis();
/// settings.sketch = Some("sum(map(?, state, neighbor(state, 1)))".parse()?);
/// (settings.body_size, settings.test_size) = (3, Some(6));
/// settings.rungs.truncate(1);
///
/// let found = Run::open(folder.path(), &pancake, &settings, None)?.synthesize(&|_| {})?;
/// let again = Run::open(folder.path(), &pancake, &settings, None)?;
/// assert!(again.is_resumed());
/// assert_eq!(again.synthesize(&|_| {})?.best(), found.best());
/// # Ok::<(), neurosketch::Error>(())
/// ```
pub struct Run {
    family: PuzzleFamily,
    settings: Settings,
    folder: Folder,
    interval: Duration,
    start: Instant,
}

impl Run {
    /// Locks `folder` for the whole run, or for one shard of it. A folder that holds anything of
    /// another run is refused, and so is one that is in use.
    pub fn open(
        folder: &Path,
        family: &PuzzleFamily,
        settings: &Settings,
        shard: Option<Shard>,
    ) -> Result<Self> {
        Self::open_part(folder, family, settings, shard.map_or(Part::Whole, Part::Shard))
    }

    fn open_part(
        folder: &Path,
        family: &PuzzleFamily,
        settings: &Settings,
        part: Part,
    ) -> Result<Self> {
        let start = Instant::now();
        settings.check(family)?;
        if part != Part::Whole && !matches!(settings.method, Method::NeuroSketcher | Method::Bus) {
            refuse!("{} cannot be split into shards: neurosketcher and bus can", settings.method);
        }
        let folder = Folder::claim(folder, Identity::new(family, settings, part))?;
        let (family, settings) = (family.clone(), settings.clone());
        Ok(Self { family, settings, folder, interval: Duration::from_secs(2), start })
    }

    /// Of `stem`, `stem-2` and so on, the folder that holds this run, or else the first free one.
    #[doc(hidden)]
    pub fn find_folder(
        stem: &Path,
        family: &PuzzleFamily,
        settings: &Settings,
        shard: Option<Shard>,
    ) -> PathBuf {
        Identity::new(family, settings, shard.map_or(Part::Whole, Part::Shard)).find_folder(stem)
    }

    /// Whether a folder belongs to some run.
    pub fn is_in(folder: &Path) -> bool {
        matches!(Identity::read(folder), Ok(Some(_)))
    }

    /// Whether the folder already held this run.
    pub fn is_resumed(&self) -> bool {
        !self.folder.is_new
    }

    /// Sets the time between checkpoints, which is two seconds unless they are slow to write.
    pub fn checkpoint_every(self, interval: Duration) -> Self {
        Self { interval, ..self }
    }

    /// Counts the time limit from `start`, and not from when the run was opened.
    #[doc(hidden)]
    pub fn started_at(self, start: Instant) -> Self {
        Self { start, ..self }
    }

    /// Skips the first search, and takes what it found in another run with the same settings.
    /// Nothing later needs libtorch.
    #[doc(hidden)]
    pub fn with_sketches_from(mut self, other: &Path) -> Result<Self> {
        let adopted = self.folder.adopt::<Sketches>(Sketches::STAGE, other);
        self.folder.unless_refused(adopted).map(|()| self)
    }

    /// Runs the first search alone, and gives the best sketches.
    #[doc(hidden)]
    pub fn rank_sketches(self, watch: Watch) -> Result<Vec<FoundSketch>> {
        self.drive(watch, |family, settings, _, monitor| {
            Ok(Sketches::find(family, settings, monitor)?.into_ranking(family))
        })
    }

    /// Does the work of the shard that the run was opened for, and keeps it for [`Shards`].
    #[doc(hidden)]
    pub fn search_shard(self, watch: Watch) -> Result<Stop> {
        let Part::Shard(shard) = self.folder.identity.part else {
            refuse!("this run was not opened for a shard");
        };
        self.drive(watch, |family, settings, _, monitor| {
            let sketches = Sketches::find(family, settings, monitor)?.to_fill(family)?;
            Findings::search(family, settings, &sketches, &monitor.with_shard(shard))?;
            Ok(monitor.stop())
        })
    }

    /// Finds heuristics, and [saves](Synthesis::save) them in the folder.
    pub fn synthesize(self, watch: Watch) -> Result<Synthesis> {
        if self.folder.identity.part != Part::Whole {
            refuse!("this run was opened for a shard");
        }
        self.drive(watch, |family, settings, folder, monitor| {
            let found = super::synthesize_with(family, settings, monitor)?;
            monitor.flush()?;
            found.save(family, folder).map(|()| found)
        })
    }

    /// Trains a model, and [saves](Training::save) it in the folder.
    pub fn train(self, watch: Watch) -> Result<Training> {
        self.drive(watch, |family, settings, folder, monitor| {
            let trained = train_with(family, settings, monitor)?;
            monitor.flush()?;
            trained.save(folder).map(|()| trained)
        })
    }

    fn drive<T>(
        mut self,
        watch: Watch,
        job: impl FnOnce(&PuzzleFamily, &Settings, &Path, &Monitor) -> Result<T>,
    ) -> Result<T> {
        let checkpoint = std::mem::take(&mut self.folder.checkpoint);
        let caps = self.settings.caps(checkpoint.seconds + self.start.elapsed().as_secs_f64());
        let journal = Journal::new(checkpoint, self.interval, self.start);
        let monitor = Monitor::new(caps, watch).with_journal(journal);
        let done = job(&self.family, &self.settings, &self.folder.path, &monitor);
        self.folder.unless_refused(done.and_then(|done| monitor.flush().map(|()| done)))
    }
}

impl Folder {
    /// Settings that turn out to be at fault must not keep a folder from the corrected ones.
    fn unless_refused<T>(&self, outcome: Result<T>) -> Result<T> {
        if self.is_new && outcome.as_ref().is_err_and(|error| !matches!(error, Error::File { .. }))
        {
            self.release();
        }
        outcome
    }
}
