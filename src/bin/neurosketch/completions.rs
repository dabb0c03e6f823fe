//! `neurosketch completions`.

use std::io::Write;

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::{Cli, Outcome};

/// Prints a script that lets a shell complete commands, options and file names.
#[derive(Args)]
#[command(after_help = "Examples:
  source <(neurosketch completions bash)
  neurosketch completions zsh > \"${fpath[1]}/_neurosketch\"
  neurosketch completions fish > ~/.config/fish/completions/neurosketch.fish")]
pub struct Completions {
    /// The shell.
    shell: Shell,
}

impl Completions {
    pub fn run(self, out: &mut dyn Write) -> Outcome {
        // Written to memory first, because the generator panics on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "neurosketch", &mut script);
        Ok(out.write_all(&script)?)
    }
}
