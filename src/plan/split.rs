//! Splits an unrolled program into a formula, sums and terms.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Folds, MAX_ARITY, Plan, Read, Shape, Subject, Term};
use crate::graph::{Binary, Domain, Graph, Id, Interval, Node, Type};

/// Past these, keeping the sums up to date saves nothing over evaluating each child.
const MAX_SUMS: usize = 16;
const MAX_FORMULA_NODES: usize = 200;

pub(super) fn split(unrolled: Graph, root: Id, domain: Domain, folds: Folds) -> Option<Plan> {
    let mut supports: FxHashMap<Id, Vec<Id>> = FxHashMap::default();
    for id in unrolled.reachable(&[root]) {
        let inherited = unrolled[id].operands().iter().flat_map(|operand| &supports[operand]);
        let support = match read(&unrolled, id) {
            Some(_) => vec![id],
            None => inherited.copied().sorted_unstable().dedup().take(MAX_ARITY + 1).collect(),
        };
        supports.insert(id, support);
    }
    let (graph, shapes, sums, formula_nodes) = Default::default();
    let mut splitter = Splitter { unrolled, supports, graph, shapes, folds, sums, formula_nodes };
    let formula = splitter.formula(root)?;
    let shape = |(root, (subject, arity))| Shape {
        root,
        body: root,
        arity,
        subject,
        layout: None,
        range: Interval::ALL,
        symmetries: Vec::new(),
    };
    let shapes =
        splitter.shapes.into_iter().map(|((root, subject), arity)| (root, (subject, arity)));
    let shapes = shapes.map(shape).collect();
    let (folds, sums) = splitter.sums.into_iter().unzip();
    Some(Plan {
        graph: splitter.graph,
        shapes,
        sums,
        folds,
        formula,
        compiled_formula: formula,
        domain,
    })
}

/// What a node reads, if it is `state[p]` or `inverse(state)[t]`.
fn read(graph: &Graph, id: Id) -> Option<(Subject, Read)> {
    let Node::Element([vector, position]) = graph[id] else { return None };
    let subject = match graph[vector] {
        Node::State(_) => Subject::Tokens,
        Node::Inverse(_) => Subject::Places,
        _ => return None,
    };
    Some((subject, Read { at: graph.integer(position)? as u16 - 1, negated: false }))
}

struct Splitter {
    unrolled: Graph,
    /// The reads under each node, cut short one past `MAX_ARITY`.
    supports: FxHashMap<Id, Vec<Id>>,
    graph: Graph,
    /// Each shape's arity.
    shapes: IndexMap<(Id, Subject), usize, FxBuildHasher>,
    folds: Folds,
    sums: Vec<(Binary, Vec<Term>)>,
    /// The unrolled nodes that are in the formula, once translated.
    formula_nodes: FxHashMap<Id, Option<Id>>,
}

impl Splitter {
    fn formula(&mut self, id: Id) -> Option<Id> {
        if let Some(&known) = self.formula_nodes.get(&id) {
            return known;
        }
        self.formula_nodes.insert(id, None);
        if self.formula_nodes.len() > MAX_FORMULA_NODES || self.sums.len() > MAX_SUMS {
            return None;
        }
        let is_sum = self.unrolled.type_of(id) == Type::INT
            && (self.is_narrow(id) || self.unrolled.weighted_operands(id).is_some());
        let translated = if is_sum {
            self.linear_combination(id)?
        } else if let Some((fold, terms, others)) = self.extremum(id) {
            let mut total = self.sum(fold, terms)?;
            for other in others {
                let other = self.formula(other)?;
                total = self.graph.binary(fold, total, other);
            }
            total
        } else {
            let node = self.unrolled[id].clone();
            node.operands().iter().try_for_each(|&operand| self.formula(operand).map(drop))?;
            self.graph.add(node.map(|operand| self.formula_nodes[&operand].unwrap_or(operand)))
        };
        self.formula_nodes.insert(id, Some(translated));
        Some(translated)
    }

    fn is_narrow(&self, id: Id) -> bool {
        self.supports[&id].len() <= MAX_ARITY
    }

