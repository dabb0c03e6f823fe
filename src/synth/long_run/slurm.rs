//! The sbatch scripts of a sharded run. Slurm does all the scheduling.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::folder::{Identity, Part};
use super::{Run, SettingsFile};
use crate::error::{Result, refuse};
use crate::files;
use crate::puzzle::PuzzleFamily;
use crate::run::Shard;
use crate::synth::Settings;

/// Queues the jobs. Without `--kill-on-invalid-dep`, those behind a failed one would wait for ever.
const SUBMIT: &str = r#"mkdir -p logs
# sbatch reads % in a log's whole path as a pattern, unless the path has a backslash.
case $PWD in
    *\\*) logs=${PWD//\\/\\\\}/logs task=all ;;
    *) logs=${PWD//%/%%}/logs task=%a ;;
esac
queue() {
    local reply
    reply=$(sbatch --parsable --kill-on-invalid-dep=yes "$@") || return
    echo "${reply%%;*}"
}
sketches=$(queue --output="$logs/sketches.log" sketches.sbatch)
echo "sketches: job $sketches"
shards=$(queue --output="$logs/shard-$task.log" --dependency="afterok:$sketches" shards.sbatch)
echo "shards: job $shards"
merge=$(queue --output="$logs/merge.log" --dependency="afterok:$shards" merge.sbatch)
echo "merge: job $merge"
"#;

/// A run as three jobs: the first search once, an array of shards, and their merge.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Slurm {
    /// The length of the array.
    pub shards: u32,
    /// The `neurosketch` that the cluster's nodes run.
    pub program: PathBuf,
    /// Another for the shards alone, which may be a build without libtorch.
    pub shard_program: Option<PathBuf>,
    /// sbatch's options for every job, such as `--account=lab`.
    pub options: Vec<String>,
}

impl Slurm {
    /// So many shards, with no options.
    pub fn new(shards: u32, program: impl Into<PathBuf>) -> Self {
        Self { shards, program: program.into(), shard_program: None, options: Vec::new() }
    }

    /// [`Run::find_folder`] for a run on the cluster.
    pub fn find_folder(&self, stem: &Path, family: &PuzzleFamily, settings: &Settings) -> PathBuf {
        Identity::new(family, settings, Part::Merge(self.shards)).find_folder(stem)
    }

    /// Claims `folder` for the run and writes its scripts. Gives the one that submits the others.
    pub fn write(
        &self,
        folder: &Path,
        family: &PuzzleFamily,
        settings: &Settings,
    ) -> Result<PathBuf> {
        let count = Shard::new(1, self.shards)?.count();
        let memory = settings.memory.map(|mebibytes| format!("--mem={mebibytes}M"));
        let options = memory.iter().chain(&self.options).map(|option| directive(option));
        let options: String = options.collect::<Result<_>>()?;
        let (home, program) = (word(folder)?, word(&self.program)?);
        let shard_program = word(self.shard_program.as_ref().unwrap_or(&self.program))?;

        let start = format!("set -euo pipefail\ncd {home}\n");
        let job = |name: &str, array: &str, command: String| {
            let script = format!(
                "#!/bin/bash\n#SBATCH --job-name=neurosketch-{name}\n#SBATCH --ntasks=1\n\
                 #SBATCH --requeue\n#SBATCH --open-mode=append\n{array}{options}{start}\
                 exec {command} --threads \"${{SLURM_CPUS_PER_TASK:-1}}\"\n"
            );
            files::write(&folder.join(format!("{name}.sbatch")), script)
        };
        let _claim = Run::open_part(folder, family, settings, Part::Merge(count))?;
        let settings = SettingsFile::NAME;
        job(
            "sketches",
            "",
            format!("{program} synth --settings {settings} --sketches-only --out sketches"),
        )?;
        let shard = format!(
            "{shard_program} synth --sketches-from sketches --shard \"$SLURM_ARRAY_TASK_ID/{count}\" \
             --out \"shard-$SLURM_ARRAY_TASK_ID\""
        );
        job("shards", &format!("#SBATCH --array=1-{count}\n"), shard)?;
        job("merge", "", format!("{program} merge . --out ."))?;
        let submit = folder.join("submit.sh");
        let note = "# Run this again after a failure: every job goes on from its checkpoint.";
        files::write(&submit, format!("#!/bin/bash\n{note}\n{start}{SUBMIT}")).map(|()| submit)
    }
}

/// An absolute path as one word of the shell.
fn word(path: &Path) -> Result<String> {
    let whole = std::path::absolute(path).map_err(files::at(path))?;
    match whole.to_str().and_then(|text| shlex::try_quote(text).ok()) {
        Some(quoted) => Ok(quoted.into_owned()),
        None => refuse!("{} cannot be written in a script, as it is not UTF-8", path.display()),
    }
}

/// The line for one option. Its value, after `=` or a space, stays one word whatever it holds.
fn directive(option: &str) -> Result<String> {
    let option = option.trim();
    let (name, value) = option.split_once(['=', ' ']).map_or((option, None), |(a, b)| (a, Some(b)));
    let is_name = name.starts_with('-') && name.trim_matches('-').starts_with(char::is_alphabetic);
    if !is_name || name.contains(|one: char| !one.is_ascii_alphanumeric() && one != '-') {
        refuse!("{option:?} is not an option of sbatch: write one such as --qos=long");
    }
    if option.contains(char::is_control) {
        refuse!("{option:?} cannot stand on one line of a script");
    }
    if ["--array", "-a", "--wrap"].contains(&name) {
        refuse!("{name} is not for every job: the scripts set the array and the commands");
    }
    let value = value.map(|value| {
        let is_plain = |one: char| one.is_ascii_alphanumeric() || "-_.,:/=+@%".contains(one);
        let separator = if name.starts_with("--") { '=' } else { ' ' };
        let escaped = value.replace('\\', r"\\").replace('"', "\\\"");
        let quote = if value.chars().all(is_plain) { "" } else { "\"" };
        format!("{separator}{quote}{escaped}{quote}")
    });
    Ok(format!("#SBATCH {name}{}\n", value.iter().format("")))
}
