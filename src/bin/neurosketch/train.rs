//! `neurosketch synth`, for the methods that give a model.

use std::io::Write;
use std::path::Path;

use neurosketch::{PuzzleFamily, Rung, Settings, Stop};

use crate::Outcome;
use crate::progress::StageBar;

pub fn run(
    family: &PuzzleFamily,
    settings: &Settings,
    pool: &rayon::ThreadPool,
    folder: &Path,
    out: &mut dyn Write,
) -> Outcome {
    let bar = StageBar::default();
    let trained =
        pool.install(|| neurosketch::train_watched(family, settings, &|status| bar.show(status)))?;
    drop(bar);
    trained.save(folder)?;
    writeln!(out, "Trained {}, to a mean squared error of {:.3}.", trained.model, trained.loss)?;
    if let Some(score) = trained.score {
        let Rung { size, instances, limit } = trained.test;
        let length = score.cost.map(|cost| format!(" and a mean length of {cost:.1}"));
        writeln!(
            out,
            "Within {limit} expansions each, it solves {} of {instances} instances of size {size}, \
             with {:.0} expansions on average{}.",
            score.solved,
            score.expanded,
            length.unwrap_or_default()
        )?;
    }
    if trained.stopped == Stop::Time {
        writeln!(out, "The time limit cut the run short.")?;
    }
    Ok(writeln!(out, "\nSaved as {}", folder.join("best.model").display())?)
}
