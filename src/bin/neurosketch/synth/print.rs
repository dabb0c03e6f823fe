//! What `synth` and `merge` say of their results.

use std::io::{self, Write};
use std::path::Path;

use neurosketch::results::{FoundSketch, Score, Stop, Training};
use neurosketch::settings::Rung;
use neurosketch::{Program, Synthesis};

use crate::table::table;

fn one_line(program: &Program) -> String {
    program.to_string().replace('\n', " ")
}

pub fn sketches(found: &[FoundSketch], out: &mut dyn Write) -> io::Result<()> {
    let rows = found.iter().take(5).map(|sketch| {
        let loss = sketch.loss.map_or("-".to_owned(), |loss| format!("{loss:.3}"));
        [loss, sketch.size.to_string(), one_line(&sketch.program)]
    });
    if found.is_empty() {
        Ok(())
    } else {
        writeln!(out, "{}\n", table(["MSE", "size", "sketch"], rows))
    }
}

pub fn synthesis(found: &Synthesis, folder: &Path, out: &mut dyn Write) -> io::Result<()> {
    sketches(&found.sketches, out)?;
    let Rung { size, instances, limit } = found.test;
    let beam = found.settings.beam.map(|beam| format!("a beam of width {} and ", beam.width));
    let beam = beam.unwrap_or_default();
    writeln!(
        out,
        "The best of {} candidates, on {instances} new instances of size {size}, with {beam}at most {limit} expansions each:\n",
        found.candidates
    )?;
    let row = |test: Option<Score>, name: String| {
        let cell = |of: fn(Score) -> Option<String>| test.and_then(of).unwrap_or("-".to_owned());
        [
            cell(|score| Some(score.solved.to_string())),
            cell(|score| Some(format!("{:.0}", score.expanded))),
            cell(|score| Some(format!("{:.1}", score.cost?))),
            name,
        ]
    };
    let ours = found.heuristics.iter().map(|one| row(one.test, one_line(&one.program)));
    let known = found.known.iter().map(|one| row(one.test, format!("{} (known)", one.name)));
    writeln!(out, "{}", table(["solved", "expanded", "length", "heuristic"], ours.chain(known)))?;
    if !found.front.is_empty() {
        let point = |(one, number): (&neurosketch::results::FrontPoint, usize)| {
            row(one.test, format!("front-{number}.heur, of size {}", one.size))
        };
        let points = found.front.iter().zip(1..).map(point);
        writeln!(out, "\n{}", table(["solved", "expanded", "length", "trade-off"], points))?;
    }
    for guarantee in &found.heuristics[0].guarantees {
        writeln!(out, "\nThe best one: {guarantee}")?;
    }
    ending(found.stopped, folder, out)
}

pub fn training(trained: &Training, folder: &Path, out: &mut dyn Write) -> io::Result<()> {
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
    ending(trained.stopped, &folder.join("best.model"), out)
}

/// Why the run stopped, if it did so early, and where its result is.
pub fn ending(stopped: Stop, path: &Path, out: &mut dyn Write) -> io::Result<()> {
    match stopped {
        Stop::Time => writeln!(out, "\nThe time limit cut the run short.")?,
        Stop::Memory => writeln!(out, "\nThe memory limit cut the run short.")?,
        _ => {}
    }
    writeln!(out, "\nSaved in {}", path.display())
}
