//! Inequalities in `h`, `optimal` and `len`, and proving them from bounds on h at each distance.

use rustc_hash::FxHashMap;

use super::decomposition::{Decomposition, FAR, halves};
use crate::check::{Checker, Want};
use crate::error::{Result, refuse};
use crate::graph::{
    Binary, Domain, Graph, Id, Interpreter, Interval, Node, Ranges, Scalar, Type, Unary, Value,
};
use crate::puzzle::{MAX_TOKENS, PuzzleFamily};
use crate::source::Source;
use crate::syntax::parse_program;

const MAX_NODES: usize = 500;

/// The claim that a heuristic is admissible.
pub(super) const ADMISSIBLE: &str = "h <= optimal";

/// Input 0 is `h`, and input 1 is `optimal`.
pub(super) struct Claim {
    pub text: String,
    graph: Graph,
    root: Id,
    /// The conditions that `and` joins.
    conjuncts: Vec<(Id, Behaviour)>,
}

/// Whether a node can rise, and whether it can fall, as one unknown rises. True is above false.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Trend {
    rises: bool,
    falls: bool,
}

#[derive(Clone, Copy, Default)]
struct Behaviour {
    /// In `h`, `optimal` and `len`.
    trends: [Trend; 3],
    is_nonnegative: bool,
    /// The coefficients of `h` and `optimal`, if it is linear in them. For a comparison, those of
    /// the greater side less the smaller.
    coefficients: Option<[i64; 2]>,
}

/// Why a claim holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reason {
    /// It holds at the goals, and its bound grows at least as fast as the factor.
    Slope,
    /// It holds for the bounds on h at each distance.
    EachDistance,
}

impl Claim {
    pub fn parse(text: &str, family: &PuzzleFamily) -> Result<Self> {
        let source = Source::new("<claim>", text)?;
        let tree = parse_program(&source)?;
        let mut environment = family.environment(Scalar::Int);
        let graph = &mut environment.graph;
        environment.names.retain(|&(_, id)| !graph.type_of(id).is_vector());
        let unknowns = [("h", 0), ("optimal", 1)];
        environment
            .names
            .extend(unknowns.map(|(name, at)| (name.into(), graph.add(Node::Input(at)))));
        let mut checker = Checker::new(&environment);
        tree.definitions.iter().for_each(|definition| checker.define(definition));
        let root = checker.expect(&tree.result, Want::Bool);
        let (root, graph) = (source.unless(checker.faults, root)?, checker.graph);
        let nodes = graph.reachable(&[root]);
        if nodes.len() > MAX_NODES {
            refuse!("this claim passes the limit of {MAX_NODES} operators");
        }
        let sizes = Domain::new(Interval::new(1, MAX_TOKENS as i64), Interval::ALL);
        let (ranges, mut known) = (Ranges::new(&graph, &[root], &sizes), FxHashMap::default());
        for &id in &nodes {
            known.insert(id, Behaviour::infer(&graph, id, &known, &ranges));
        }
        let mut conjuncts = Vec::new();
        graph.reachable_where(&[root], |id| {
            let is_conjunction = matches!(graph[id], Node::Binary(Binary::And, _));
            conjuncts.extend((!is_conjunction).then(|| (id, known[&id])));
            is_conjunction
        });
        Ok(Self { text: text.trim().to_owned(), graph, root, conjuncts })
    }

    /// A test of the claim on `h` and `optimal`, which gives nothing if a value leaves 64 bits.
    pub fn test(&self, size: usize) -> impl FnMut(i64, i64) -> Option<bool> {
        self.test_of(self.root, size)
    }

    fn test_of(&self, root: Id, size: usize) -> impl FnMut(i64, i64) -> Option<bool> {
        let (mut interpreter, state) =
            (Interpreter::new(&self.graph, &[root]), vec![Value::Int(0); size]);
        move |h, optimal| {
            interpreter.run(&state, &[h, optimal]).ok()?;
            Some(interpreter.value(root) == Value::Bool(true))
        }
    }

    /// Why the bounds imply the claim, if they do. Each range of distances tried costs one `work`.
    pub fn follows_from(&self, bounds: &Decomposition, work: &mut usize) -> Option<Reason> {
        let reasons = self.conjuncts.iter().map(|&(id, behaviour)| {
            let [in_h, in_optimal, in_len] = behaviour.trends;
            let mut holds = self.test_of(id, in_len.worst(bounds.len)? as usize);
            if let Some([of_h @ ..=0, of_optimal]) = behaviour.coefficients
                && of_optimal >= 0
                && (of_h == 0 || bounds.factor <= super::Ratio::new(of_optimal, -i128::from(of_h)))
                && holds(bounds.at_goals.high, 0)?
            {
                return Some(Reason::Slope);
            }
            let mut pending = vec![Interval::new(0, FAR)];
            while let Some(distances) = pending.pop() {
                *work = work.checked_sub(1).filter(|_| !in_optimal.falls)?;
                if holds(in_h.worst(bounds.values_within(distances.high))?, distances.low)
                    != Some(true)
                {
                    pending.extend(halves(distances)?.into_iter().rev());
                }
            }
            Some(Reason::EachDistance)
        });
        reasons.collect::<Option<Vec<_>>>()?.into_iter().max()
    }
}

