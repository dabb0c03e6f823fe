//! `neurosketch synth`.

mod cluster;
pub mod print;
mod settings;

use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;
use neurosketch::settings::{HoleModel, Method, SketchChoice};
use neurosketch::{PuzzleFamily, Run, Settings, SettingsFile};

use crate::Outcome;
use crate::options::{Parameters, Threads};
use crate::progress::StageBar;

/// Finds heuristics for a puzzle. After an interruption, the same command resumes.
#[derive(Args)]
pub struct Synth {
    /// A shipped name or a file. A settings file may give it instead.
    #[arg(required_unless_present_any = ["settings", "sketches_from"])]
    puzzle: Option<String>,
    #[command(flatten)]
    parameters: Parameters,
    /// The folder for checkpoints and results. [default: neurosketch-out, with a number if that
    /// holds another run]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Takes settings from a TOML file, such as a run's settings.toml. Options override them.
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// The time between checkpoints. [default: 2]
    #[arg(long, value_name = "SECONDS", value_parser = interval)]
    checkpoint_every: Option<Duration>,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    options: settings::Options,
    #[command(flatten)]
    cluster: cluster::Cluster,
}

impl Synth {
    pub fn run(self, out: &mut dyn Write) -> Outcome {
        let start = Instant::now();
        let Self { cluster, threads, .. } = &self;
        let inherited = cluster.sketches_from.as_ref().map(|run| run.join(SettingsFile::NAME));
        let file = self.settings.clone().or(inherited).map(SettingsFile::read).transpose()?;
        let file = file.unwrap_or_default();
        let family = self.parameters.set_on(file.puzzle(self.puzzle.as_deref())?)?;
        let settings = self.options.settings(&family, &file)?;
        if cluster.slurm.is_some() {
            return cluster.write_scripts(&family, &settings, self.out.as_deref(), threads, out);
        }
        let folder = self.folder(&family, &settings);
        let mut run = Run::open(&folder, &family, &settings, cluster.shard)?.started_at(start);
        if let Some(interval) = self.checkpoint_every {
            run = run.checkpoint_every(interval);
        }
        if run.is_resumed() {
            eprintln!("Resuming the run in {}.", folder.display());
        }
        if let Some(other) = &cluster.sketches_from {
            run = run.with_sketches_from(other)?;
        } else if !run.is_resumed() && lacks_networks(&settings) {
            eprintln!(
                "This build has no libtorch: holes are fitted as least-squares tables, in the sketches that are linear in them."
            );
        }

        if let Some(shard) = cluster.shard {
            let stopped = StageBar::resumable(threads, |watch| run.search_shard(watch))?;
            writeln!(out, "Shard {shard} is done. `neurosketch merge` joins it to the others.")?;
            print::ending(stopped, &folder, out)?;
        } else if cluster.sketches_only {
            print::sketches(&StageBar::resumable(threads, |watch| run.rank_sketches(watch))?, out)?;
            writeln!(out, "Saved in {}", folder.display())?;
        } else if settings.method.gives_model() {
            print::training(
                &StageBar::resumable(threads, |watch| run.train(watch))?,
                &folder,
                out,
            )?;
        } else {
            let found = StageBar::resumable(threads, |watch| run.synthesize(watch))?;
            print::synthesis(&found, &folder, out)?;
        }
        Ok(())
    }

    fn folder(&self, family: &PuzzleFamily, settings: &Settings) -> PathBuf {
        let shard = self.cluster.shard;
        let part = shard.map(|one| format!("-shard-{}-of-{}", one.number(), one.count()));
        let stem = PathBuf::from(format!("neurosketch-out{}", part.unwrap_or_default()));
        self.out.clone().unwrap_or_else(|| Run::find_folder(&stem, family, settings, shard))
    }
}

fn lacks_networks(settings: &Settings) -> bool {
    settings.sketch.is_none()
        && settings.method == Method::NeuroSketcher
        && settings.sketch_choice == SketchChoice::Learnt
        && !cfg!(feature = "torch")
        && settings.hole_model == HoleModel::Tables
}

fn interval(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.0..1e9).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("write a number of seconds, from 0 up")
}
