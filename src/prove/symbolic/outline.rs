//! What a puzzle's rules say about its tokens, goals and moves, whatever the size.

use itertools::Itertools;

use super::algebra::Form;
use super::evaluate::Symbols;
use crate::graph::{Binary, Domain, Fold, Graph, Id, Interval, Node, Ranges, Type};
use crate::prove::decomposition::meet;
use crate::puzzle::language::{GoalRule, MoveRule, Rules, Verb};

/// Rules past this many are not read one by one, and may do anything.
const MAX_ACTIONS: usize = 200;

pub(super) struct Outline {
    /// The range of the tokens.
    pub tokens: Interval,
    pub is_signed: bool,
    /// If the first goal is the positions plus a constant, that constant. Tokens are then distinct.
    pub offset: Option<i64>,
    pub goals: Goals,
    /// What each rule's moves do, in order. Conditions are ignored, which only adds moves.
    pub moves: Vec<Vec<Action>>,
    pub least_cost: i64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Goals {
    One,
    /// Every goal is a rotation of the first.
    Rotations,
    Several,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    /// A segment stays in place, perhaps turned around, perhaps with its signs flipped.
    Turn { segment: Segment, reverses: bool, flips: bool },
    /// Two pieces of a segment trade places.
    Rotate(Segment),
    /// At most this many positions get other tokens.
    Scatter(i64),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Segment {
    /// The most positions that it has.
    pub count: i64,
    /// Whether it starts at the first position, and whether it ends at the last, if that is certain.
    pub at_edges: [Option<bool>; 2],
    /// Whether it may run past the last position and on from the first.
    pub may_wrap: bool,
}

impl Action {
    /// The most positions that it changes.
    pub fn reach(self) -> i64 {
        match self {
            Self::Turn { segment, .. } | Self::Rotate(segment) => segment.count,
            Self::Scatter(count) => count,
        }
    }
}

impl Outline {
    pub fn new(rules: &Rules, symbols: &mut Symbols, len: Interval) -> Self {
        let actions = rules.moves.iter().flat_map(|rule| &rule.actions);
        let is_signed =
            actions.clone().any(|(verb, ..)| matches!(verb, Verb::Flip | Verb::Permute));
        let offset = symbols.position(0).and_then(|position| {
            let token = goal_token(&rules.graph, rules.first_goal, &position, symbols)?;
            token.minus(&position)?.constant().filter(|offset| (-1..=1 << 15).contains(offset))
        });
        let tokens = match offset {
            Some(offset) => Interval::new(1 + offset, len.high + offset),
            None => {
                let domain = Domain::new(len, Interval::ALL);
                let goal = Ranges::new(&rules.graph, &[rules.first_goal], &domain);
                meet(goal.of(rules.first_goal), Interval::new(-(1 << 15), 1 << 15))
            }
        };
        let flipped = Interval::new(-tokens.high, -tokens.low);
        let tokens = if is_signed { tokens.union(flipped) } else { tokens };
        let goals = match &rules.goals[..] {
            [only] if only.bounds.is_empty() => Goals::One,
            [only] if is_rotation(rules, only, symbols) == Some(true) => Goals::Rotations,
            _ => Goals::Several,
        };
        let (mut moves, mut least_cost) = (vec![vec![Action::Scatter(len.high)]], 1);
        if actions.count() <= MAX_ACTIONS {
            let read = |rule| RuleReader::new(rules, rule, symbols, len).read(rule);
            let costs: Vec<i64>;
            (moves, costs) = rules.moves.iter().map(read).unzip();
            least_cost = costs.into_iter().min().unwrap_or(1);
        }
        Self { tokens, is_signed, offset, goals, moves, least_cost }
    }
}

fn goal_token(graph: &Graph, goal: Id, position: &Form, symbols: &mut Symbols) -> Option<Form> {
    let Node::Loop(Fold::Collect, level, body) = graph[goal] else { return None };
    symbols.evaluate(graph, body, &[(Node::Position(level), position.clone())], &|_| None)
}

/// Whether a rule's goals read the first goal at a position that is shifted cyclically.
fn is_rotation(rules: &Rules, rule: &GoalRule, symbols: &mut Symbols) -> Option<bool> {
    let graph = &rules.graph;
    let Node::Loop(Fold::Collect, level, body) = graph[rule.vector] else { return None };
    let is_shifted = |&id: &Id| {
        let Node::Wrap([sum, _]) = graph[id] else { return false };
        matches!(graph[sum], Node::Binary(Binary::Add | Binary::Subtract, [position, by])
            if graph[position] == Node::Position(level) && !graph.levels(by).contains(level))
    };
    let nodes = graph.reachable(&[body]);
    let shifted = nodes.iter().copied().find(is_shifted)?;
    // Inside another loop, the same node would stand for another position.
    if nodes.iter().any(|&id| matches!(graph[id], Node::Loop(..))) {
        return None;
    }
    let position = symbols.position(0)?;
    let token =
        symbols.evaluate(graph, body, &[(graph[shifted].clone(), position.clone())], &|_| None)?;
    Some(token == goal_token(graph, rules.first_goal, &position, symbols)?)
}

/// Reads one `move` statement, with its variables as unknowns.
struct RuleReader<'a> {
    rules: &'a Rules,
    symbols: &'a mut Symbols,
    variables: Vec<(Node, Form)>,
    most_tokens: i64,
}

impl<'a> RuleReader<'a> {
    fn new(rules: &'a Rules, rule: &MoveRule, symbols: &'a mut Symbols, len: Interval) -> Self {
        let mut reader = Self { rules, symbols, variables: Vec::new(), most_tokens: len.high };
        for (&[first, last], number) in rule.bounds.iter().zip(0..) {
            if let Some((first, last)) = reader.form(first).zip(reader.form(last)) {
                let variable = reader.symbols.algebra.variable(first, last);
                reader.variables.push((Node::Input(number), variable));
            }
        }
        reader
    }

