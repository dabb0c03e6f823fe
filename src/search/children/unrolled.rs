//! A plan's differences as one graph, in which children share the terms that they have in common.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::graph::{Binary, Graph, Id};
use crate::plan::{Difference, Origin, Plan, Read, Term};

/// A model of the operations that add up the terms and `differences`, and apply the formula to `states` states.
pub(in crate::search) fn operations<'a>(
    plan: &'a Plan,
    differences: impl IntoIterator<Item = &'a Difference>,
    states: usize,
) -> usize {
    let costs: Vec<usize> =
        plan.shapes.iter().map(|shape| shape.arity + plan.operations(shape.root)).collect();
    let changed = differences.into_iter().flat_map(|difference| &difference.terms);
    let terms = plan.terms().chain(changed.map(|(term, _)| term));
    let mut seen = FxHashSet::default();
    let cost = |term: &Term| 1 + if seen.insert(*term) { costs[term.shape as usize] } else { 0 };
    terms.map(cost).sum::<usize>() + states * (1 + plan.operations(plan.formula))
}

/// The values of the first `moves` children, then the state's own. No term may read places.
pub(super) fn graph(
    plan: &Plan,
    differences: &[Vec<Difference>],
    moves: usize,
) -> (Graph, Vec<Id>) {
    let mut graph = Graph::default();
    let mut known = FxHashMap::default();
    let mut add = |graph: &mut Graph, total: Id, (term, weight): (Term, i64)| {
        let value = *known.entry(term).or_insert_with(|| instantiate(plan, graph, &term));
        graph.add_multiple(total, weight, value)
    };
    let zero = graph.int(0);
    let total =
        |sum: &Vec<Term>| sum.iter().fold(zero, |total, &term| add(&mut graph, total, (term, 1)));
    let parent: Vec<Id> = plan.sums.iter().map(total).collect();
    let mut child = parent.clone();
    let mut roots = Vec::new();
    for step in 0..moves {
        for (number, of_sum) in differences.iter().enumerate() {
            let Difference { origin, terms } = &of_sum[step];
            let start = if *origin == Origin::Parent { parent[number] } else { child[number] };
            // The origin comes last, so that no child waits for it.
            let mut by_sign = terms.clone();
            by_sign.sort_by_key(|&(_, weight)| weight < 0);
            let change = by_sign.into_iter().fold(zero, |total, term| add(&mut graph, total, term));
            child[number] = graph.binary(Binary::Add, start, change);
        }
        roots.push(plan.instantiate(&mut graph, plan.compiled_formula, &child));
    }
    roots.push(plan.instantiate(&mut graph, plan.compiled_formula, &parent));
    (graph, roots)
}

fn instantiate(plan: &Plan, graph: &mut Graph, term: &Term) -> Id {
    let argument = |read: &Read| {
        let (zero, token) = (graph.int(0), graph.token(usize::from(read.at) + 1));
        graph.add_multiple(zero, if read.negated { -1 } else { 1 }, token)
    };
    let arguments: Vec<Id> = plan.reads(term).iter().map(argument).collect();
    plan.instantiate(graph, plan.shape(term).root, &arguments)
}
