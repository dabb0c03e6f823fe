//! `neurosketch prove`.

use std::io::{self, Write};

use clap::Args;
use itertools::Itertools;
use neurosketch::Program;
use neurosketch::prove::{Proof, Question, Verdict};
use serde_json::json;

use crate::options::Parameters;
use crate::{Failure, Outcome};

/// Proves how far from optimal a heuristic's solutions can be, or finds a counterexample.
#[derive(Args)]
pub struct Prove {
    /// A shipped name or a file.
    puzzle: String,
    /// A shipped name, a file or the program's text.
    #[arg(allow_hyphen_values = true)]
    heuristic: String,
    /// The number of tokens. Without it, what is proved holds for every size.
    #[arg(long, value_name = "N")]
    size: Option<usize>,
    #[command(flatten)]
    parameters: Parameters,
    /// An inequality in h, optimal and len, such as "h <= 10 * optimal + 5". If it is refuted, the
    /// exit status is 1.
    #[arg(long, allow_hyphen_values = true)]
    claim: Option<String>,
    /// Prints one JSON object.
    #[arg(long)]
    json: bool,
}

impl Prove {
    pub fn run(self, out: &mut dyn Write) -> Outcome {
        let family = self.parameters.load(&self.puzzle)?;
        let program = Program::load_for(&self.heuristic, Some(&family))?;
        let question = Question { size: self.size, claim: self.claim.as_deref(), search: true };
        let proof = program.prove(&family, &question)?;
        if self.json { write_json(&proof, out) } else { write_text(&proof, family.name(), out) }?;
        if proof.claim == Some(Verdict::Refuted) { Err(Failure::Refuted) } else { Ok(()) }
    }
}

fn write_json(proof: &Proof, out: &mut dyn Write) -> io::Result<()> {
    let counterexample = proof.counterexample.as_ref();
    let object = json!({
        "size": proof.size,
        "factor": proof.factor,
        "spread": proof.spread,
        "admissible": proof.admissible,
        "consistent": proof.consistent,
        "claim": proof.claim,
        "counterexample": counterexample.map(|found| &found.state),
        "counterexample_h": counterexample.map(|found| found.h),
        "counterexample_optimal": counterexample.map(|found| found.optimal),
        "checked_up_to": proof.checked_up_to,
        "largest_drop": proof.largest_drop,
        "largest_drop_exact": proof.is_drop_exact,
        "steepest": proof.steepest,
        "argument": proof.argument,
    });
    writeln!(out, "{object}")
}

fn write_text(proof: &Proof, puzzle: &str, out: &mut dyn Write) -> io::Result<()> {
    let sizes =
        proof.size.map_or("every size up to 4,096".to_owned(), |size| format!("size {size}"));
    let bound = |bound: Option<String>| bound.unwrap_or_else(|| "unknown".to_owned());
    let qualifier = if proof.is_drop_exact { "" } else { "at most " };
    let mut rows = vec![
        ("puzzle", format!("{puzzle}, {sizes}")),
        ("factor", bound(proof.factor.map(|factor| factor.to_string()))),
        ("spread", bound(proof.spread.map(|spread| spread.to_string()))),
        ("admissible", proof.admissible.to_string()),
        ("consistent", proof.consistent.to_string()),
        ("largest drop", bound(proof.largest_drop.map(|drop| format!("{qualifier}{drop}")))),
    ];
    rows.extend(proof.steepest.iter().map(|found| {
        let (state, step) = (found.state.iter().join(" "), &found.step);
        (
            "steepest found",
            format!("move {step} takes h from {} to {} at {state}", found.before, found.after),
        )
    }));
    rows.extend(proof.claim.map(|verdict| ("claim", verdict.to_string())));
    rows.extend(
        proof.counterexample.iter().map(|found| ("counterexample", found.state.iter().join(" "))),
    );
    for (name, value) in rows {
        writeln!(out, "{name:<16}{value}")?;
    }
    writeln!(out, "\nHmax is the greatest h at a goal, and Hmin the least.")?;
    proof.argument.iter().zip(1..).try_for_each(|(step, number)| writeln!(out, "{number}. {step}"))
}
