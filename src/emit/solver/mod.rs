//! A whole IDA* program in Rust: fixed text for the search, and generated text for the puzzle and
//! the heuristic.

mod puzzle;
mod sums;

use itertools::Itertools;

use super::comment;
use super::dialect::{Rust, Width};
use super::function::{Function, helpers};
use super::printer::input_name;
use super::writer::Writer;
use super::{Guard, Language, write_function};
use crate::error::{Result, refuse};
use crate::graph::{Domain, Graph, Id, Interval, Scalar};
use crate::program::{Program, Rounding};
use crate::puzzle::{MAX_TOKENS, PuzzleFamily};
use sums::Sums;

const DIALECT: Rust = Rust(Width::Wide);

const USAGE: &str = "\
    rustc -O -C target-cpu=native solver.rs
    ./solver [--limit EXPANSIONS] < INSTANCES

It reads a state from each line, and prints a line of JSON for it.";

impl Program {
    /// The source of a Rust program with no dependencies that solves `puzzle` by IDA* with this
    /// heuristic, and counts as our own search does. Without a `size` it takes every size, which a
    /// puzzle whose moves have conditions on the state does not allow.
    ///
    /// ```
    /// use neurosketch::{Program, PuzzleFamily};
    ///
    /// let source = Program::load("gap")?.emit_solver(&PuzzleFamily::load("pancake")?, None)?;
    /// assert!(source.contains("fn main()"));
    /// # Ok::<(), neurosketch::Error>(())
    /// ```
    pub fn emit_solver(&self, puzzle: &PuzzleFamily, size: Option<usize>) -> Result<String> {
        let typed = self.typed(Some(puzzle), Scalar::Int, Rounding::Up)?;
        let guard = Guard::widest(&typed)?;
        let size = size.or_else(|| puzzle.fixed_size());
        let mut generated = Writer::default();
        if let Some(size) = size {
            let sized = puzzle.at_size(size)?;
            if size > guard.max_len || !sized.tokens().within(guard.tokens) {
                typed.admit(&sized.domain())?;
                refuse!("this heuristic is safe to emit only for {guard}");
            }
            puzzle::write_listed(&mut generated, &sized)?;
        } else {
            puzzle::write_rules(&mut generated, puzzle)?;
        }
        let sums = Sums::find(&typed, &guard.domain());
        if let Some(sums) = &sums {
            sums.write(&mut generated)?;
        }
        let generated = generated.finish();

        let mut out = Writer::default();
        let settings =
            puzzle.settings().map(|(name, value)| format!(", {name} = {value}")).join("");
        let sizes = size.map_or("any size".to_owned(), |size| format!("size {size}"));
        let purpose =
            format!("An IDA* solver for {}, at {sizes}{settings}.\n\n    {USAGE}", puzzle.name());
        comment::opening(&mut out, "//", self, &[purpose]);
        out.line(
            "use std::collections::hash_map::{Entry, HashMap};\nuse std::io::{Read, Write};\n\n",
        );
        let Interval { low, high } = guard.tokens;
        out.line("/// The states on which the heuristic cannot overflow.");
        out.line(format_args!("const MAX_LEN: usize = {};", guard.max_len));
        out.line(format_args!("const TOKENS: std::ops::RangeInclusive<i16> = {low}..={high};\n\n"));
        let fastest = if sums.is_some() { "Incremental" } else { "Plain" };
        out.line(format_args!("type Fastest = {fastest};\n\n"));
        out.block("mod heuristic", |out| write_function(out, &typed, guard, Language::Rust))?;
        out.line(format_args!("\n{generated}"));
        let incremental = sums.map(|_| include_str!("../templates/incremental.rs.txt"));
        let actions = size.is_none().then_some(include_str!("../templates/actions.rs.txt"));
        let helpers = helpers(&DIALECT, &[&generated], MAX_TOKENS);
        let fixed = [Some(include_str!("../templates/search.rs.txt")), incremental, actions];
        for text in fixed.into_iter().flatten().chain(helpers.iter().map(String::as_str)) {
            out.line(format_args!("\n{text}"));
        }
        Ok(out.finish())
    }
}

/// Rust for a node's value, as a block if it takes statements. It may read `n`, `state` and its
/// inputs, and it is right on `domain`.
fn expression(graph: &Graph, root: Id, domain: &Domain) -> Result<String> {
    let function = Function::new(graph, root, domain)?;
    if function.could_overflow() {
        refuse!("this puzzle's values could leave 64 bits at some size: give one with --size");
    }
    let (body, lists) = function.print(&DIALECT);
    if body.statements.is_empty() && lists.is_empty() {
        return Ok(body.result.text);
    }
    let mut out = Writer::default();
    out.indented(|out| {
        lists.iter().for_each(|list| out.line(list));
        out.line(format_args!("{}{}", body.statements, body.result));
    });
    Ok(format!("{{\n{}}}", out.finish()))
}

/// The values of `roots`, separated by commas.
fn expressions(graph: &Graph, roots: &[Id], domain: &Domain) -> Result<String> {
    roots
        .iter()
        .map(|&root| expression(graph, root, domain))
        .process_results(|mut all| all.join(", "))
}

/// The names of some inputs, as a pattern.
fn inputs(numbers: std::ops::Range<usize>) -> String {
    numbers.map(|number| input_name(number as u32)).join(", ")
}

/// Opens a generated function, which may ignore some of what it is given.
fn function<T>(
    out: &mut Writer,
    comment: &str,
    signature: &str,
    body: impl FnOnce(&mut Writer) -> T,
) -> T {
    out.line(format_args!("\n/// {comment}\n#[rustfmt::skip]\n#[allow(unused_variables)]"));
    out.block(format_args!("fn {signature}"), body)
}
