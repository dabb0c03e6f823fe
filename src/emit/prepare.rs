//! Rewrites a graph into the one that a person would have written out.

use crate::graph::{Binary, Domain, Fold, Graph, Id, Interval, Node, Ranges, Scalar, Type, Value};

/// `root`, with the same value on `domain`. In the result, a `List` is only ever the operand of an
/// `Element` whose position is at most `len`.
pub(super) fn prepare(source: &Graph, root: Id, domain: &Domain) -> (Graph, Id) {
    let mut fused = Graph::default();
    let root = fused.import(source, root, |graph, _, node| fuse(graph, node));
    let ranges = Ranges::new(&fused, &[root], domain);
    let mut folded = Graph::default();
    let root = folded.import(&fused, root, |graph, old, node| {
        match known_value(&fused, old, &ranges, domain).or_else(|| compared_with_itself(&node)) {
            Some(value) => graph.add(Node::Constant(value)),
            None => graph.add(node),
        }
    });
    (folded, root)
}

/// Computes an element of a cheap vector in place, so that the vector is never stored.
fn fuse(graph: &mut Graph, node: Node) -> Id {
    match node {
        Node::List(_) => {
            let operands = [graph.add(node), graph.add(Node::Position(0))];
            let element = graph.add(Node::Element(operands));
            graph.add(Node::Loop(Fold::Collect, 0, element))
        }
        Node::Element([vector, position])
            if graph.is_inside(position) || graph.integer(position) == Some(1) =>
        {
            graph.element_inside(vector, position)
        }
        Node::Element([vector, position]) => {
            let (zero, len) = (graph.int(0), graph.add(Node::Len));
            let inside = graph.add(Node::Wrap([position, len]));
            let element = graph.element_inside(vector, inside);
            if graph[element] == Node::Element([vector, inside]) {
                return graph.add(node);
            }
            let after_start = graph.binary(Binary::Less, zero, position);
            let before_end = graph.binary(Binary::LessOrEqual, position, len);
            let test = graph.binary(Binary::And, after_start, before_end);
            let outside = graph.add(Node::Constant(Value::zero(graph.type_of(vector).scalar())));
            graph.add(Node::If([test, element, outside]))
        }
        _ => graph.add(node),
    }
}

/// The value of a node that has only one. Compilers warn of tests whose result they can tell.
fn known_value(graph: &Graph, id: Id, ranges: &Ranges, domain: &Domain) -> Option<Value> {
    if let Node::Element([vector, position]) = graph[id] {
        let Interval { low, high } = ranges.of(position);
        if high < 1 || low > domain.len.high {
            return Some(Value::zero(graph.type_of(vector).scalar()));
        }
    }
    let Interval { low, high } = ranges.of(id);
    match graph.type_of(id) {
        Type::Scalar(Scalar::Int) if low == high => Some(Value::Int(low)),
        Type::Scalar(Scalar::Bool) if low == high => Some(Value::Bool(low != 0)),
        _ => None,
    }
}

fn compared_with_itself(node: &Node) -> Option<Value> {
    match *node {
        Node::Binary(Binary::Less | Binary::NotEqual, [a, b]) if a == b => Some(Value::Bool(false)),
        Node::Binary(Binary::LessOrEqual | Binary::Equal, [a, b]) if a == b => {
            Some(Value::Bool(true))
        }
        _ => None,
    }
}
