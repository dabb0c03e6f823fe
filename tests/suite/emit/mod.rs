//! Code for other programs: emitted source, object files and solvers, built and run as users would.

mod differential;
mod solver;
mod source;

use std::fs;
use std::process::Command;

use tempfile::TempDir;

/// A folder to build in.
struct Workshop(TempDir);

impl Workshop {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    /// Runs the words of `line` in the folder.
    fn attempt(&self, line: &str, input: &str) -> std::process::Output {
        self.write("input", input);
        let mut words = line.split_whitespace();
        let program = words.next().unwrap();
        let program = program.strip_prefix("./").map_or(program.to_owned(), |own| self.path(own));
        let mut command = Command::new(program);
        command.args(words).current_dir(&self.0).stdin(fs::File::open(self.path("input")).unwrap());
        command.output().unwrap_or_else(|cause| panic!("{line}: {cause}"))
    }

    /// The output of a command that must succeed without a warning.
    fn run(&self, line: &str, input: &str) -> String {
        let outcome = self.attempt(line, input);
        let [stdout, stderr] = [outcome.stdout, outcome.stderr].map(String::from_utf8);
        let (stdout, stderr) = (stdout.unwrap(), stderr.unwrap());
        let succeeded = outcome.status.success() && stderr.is_empty();
        assert!(succeeded, "{line:.200}: {}\n{stderr:.6000}{stdout:.3000}", outcome.status);
        stdout
    }
}
