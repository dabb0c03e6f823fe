//! Pieces of an argument's text.

use itertools::Itertools;

use crate::graph::{Binary, Graph, Id, Interval, Node, Unary};

/// A formula that nests deeper than this is cut short.
const MAX_DEPTH: usize = 6;
const MAX_QUOTED_CHARACTERS: usize = 100;

/// What an argument calls the part of this number, out of `count`.
pub(super) fn part_name(number: usize, count: usize) -> String {
    if count == 1 { "S".to_owned() } else { format!("S{}", number + 1) }
}

pub(super) fn span(Interval { low, high }: Interval) -> String {
    if low == high { format!("{low}") } else { format!("between {low} and {high}") }
}

pub(super) fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    match count.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}

/// Source text on one short line.
pub(super) fn quote(text: &str) -> String {
    let line = text.split_whitespace().join(" ");
    match line.char_indices().nth(MAX_QUOTED_CHARACTERS) {
        Some((end, _)) => format!("`{} ...`", &line[..end]),
        None => format!("`{line}`"),
    }
}

/// The formula that gives h from `parts` parts.
pub(super) fn formula(graph: &Graph, root: Id, parts: usize) -> String {
    format!("h = {}", spell(graph, root, parts, 0, false))
}

fn spell(graph: &Graph, id: Id, parts: usize, depth: usize, is_operand: bool) -> String {
    let argument = |id| spell(graph, id, parts, depth + 1, false);
    let operand = |id| spell(graph, id, parts, depth + 1, true);
    let bracket = |text: String| if is_operand { format!("({text})") } else { text };
    match graph[id] {
        Node::Constant(value) => value.to_string(),
        Node::Len => "len".to_owned(),
        Node::Input(number) => part_name(number as usize, parts),
        Node::Unary(Unary::ToReal, a) => spell(graph, a, parts, depth, is_operand),
        _ if depth == MAX_DEPTH => "...".to_owned(),
        Node::Unary(Unary::Round, a) => format!("ceil({})", argument(a)),
        Node::Unary(operator, a) => format!("{}({})", name(operator), argument(a)),
        Node::Binary(operator, [a, b]) => match symbol(operator) {
            Some(symbol) => bracket(format!("{} {symbol} {}", operand(a), operand(b))),
            None => format!("{}({}, {})", name(operator), argument(a), argument(b)),
        },
        Node::If([test, a, b]) => {
            bracket(format!("if {} then {} else {}", argument(test), operand(a), operand(b)))
        }
        _ => "...".to_owned(),
    }
}

fn name(operator: impl std::fmt::Debug) -> String {
    format!("{operator:?}").to_lowercase()
}

fn symbol(operator: Binary) -> Option<&'static str> {
    Some(match operator {
        Binary::Add => "+",
        Binary::Subtract => "-",
        Binary::Multiply => "*",
        Binary::Divide => "/",
        Binary::Remainder => "%",
        Binary::Less => "<",
        Binary::LessOrEqual => "<=",
        Binary::Equal => "==",
        Binary::NotEqual => "!=",
        Binary::And => "and",
        Binary::Or => "or",
        Binary::Min | Binary::Max => return None,
    })
}
