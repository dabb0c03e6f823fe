//! A puzzle's moves and goals at one size.

use std::fmt::Write;

use itertools::Itertools;

use super::Rules;
use super::actions::{Board, Step};
use super::evaluate::{Evaluator, Formulas, OPERATIONS_PER_NODE};
use super::rules::{LabelPart, MoveRule};
use crate::error::Result;
use crate::graph::{Binary, Domain, Graph, Id, Interval, Node, Ranges, Schedule, Value};
use crate::puzzle::conditions::Guard;
use crate::puzzle::inventory::Inventory;
use crate::puzzle::moves::pair_inverses;
use crate::puzzle::{Goals, Move, Puzzle, PuzzleFamily};

const MAX_MOVES: usize = 100_000;
const MAX_GOALS: usize = 100_000;
const MAX_COST: i64 = 1_000_000;

/// The most positions that all moves together may touch, and the most tokens in all goals.
const MAX_ENTRIES: usize = Puzzle::MAX_CHANGED_POSITIONS;
/// An action takes as much memory as this many changed positions, however few it changes.
const LEAST_ENTRIES_PER_ACTION: usize = 16;

/// A move before its changes are written out, which is what takes memory.
struct Draft<'a> {
    rule: &'a MoveRule,
    values: Vec<i64>,
    steps: Vec<Step>,
    cost: u32,
    condition: Option<Id>,
}

impl Rules {
    pub fn instantiate(&self, family: PuzzleFamily, size: usize) -> Result<Puzzle> {
        self.check_size(family.name(), size)?;
        let evaluator = Evaluator::new(self, size);
        let mut board = Board::new(size, self.is_circular);
        let (drafts, conditions) = draft_moves(&evaluator, &board)?;
        let (mut moves, mut guards, mut tested) = (Vec::new(), Vec::new(), Vec::new());
        for (draft, number) in drafts.iter().zip(1..) {
            let changes = board.changes(&draft.steps);
            if changes.is_empty() {
                continue;
            }
            let &Draft { cost, condition, .. } = draft;
            let label = draft.label(number);
            moves.push(Move { label, changes, cost, condition, undone_by: None });
            guards.push(match condition.zip(draft.rule.condition) {
                Some((folded, rule)) => Guard::new(&conditions, folded, rule, &draft.values),
                None => Guard::default(),
            });
            tested.extend(condition.map(|_| draft));
        }
        pair_inverses(&mut moves, &guards, size);
        let is_signed = moves.iter().any(|step| step.changes.iter().any(|change| change.negated));
        let (goals, inventory) = list_goals(&evaluator, is_signed)?;
        let solvability = Default::default();
        let puzzle =
            Puzzle { family, size, moves, conditions, goals, guards, inventory, solvability };
        admit_conditions(&evaluator, &tested, puzzle.domain())?;
        Ok(puzzle)
    }
}

impl Draft<'_> {
    /// A move with neither a name nor variables goes by its `number`.
    fn label(&self, number: usize) -> String {
        let mut label = String::new();
        for part in &self.rule.label {
            match part {
                LabelPart::Text(text) => label.push_str(text),
                LabelPart::Variable(at) => _ = write!(label, "{}", self.values[*at]),
            }
        }
        if label.is_empty() { number.to_string() } else { label }
    }
}

/// The moves that some state may allow, and the graph of their conditions.
fn draft_moves<'a>(evaluator: &'a Evaluator, board: &Board) -> Result<(Vec<Draft<'a>>, Graph)> {
    let (rules, size) = (evaluator.rules, evaluator.size());
    let (mut drafts, mut conditions, mut entries) = (Vec::new(), Graph::default(), 0);
    for rule in &rules.moves {
        let of_state = rule.condition.filter(|&test| rules.graph.reads_state(test));
        let of_state = of_state.map(|test| (test, rules.graph.reachable(&[test])));
        let of_variables = rule.condition.filter(|_| of_state.is_none());
        let mut filter = evaluator.formulas(of_variables)?;
        let arguments = rule.actions.iter().flat_map(|(_, arguments, _)| arguments);
        let mut formulas = evaluator.formulas(arguments.copied().chain([rule.cost.0]))?;
        evaluator.for_each(&rule.bounds, &mut |values| {
            filter.run(values)?;
            let mut allowed = of_variables.is_none_or(|test| filter.integer(test) != 0);
            let mut condition = None;
            if let Some((test, nodes)) = &of_state {
                evaluator.spend(OPERATIONS_PER_NODE * nodes.len() as f64)?;
                let copies = conditions.import_nodes(&rules.graph, nodes, |graph, _, node| {
                    specialise(graph, node, values, size)
                });
                match conditions.constant(copies[test]) {
                    Some(always) => allowed = always == Value::Bool(true),
                    None => condition = Some(copies[test]),
                }
            }
            if !allowed {
                return Ok(());
            }
            formulas.run(values)?;
            let (steps, cost) = read_actions(evaluator, board, rule, &formulas, values)?;
            entries +=
                steps.iter().map(|step| step.reach().max(LEAST_ENTRIES_PER_ACTION)).sum::<usize>();
            drafts.push(Draft { rule, values: values.to_vec(), steps, cost, condition });
            let passed = match (drafts.len() > MAX_MOVES, entries > MAX_ENTRIES) {
                (true, _) => "the puzzle passes the limit of 100,000 moves",
                (_, true) => "the moves together pass the limit of 10^8 changed positions",
                _ => return Ok(()),
            };
            Err(evaluator.error(rule.span, passed))
        })?;
    }
    Ok((drafts, conditions))
}

