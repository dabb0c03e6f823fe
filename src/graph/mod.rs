//! The typed expression graph that every back end reads.
//!
//! Functions are inlined, equal subexpressions are one node, and every vector operator of the
//! language is a loop over the positions 1..=len. Every operator is total, so a back end may
//! evaluate both branches of an `if`. A node's operands have smaller ids than it has, so most passes
//! are one sweep and none recurses.

mod build;
mod decompile;
mod interpret;
mod layout;
mod range;
mod rewrite;
mod schedule;
mod value;

use std::ops::Index;
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub(crate) use interpret::{Interpreter, inverse, longest_increasing};
pub(crate) use layout::Layout;
pub(crate) use range::{Domain, Interval, Ranges};
pub(crate) use schedule::Schedule;
pub use value::Value;
pub(crate) use value::{Binary, Fold, ROUNDING_SLACK, Unary};

use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Id(u32);

impl Id {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// How many loops enclose a loop in the source. It names the loop's position.
pub(crate) type Level = u8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub(crate) enum Scalar {
    Int,
    Real,
    Bool,
}

/// Every vector has `len` elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub(crate) enum Type {
    Scalar(Scalar),
    Vector(Scalar),
}

impl Type {
    pub const INT: Self = Self::Scalar(Scalar::Int);
    pub const REAL: Self = Self::Scalar(Scalar::Real);
    pub const BOOL: Self = Self::Scalar(Scalar::Bool);

    /// The type itself, or its elements'.
    pub fn scalar(self) -> Scalar {
        let (Self::Scalar(scalar) | Self::Vector(scalar)) = self;
        scalar
    }

    pub fn is_vector(self) -> bool {
        matches!(self, Self::Vector(_))
    }
}

/// Operands of one operator have one type: the checker has put in each `ToReal`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    Constant(Value),
    Len,
    State(Scalar),
    /// A constant vector of integers, such as an imported puzzle's goal. It reads 0 past its end.
    List(Arc<[i64]>),
    /// The nth integer argument of a function that was cut out of a program.
    Input(u32),
    /// Where the enclosing loop of this level stands, from 1.
    Position(Level),
    /// A vector's element at a position from 1, and 0 outside the vector.
    Element([Id; 2]),
    /// A position brought into 1..=len, cyclically. The operands are the position and `len`.
    Wrap([Id; 2]),
    Unary(Unary, Id),
    Binary(Binary, [Id; 2]),
    If([Id; 3]),
    /// The body's values at the positions 1..=len, folded from left to right.
    Loop(Fold, Level, Id),
    Inverse(Id),
    /// The length of the longest strictly increasing subsequence of a vector's nonzero elements.
    Increasing(Id),
    /// The nth hole of a sketch, on its arguments. A kernel reads it from its nth table.
    Hole(u32, Type, Arc<[Id]>),
}

impl Node {
    pub fn operands(&self) -> &[Id] {
        match self {
            Self::Unary(_, one)
            | Self::Loop(_, _, one)
            | Self::Inverse(one)
            | Self::Increasing(one) => std::slice::from_ref(one),
            Self::Element(two) | Self::Wrap(two) | Self::Binary(_, two) => two,
            Self::If(three) => three,
            Self::Hole(_, _, arguments) => arguments,
            _ => &[],
        }
    }

    /// The same operator on the images of its operands.
    pub fn map(&self, mut image: impl FnMut(Id) -> Id) -> Self {
        match *self {
            Self::Element(two) => Self::Element(two.map(image)),
            Self::Wrap(two) => Self::Wrap(two.map(image)),
            Self::Unary(operator, one) => Self::Unary(operator, image(one)),
            Self::Binary(operator, two) => Self::Binary(operator, two.map(image)),
            Self::If(three) => Self::If(three.map(image)),
            Self::Loop(fold, level, body) => Self::Loop(fold, level, image(body)),
            Self::Inverse(vector) => Self::Inverse(image(vector)),
            Self::Increasing(vector) => Self::Increasing(image(vector)),
            Self::Hole(number, result, ref arguments) => {
                Self::Hole(number, result, arguments.iter().copied().map(image).collect())
            }
            ref leaf => leaf.clone(),
        }
    }
}

/// A set of levels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Levels([u128; 2]);

impl Levels {
    fn only(level: Level) -> Self {
        let mut halves = [0; 2];
        halves[usize::from(level / 128)] = 1 << (level % 128);
        Self(halves)
    }

    fn union(self, other: Self) -> Self {
        Self([0, 1].map(|half| self.0[half] | other.0[half]))
    }

    fn without(self, level: Level) -> Self {
        Self([0, 1].map(|half| self.0[half] & !Self::only(level).0[half]))
    }

    pub fn contains(self, level: Level) -> bool {
        self.0[usize::from(level / 128)] >> (level % 128) & 1 == 1
    }

    pub fn innermost(self) -> Option<Level> {
        let [low, high] = self.0.map(u128::checked_ilog2);
        high.map(|bit| bit + 128).or(low).map(|level| level as Level)
    }
}

#[derive(Clone, Debug)]
struct Entry {
    node: Node,
    ty: Type,
    /// The loops whose positions the node's value depends on.
    levels: Levels,
    reads_state: bool,
    span: Span,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Graph {
    entries: Vec<Entry>,
    ids: FxHashMap<Node, Id>,
    /// The source that new nodes are blamed on.
    pub span: Span,
}

impl Graph {
    pub fn size(&self) -> usize {
        self.entries.len()
    }

    pub fn type_of(&self, id: Id) -> Type {
        self.entries[id.index()].ty
    }

    pub fn levels(&self, id: Id) -> Levels {
        self.entries[id.index()].levels
    }

    /// Whether the node's value depends on `state`.
    pub fn reads_state(&self, id: Id) -> bool {
        self.entries[id.index()].reads_state
    }

    /// Where the source first spells the node.
    pub fn span_of(&self, id: Id) -> Span {
        self.entries[id.index()].span
    }

    pub fn constant(&self, id: Id) -> Option<Value> {
        match self[id] {
            Node::Constant(value) => Some(value),
            _ => None,
        }
    }

    pub fn integer(&self, id: Id) -> Option<i64> {
        match self[id] {
            Node::Constant(Value::Int(value)) => Some(value),
            _ => None,
        }
    }

    /// The operands of which an integer node is a weighted sum, if it is one.
    pub fn weighted_operands(&self, id: Id) -> Option<Vec<(Id, i64)>> {
        let factor = |of: Id, by: Id| Some(vec![(of, self.integer(by)?)]);
        match self[id] {
            Node::Binary(Binary::Add, [a, b]) => Some(vec![(a, 1), (b, 1)]),
            Node::Binary(Binary::Subtract, [a, b]) => Some(vec![(a, 1), (b, -1)]),
            Node::Binary(Binary::Multiply, [a, b]) => factor(a, b).or_else(|| factor(b, a)),
            _ => None,
        }
    }

    /// Whether a position is within 1..=len whatever `len` is.
    pub fn is_inside(&self, position: Id) -> bool {
        matches!(self[position], Node::Position(_) | Node::Wrap(_) | Node::Len)
    }
}

impl Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.entries[id.index()].node
    }
}
