//! Pieces of an argument's text.

use crate::graph::{Graph, Id, Interval, Node, Unary};
use crate::report::shortened;
use crate::syntax::Infix;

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

/// Source text on one short line.
pub(super) fn quote(text: &str) -> String {
    format!("`{}`", shortened(text, MAX_QUOTED_CHARACTERS))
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
        Node::Binary(operator, [a, b]) => match operator.infix().map(Infix::symbol) {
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