    /// The rule's actions, and the least that it costs.
    fn read(mut self, rule: &MoveRule) -> (Vec<Action>, i64) {
        let actions = rule.actions.iter().map(|(verb, arguments, _)| {
            (self.action(*verb, arguments), [arguments[0], arguments[arguments.len() - 1]])
        });
        let actions = actions.coalesce(|first, second| match (first, second) {
            (
                (Action::Turn { segment, reverses, flips }, ends),
                (Action::Turn { reverses: reverses_again, flips: flips_again, .. }, same),
            ) if ends == same => {
                let (reverses, flips) = (reverses ^ reverses_again, flips ^ flips_again);
                Ok((Action::Turn { segment, reverses, flips }, ends))
            }
            _ => Err((first, second)),
        });
        let actions = actions.map(|(action, _)| action).collect();
        let cost = self.form(rule.cost.0).and_then(|cost| self.symbols.algebra.range(&cost));
        (actions, cost.map_or(1, |cost| cost.low.max(1)))
    }

    fn action(&mut self, verb: Verb, arguments: &[Id]) -> Action {
        let (first, last) = (arguments[0], arguments[arguments.len() - 1]);
        let turn = |segment, reverses: bool| Action::Turn { segment, reverses, flips: !reverses };
        match verb {
            Verb::Reverse => turn(self.segment(first, last), true),
            Verb::Flip => turn(self.segment(first, last), false),
            Verb::Rotate => Action::Rotate(self.segment(first, arguments[1])),
            Verb::Cycle
                if arguments.len() == 2
                    && self.distance(first, last) == Some(Interval::point(1)) =>
            {
                turn(self.segment(first, last), true)
            }
            _ if self.rules.graph.type_of(first) != Type::INT => Action::Scatter(self.most_tokens),
            _ => Action::Scatter(arguments.len() as i64),
        }
    }

    fn segment(&mut self, first: Id, last: Id) -> Segment {
        let is_circular = self.rules.is_circular;
        let distance = self.distance(first, last).filter(|range| range.low >= 0 || !is_circular);
        let count = distance.map_or(self.most_tokens, |range| range.high.saturating_add(1));
        let ends = [first, last].map(|end| self.form(end));
        let symbols = &*self.symbols;
        let is_inside = |end: &Option<Form>| end.as_ref().is_some_and(|end| symbols.is_inside(end));
        let may_wrap = is_circular && !(distance.is_some() && ends.iter().all(is_inside));
        let at_edge = |end: &Option<Form>, edge: &Form| {
            let apart = symbols.algebra.range(&end.as_ref()?.minus(edge)?).filter(|_| !may_wrap)?;
            (apart.count() == 1 || !apart.contains(0)).then_some(apart.contains(0))
        };
        let at_edges = [at_edge(&ends[0], &1.into()), at_edge(&ends[1], &symbols.len)];
        Segment { count: count.clamp(1, self.most_tokens), at_edges, may_wrap }
    }

    fn distance(&mut self, first: Id, last: Id) -> Option<Interval> {
        let distance = self.form(last)?.minus(&self.form(first)?)?;
        self.symbols.algebra.range(&distance)
    }

    fn form(&mut self, id: Id) -> Option<Form> {
        self.symbols.evaluate(&self.rules.graph, id, &self.variables, &|_| None)
    }
}
