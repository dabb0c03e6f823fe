//! Splits a heuristic, for every size at once, into a formula of sums whose terms each read a few
//! tokens. The solver works out which terms a move changes when it learns the size.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{expression, expressions, function, inputs};
use crate::check::Typed;
use crate::emit::prepare::prepare;
use crate::emit::writer::Writer;
use crate::error::Result;
use crate::graph::{Binary, Domain, Fold, Graph, Id, Interval, Level, Node, Ranges, Type};

const MAX_SUMS: usize = 16;
const MAX_ARITY: usize = 3;

/// How many values the solver may tabulate, and how many if each takes a loop.
const MAX_ENTRIES: usize = 1 << 23;
const MAX_COSTLY_ENTRIES: usize = 1 << 17;

pub(super) struct Sums {
    /// Holds the program, and the pieces that are cut from it.
    graph: Graph,
    domain: Domain,
    /// The heuristic, with sum k as input k.
    formula: Piece,
    sums: Vec<Sum>,
}

struct Sum {
    /// Its inputs are the tokens that it reads, then its parameters.
    term: Piece,
    /// Where it reads, and its parameters: all else that differs from one position to the next.
    /// Both have the position as their one input.
    positions: Vec<Id>,
    parameters: Vec<Id>,
}

/// An expression that does not read the state, and the ranges of its inputs.
struct Piece {
    root: Id,
    domain: Domain,
}

struct Cutter<'a> {
    source: &'a Graph,
    domain: &'a Domain,
    ranges: Ranges,
    reads_state: FxHashSet<Id>,
    graph: Graph,
}

impl Sums {
    pub fn find(program: &Typed, domain: &Domain) -> Option<Self> {
        let (source, root) = &prepare(&program.graph, program.root, domain);
        let mut reads_state = FxHashSet::default();
        for id in source.reachable(&[*root]) {
            let inherits =
                source[id].operands().iter().any(|operand| reads_state.contains(operand));
            reads_state.extend((inherits || matches!(source[id], Node::State(_))).then_some(id));
        }
        let ranges = Ranges::new(source, &[*root], domain);
        let mut cutter = Cutter { source, domain, ranges, reads_state, graph: Graph::default() };
        let loops = cutter.frontier(*root, None, |id| {
            matches!(source[id], Node::Loop(Fold::Sum, ..))
                && source.type_of(id) == Type::INT
                && source.levels(id).innermost().is_none()
                && cutter.reads_state.contains(&id)
        });
        if !(1..=MAX_SUMS).contains(&loops.len()) {
            return None;
        }
        let formula = cutter.cut(*root, None, &loops)?;
        let sums = loops.iter().map(|&id| cutter.sum(id)).collect::<Option<_>>()?;
        Some(Self { graph: cutter.graph, domain: domain.clone(), formula, sums })
    }

    /// Writes what `incremental.rs.txt` needs to know.
    pub fn write(&self, out: &mut Writer) -> Result<()> {
        let (graph, count) = (&self.graph, self.sums.len());
        let arity = self.sums.iter().map(|sum| sum.positions.len()).max().unwrap_or(0);
        let terms = self.sums.iter().map(|sum| sum.term.root).collect_vec();
        let is_costly = |&id: &Id| matches!(graph[id], Node::Loop(..));
        let is_costly = graph.reachable(&terms).iter().any(is_costly);
        let room = if is_costly { MAX_COSTLY_ENTRIES } else { MAX_ENTRIES };
        out.line(format_args!(
            "\n/// The heuristic is a formula of this many sums, whose terms each read this many tokens.\n\
             const SUMS: usize = {count};\nconst ARITY: usize = {arity};\n\n\
             /// With larger tables than this, the solver evaluates each child instead.\n\
             const MAX_ENTRIES: usize = {room};"
        ));

        let formula = expression(graph, self.formula.root, &self.formula.domain)?;
        let signature = "formula(n: i64, sums: [i64; SUMS]) -> i64";
        function(out, "The heuristic's value, from its sums.", signature, |out| {
            out.line(format_args!("let [{}] = sums;\n{formula}", inputs(0..count)));
        });

        let mut at_position = self.domain.clone();
        at_position.inputs = vec![Interval::new(1, self.domain.len.high)];
        let comment = "The positions that a sum's term reads, and what else it depends on.";
        let signature = "arguments(n: i64, sum: usize, input1: i64) -> ([i64; ARITY], Vec<i64>)";
        self.for_each_sum(out, comment, signature, |sum| {
            let positions = expressions(graph, &sum.positions, &at_position)?;
            let padding = ", 0".repeat(arity - sum.positions.len());
            let parameters = expressions(graph, &sum.parameters, &at_position)?;
            Ok(format!("([{positions}{padding}], vec![{parameters}])"))
        })?;

        let signature = "term(n: i64, sum: usize, tokens: [i64; ARITY], parameters: &[i64]) -> i64";
        self.for_each_sum(out, "The value of a sum's term.", signature, |sum| {
            let (reads, parameters) = (sum.positions.len(), sum.parameters.len());
            Ok(format!(
                "let [{}, ..] = tokens;\nlet [{}] = *parameters else {{ unreachable!() }};\n{}",
                inputs(0..reads),
                inputs(reads..reads + parameters),
                expression(graph, sum.term.root, &sum.term.domain)?
            ))
        })
    }