impl Trend {
    const RISING: Self = Self { rises: true, falls: false };

    fn reversed(self) -> Self {
        Self { rises: self.falls, falls: self.rises }
    }

    fn or(self, other: Self) -> Self {
        Self { rises: self.rises || other.rises, falls: self.falls || other.falls }
    }

    /// The value in `range` at which the node is least.
    fn worst(self, range: Interval) -> Option<i64> {
        let is_monotone = !(self.rises && self.falls) || range.count() == 1;
        is_monotone.then_some(if self.falls { range.high } else { range.low })
    }
}

impl Behaviour {
    fn infer(graph: &Graph, id: Id, known: &FxHashMap<Id, Self>, ranges: &Ranges) -> Self {
        use Binary::*;
        let only = |unknown| {
            std::array::from_fn(|at| if at == unknown { Trend::RISING } else { Trend::default() })
        };
        let operands: Vec<Self> =
            graph[id].operands().iter().map(|operand| known[operand]).collect();
        // How each operand bears on the node: with it, against it, or either way.
        let (with, against) = (Trend::RISING, Trend::RISING.reversed());
        let either = with.or(against);
        let by_sign = |factor: Id| match (known[&factor].is_nonnegative, graph.constant(factor)) {
            (true, _) => with,
            (_, Some(_)) => against,
            _ => either,
        };
        let bearings = match graph[id] {
            Node::Binary(Add | Min | Max | And | Or, _) => vec![with, with],
            Node::Unary(Unary::ToReal | Unary::Isqrt, _) => vec![with],
            Node::Unary(Unary::Not, _) => vec![against],
            Node::Binary(Subtract, _) => vec![with, against],
            Node::Binary(Less | LessOrEqual, _) => vec![against, with],
            Node::Binary(Multiply, [a, b]) => vec![by_sign(b), by_sign(a)],
            Node::Binary(Divide, [_, b]) => vec![by_sign(b), either],
            Node::If(_) => vec![either, with, with],
            _ => vec![either; operands.len()],
        };
        let inherited = |at: usize| {
            let each = operands.iter().zip(&bearings).map(|(operand, bearing)| {
                let trend = operand.trends[at];
                let kept = if bearing.rises { trend } else { Trend::default() };
                if bearing.falls { kept.or(trend.reversed()) } else { kept }
            });
            each.fold(Trend::default(), Trend::or)
        };
        let trends = match graph[id] {
            Node::Input(number) => only(number as usize),
            Node::Len => only(2),
            // A parameter may be computed by a loop, whose length is `len`.
            Node::Loop(..) | Node::Element(_) | Node::Increasing(_) => {
                [inherited(0), inherited(1), either]
            }
            _ => std::array::from_fn(inherited),
        };
        let is_fixed = trends[..2] == [Trend::default(); 2];
        let is_nonnegative = match graph[id] {
            Node::Input(number) => number == 1,
            _ if is_fixed => ranges.of(id).low >= 0,
            Node::Binary(Add | Multiply | Divide | Min | Max, _)
            | Node::Unary(Unary::ToReal | Unary::Isqrt, _) => {
                operands.iter().all(|operand| operand.is_nonnegative)
            }
            _ => false,
        };
        let coefficients = if is_fixed { Some([0, 0]) } else { coefficients(graph, id, &operands) };
        Self { trends, is_nonnegative, coefficients }
    }
}

fn coefficients(graph: &Graph, id: Id, operands: &[Behaviour]) -> Option<[i64; 2]> {
    let weights = match graph[id] {
        Node::Input(number) => return Some(if number == 0 { [1, 0] } else { [0, 1] }),
        Node::Binary(_, [a, _]) if graph.type_of(a) != Type::INT => return None,
        Node::Binary(Binary::Add, _) => [1, 1],
        Node::Binary(Binary::Subtract, _) => [1, -1],
        Node::Binary(Binary::Less | Binary::LessOrEqual, _) => [-1, 1],
        Node::Binary(Binary::Multiply, [a, b]) => match graph.integer(a) {
            Some(weight) => [0, weight],
            None => [graph.integer(b)?, 0],
        },
        _ => return None,
    };
    let (a, b) = (operands[0].coefficients?, operands[1].coefficients?);
    let combine =
        |at: usize| a[at].checked_mul(weights[0])?.checked_add(b[at].checked_mul(weights[1])?);
    Some([combine(0)?, combine(1)?])
}