/// Adds a node of a condition for one move at one size. A test for equality with a constant gets
/// the constant on its right.
fn specialise(graph: &mut Graph, node: Node, values: &[i64], size: usize) -> Id {
    match node {
        Node::Input(number) => graph.int(values[number as usize]),
        Node::Binary(Binary::Equal, [left, right]) if graph.constant(left).is_some() => {
            graph.binary(Binary::Equal, right, left)
        }
        _ => graph.add_at_size(node, size),
    }
}

/// One move's steps and cost, from the last run of `formulas`.
fn read_actions(
    evaluator: &Evaluator,
    board: &Board,
    rule: &MoveRule,
    formulas: &Formulas,
    values: &[i64],
) -> Result<(Vec<Step>, u32)> {
    let error = |span, cause: String| {
        let bindings = rule.variables.iter().zip(values);
        let bindings = bindings.map(|(name, value)| format!("with {name} = {value}, ")).join("");
        evaluator.error(span, bindings + &cause)
    };
    let steps = rule.actions.iter().map(|(verb, arguments, span)| {
        let arguments = match arguments[..] {
            [only] if evaluator.rules.graph.type_of(only).is_vector() => {
                formulas.vector(only).collect_vec()
            }
            _ => arguments.iter().map(|&id| formulas.integer(id)).collect(),
        };
        board.step(*verb, &arguments).map_err(|cause| error(*span, cause))
    });
    match formulas.integer(rule.cost.0) {
        cost @ 1..=MAX_COST => Ok((steps.try_collect()?, cost as u32)),
        cost => Err(error(rule.cost.1, format!("the cost is {cost}, outside 1..1,000,000"))),
    }
}

fn list_goals(evaluator: &Evaluator, is_signed: bool) -> Result<(Goals, Inventory)> {
    let (mut goals, mut inventory) = (Vec::new(), None);
    let mut count = 0;
    for rule in &evaluator.rules.goals {
        evaluator.for_each(&rule.bounds, &mut |_| {
            count += 1;
            if count > MAX_GOALS.min(MAX_ENTRIES / evaluator.size()) {
                let cause = "the goals pass the limit of 100,000 goals or 10^8 tokens";
                return Err(evaluator.error(rule.span, cause));
            }
            Ok(())
        })?;
        if count == 0 {
            return Err(evaluator.error(rule.span, "the first `goal` gives no goal"));
        }
        let mut formulas = evaluator.formulas([rule.vector])?;
        evaluator.for_each(&rule.bounds, &mut |values| {
            formulas.run(values)?;
            if let Some(token) = formulas.vector(rule.vector).find(|t| t.unsigned_abs() > 32_767) {
                let cause = format!("the token {token} is past the limit of ±32,767");
                return Err(evaluator.error(rule.span, cause));
            }
            let goal = formulas.vector(rule.vector).map(|token| token as i16).collect_vec();
            let inventory = inventory.get_or_insert_with(|| Inventory::new(&goal, is_signed));
            if let Some(mismatch) = inventory.mismatch(goal.iter().map(|&token| token.into())) {
                let cause = format!("this goal is no arrangement of the first one: {mismatch}");
                return Err(evaluator.error(rule.span, cause));
            }
            goals.push(goal);
            Ok(())
        })?;
    }
    Ok((Goals::new(goals), inventory.expect("the first rule gave a goal")))
}

/// Refuses conditions that could overflow, or that take too long to evaluate.
fn admit_conditions(evaluator: &Evaluator, drafts: &[&Draft], mut domain: Domain) -> Result<()> {
    let graph = &evaluator.rules.graph;
    for family in drafts.chunk_by(|a, b| std::ptr::eq(a.rule, b.rule)) {
        let roots = family[0].rule.condition.as_slice();
        let around = |at: usize| Interval::around(family.iter().map(|draft| draft.values[at]));
        domain.inputs = (0..family[0].values.len()).map(around).collect();
        if let Some(id) = Ranges::new(graph, roots, &domain).overflow {
            return Err(evaluator.overflow(id));
        }
        let operations = Schedule::new(graph, roots).operations(graph, evaluator.size());
        evaluator.spend(operations * family.len() as f64)?;
    }
    Ok(())
}
