//! One function's way from a graph to text: simplified, laid out, printed, and given its helpers.

use rustc_hash::FxHashSet;

use super::dialect::{Body, Dialect, Element, Width};
use super::layout::{Layout, Step};
use super::prepare::prepare;
use super::printer::Printer;
use crate::error::{Result, refuse};
use crate::graph::{
    Domain, Graph, Id, Interval, Node, ROUNDING_SLACK, Ranges, Scalar, Schedule, Unary,
};

/// Loops that share an inner loop each get a copy of it, so source can dwarf its graph.
const MAX_OPERATORS: f64 = 5e6;

pub(super) struct Function {
    graph: Graph,
    root: Id,
    ranges: Ranges,
    layout: Layout,
}

impl Function {
    /// The code is right only on `domain`, and only unless it `could_overflow` there.
    pub fn new(graph: &Graph, root: Id, domain: &Domain) -> Result<Self> {
        let (graph, root) = prepare(graph, root, domain);
        let schedule = Schedule::new(&graph, &[root]);
        if schedule.operations(&graph, 1) > MAX_OPERATORS {
            refuse!("written out as source, this program passes the limit of 5 million operators");
        }
        let (ranges, layout) =
            (Ranges::new(&graph, &[root], domain), Layout::new(&graph, &schedule, root));
        Ok(Self { graph, root, ranges, layout })
    }

    pub fn could_overflow(&self) -> bool {
        self.ranges.overflow.is_some()
    }

    /// The narrowest integers that hold all its values.
    pub fn width(&self) -> Width {
        let narrow = Interval::new(-i64::from(i32::MAX), i32::MAX.into());
        let fits = |id: Id| {
            self.graph.type_of(id).scalar() != Scalar::Int
                || matches!(self.graph[id], Node::Unary(Unary::Round, _))
                || self.ranges.of(id).within(narrow)
        };
        let all_fit = self.graph.reachable(&[self.root]).into_iter().all(fits);
        if all_fit && !self.could_overflow() { Width::Narrow } else { Width::Wide }
    }

    /// How deeply its loops nest.
    pub fn loop_depth(&self) -> usize {
        self.depth_of(&self.layout.top)
    }

    fn depth_of(&self, steps: &[Step]) -> usize {
        let loops = steps.iter().filter_map(|step| self.layout.loops.get(&step.id));
        loops.map(|inner| 1 + self.depth_of(&inner.steps)).max().unwrap_or(0)
    }

    /// The body, and the declarations of the lists that it reads.
    pub fn print(&self, dialect: &dyn Dialect) -> (Body, Vec<String>) {
        Printer::new(dialect, &self.graph, &self.ranges, &self.layout).print(self.root)
    }
}

/// The helper functions that `code` calls.
pub(super) fn helpers(dialect: &dyn Dialect, code: &[&str], max_len: usize) -> Vec<String> {
    let callees = code.iter().flat_map(|text| text.split_inclusive('('));
    let in_path = |letter: char| letter.is_ascii_alphanumeric() || "_.:".contains(letter);
    let called: FxHashSet<&str> = callees
        .filter_map(|piece| piece.strip_suffix('(')?.rsplit(|letter| !in_path(letter)).next())
        .collect();
    let int = dialect.element_type(Element::Integer);
    let mut helpers = Vec::new();
    for template in dialect.helpers().split('@').skip(1) {
        let kinds = if template.contains("$kind") { Element::ALL.len() } else { 1 };
        for element in Element::ALL.into_iter().take(kinds) {
            let held = dialect.element_type(element);
            let helper = template
                .replace("$kind", element.word())
                .replace("$element", held)
                .replace("$value", if element == Element::Real { held } else { int })
                .replace("$int", int)
                .replace("$max_len", &max_len.to_string())
                .replace("$slack", &format!("{ROUNDING_SLACK:?}"));
            let (name, text) = helper.split_once('\n').expect("a helper follows its name");
            helpers.extend(called.contains(name.trim()).then(|| text.to_owned()));
        }
    }
    helpers
}
