//! Which run a folder belongs to, and the lock that keeps a second process out.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::SettingsFile;
use crate::error::{Result, refuse};
use crate::files;
use crate::puzzle::PuzzleFamily;
use crate::run::{Checkpoint, Shard};
use crate::synth::Settings;

const CHECKPOINT: &str = "checkpoint";
const LOCK: &str = ".lock";
/// A folder with no checkpoint is taken if it has one of these.
const RESULTS: [&str; 5] = ["result.json", "report.html", "best.heur", "best.rs", "best.model"];

/// Two runs are the same if these are.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Identity {
    /// The text of `settings.toml`, which holds the puzzle too.
    pub settings: String,
    pub part: Part,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Part {
    Whole,
    Shard(Shard),
    /// The merge of so many shards.
    Merge(u32),
}

impl Identity {
    const STATE: &str = "identity";

    pub fn new(family: &PuzzleFamily, settings: &Settings, part: Part) -> Self {
        Self { settings: settings.to_toml(family), part }
    }

    /// The run in a folder, if it holds one, and its checkpoint.
    pub fn read(folder: &Path) -> Result<Option<(Self, Checkpoint)>> {
        let path = folder.join(CHECKPOINT);
        if !path.exists() {
            return Ok(None);
        }
        let checkpoint = Checkpoint::read(&path)?;
        Ok(checkpoint.get(Self::STATE)?.map(|identity| (identity, checkpoint)))
    }

    /// What sets the settings of `other` apart, such as `seed is 2, not 1`.
    pub fn difference(&self, other: &Self) -> Option<String> {
        (self.settings != other.settings)
            .then(|| SettingsFile::difference(&other.settings, &self.settings))
    }

    /// This run's checkpoint in `folder`, or nothing if the folder is free.
    fn find_in(&self, folder: &Path) -> Result<Option<Checkpoint>> {
        let cause = if let Some((theirs, checkpoint)) = Self::read(folder)? {
            match (self.difference(&theirs), theirs.part) {
                (None, part) if part == self.part => return Ok(Some(checkpoint)),
                (Some(difference), _) => difference,
                (None, Part::Whole) => "it is not split into shards".to_owned(),
                (None, Part::Shard(shard)) => format!("it is shard {shard}"),
                (None, Part::Merge(count)) => format!("it is the merge of {count} shards"),
            }
        } else {
            match std::fs::read(folder.join(SettingsFile::NAME)) {
                Ok(text) if text == self.settings.as_bytes() => return Ok(None),
                Ok(_) => format!("its {} would be replaced", SettingsFile::NAME),
                Err(_) => match RESULTS.iter().find(|name| folder.join(name).exists()) {
                    Some(name) => format!("its {name} would be replaced"),
                    None => return Ok(None),
                },
            }
        };
        refuse!(
            "{} holds another run ({cause}): give another --out, or remove it",
            folder.display()
        )
    }

    pub fn find_folder(&self, stem: &Path) -> PathBuf {
        // The run may lie beyond a few folders that were removed.
        const GAP: usize = 100;
        let numbered = (2_u64..).map(|number| {
            let mut name = stem.as_os_str().to_owned();
            name.push(format!("-{number}"));
            PathBuf::from(name)
        });
        let mut free = Vec::new();
        for folder in [stem.to_owned()].into_iter().chain(numbered) {
            match self.find_in(&folder) {
                Ok(Some(_)) => return folder,
                Ok(None) if free.len() == GAP => break,
                Ok(None) => free.push(folder),
                Err(_) => {}
            }
        }
        free.swap_remove(0)
    }
}

/// A folder that this process has to itself.
pub(super) struct Folder {
    pub path: PathBuf,
    pub identity: Identity,
    pub checkpoint: Checkpoint,
    /// Whether it held nothing of this run before.
    pub is_new: bool,
    /// The system lets go of it when the process ends, however that happens.
    _lock: File,
}

impl Folder {
    pub fn claim(path: &Path, identity: Identity) -> Result<Self> {
        // Another's folder is left without so much as a lock file.
        identity.find_in(path)?;
        let lock = lock(path)?;
        let earlier = identity.find_in(path)?;
        files::remove_unfinished(path);
        let settings = path.join(SettingsFile::NAME);
        let is_new = earlier.is_none() && !settings.exists();
        let checkpoint = match earlier {
            Some(checkpoint) => checkpoint,
            None => {
                let mut checkpoint = Checkpoint::empty(&path.join(CHECKPOINT));
                checkpoint.set(Identity::STATE, &identity);
                checkpoint.write().map(|()| checkpoint)?
            }
        };
        if !settings.exists() {
            files::write(&settings, &identity.settings)?;
        }
        Ok(Self { path: path.to_owned(), identity, checkpoint, is_new, _lock: lock })
    }

    /// Copies a finished stage from another folder's run, which must have the same settings.
    pub fn adopt<T: Serialize + DeserializeOwned>(
        &mut self,
        stage: &str,
        other: &Path,
    ) -> Result<()> {
        let name = other.display();
        let Some((theirs, checkpoint)) = Identity::read(other)? else {
            refuse!("{name} holds no run of synth");
        };
        if let Some(difference) = self.identity.difference(&theirs) {
            refuse!("the {stage} in {name} are for other settings ({difference})");
        }
        let Some(state) = checkpoint.get::<T>(stage)? else {
            refuse!("the run in {name} has not got its {stage} yet");
        };
        if !self.checkpoint.has(stage) {
            self.checkpoint.set(stage, &state);
            self.checkpoint.stopped = self.checkpoint.stopped.or(checkpoint.stopped);
        }
        Ok(())
    }

    /// Removes what `claim` wrote, unless the run has got as far as a result.
    pub fn release(&self) {
        if RESULTS.iter().any(|name| self.path.join(name).exists()) {
            return;
        }
        for name in [CHECKPOINT, SettingsFile::NAME] {
            _ = std::fs::remove_file(self.path.join(name));
        }
    }
}

fn lock(folder: &Path) -> Result<File> {
    std::fs::create_dir_all(folder).map_err(files::at(folder))?;
    let path = folder.join(LOCK);
    let file = File::options().append(true).create(true).open(&path).map_err(files::at(&path))?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => {
            refuse!("{} is in use by another run of neurosketch", folder.display())
        }
        // Some clusters mount their file systems without locks.
        Err(TryLockError::Error(cause)) if cause.kind() != std::io::ErrorKind::Unsupported => {
            Err(files::at(&path)(cause))
        }
        _ => Ok(file),
    }
}

/// The folders `shard-1` onwards in a folder.
pub(super) fn shards_in(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let is_shard = |entry: &std::fs::DirEntry| {
        entry.file_name().to_string_lossy().starts_with("shard-") && entry.path().is_dir()
    };
    entries.filter(is_shard).map(|entry| entry.path()).sorted().collect()
}