    /// The operands at the bottom of nested weighted sums, with their total weights. Weights may
    /// wrap: the result fits in 64 bits, so it is right modulo 2^64 only if it is right.
    fn flatten(&self, root: Id) -> Vec<(Id, i64)> {
        let mut weights = FxHashMap::from_iter([(root, 1_i64)]);
        let inner = self
            .unrolled
            .reachable_where(&[root], |id| self.unrolled.weighted_operands(id).is_some());
        for &id in inner.iter().rev() {
            let weight = weights.remove(&id).unwrap_or(0);
            for (operand, factor) in self.unrolled.weighted_operands(id).into_iter().flatten() {
                let total = weights.entry(operand).or_insert(0);
                *total = total.wrapping_add(weight.wrapping_mul(factor));
            }
        }
        weights.into_iter().filter(|&(_, weight)| weight != 0).sorted_unstable().collect()
    }

    /// The operator of a `min` or `max` over many terms, those terms, and its other operands.
    fn extremum(&self, root: Id) -> Option<(Binary, Vec<Id>, Vec<Id>)> {
        let graph = &self.unrolled;
        let Node::Binary(fold @ (Binary::Min | Binary::Max), _) = graph[root] else { return None };
        if self.folds == Folds::Sums || graph.type_of(root) != Type::INT {
            return None;
        }
        let is_inner = |id: Id| matches!(graph[id], Node::Binary(own, _) if own == fold);
        let inner = graph.reachable_where(&[root], is_inner);
        let operands = inner.iter().flat_map(|&id| graph[id].operands()).copied();
        let (terms, others): (Vec<Id>, Vec<Id>) = (operands.filter(|&id| !is_inner(id)).unique())
            .partition(|id| (1..=MAX_ARITY).contains(&self.supports[id].len()));
        (terms.len() > MAX_ARITY).then_some((fold, terms, others))
    }

    /// The formula's input for a fold of these terms.
    fn sum(&mut self, fold: Binary, terms: impl IntoIterator<Item = Id>) -> Option<Id> {
        let sum = (fold, terms.into_iter().map(|id| self.term(id)).collect::<Option<_>>()?);
        let number = self.sums.iter().position(|known| *known == sum).unwrap_or_else(|| {
            self.sums.push(sum);
            self.sums.len() - 1
        });
        Some(self.graph.add(Node::Input(number as u32)))
    }

    fn linear_combination(&mut self, root: Id) -> Option<Id> {
        let mut constant = 0_i64;
        let mut rest = self.graph.int(0);
        let mut by_support: IndexMap<Vec<Id>, Id, FxBuildHasher> = IndexMap::default();
        for (part, weight) in self.flatten(root) {
            if let Some(value) = self.unrolled.integer(part) {
                constant = constant.wrapping_add(value.wrapping_mul(weight));
            } else if self.is_narrow(part) {
                let zero = self.unrolled.int(0);
                let merged = by_support.entry(self.supports[&part].clone()).or_insert(zero);
                *merged = self.unrolled.add_multiple(*merged, weight, part);
            } else {
                let part = self.formula(part)?;
                rest = self.graph.add_multiple(rest, weight, part);
            }
        }
        if !by_support.is_empty() {
            let sum = self.sum(Binary::Add, by_support.into_values())?;
            rest = self.graph.add_multiple(rest, 1, sum);
        }
        let constant = self.graph.int(constant);
        Some(self.graph.add_multiple(rest, 1, constant))
    }

    /// Reads are numbered as a walk meets them, so a body has one shape at every position.
    fn term(&mut self, root: Id) -> Option<Term> {
        let (mut leaves, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![root]);
        while let Some(id) = pending.pop() {
            match read(&self.unrolled, id) {
                _ if !seen.insert(id) => {}
                Some((subject, read)) => leaves.push((id, subject, read)),
                None => pending.extend(self.unrolled[id].operands().iter().rev()),
            }
        }
        let subject = leaves.first().map_or(Subject::Tokens, |leaf| leaf.1);
        if leaves.iter().any(|leaf| leaf.1 != subject) {
            return None;
        }
        let shape = self.graph.import(&self.unrolled, root, |graph, id, node| {
            let number = leaves.iter().position(|leaf| leaf.0 == id);
            graph.add(number.map_or(node, |number| Node::Input(number as u32)))
        });
        let shape = self.shapes.insert_full((shape, subject), leaves.len()).0 as u32;
        let reads = std::array::from_fn(|at| leaves.get(at).map_or(Read::default(), |leaf| leaf.2));
        Some(Term { shape, reads })
    }
}
