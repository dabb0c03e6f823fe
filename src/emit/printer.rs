//! The one printer: a graph's nodes as statements and nested expressions of any dialect.

use rustc_hash::FxHashMap;

use super::code::{Binding, Code};
use super::dialect::{Body, Dialect, Element, LEN, Operands, Operation, Walk, common_form};
use super::layout::{Layout, Step};
use super::writer::Writer;
use crate::graph::{Binary, Fold, Graph, Id, Interval, Node, Ranges, Scalar, Unary, Value};

/// The longest expression and the longest choice that rustfmt leaves on one line.
const MAX_EXPRESSION: usize = 60;
const MAX_CHOICE: usize = 50;

pub(super) struct Printer<'a> {
    dialect: &'a dyn Dialect,
    graph: &'a Graph,
    ranges: &'a Ranges,
    layout: &'a Layout,
    /// The block in hand.
    out: Writer,
    /// How each node is read: by its name, or as the expression that its one reader will hold.
    codes: FxHashMap<Id, Code>,
    /// How many locals have been named after each word.
    names: FxHashMap<&'static str, usize>,
    loop_depth: usize,
    stored_vectors: usize,
    /// The declarations of the constant vectors.
    lists: Vec<String>,
}

impl<'a> Printer<'a> {
    pub fn new(
        dialect: &'a dyn Dialect,
        graph: &'a Graph,
        ranges: &'a Ranges,
        layout: &'a Layout,
    ) -> Self {
        let (out, codes, names, lists) = Default::default();
        let (loop_depth, stored_vectors) = (0, 0);
        Self {
            dialect,
            graph,
            ranges,
            layout,
            out,
            codes,
            names,
            lists,
            loop_depth,
            stored_vectors,
        }
    }

    /// The computation of `root`, and the lists that it reads.
    pub fn print(mut self, root: Id) -> (Body, Vec<String>) {
        self.steps(&self.layout.top);
        let result_type = self.scalar(root);
        let result = match self.graph[root] {
            Node::Constant(_) | Node::Unary(Unary::Round, _) => self.codes[&root].clone(),
            _ if result_type == Scalar::Int => self.apply(Operation::Widen, &[root]),
            _ => self.codes[&root].clone(),
        };
        let (statements, stored_vectors) = (self.out.finish(), self.stored_vectors);
        (Body { statements, result, result_type, stored_vectors }, self.lists)
    }

    fn steps(&mut self, steps: &[Step]) {
        for &Step { id, shared } in steps {
            let code = self.node(id);
            let is_choice = code.binding == Binding::Choice;
            self.codes.insert(id, code);
            if shared || is_choice {
                self.name(id);
            }
        }
    }

    fn node(&mut self, id: Id) -> Code {
        let graph = self.graph;
        match graph[id] {
            Node::Constant(value) => self.dialect.literal(value),
            Node::Len => Code::atom(LEN),
            Node::State(_) => Code::atom("state"),
            Node::Input(number) => Code::atom(input_name(number)),
            Node::Position(_) => Code::atom(position_name(self.loop_depth - 1)),
            Node::List(ref values) => {
                let name = self.fresh("GOAL");
                self.lists.push(self.dialect.list(&name, values));
                Code::atom(name)
            }
            Node::Element([vector, position]) => self.element(vector, position),
            Node::Wrap(operands) => self.apply(Operation::Wrap, &operands),
            Node::Unary(operator, operand) => {
                let operation = match operator {
                    Unary::Abs => Operation::Abs(self.scalar(id)),
                    Unary::Not => Operation::Not,
                    Unary::Isqrt => Operation::Isqrt,
                    Unary::ToReal => Operation::ToReal,
                    Unary::Round => Operation::Round,
                };
                self.apply(operation, &[operand])
            }
            Node::Binary(operator, [left, right]) => self.binary(operator, left, right),
            Node::If([test, yes, no]) => match (graph.integer(yes), graph.integer(no)) {
                (Some(1), Some(0)) => self.apply(Operation::Indicator, &[test]),
                _ => self.apply(Operation::Choice, &[test, yes, no]),
            },
            Node::Loop(fold, _, body) => self.repeat(id, fold, body),
            Node::Inverse(vector) => {
                let (name, number) = (self.fresh("inverse"), self.next_vector());
                let (of, element) = (&self.codes[&vector], self.held_by(vector));
                self.out.line(self.dialect.inverse(&name, of, element, number));
                Code::atom(name)
            }
            Node::Increasing(vector) => {
                let operands = [self.codes[&vector].clone(), Code::atom(LEN)];
                self.form(Operation::Increasing(self.held_by(vector)), &operands)
            }
            Node::Hole(..) => unreachable!("a sketch is refused before it is printed"),
        }
    }

