//! `neurosketch fit`.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use neurosketch::results::Stop;
use neurosketch::settings::{BaseSynthesizer, HoleModel, Metric};
use neurosketch::{Dataset, FitSettings, Grammar, Program, Result};

use crate::Outcome;
use crate::options::{Threads, make_folder};
use crate::progress::StageBar;
use crate::table::table;

/// Learns a program from labelled vectors.
#[derive(Args)]
pub struct Fit {
    /// A CSV file. Each row is a vector's elements, then its label. - is standard input.
    #[arg(value_name = "DATA.csv")]
    data: PathBuf,
    /// The folder for best.heur and result.json.
    #[arg(long, value_name = "DIR", default_value = "neurosketch-fit")]
    out: PathBuf,
    /// What to minimise.
    #[arg(long, value_name = "NAME", default_value = "mse")]
    loss: Metric,
    /// The grammar to search in: a shipped name or a file.
    #[arg(long, value_name = "FILE", default_value = "vectors")]
    grammar: String,
    /// Fills this sketch, a file or a text, and skips the first search.
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    sketch: Option<String>,
    /// Stops as soon as the loss is at most this.
    #[arg(long, value_name = "LOSS", default_value_t = 0.0)]
    target: f64,
    /// Stops after this long, with the best so far. [default: 55]
    #[arg(long, value_name = "SECONDS")]
    time: Option<f64>,
    /// Sets the held-out rows and the networks' first weights.
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    threads: Threads,
    /// What stands in for a hole while sketches are ranked. [default: networks, with torch]
    #[arg(long, value_name = "MODEL", help_heading = "Tuning")]
    hole_model: Option<HoleModel>,
    /// The base synthesizer of both searches.
    #[arg(long, default_value = "bottom-up", help_heading = "Tuning")]
    enumerator: BaseSynthesizer,
    /// The largest sketch. [default: 12, or less in a wide grammar]
    #[arg(long, value_name = "SIZE", help_heading = "Tuning")]
    sketch_size: Option<usize>,
    /// The largest body for a hole. [default: 9]
    #[arg(long, value_name = "SIZE", help_heading = "Tuning")]
    body_size: Option<usize>,
    /// The most bodies for one sketch. [default: 20000000]
    #[arg(long, value_name = "N", help_heading = "Tuning")]
    candidates: Option<u64>,
}

impl Fit {
    pub fn run(self, out: &mut dyn Write) -> Outcome {
        let (data, settings) = (Dataset::read_csv(&self.data)?, self.settings()?);
        let pool = self.threads.pool()?;
        make_folder(&self.out)?;
        let bar = StageBar::default();
        let found = pool.install(|| {
            neurosketch::fit_watched(&data, &settings, None, &|status| bar.show(status))
        })?;
        drop(bar);
        found.save(&self.out)?;

        let lengths = || data.rows().map(|(vector, _)| vector.len());
        let (least, most) = (lengths().min().unwrap_or(0), lengths().max().unwrap_or(0));
        writeln!(out, "On {} rows of {least} to {most} elements:\n", lengths().len())?;
        let rows = found.programs.iter().map(|one| {
            let text = one.program.to_string().replace('\n', " ");
            [one.size.to_string(), format!("{:.6}", one.loss), text]
        });
        writeln!(out, "{}\n", table(["size", "loss", "program"], rows))?;
        if found.stopped == Stop::Time {
            writeln!(out, "The time limit cut the search short. --time raises it.")?;
        }
        let verdict = if found.best.loss == 0.0 { "Exact" } else { "The best, but not exact" };
        writeln!(out, "{verdict}: {}", found.best.program)?;
        Ok(writeln!(out, "Saved in {}", self.out.display())?)
    }

    fn settings(&self) -> Result<FitSettings> {
        let mut settings = FitSettings::default();
        settings.metric = self.loss;
        settings.grammar = Grammar::load(&self.grammar)?;
        settings.sketch = self.sketch.as_deref().map(Program::load).transpose()?;
        settings.target = self.target;
        settings.time = self.time.or(settings.time);
        settings.seed = self.seed;
        settings.hole_model = self.hole_model.unwrap_or_default();
        settings.enumerator = self.enumerator;
        settings.sketch_size = self.sketch_size;
        settings.body_size = self.body_size.unwrap_or(settings.body_size);
        settings.candidates = self.candidates.unwrap_or(settings.candidates);
        Ok(settings)
    }
}
