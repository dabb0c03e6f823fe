//! Adding nodes. Each is simplified on the way in, so no separate pass folds constants.

use super::{Binary, Entry, Fold, Graph, Id, Levels, Node, Scalar, Type, Unary, Value};

/// A vector whose elements take more nodes than this is stored, not computed at each use.
const MAX_FUSED_NODES: usize = 48;
/// The same, where it is read at the position in hand and reads no stored vector itself. Without a
/// bound, each stored vector of a long chain would compute the whole chain again.
const MAX_CHAINED_NODES: usize = 256;

impl Graph {
    /// The id of `node`, or of something simpler with the same value.
    pub fn add(&mut self, node: Node) -> Id {
        if let Some(simpler) = self.simplify(&node) {
            return simpler;
        }
        if let Some(&known) = self.ids.get(&node) {
            return known;
        }
        let id = Id(self.entries.len() as u32);
        let inherited = node.operands().iter().map(|&operand| self.levels(operand));
        let inherited = inherited.fold(Levels::default(), Levels::union);
        let levels = match node {
            Node::Position(level) => Levels::only(level),
            Node::Loop(_, level, _) => inherited.without(level),
            _ => inherited,
        };
        let reads_state = matches!(node, Node::State(_))
            || node.operands().iter().any(|&operand| self.reads_state(operand));
        let (ty, span) = (self.infer(&node), self.span);
        self.entries.push(Entry { node: node.clone(), ty, levels, reads_state, span });
        self.ids.insert(node, id);
        id
    }

    pub fn int(&mut self, value: i64) -> Id {
        self.add(Node::Constant(Value::Int(value)))
    }

    pub fn unary(&mut self, operator: Unary, operand: Id) -> Id {
        self.add(Node::Unary(operator, operand))
    }

    pub fn binary(&mut self, operator: Binary, left: Id, right: Id) -> Id {
        self.add(Node::Binary(operator, [left, right]))
    }

    /// `total + weight * value`, on integers.
    pub fn add_multiple(&mut self, total: Id, weight: i64, value: Id) -> Id {
        let (operator, weight) =
            if weight == -1 { (Binary::Subtract, 1) } else { (Binary::Add, weight) };
        let weight = self.int(weight);
        let multiple = self.binary(Binary::Multiply, weight, value);
        self.binary(operator, total, multiple)
    }

    /// `state[position]`, for a state of integers.
    pub fn token(&mut self, position: usize) -> Id {
        let operands = [self.add(Node::State(Scalar::Int)), self.int(position as i64)];
        self.add(Node::Element(operands))
    }

    /// The element of `vector` at a position that the caller knows to be inside it, or whose value
    /// it ignores otherwise. A cheap vector is then never built.
    pub fn element_inside(&mut self, vector: Id, position: Id) -> Id {
        if let Node::Loop(Fold::Collect, level, body) = self[vector] {
            let is_in_step = self[position] == Node::Position(level);
            let mut budget = if is_in_step { MAX_CHAINED_NODES } else { MAX_FUSED_NODES };
            let varying = self.reachable_where(&[body], |id| {
                let varies = budget > 0 && self.levels(id).contains(level);
                budget -= usize::from(varies);
                varies
            });
            let is_cheap = varying.len() < MAX_FUSED_NODES;
            if is_in_step
                && (is_cheap || (budget > 0 && !varying.iter().any(|&id| self.reads_stored(id))))
            {
                return body;
            }
            if is_cheap && !varying.iter().any(|&id| matches!(self[id], Node::Loop(..))) {
                return self.substitute(&varying, level, position, body);
            }
        }
        self.add(Node::Element([vector, position]))
    }

    fn reads_stored(&self, id: Id) -> bool {
        matches!(self[id], Node::Element([vector, _]) if matches!(self[vector], Node::Loop(..)))
    }

    fn infer(&self, node: &Node) -> Type {
        match *node {
            Node::Constant(value) => Type::Scalar(value.scalar()),
            Node::State(element) => Type::Vector(element),
            Node::List(_) | Node::Inverse(_) => Type::Vector(Scalar::Int),
            Node::Element([vector, _]) => Type::Scalar(self.type_of(vector).scalar()),
            Node::Unary(Unary::ToReal, _) => Type::REAL,
            Node::Binary(operator, _) if operator.is_test() => Type::BOOL,
            Node::Loop(Fold::Collect, _, body) => Type::Vector(self.type_of(body).scalar()),
            Node::Unary(Unary::Abs | Unary::Not, like)
            | Node::Binary(_, [like, _])
            | Node::If([_, like, _])
            | Node::Loop(_, _, like) => self.type_of(like),
            Node::Hole(_, result, _) => result,
            _ => Type::INT,
        }
    }

    /// A result that would overflow is left unfolded, for range analysis to report.
    fn simplify(&mut self, node: &Node) -> Option<Id> {
        let folded = match *node {
            Node::Unary(operator, operand) => operator.apply(self.constant(operand)?)?,
            Node::Binary(operator, [left, right]) => {
                match (self.constant(left), self.constant(right)) {
                    (Some(left), Some(right)) => operator.apply(left, right)?,
                    _ => return self.identity(operator, left, right),
                }
            }
            Node::If([_, yes, no]) if yes == no => return Some(yes),
            Node::If([test, yes, no]) => {
                return Some(if self.constant(test)? == Value::Bool(true) { yes } else { no });
            }
            Node::Wrap([position, _]) if self.is_inside(position) => return Some(position),
            Node::Wrap([position, len]) => {
                let offset = self.integer(position)?.checked_sub(1)?;
                Value::Int(offset.checked_rem_euclid(self.integer(len)?)? + 1)
            }
            _ => return None,
        };
        Some(self.add(Node::Constant(folded)))
    }

    fn identity(&mut self, operator: Binary, left: Id, right: Id) -> Option<Id> {
        use Binary::*;
        use Value::{Bool, Int};
        match (operator, self.constant(left), self.constant(right)) {
            (Add | Subtract, _, Some(Int(0)))
            | (Multiply | Divide, _, Some(Int(1)))
            | (Multiply | Divide | Remainder, Some(Int(0)), _)
            | (And, _, Some(Bool(true)))
            | (And, Some(Bool(false)), _)
            | (Or, _, Some(Bool(false)))
            | (Or, Some(Bool(true)), _) => Some(left),
            (Add, Some(Int(0)), _)
            | (Multiply, Some(Int(1)), _)
            | (Multiply | Divide | Remainder, _, Some(Int(0)))
            | (And | Or, Some(_), _)
            | (And | Or, _, Some(_)) => Some(right),
            (Min | Max | And | Or, ..) if left == right => Some(left),
            // `neighbor(v, -1)` reads at `i - -1`.
            (Subtract, _, Some(Int(negative @ ..0))) => {
                let positive = self.int(negative.checked_neg()?);
                Some(self.binary(Add, left, positive))
            }
            _ => None,
        }
    }
}