    fn element(&mut self, vector: Id, position: Id) -> Code {
        let element = self.held_by(vector);
        let len = match &self.graph[vector] {
            Node::List(values) => Code::atom(values.len()),
            _ if self.graph.is_inside(position) || self.graph.integer(position) == Some(1) => {
                return self.apply(Operation::Index(element), &[vector, position]);
            }
            _ => Code::atom(LEN),
        };
        self.fitted(&[vector, position], |printer, codes| {
            let operands = [codes[0].clone(), len.clone(), codes[1].clone()];
            printer.form(Operation::Lookup(element), &operands)
        })
    }

    fn binary(&mut self, operator: Binary, left: Id, right: Id) -> Code {
        use Binary::*;
        let scalar = self.scalar(left);
        let plain = Operation::Binary(operator, scalar);
        match (operator, self.graph.constant(left)) {
            (Subtract, Some(zero)) if zero.as_real() == 0.0 => {
                self.apply(Operation::Negate, &[right])
            }
            (Less | LessOrEqual, Some(_)) => {
                self.apply(Operation::Greater(operator == LessOrEqual), &[right, left])
            }
            // A literal has no methods in Rust.
            (Min | Max, Some(_)) => self.apply(plain, &[right, left]),
            (Divide | Remainder, _) => {
                let Interval { low, high } = self.ranges.of(right);
                let is_nonzero = self.graph.constant(right).is_some_and(|it| it.as_real() != 0.0);
                let operands = match low > 0 || high < 0 || is_nonzero {
                    true if low > 0 && self.ranges.of(left).low >= 0 => Operands::Natural,
                    true => Operands::NonzeroDivisor,
                    false => Operands::Any,
                };
                self.apply(Operation::Division(operator, scalar, operands), &[left, right])
            }
            _ => self.apply(plain, &[left, right]),
        }
    }

    /// Prints a loop, and returns the name of its result.
    fn repeat(&mut self, id: Id, fold: Fold, body: Id) -> Code {
        let (layout, scalar) = (&self.layout.loops[&id], self.scalar(body));
        let result = self.fresh(match fold {
            Fold::Sum => "total",
            Fold::Min => "least",
            Fold::Max => "greatest",
            Fold::Collect => "vector",
        });
        let start = match fold {
            Fold::Sum => Some(self.dialect.literal(Value::zero(scalar))),
            Fold::Min | Fold::Max => Some(self.dialect.extreme(scalar, fold == Fold::Min)),
            Fold::Collect => None,
        };
        let declaration = match start {
            Some(start) => self.dialect.variable(&result, scalar, &start),
            None => {
                let number = self.next_vector();
                self.dialect.vector(&result, self.held_by(id), number)
            }
        };
        self.out.line(declaration);
        let walked = layout.walked.map(|[vector, element]| {
            let held = self.held_by(vector);
            let name = self.fresh(if held == Element::Token { "token" } else { "element" });
            self.codes.insert(element, Code::atom(&name));
            (self.codes[&vector].clone(), held, name)
        });
        let mut updates = Vec::new();
        for (carried, (vector, held, element)) in itertools::iproduct!(&layout.carried, &walked) {
            let name = self.fresh(if layout.backward { "following" } else { "previous" });
            let other_end = Code::atom(if layout.backward { "1" } else { LEN });
            let first = match carried.fill {
                Some(fill) => self.codes[&fill].clone(),
                None => self.form(Operation::Index(*held), &[vector.clone(), other_end]),
            };
            self.out.line(self.dialect.variable(&name, self.scalar(carried.id), &first));
            updates.push(self.dialect.statement(format_args!("{name} = {element}")));
            self.codes.insert(carried.id, Code::atom(name));
        }

        let position = position_name(self.loop_depth);
        let outer = std::mem::take(&mut self.out);
        self.loop_depth += 1;
        self.steps(&layout.steps);
        self.loop_depth -= 1;
        self.out.line(self.accumulate(fold, &result, &position, body));
        updates.iter().for_each(|update| self.out.line(update));
        let statements = std::mem::replace(&mut self.out, outer).finish();
        let walk = Walk {
            position: &position,
            reads_position: layout.reads_position,
            walked: walked.as_ref().map(|(vector, held, name)| (vector, *held, name.as_str())),
            backward: layout.backward,
        };
        self.dialect.repeat(&mut self.out, &walk, &statements);
        Code::atom(result)
    }