    /// Writes a function that has a case for each value of `sum`.
    fn for_each_sum(
        &self,
        out: &mut Writer,
        comment: &str,
        signature: &str,
        case: impl Fn(&Sum) -> Result<String>,
    ) -> Result<()> {
        let cases: Vec<String> = self.sums.iter().map(case).try_collect()?;
        function(out, comment, signature, |out| {
            out.block("match sum", |out| {
                for (number, case) in cases.iter().enumerate() {
                    out.block(format_args!("{number} =>"), |out| out.line(case));
                }
                out.line("_ => unreachable!(),");
            });
        });
        Ok(())
    }
}

impl Cutter<'_> {
    /// Whether a node is a loop that is the same at each position of the loop at `level`. Its own
    /// position may have that level too, so nothing inside it may be replaced.
    fn is_apart(&self, id: Id, level: Option<Level>) -> bool {
        matches!(self.source[id], Node::Loop(..))
            && level.is_some_and(|level| !self.source.levels(id).contains(level))
    }

    /// The outermost nodes under `root` that pass a test.
    fn frontier(&self, root: Id, level: Option<Level>, test: impl Fn(Id) -> bool) -> Vec<Id> {
        let mut found = Vec::new();
        self.source.reachable_where(&[root], |id| {
            let is_found = test(id);
            found.extend(is_found.then_some(id));
            !is_found && !self.is_apart(id, level)
        });
        found.sort_unstable();
        found
    }

    /// Copies `root`, with an input in place of each of `leaves`.
    fn copy(&mut self, root: Id, level: Option<Level>, leaves: &[Id]) -> Id {
        let source = self.source;
        let nodes = source.reachable(&[root]);
        let mut copies = self.graph.import_nodes(source, &nodes, |graph, _, node| graph.add(node));
        for id in source.reachable_where(&[root], |id| !self.is_apart(id, level)) {
            let node = match leaves.iter().position(|&leaf| leaf == id) {
                None => source[id].map(|operand| copies[&operand]),
                Some(number) if source.type_of(id) == Type::BOOL => {
                    let input = self.graph.add(Node::Input(number as u32));
                    Node::Binary(Binary::NotEqual, [input, self.graph.int(0)])
                }
                Some(number) => Node::Input(number as u32),
            };
            copies.insert(id, self.graph.add(node));
        }
        copies[&root]
    }

    /// That copy, if it stands alone.
    fn cut(&mut self, root: Id, level: Option<Level>, leaves: &[Id]) -> Option<Piece> {
        let root = self.copy(root, level, leaves);
        let mut domain = self.domain.clone();
        // The solver's tables also cover the token 0.
        domain.inputs =
            leaves.iter().map(|&id| self.ranges.of(id).union(Interval::point(0))).collect();
        let is_state = |&id: &Id| matches!(self.graph[id], Node::State(_));
        let stands_alone = !self.graph.reachable(&[root]).iter().any(is_state)
            && self.graph.levels(root).innermost().is_none()
            && Ranges::new(&self.graph, &[root], &domain).overflow.is_none();
        stands_alone.then_some(Piece { root, domain })
    }

    fn sum(&mut self, id: Id) -> Option<Sum> {
        let source = self.source;
        let Node::Loop(_, level, body) = source[id] else { return None };
        // What follows from the loop's position alone, with no loop of its own.
        let is_known = |id: Id| {
            let varying =
                source.reachable_where(&[id], |id| source.levels(id).innermost().is_some());
            let is_local = |&id: &Id| source.levels(id).innermost() == Some(level);
            !self.reads_state.contains(&id) && varying.iter().all(is_local)
        };
        let read_at = |id: Id| match source[id] {
            Node::Element([vector, position]) if matches!(source[vector], Node::State(_)) => {
                is_known(position).then_some(position)
            }
            _ => None,
        };
        let is_parameter = |id: Id| {
            [Type::INT, Type::BOOL].contains(&source.type_of(id))
                && source.levels(id).contains(level)
                && !self.reads_state.contains(&id)
                && is_known(id)
        };
        let leaves =
            self.frontier(body, Some(level), |id| read_at(id).is_some() || is_parameter(id));
        let (reads, parameters): (Vec<Id>, Vec<Id>) =
            leaves.iter().partition(|&&id| read_at(id).is_some());
        let positions = reads.iter().filter_map(|&id| read_at(id)).collect_vec();
        if !(1..=MAX_ARITY).contains(&reads.len()) || parameters.len() > MAX_SUMS {
            return None;
        }
        let term = self.cut(body, Some(level), &[reads, parameters.clone()].concat())?;
        let [positions, parameters] = [positions, parameters]
            .map(|ids| ids.into_iter().map(|id| self.at_position(id, level)).collect());
        Some(Sum { term, positions, parameters })
    }

    /// An integer for `root`, with the first input in place of a loop's position.
    fn at_position(&mut self, root: Id, level: Level) -> Id {
        let position =
            self.frontier(root, Some(level), |id| self.source[id] == Node::Position(level));
        let copy = self.copy(root, Some(level), &position);
        let [one, zero] = [1, 0].map(|value| self.graph.int(value));
        match self.source.type_of(root) {
            Type::BOOL => self.graph.add(Node::If([copy, one, zero])),
            _ => copy,
        }
    }
}
