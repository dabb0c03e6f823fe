//! Checks that some folders hold each shard of one run once, and ends that run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::folder::{Identity, Part, shards_in};
use super::{Run, SettingsFile, Watch};
use crate::error::{Result, refuse};
use crate::puzzle::PuzzleFamily;
use crate::run::{Shard, Stop};
use crate::synth::first_search::Sketches;
use crate::synth::searches::Findings;
use crate::synth::{Settings, Synthesis};

/// A message names at most this many shards.
const NAMED: usize = 20;

/// All the shards of one run, each finished by [`Run::search_shard`].
pub struct Shards {
    family: PuzzleFamily,
    settings: Settings,
    sketches: Sketches,
    findings: Vec<Findings>,
    stopped: Option<Stop>,
}

/// What one folder holds.
struct Stored {
    folder: PathBuf,
    identity: Identity,
    shard: Shard,
    stopped: Option<Stop>,
    /// The texts of the sketches that it filled.
    filled: Vec<String>,
    findings: Findings,
}

impl Shards {
    /// Takes the shards' folders in any order, or a folder that holds them as `shard-1` onwards.
    /// A shard that is missing, repeated, unfinished or from another run is named and refused.
    pub fn read(folders: &[impl AsRef<Path>]) -> Result<Self> {
        let (mut stored, mut sketches) = (Vec::new(), Sketches::default());
        for folder in folders.iter().map(AsRef::as_ref) {
            let inner = shards_in(folder);
            for folder in if inner.is_empty() { vec![folder.to_owned()] } else { inner } {
                let (one, own) = Stored::read(folder)?;
                if one.shard.number() == 1 {
                    sketches = own;
                }
                stored.push(one);
            }
        }
        // The odd one out is to blame, wherever it stands.
        let counts = stored.iter().counts_by(Stored::run);
        let Some(usual) = stored.iter().rev().max_by_key(|one| counts[&one.run()]) else {
            refuse!("there are no shards to merge");
        };
        let file = SettingsFile::parse(&usual.identity.settings)?;
        let (family, settings) = (file.puzzle(None)?, file.apply(&Settings::thesis(), None)?);
        stored.iter().try_for_each(|one| one.check_against(usual, &settings))?;
        check_complete(&stored, usual.shard.count())?;

        stored.sort_by_key(|one| one.shard);
        let stopped = stored.iter().find_map(|one| one.stopped);
        let findings = stored.into_iter().map(|one| one.findings).collect();
        Ok(Self { family, settings, sketches, findings, stopped })
    }

    /// Ranks what the shards found, and saves the result in `folder`. This too resumes.
    pub fn merge(self, folder: &Path, watch: Watch) -> Result<Synthesis> {
        let part = Part::Merge(self.findings.len() as u32);
        let run = Run::open_part(folder, &self.family, &self.settings, part)?;
        run.drive(watch, |family, settings, folder, monitor| {
            monitor.stop_for(self.stopped.unwrap_or(Stop::Finished));
            let found =
                crate::synth::finish(family, settings, self.sketches, self.findings, monitor)?;
            monitor.flush()?;
            found.save(family, folder).map(|()| found)
        })
    }
}

impl Stored {
    fn read(folder: PathBuf) -> Result<(Self, Sketches)> {
        let name = folder.display();
        std::fs::metadata(&folder).map_err(crate::files::at(&folder))?;
        let Some((identity @ Identity { part: Part::Shard(shard), .. }, checkpoint)) =
            Identity::read(&folder)?
        else {
            refuse!("{name} holds no shard, such as `synth --shard I/N` writes");
        };
        let Some((sketches, findings)) =
            checkpoint.get::<Sketches>(Sketches::STAGE)?.zip(checkpoint.get(Findings::STAGE)?)
        else {
            refuse!("shard {shard} in {name} has not finished: run its command again");
        };
        let filled = sketches.chosen.iter().map(|(program, ..)| program.to_string()).collect();
        let stopped = checkpoint.stopped;
        Ok((Self { folder, identity, shard, stopped, filled, findings }, sketches))
    }

    fn run(&self) -> (&str, u32) {
        (&self.identity.settings, self.shard.count())
    }

    fn name(&self) -> String {
        format!("shard {} in {}", self.shard, self.folder.display())
    }

    fn check_against(&self, usual: &Self, settings: &Settings) -> Result<()> {
        // Islands may start anywhere, and shards that were cut short promise nothing exact.
        let is_exact = !settings.has_islands() && self.stopped.or(usual.stopped).is_none();
        let cause = match usual.identity.difference(&self.identity) {
            Some(difference) => difference,
            None if self.shard.count() != usual.shard.count() => {
                "it is one of another number of shards".to_owned()
            }
            None if is_exact && self.filled != usual.filled => {
                "it filled other sketches, which --sketches-from prevents".to_owned()
            }
            None => return Ok(()),
        };
        refuse!("{} does not match {}: {cause}", self.name(), usual.name())
    }
}

fn check_complete(stored: &[Stored], count: u32) -> Result<()> {
    let mut folders = BTreeMap::new();
    for Stored { shard, folder, .. } in stored {
        if let Some(first) = folders.insert(shard.number(), folder) {
            refuse!(
                "shard {shard} is repeated: in {} and in {}",
                first.display(),
                folder.display()
            );
        }
    }
    let missing = (1..=count).filter(|number| !folders.contains_key(number)).collect_vec();
    let named = missing.iter().take(NAMED).map(|number| format!("{number}/{count}")).join(", ");
    match missing.len() {
        0 => Ok(()),
        1 => refuse!("shard {named} is missing"),
        2..=NAMED => refuse!("shards {named} are missing"),
        all => refuse!("shards {named} and {} more are missing", all - NAMED),
    }
}
