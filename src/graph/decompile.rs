//! A graph as a program again, to show what the compiler has made of one.

use rustc_hash::FxHashMap;

use super::{Binary, Fold, Graph, Id, Level, Node, Unary, Value};
use crate::syntax::{Definition, Expr, Infix, Kind, Name, Tree};

/// A subexpression this deep, or this large and used twice, gets a name.
const MAX_NESTING: usize = 24;
const MAX_REPEATED_SIZE: usize = 5;

impl Graph {
    /// A program with the value of `root`, unrounded, and the text of each node in it. Input k is
    /// called `sum{k + 1}`.
    pub fn decompile(&self, root: Id) -> (Tree, FxHashMap<Id, Expr>) {
        let nodes = self.reachable(&[root]);
        let mut uses = FxHashMap::default();
        nodes
            .iter()
            .flat_map(|&id| self[id].operands())
            .for_each(|&id| *uses.entry(id).or_insert(0) += 1);
        let (mut texts, mut definitions) = (FxHashMap::default(), Vec::new());
        for id in nodes {
            let mut text = self.spell(id, &texts);
            let is_repeated =
                uses.get(&id) > Some(&1) && text.walk().nth(MAX_REPEATED_SIZE).is_some();
            if is_repeated || text.nesting() >= MAX_NESTING {
                let name = format!("part{}", definitions.len() + 1);
                let levels = (0..=Level::MAX).filter(|&level| self.levels(id).contains(level));
                let positions: Vec<Name> = levels.map(position).collect();
                let used = match positions[..] {
                    [] => Expr::name(&name),
                    _ => Expr::call(&name, positions.iter().map(|name| Expr::name(name)).collect()),
                };
                let parameters = Some(positions).filter(|positions| !positions.is_empty());
                definitions.push(Definition {
                    name: name.into(),
                    parameters,
                    body: std::mem::replace(&mut text, used),
                });
            }
            texts.insert(id, text);
        }
        (Tree { definitions, result: texts[&root].clone() }, texts)
    }

    fn spell(&self, id: Id, texts: &FxHashMap<Id, Expr>) -> Expr {
        let text = |id: Id| texts[&id].clone();
        let operands = || self[id].operands().iter().copied().map(text).collect();
        match self[id] {
            Node::Constant(Value::Int(value)) => Expr::int(value),
            Node::Constant(Value::Real(value)) => Expr::leaf(Kind::Real(value)),
            Node::Constant(Value::Bool(value)) => {
                Expr::infix(Infix::Equal, Expr::int(value.into()), Expr::int(1))
            }
            Node::Len => Expr::name("len"),
            Node::State(_) => Expr::name("state"),
            Node::List(_) => Expr::name("goal"),
            Node::Input(number) => Expr::name(&format!("sum{}", number + 1)),
            Node::Position(level) => Expr::name(&position(level)),
            Node::Element(_) => Expr::new(Kind::Index, operands()),
            Node::Wrap([at, len]) => {
                let from_zero = Expr::infix(Infix::Subtract, text(at), Expr::int(1));
                Expr::infix(
                    Infix::Add,
                    Expr::infix(Infix::Remainder, from_zero, text(len)),
                    Expr::int(1),
                )
            }
            Node::Unary(Unary::Abs, _) => Expr::call("abs", operands()),
            Node::Unary(Unary::Isqrt, _) => Expr::call("isqrt", operands()),
            Node::Unary(Unary::Not, _) => Expr::new(Kind::Not, operands()),
            Node::Unary(Unary::Round, real) => text(real),
            Node::Unary(Unary::ToReal, integer) => {
                Expr::infix(Infix::Multiply, Expr::leaf(Kind::Real(1.0)), text(integer))
            }
            Node::Binary(operator, [a, b]) => {
                // Beside a real number, an integer becomes one unasked.
                let converted = |id: Id| match self[id] {
                    Node::Unary(Unary::ToReal, integer) => Some(text(integer)),
                    _ => None,
                };
                match (converted(a), converted(b)) {
                    (_, Some(b)) => binary(operator, text(a), b),
                    (own, None) => binary(operator, own.unwrap_or_else(|| text(a)), text(b)),
                }
            }
            Node::If(_) => Expr::new(Kind::If, operands()),
            Node::Loop(fold, level, _) => {
                let each = Expr::new(Kind::Lambda(vec![position(level)]), operands());
                let mapped = Expr::call("map", vec![each, Expr::name("index")]);
                match fold {
                    Fold::Collect => mapped,
                    Fold::Sum => Expr::call("sum", vec![mapped]),
                    Fold::Min => Expr::call("min", vec![mapped]),
                    Fold::Max => Expr::call("max", vec![mapped]),
                }
            }
            Node::Inverse(_) => Expr::call("inverse", operands()),
            Node::Increasing(_) => Expr::call("lis", operands()),
            Node::Hole(..) => Expr::new(Kind::Hole, operands()),
        }
    }
}

fn position(level: Level) -> Name {
    ["i", "j", "k"]
        .get(usize::from(level))
        .map_or_else(|| format!("i{level}").into(), |&name| name.into())
}

impl Binary {
    /// How the language spells it, unless that is as a function.
    pub fn infix(self) -> Option<Infix> {
        Some(match self {
            Self::Add => Infix::Add,
            Self::Subtract => Infix::Subtract,
            Self::Multiply => Infix::Multiply,
            Self::Divide => Infix::Divide,
            Self::Remainder => Infix::Remainder,
            Self::Less => Infix::Less,
            Self::LessOrEqual => Infix::LessOrEqual,
            Self::Equal => Infix::Equal,
            Self::NotEqual => Infix::NotEqual,
            Self::And => Infix::And,
            Self::Or => Infix::Or,
            Self::Min | Self::Max => return None,
        })
    }
}

fn binary(operator: Binary, left: Expr, right: Expr) -> Expr {
    match operator.infix() {
        Some(infix) => Expr::infix(infix, left, right),
        None => Expr::call(if operator == Binary::Min { "min" } else { "max" }, vec![left, right]),
    }
}
