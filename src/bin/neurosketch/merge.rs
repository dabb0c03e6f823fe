//! `neurosketch merge`.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use neurosketch::Shards;

use crate::Outcome;
use crate::options::Threads;
use crate::progress::StageBar;

/// Joins the shards of `synth --shard I/N` into one result.
#[derive(Args)]
pub struct Merge {
    /// Each shard's folder, or one that holds them as shard-1 onwards.
    #[arg(required = true, value_name = "DIR")]
    shards: Vec<PathBuf>,
    /// The folder for the results.
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    threads: Threads,
}

impl Merge {
    pub fn run(self, out: &mut dyn Write) -> Outcome {
        let shards = Shards::read(&self.shards)?;
        let found = StageBar::resumable(&self.threads, |watch| shards.merge(&self.out, watch))?;
        Ok(crate::synth::print::synthesis(&found, &self.out, out)?)
    }
}
