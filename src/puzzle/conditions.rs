//! Which moves a state allows.

use rustc_hash::FxHashMap;

use super::{Move, Puzzle};
use crate::graph::{Binary, Graph, Id, Interpreter, Node, Value};

/// A move's condition, split into what a glance decides and the rest.
#[derive(Clone, Debug, Default)]
pub(crate) struct Guard {
    /// The tokens that must stand at some positions, from 0.
    pub tokens: Vec<(usize, i16)>,
    /// If there is more to it: the condition in the family's rules, and its variables' values.
    general: Option<(Id, Vec<i64>)>,
}

impl Guard {
    /// `folded`, in `conditions`, is the rules' condition `rule` for these `values`.
    pub(super) fn new(conditions: &Graph, folded: Id, rule: Id, values: &[i64]) -> Self {
        let mut guard = Self::default();
        conditions.reachable_where(&[folded], |id| {
            let is_conjunction = matches!(conditions[id], Node::Binary(Binary::And, _));
            match token_test(conditions, id) {
                Some(test) => guard.tokens.push(test),
                None if is_conjunction || guard.general.is_some() => {}
                None => guard.general = Some((rule, values.to_vec())),
            }
            is_conjunction
        });
        guard
    }

    /// Whether `tokens` is the whole condition.
    pub fn is_plain(&self) -> bool {
        self.general.is_none()
    }

    /// The tokens that are certain to stand somewhere once `step`, which this guards, is made.
    pub fn tokens_after(&self, step: &Move) -> Vec<(usize, i16)> {
        let carried = |&(at, token): &(usize, i16)| {
            let change = step.changes.iter().find(|change| usize::from(change.from) == at);
            change.map_or((at, token), |change| (change.to.into(), change.carry(token)))
        };
        self.tokens.iter().map(carried).collect()
    }
}

/// The position and token of a test `state[p] == c`.
fn token_test(graph: &Graph, id: Id) -> Option<(usize, i16)> {
    let Node::Binary(Binary::Equal, [element, token]) = graph[id] else { return None };
    let Node::Element([vector, position]) = graph[element] else { return None };
    let token = i16::try_from(graph.integer(token)?).ok().filter(|&token| token != i16::MIN)?;
    matches!(graph[vector], Node::State(_))
        .then_some((graph.integer(position)? as usize - 1, token))
}

/// Evaluates the moves' conditions outside a compiled search.
pub(crate) struct Referee<'a> {
    puzzle: &'a Puzzle,
    /// Each move's `tokens_after`.
    arrivals: Vec<Vec<(usize, i16)>>,
    interpreters: FxHashMap<Id, Interpreter<'a>>,
}

impl<'a> Referee<'a> {
    pub fn new(puzzle: &'a Puzzle) -> Self {
        let guarded = puzzle.guards.iter().zip(&puzzle.moves);
        let arrivals = guarded.map(|(guard, step)| guard.tokens_after(step)).collect();
        Self { puzzle, arrivals, interpreters: FxHashMap::default() }
    }

    /// Whether the move of this number may be made from `state`.
    pub fn allows(&mut self, number: usize, state: &[i16]) -> bool {
        let guard = &self.puzzle.guards[number];
        holds(&guard.tokens, state)
            && guard.general.as_ref().is_none_or(|&(root, ref values)| {
                let graph = &self.puzzle.family.rules.graph;
                let entry = self.interpreters.entry(root);
                let interpreter = entry.or_insert_with(|| Interpreter::new(graph, &[root]));
                let state: Vec<Value> = state.iter().map(|&token| token.into()).collect();
                interpreter.run(&state, values).expect("range analysis rules out overflow");
                interpreter.value(root) == Value::Bool(true)
            })
    }

    /// Whether the move of this number may be made from the state that it turns into `state`.
    #[inline]
    pub fn allows_arrival(&mut self, number: usize, state: &[i16]) -> bool {
        let Puzzle { moves, guards, .. } = self.puzzle;
        holds(&self.arrivals[number], state)
            && (guards[number].is_plain() || self.allows(number, &moves[number].undo(state)))
    }
}

#[inline]
fn holds(tokens: &[(usize, i16)], state: &[i16]) -> bool {
    tokens.iter().all(|&(at, token)| state[at] == token)
}
