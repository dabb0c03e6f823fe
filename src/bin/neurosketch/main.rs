//! The command line: the only part of the crate that prints. Each command has a file.

/// Takes the place of the standard macro, which panics once nobody reads standard error.
macro_rules! eprintln {
    ($($message:tt)*) => {{
        _ = std::io::Write::write_fmt(&mut std::io::stderr(), format_args!("{}\n", format_args!($($message)*)));
    }};
}

mod compare;
mod compile;
mod completions;
mod emit;
mod eval;
mod explain;
mod fit;
mod grammar;
mod help;
mod layers;
mod merge;
mod npi;
mod options;
mod progress;
mod prove;
mod reproduce;
mod solve;
mod synth;
mod table;
mod watch;
mod workload;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

/// Finds short, readable heuristics for permutation puzzles and compiles them to native code.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Synth(Box<synth::Synth>),
    Merge(merge::Merge),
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
    Completions(completions::Completions),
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
        Command::Merge(merge) => merge.run(out),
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
        Command::Completions(completions) => completions.run(out),
    }
}

impl Failure {
    /// Says what went wrong, if anything is left to say, and gives the exit status.
    fn report(self) -> u8 {
        match self {
            // The reader, such as `head`, has all that it wants.
            Self::Output(error) if error.kind() == io::ErrorKind::BrokenPipe => 0,
            Self::Refuted => 1,
            failure => {
                eprintln!("error: {failure}");
                2
            }
        }
    }
}

fn main() -> ExitCode {
    let arguments = compare::shield_programs(std::env::args_os().collect());
    let matches = help::complete(Cli::command()).get_matches_from(arguments);
    let Cli { command } = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let mut out = io::BufWriter::new(io::stdout());
    let outcome = run(command, &mut out).and(out.flush().map_err(Failure::from));
    outcome.map_or_else(|failure| failure.report().into(), |()| ExitCode::SUCCESS)
}
