//! What the compiler makes of a heuristic on one puzzle.

use std::fmt;

use itertools::Itertools;

use super::children::Children;
use super::kernel::Strategy;
use super::{FastPath, Kernel};
use crate::error::Result;
use crate::graph::{Binary, Fold, Interval, Node, Scalar};
use crate::plan::{Origin, Plan, Subject, Term};
use crate::processor::Instructions;
use crate::program::{Program, Rounding};
use crate::puzzle::Puzzle;

/// The most ranges, and kinds of term in a sum, that are listed.
const MAX_LISTED: usize = 12;
const MAX_QUOTED_CHARACTERS: usize = 72;

/// How a heuristic is compiled for a puzzle. Displaying it gives a report.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// The program for this size, with functions inlined, constants folded and vectors fused.
    pub simplified: Program,
    /// Bounds on the loops' values and bodies, and last on the result.
    pub ranges: Vec<(String, std::ops::RangeInclusive<i64>)>,
    /// What is computed incrementally, a line each. Empty if nothing is.
    pub increments: Vec<String>,
    /// How a node's children are scored on this processor.
    pub kernel: &'static str,
    /// A model of the operations in one expansion.
    pub operations: f64,
    /// The same model, for making each child and evaluating it in full.
    pub plain_operations: f64,
    /// Cranelift's optimised IR for the kernel that runs on any processor.
    pub ir: String,
}

impl Program {
    /// Compiles the program for `puzzle`, and says what came of it.
    #[doc(hidden)]
    pub fn explain(&self, puzzle: &Puzzle) -> Result<Explanation> {
        let typed =
            self.typed(Some(&puzzle.family), Scalar::Int, Rounding::Up)?.at_size(puzzle.size);
        let (graph, bounds) = (&typed.graph, typed.admit(&puzzle.domain())?);
        let (tree, texts) = graph.decompile(typed.root);
        let loops = graph.reachable(&[typed.root]).into_iter().filter_map(|id| match graph[id] {
            Node::Loop(fold, _, body) => {
                Some([body].into_iter().chain((fold != Fold::Collect).then_some(id)))
            }
            _ => None,
        });
        let parts = loops.flatten().filter(|&id| id != typed.root).unique().take(MAX_LISTED);
        let ranges = parts.map(|id| (quote(&texts[&id]), bounds.of(id).values()));
        let ranges =
            ranges.chain([("the result".to_owned(), bounds.of(typed.root).values())]).collect();

        let mut ir = String::new();
        let kernel = Kernel::new(&typed, puzzle, &[], Some(&mut ir))?;
        if !matches!(kernel.strategy, Strategy::Flat(..)) {
            let special = [FastPath::Avx512, FastPath::Avx2, FastPath::Packing];
            Kernel::new(&typed, puzzle, &special, Some(&mut ir))?;
        }
        let is_incremental =
            !matches!(kernel.strategy, Strategy::Flat(_, Children::Rescored(_), _));
        let plain_operations = match is_incremental {
            true => Kernel::new(&typed, puzzle, &[FastPath::Increments], None)?.operations,
            false => kernel.operations,
        };
        let plan = kernel.plan.as_ref().filter(|_| is_incremental);
        Ok(Explanation {
            simplified: Program::from_tree(&tree).unwrap_or_else(|_| self.clone()),
            ranges,
            increments: plan.map(|plan| increments(plan, puzzle)).unwrap_or_default(),
            kernel: describe(&kernel.strategy),
            operations: kernel.operations,
            plain_operations,
            ir,
        })
    }
}

fn quote(text: &impl fmt::Display) -> String {
    let mut text = text.to_string().replace('\n', " ");
    if text.len() > MAX_QUOTED_CHARACTERS {
        text.replace_range(MAX_QUOTED_CHARACTERS - 1.., "…");
    }
    text
}

fn describe(strategy: &Strategy) -> &'static str {
    match strategy {
        Strategy::Wide(_, Instructions::Avx512) => {
            "all children at once, a byte lane each, in AVX-512"
        }
        Strategy::Wide(..) => "all children at once, a byte lane each, in AVX2",
        Strategy::Words(_, Instructions::Avx512) => {
            "all terms and children at once, in word lanes of AVX-512"
        }
        Strategy::Words(..) => "all terms and children at once, in word lanes of AVX2",
        Strategy::Packed(_) => "the state in one integer, and one look-up for each child",
        Strategy::Flat(_, Children::Unrolled(_), _) => {
            "straight-line native code for all children's changes"
        }
        Strategy::Flat(_, Children::Looped(_), _) => "a loop over each move's changed terms",
        Strategy::Flat(..) => "each child is made, and evaluated in full in native code",
    }
}

fn increments(plan: &Plan, puzzle: &Puzzle) -> Vec<String> {
    let mut lines = vec![format!("h = {}", quote(&plan.graph.decompile(plan.formula).0))];
    for ((sum, fold), number) in plan.sums.iter().zip(&plan.folds).zip(1..) {
        let kinds = sum.iter().map(|term| kind(plan, term)).counts().into_iter();
        let kinds = kinds.sorted_by(|a, b| (b.1, &a.0).cmp(&(a.1, &b.0))).take(MAX_LISTED);
        lines.extend(kinds.map(|(kind, count)| format!("sum{number}: {count} × {kind}")));
        if *fold != Binary::Add {
            let which = if *fold == Binary::Min { "least" } else { "greatest" };
            lines.push(format!("sum{number}: the {which} of its terms, found anew for each child"));
            continue;
        }
        let differences = plan.differences(sum, puzzle, true, usize::MAX).unwrap_or_default();
        let Interval { low, high } =
            Interval::around(differences.iter().map(|one| one.terms.len() as i64));
        let chained = differences.iter().filter(|one| one.origin == Origin::Sibling).count();
        let count = if low == high { low.to_string() } else { format!("{low} to {high}") };
        if high > 0 {
            let origin =
                if chained > 0 { "the parent's or the previous child's" } else { "the parent's" };
            lines.push(format!(
                "sum{number}: a child's value is {origin}, with {count} terms added or taken"
            ));
        }
        if sum.iter().any(|term| plan.shape(term).subject == Subject::Places) {
            lines.push(format!(
                "sum{number}: a term over places is one table row, with its value in every child"
            ));
        }
    }
    lines
}

fn kind(plan: &Plan, term: &Term) -> String {
    let shape = plan.shape(term);
    let subject = if shape.subject == Subject::Tokens { "token" } else { "place" };
    let plural = if shape.arity == 1 { "" } else { "s" };
    let source = if shape.layout.is_some() { "from a table" } else { "computed" };
    let symmetry = if shape.is_symmetric() { ", symmetric" } else { "" };
    format!("a term of {} {subject}{plural}, {source}{symmetry}", shape.arity)
}

impl fmt::Display for Explanation {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "Simplified\n  {}", self.simplified.to_string().replace('\n', "\n  "))?;
        writeln!(out, "\nRanges")?;
        for (text, range) in &self.ranges {
            writeln!(out, "  {:>14}  {text}", format!("{} to {}", range.start(), range.end()))?;
        }
        writeln!(out, "\nIncremental")?;
        if self.increments.is_empty() {
            writeln!(
                out,
                "  nothing: that needs sums whose terms read a few fixed positions, and must save work"
            )?;
        }
        self.increments.iter().try_for_each(|line| writeln!(out, "  {line}"))?;
        writeln!(out, "\nAn expansion\n  {}", self.kernel)?;
        write!(
            out,
            "  about {:.0} operations, against {:.0} for evaluating each child",
            self.operations, self.plain_operations
        )
    }
}
