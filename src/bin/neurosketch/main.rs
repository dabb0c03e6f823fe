//! The command line: the only part of the crate that prints. Each command has a file.

mod compare;
mod compile;
mod emit;
mod eval;
mod explain;
mod fit;
mod grammar;
mod layers;
mod npi;
mod options;
mod progress;
mod prove;
mod reproduce;
mod solve;
mod synth;
mod table;
mod train;
mod workload;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Finds short, readable heuristics for permutation puzzles and compiles them to native code.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Synth(synth::Synth),
    Fit(fit::Fit),
    Eval(eval::Eval),
    Solve(solve::Solve),
    Compare(compare::Compare),
    Reproduce(reproduce::Reproduce),
    Grammar(grammar::Grammar),
    Explain(explain::Explain),
    Emit(emit::Emit),
    Compile(compile::Compile),
    Prove(prove::Prove),
    Layers(layers::Layers),
    Npi(npi::Npi),
}

/// Why a command did not succeed.
#[derive(Debug, thiserror::Error)]
enum Failure {
    /// A claim was refuted or a verification failed. The command has already said so.
    #[error("refuted")]
    Refuted,
    #[error(transparent)]
    Input(#[from] neurosketch::Error),
    #[error("cannot write the results: {0}")]
    Output(#[from] io::Error),
}

type Outcome = Result<(), Failure>;

fn run(command: Command, out: &mut dyn Write) -> Outcome {
    match command {
        Command::Synth(synth) => synth.run(out),
        Command::Fit(fit) => fit.run(out),
        Command::Eval(eval) => eval.run(out),
        Command::Solve(solve) => solve.run(out),
        Command::Compare(compare) => compare.run(out),
        Command::Reproduce(reproduce) => reproduce.run(out),
        Command::Grammar(grammar) => grammar.run(out),
        Command::Explain(explain) => explain.run(out),
        Command::Emit(emit) => emit.run(out),
        Command::Compile(compile) => compile.run(out),
        Command::Prove(prove) => prove.run(out),
        Command::Layers(layers) => layers.run(out),
        Command::Npi(npi) => npi.run(out),
    }
}

fn main() -> ExitCode {
    let command = Cli::parse_from(compare::shield_programs(std::env::args_os().collect())).command;
    let mut out = io::BufWriter::new(io::stdout());
    let outcome = run(command, &mut out);
    match outcome.and(out.flush().map_err(Failure::from)) {
        Ok(()) => ExitCode::SUCCESS,
        // The reader, such as `head`, has all that it wants.
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => {
            ExitCode::SUCCESS
        }
        Err(Failure::Refuted) => ExitCode::from(1),
        Err(failure) => {
            eprintln!("error: {failure}");
            ExitCode::from(2)
        }
    }
}
