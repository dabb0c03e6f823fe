//! The options of `synth` that spread a run over many processes.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use clap::Args;
use neurosketch::{Error, PuzzleFamily, Settings, Shard, Slurm};

use crate::Outcome;
use crate::options::Threads;

#[derive(Args)]
#[command(next_help_heading = "Clusters")]
pub struct Cluster {
    /// Does part I of N, counted from 1. `merge` joins the parts.
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Stops after the first search, so that shards can share it.
    #[arg(long, conflicts_with = "shard")]
    pub sketches_only: bool,
    /// Takes the sketches of the run in DIR, and its settings. This needs no libtorch.
    #[arg(long, value_name = "DIR")]
    pub sketches_from: Option<PathBuf>,
    /// Writes sbatch scripts into --out: the first search, an array of N shards, and their merge.
    #[arg(long, value_name = "N", conflicts_with_all = ["shard", "sketches_only", "sketches_from", "checkpoint_every"])]
    pub slurm: Option<u32>,
    /// Also submits the scripts.
    #[arg(long, requires = "slurm")]
    submit: bool,
    /// The account that the jobs are charged to.
    #[arg(long, value_name = "NAME", requires = "slurm")]
    account: Option<String>,
    /// The partition that they run in.
    #[arg(long, value_name = "NAME", requires = "slurm")]
    partition: Option<String>,
    /// Slurm's time limit for each job, such as 4:00:00.
    #[arg(long, value_name = "TIME", requires = "slurm")]
    job_time: Option<String>,
    /// Any other option of sbatch, such as --qos=long. It may be given more than once.
    #[arg(long, value_name = "OPTION", requires = "slurm", allow_hyphen_values = true)]
    sbatch: Vec<String>,
    /// The neurosketch that shards run, such as a build without libtorch. [default: this one]
    #[arg(long, value_name = "FILE", requires = "slurm")]
    shard_program: Option<PathBuf>,
}

impl Cluster {
    pub fn write_scripts(
        &self,
        family: &PuzzleFamily,
        settings: &Settings,
        folder: Option<&Path>,
        threads: &Threads,
        out: &mut dyn Write,
    ) -> Outcome {
        let program = std::env::current_exe().map_err(at(Path::new("neurosketch")))?;
        let mut slurm = Slurm::new(self.slurm.unwrap_or(1), program);
        slurm.shard_program.clone_from(&self.shard_program);
        let named = [
            ("account", self.account.clone()),
            ("partition", self.partition.clone()),
            ("time", self.job_time.clone()),
            ("cpus-per-task", threads.threads.map(|threads| threads.to_string())),
        ];
        let named =
            named.into_iter().filter_map(|(name, value)| Some(format!("--{name}={}", value?)));
        slurm.options = named.chain(self.sbatch.iter().cloned()).collect();
        let default = || slurm.find_folder(Path::new("neurosketch-out"), family, settings);
        let folder = folder.map_or_else(default, Path::to_owned);
        let script = slurm.write(&folder, family, settings)?;
        if !self.submit {
            return Ok(writeln!(
                out,
                "Wrote the scripts. To submit them: bash {}",
                script.display()
            )?);
        }
        let mut submit = Command::new("bash");
        let queued =
            submit.arg("--").arg(&script).stderr(Stdio::inherit()).output().map_err(at(&script))?;
        out.write_all(&queued.stdout)?;
        if !queued.status.success() {
            return Err(
                Error::Invalid(format!("{} could not submit every job", script.display())).into()
            );
        }
        Ok(writeln!(out, "The result will be in {}", folder.display())?)
    }
}

fn at(path: &Path) -> impl Fn(std::io::Error) -> Error {
    |cause| Error::File { path: path.to_owned(), cause }
}
