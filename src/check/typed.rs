//! A program that has passed type checking, and the checks that depend on the size.

use crate::error::{Result, refuse};
use crate::graph::{Domain, Graph, Id, Interpreter, Ranges, Schedule, Type, Unary, Value};
use crate::puzzle::check_size;
use crate::source::{Fault, Source};
use crate::syntax::Expr;

/// The most operations that one evaluation may take.
pub(crate) const MAX_OPERATIONS: f64 = 1e9;

#[derive(Clone, Debug)]
pub(crate) struct Typed {
    pub graph: Graph,
    /// The result: an `Int` or a `Real`.
    pub root: Id,
    /// A sketch's holes, by number.
    pub holes: Vec<HoleSite>,
    pub source: Source,
}

/// What a hole reads, and what its place needs.
#[derive(Clone, Debug)]
pub(crate) struct HoleSite {
    /// The arguments as the sketch spells them. For a bare `?`, the enclosing map's variables.
    pub arguments: Vec<Expr>,
    pub inputs: Vec<Type>,
    pub result: Type,
}

impl Typed {
    /// The program as a heuristic, whose result is an integer.
    pub fn rounded(mut self) -> Self {
        if self.graph.type_of(self.root) == Type::REAL {
            self.graph.span = self.graph.span_of(self.root);
            self.root = self.graph.unary(Unary::Round, self.root);
        }
        self
    }

    /// The program for states of exactly `len` tokens, with all that follows from that folded.
    pub fn at_size(&self, len: usize) -> Self {
        let mut graph = Graph::default();
        let root =
            graph.import(&self.graph, self.root, |graph, _, node| graph.add_at_size(node, len));
        Self { graph, root, holes: self.holes.clone(), source: self.source.clone() }
    }

    /// The program's values on one or more states of one length.
    pub fn interpret(&self, states: &[Vec<Value>]) -> Result<Vec<Value>> {
        check_size(states[0].len())?;
        let typed = self.at_size(states[0].len());
        typed.admit(&Domain::like(states))?;
        let mut interpreter = Interpreter::new(&typed.graph, &[typed.root]);
        let value = |state: &Vec<Value>| {
            interpreter.run(state, &[]).expect("range analysis rules out overflow");
            interpreter.value(typed.root)
        };
        Ok(states.iter().map(value).collect())
    }

    /// How many operations one evaluation takes on `len` tokens.
    pub fn operations(&self, len: usize) -> f64 {
        Schedule::new(&self.graph, &[self.root]).operations(&self.graph, len)
    }

    /// Refuses a program that could overflow on `domain`, or would take too long there.
    pub fn admit(&self, domain: &Domain) -> Result<Ranges> {
        let len = domain.len.high as usize;
        let ranges = Ranges::new(&self.graph, &[self.root], domain);
        if let Some(id) = ranges.overflow {
            let message = format!("this value could leave 64 bits on {len} tokens");
            let fault = Fault::new(self.graph.span_of(id), message)
                .help("use smaller constants, or cap its operands with `min`");
            return Err(self.source.error(vec![fault]));
        }
        self.check_operations(len)?;
        Ok(ranges)
    }

    /// Refuses a program that would take too long on `len` tokens.
    pub fn check_operations(&self, len: usize) -> Result<()> {
        let operations = self.operations(len);
        if operations > MAX_OPERATIONS {
            let name = &self.source.name;
            refuse!(
                "one evaluation of {name} on {len} tokens takes about {operations:.1e} operations; \
                 the limit is 10^9"
            );
        }
        Ok(())
    }
}
