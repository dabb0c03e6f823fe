//! Prints a verified model as a Rust program: its environment, its controller and Algorithm 1.

use itertools::Itertools;

use super::Model;
use super::controller::{Controller, State};
use super::interpreter::{Step, Transition};
use super::task::Source;
use super::vocabulary::{Names, identifier};
use crate::emit::writer::Writer;
use crate::error::{Result, refuse};

const INTERFACE: &str = include_str!("environments/interface.rs");

const RUNTIME: &str = r#"/// Runs the controller on an input, and returns the answer or what is wrong with the input.
pub fn run(input: &str) -> Result<String, String> {
    let mut world = World::parse(input)?;
    let mut callers = Vec::new();
    let mut state = MAIN;
    loop {
        state = match decide(state, world.observe()) {
            Step::Act(action, next) => {
                world.act(action);
                next
            }
            Step::Call(callee, next) => {
                callers.push(next);
                callee
            }
            Step::Return => match callers.pop() {
                Some(caller) => caller,
                None => return Ok(world.answer()),
            },
        };
    }
}

/// Prints the answer for the arguments, or for standard input if there are none.
pub fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let input = if arguments.is_empty() || arguments == ["-"] {
        std::io::read_to_string(std::io::stdin()).map_err(|cause| cause.to_string())
    } else {
        Ok(arguments.join(" "))
    };
    match input.and_then(|input| run(input.trim_start_matches('\u{feff}'))) {
        Ok(answer) => println!("{answer}"),
        Err(cause) => {
            eprintln!("error: {cause}");
            std::process::exit(2);
        }
    }
}"#;

impl Model {
    /// The controller as a Rust program that needs only the standard library. It has a `main`, and
    /// `pub fn run(input: &str) -> Result<String, String>`.
    pub fn emit(&self) -> Result<String> {
        let task = self.task();
        let Some(controller) = self.controller() else {
            refuse!("only a verified model is a finite controller, and this one is not verified");
        };
        let printer =
            Printer { controller, names: &task.vocabulary().names, source: task.rules().source() };
        let mut out = Writer::default();
        let (name, domain) = (task.name(), task.domain());
        out.comment(
            "//!",
            format_args!("A finite controller for {name}, read from a neural network."),
        );
        out.comment("//!", format_args!("It takes the reference program's steps on {domain}."));
        for file in [INTERFACE].iter().chain(printer.source.files) {
            out.blank();
            out.line(items(file));
        }
        printer.declarations(&mut out);
        printer.decide(&mut out);
        out.blank();
        out.line(RUNTIME);
        Ok(out.finish())
    }
}

/// A file without its heading and its imports of what the emitted program already holds.
fn items(file: &str) -> String {
    let omitted = ["//!", "use super::", "use neurosketch::"];
    let lines = file.lines().filter(|line| !omitted.iter().any(|start| line.starts_with(start)));
    lines.dedup_by(|a, b| a.is_empty() && b.is_empty()).join("\n").trim().to_owned()
}

struct Printer<'a> {
    controller: &'a Controller,
    names: &'a Names,
    source: Source<'a>,
}

impl Printer<'_> {
    fn declarations(&self, out: &mut Writer) {
        out.blank();
        out.line(format_args!("type World = {};", self.source.environment_type));
        out.blank();
        out.line("/// What a call does next, and the state in which it then goes on.");
        out.block("pub enum Step", |out| {
            out.line(format_args!("Act({}, u32),", self.source.action_type));
            out.line("Call(u32, u32),\nReturn,");
        });
        out.blank();
        out.line("/// The state in which each program starts.");
        out.block("mod program", |out| {
            for (signature, entry) in self.names.programs.iter().zip(&self.controller.entries) {
                if let Some(entry) = entry {
                    out.line(format_args!("pub const {}: u32 = {entry};", identifier(signature)));
                }
            }
        });
        out.blank();
        out.line(format_args!("const MAIN: u32 = {};", self.entry(0)));
    }

    fn decide(&self, out: &mut Writer) {
        let features = self.names.features.iter().map(|(name, _)| name).join(", ");
        let count = self.names.features.len();
        let reads = self.controller.states.iter().any(|state| !state.cases.is_empty());
        let observation = if reads { "observation" } else { "_" };
        out.blank();
        out.comment("///", format_args!("The network's decisions, by state and `[{features}]`."));
        out.block(
            format_args!("fn decide(state: u32, {observation}: [u8; {count}]) -> Step"),
            |out| {
                out.block("match state", |out| {
                    // A state is numbered after those that it leads to, so a program reads downwards.
                    let states = self.controller.states.iter().enumerate().collect_vec();
                    for states in states.chunk_by(|a, b| a.1.program == b.1.program) {
                        out.comment("//", &self.names.programs[usize::from(states[0].1.program)]);
                        for &(number, state) in states.iter().rev() {
                            self.arm(out, number, state);
                        }
                    }
                    out.line("_ => unreachable!(),");
                });
            },
        );
    }

    fn arm(&self, out: &mut Writer, number: usize, state: &State) {
        if state.cases.is_empty() {
            return out.line(format_args!("{number} => {},", self.step(state.otherwise)));
        }
        out.line(format_args!("{number} => match observation {{"));
        out.indented(|out| {
            for (values, transition) in &state.cases {
                let mut pattern = vec!["_".to_owned(); self.names.features.len()];
                for (&feature, value) in state.reads.iter().zip(values) {
                    pattern[feature] = value.to_string();
                }
                out.line(format_args!("[{}] => {},", pattern.join(", "), self.step(*transition)));
            }
            out.line(format_args!("_ => {},", self.step(state.otherwise)));
        });
        out.line("},");
    }

    fn step(&self, Transition { step, next }: Transition) -> String {
        match step {
            Step::Act(index) => {
                format!("Step::Act({}, {next})", self.source.actions[usize::from(index)])
            }
            Step::Call(program) => format!("Step::Call({}, {next})", self.entry(program)),
            Step::Return => "Step::Return".to_owned(),
        }
    }

    fn entry(&self, program: u16) -> String {
        format!("program::{}", identifier(&self.names.programs[usize::from(program)]))
    }
}