    fn accumulate(&self, fold: Fold, result: &str, position: &str, body: Id) -> String {
        let term = &self.codes[&body];
        match fold.operator() {
            None => self.dialect.store(result, position, term),
            Some(Binary::Add) => self.dialect.statement(format_args!("{result} += {term}")),
            Some(operator) => {
                let operation = Operation::Binary(operator, self.scalar(body));
                let joined = self.form(operation, &[Code::atom(result), term.clone()]);
                self.dialect.statement(format_args!("{result} = {joined}"))
            }
        }
    }

    fn form(&self, operation: Operation, operands: &[Code]) -> Code {
        self.dialect.form(operation, operands).unwrap_or_else(|| common_form(operation, operands))
    }

    fn apply(&mut self, operation: Operation, operands: &[Id]) -> Code {
        self.fitted(operands, |printer, codes| printer.form(operation, codes))
    }

    /// An expression on `operands`, the longest of which are named until it fits on a line.
    fn fitted(&mut self, operands: &[Id], spell: impl Fn(&Self, &[Code]) -> Code) -> Code {
        loop {
            let codes: Vec<Code> = operands.iter().map(|id| self.codes[id].clone()).collect();
            let code = spell(self, &codes);
            let limit = if code.binding == Binding::Choice { MAX_CHOICE } else { MAX_EXPRESSION };
            let unnamed = operands.iter().filter(|&&id| !self.is_plain(id));
            match unnamed.max_by_key(|id| self.codes[id].text.len()) {
                Some(&longest) if code.text.len() > limit => self.name(longest),
                _ => return code,
            }
        }
    }

    /// Whether a node is read as a name or a literal.
    fn is_plain(&self, id: Id) -> bool {
        self.codes[&id].binding == Binding::Atom || self.graph.constant(id).is_some()
    }

    /// Puts a node's value in a local.
    fn name(&mut self, id: Id) {
        if self.is_plain(id) {
            return;
        }
        let name = self.fresh(match self.graph[id] {
            _ if self.scalar(id) == Scalar::Bool => "test",
            Node::Element([vector, _]) if self.held_by(vector) == Element::Token => "token",
            Node::Element(_) => "element",
            Node::Wrap(_) => "position",
            Node::Unary(Unary::Abs, _) => "magnitude",
            Node::Binary(Binary::Subtract, _) => "difference",
            Node::Binary(Binary::Multiply, _) => "product",
            Node::Binary(Binary::Divide, _) => "quotient",
            Node::If(_) => "choice",
            _ => "value",
        });
        self.out.line(self.dialect.constant(&name, self.scalar(id), &self.codes[&id]));
        self.codes.insert(id, Code::atom(name));
    }

    fn fresh(&mut self, word: &'static str) -> String {
        let count = self.names.entry(word).or_default();
        *count += 1;
        if *count == 1 { word.to_owned() } else { format!("{word}{count}") }
    }

    fn next_vector(&mut self) -> usize {
        self.stored_vectors += 1;
        self.stored_vectors - 1
    }

    fn scalar(&self, id: Id) -> Scalar {
        self.graph.type_of(id).scalar()
    }

    fn held_by(&self, vector: Id) -> Element {
        match (&self.graph[vector], self.scalar(vector)) {
            (Node::State(_), _) => Element::Token,
            (_, Scalar::Real) => Element::Real,
            _ => Element::Integer,
        }
    }
}

fn position_name(depth: usize) -> String {
    ["i", "j", "k"].get(depth).map_or_else(|| format!("i{depth}"), |&name| name.to_owned())
}

/// What a function calls its nth integer argument.
pub(super) fn input_name(number: u32) -> String {
    format!("input{}", number + 1)
}
