//! Type checking, which turns a syntax tree into an expression graph.

mod builtins;
mod operators;
mod scope;
mod typed;

use rustc_hash::FxHashMap;

pub(crate) use scope::Environment;
pub(crate) use typed::{HoleSite, MAX_OPERATIONS, Typed};

use crate::error::Result;
use crate::graph::{Graph, Id, Level, Node, Scalar, Type, Value};
use crate::source::{Fault, Source, Span};
use crate::syntax::{Definition, Expr, Kind, Name, Tree, descend};
use scope::{Binding, Scope};

/// Functions that call each other twice double a program, so a short text can be a vast graph.
const MAX_STEPS: usize = 3_000_000;

/// A function's faults are met again at each call, so many more are kept than are shown.
const MAX_KEPT_FAULTS: usize = 10_000;

/// The most parameters of a function or a puzzle, and the most variables of a puzzle's statement.
pub(crate) const MAX_NAMES: usize = 256;

/// Checks a whole program, whose result must be a number.
pub(crate) fn check(tree: &Tree, source: &Source, environment: &Environment) -> Result<Typed> {
    let mut checker = Checker::new(environment);
    checker.allow_holes(tree.holes());
    for definition in &tree.definitions {
        checker.define(definition);
    }
    let root = checker.expect(&tree.result, Want::Number);
    let holes = tree.holes().zip(0..).filter_map(|(hole, number)| {
        let site = checker.holes.remove(&number);
        if site.is_none() && checker.faults.is_empty() {
            checker.faults.push(Fault::new(hole.span, "this hole is never used").help("remove it"));
        }
        site
    });
    let holes = holes.collect();
    let root = source.unless(checker.faults, root)?;
    Ok(Typed { graph: checker.graph, root, holes, source: source.clone() })
}

/// What a place in a program takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Want {
    Any,
    Number,
    Int,
    Bool,
    Vector,
    IntVector,
}

/// Each method that returns no id has recorded a fault, which its caller need not repeat.
pub(crate) struct Checker<'a> {
    pub graph: Graph,
    pub faults: Vec<Fault>,
    scope: Scope<'a>,
    /// How many loops enclose the expression in hand.
    depth: usize,
    calls: FxHashMap<(*const Definition, Vec<Id>, usize), Option<Id>>,
    steps: usize,
    hole_numbers: FxHashMap<*const Expr, u32>,
    holes: FxHashMap<u32, HoleSite>,
}

impl<'a> Checker<'a> {
    pub fn new(environment: &Environment) -> Self {
        Self {
            graph: environment.graph.clone(),
            faults: Vec::new(),
            scope: Scope::new(environment),
            depth: 0,
            calls: FxHashMap::default(),
            steps: 0,
            hole_numbers: FxHashMap::default(),
            holes: FxHashMap::default(),
        }
    }

    /// Numbers the holes of what will be checked. Any other hole is a fault.
    pub fn allow_holes(&mut self, holes: impl Iterator<Item = &'a Expr>) {
        self.hole_numbers = holes.map(std::ptr::from_ref).zip(0..).collect();
    }

    /// Makes a `let` or `fn` visible to what is checked after it.
    pub fn define(&mut self, definition: &'a Definition) {
        let binding = match &definition.parameters {
            None => Binding::Value(self.expect(&definition.body, Want::Any)),
            Some(parameters) if parameters.len() > MAX_NAMES => {
                let message =
                    format!("`{}` passes the limit of {MAX_NAMES} parameters", definition.name);
                Binding::Value(self.fault(definition.body.span, message, "split it"))
            }
            Some(_) => Binding::Function(definition, self.scope.visible()),
        };
        self.scope.define(definition.name.clone(), binding);
    }

    /// Makes a value visible to what is checked after it. It is missing if it had a fault.
    pub fn bind(&mut self, name: Name, value: Option<Id>) {
        self.scope.define(name, Binding::Value(value));
    }

    /// `bind`, until the matching `leave_local`.
    pub fn enter_local(&mut self, name: Name, value: Option<Id>) {
        self.scope.enter_map([(name, value)].into_iter());
    }

    pub fn leave_local(&mut self) {
        self.scope.leave_map();
    }

    /// Checks an expression, and that its type suits its place.
    pub fn expect(&mut self, expr: &'a Expr, want: Want) -> Option<Id> {
        let id = self.infer(expr, want)?;
        self.require(id, expr, want)
    }

    fn require(&mut self, id: Id, expr: &Expr, want: Want) -> Option<Id> {
        let found = self.graph.type_of(id);
        let (wanted, suits) = match want {
            Want::Any => return Some(id),
            Want::Number => ("a number", found == Type::INT || found == Type::REAL),
            Want::Int => ("an integer", found == Type::INT),
            Want::Bool => ("a condition", found == Type::BOOL),
            Want::Vector => ("a vector", found.is_vector()),
            Want::IntVector => ("a vector of integers", found == Type::Vector(Scalar::Int)),
        };
        if suits {
            return Some(id);
        }
        let help = match (want, found) {
            (Want::Vector | Want::IntVector, Type::Scalar(_)) => {
                "the vectors are `state`, `index` and what `map`, `neighbor` and `shift` make"
            }
            (Want::Bool, Type::Scalar(_)) => "compare it, as in `x != 0`",
            (_, Type::BOOL) => "write `if c then 1 else 0`, or count with `count(c, v)`",
            (Want::Int, Type::REAL) | (Want::IntVector, _) => "use no decimal points in it",
            _ => "reduce it with `sum(v)`, take an element `v[i]`, or work on each with `map`",
        };
        let found = match found {
            Type::INT => "an integer",
            Type::REAL => "a real number",
            Type::BOOL => "a condition",
            Type::Vector(Scalar::Real) => "a vector of real numbers",
            Type::Vector(_) => "a vector",
        };
        self.fault(expr.span, format!("expected {wanted}, but this is {found}"), help)
    }

    /// Checks an expression. `want` only gives a hole its type.
    fn infer(&mut self, expr: &'a Expr, want: Want) -> Option<Id> {
        self.steps += 1;
        if self.steps + self.graph.size() > MAX_STEPS {
            let message = "with its functions written out, this program passes the limit of \
                           3 million operators";
            let first = !self.faults.iter().take(100).any(|fault| fault.message == message);
            self.faults.splice(..0, first.then(|| Fault::new(expr.span, message)));
            return None;
        }
        let outer = std::mem::replace(&mut self.graph.span, expr.span);
        let id = descend(|| self.dispatch(expr, want));
        self.graph.span = outer;
        id
    }

    fn dispatch(&mut self, expr: &'a Expr, want: Want) -> Option<Id> {
        match (&expr.kind, expr.operands()) {
            (&Kind::Int(value), _) => Some(self.graph.int(value)),
            (&Kind::Real(value), _) => Some(self.graph.add(Node::Constant(Value::Real(value)))),
            (Kind::Name(name), _) => match self.scope.get(name) {
                Some(Binding::Value(id)) => id,
                Some(Binding::Function(..)) => {
                    self.fault(expr.span, format!("`{name}` is a function"), "give it arguments")
                }
                None => self.report(self.scope.unknown_name(name, expr.span)),
            },
            (Kind::Negate, [operand]) => self.negate(operand),
            (Kind::Not, [operand]) => self.not(operand),
            (&Kind::Infix(operator), [left, right]) => self.infix(operator, left, right, want),
            (Kind::If, [test, yes, no]) => self.conditional(test, yes, no, want),
            (Kind::Index, [vector, position]) => self.index(vector, position),
            (Kind::Call(name), arguments) => match self.scope.get(name) {
                Some(Binding::Function(function, visible)) => {
                    self.call(function, visible, arguments, want)
                }
                _ => self.builtin(name, arguments),
            },
            (Kind::Hole, _) => self.hole(expr, want),
            _ => self.fault(expr.span, "`|…|` is out of place", "it names the elements of a `map`"),
        }
    }

    fn call(
        &mut self,
        function: &'a Definition,
        visible: usize,
        arguments: &'a [Expr],
        want: Want,
    ) -> Option<Id> {
        let parameters = function.parameters.as_deref().unwrap_or_default();
        let values = self.expect_all(arguments, Want::Any)?;
        if values.len() != parameters.len() {
            return self.wrong_count(&function.name, &parameters.join(", "));
        }
        let key = (std::ptr::from_ref(function), values, self.depth);
        if let Some(&known) = self.calls.get(&key) {
            return known;
        }
        let caller = self.scope.enter_function(visible, parameters, &key.1);
        let result = self.infer(&function.body, want);
        self.scope.leave_function(caller);
        self.calls.insert(key, result);
        result
    }

    fn hole(&mut self, hole: &'a Expr, want: Want) -> Option<Id> {
        let Some(&number) = self.hole_numbers.get(&std::ptr::from_ref(hole)) else {
            return self.fault(hole.span, "only a sketch has holes", "write an expression here");
        };
        let (arguments, values, want) = if hole.operands().is_empty() {
            let (names, values): (Vec<_>, Vec<_>) =
                self.scope.map_variables().iter().cloned().unzip();
            let values = values.into_iter().collect::<Option<Vec<Id>>>()?;
            let want = if want == Want::Int { want } else { Want::Number };
            (names.iter().map(|name| Expr::name(name)).collect(), values, want)
        } else {
            (hole.operands().to_vec(), self.expect_all(hole.operands(), Want::Any)?, want)
        };
        let inputs: Vec<Type> = values.iter().map(|&id| self.graph.type_of(id)).collect();
        let any_real = inputs.iter().any(|input| input.scalar() == Scalar::Real);
        let number_type = if any_real { Scalar::Real } else { Scalar::Int };
        let result = match want {
            Want::Any | Want::Number => Type::Scalar(number_type),
            Want::Int => Type::INT,
            Want::Bool => Type::BOOL,
            Want::Vector => Type::Vector(number_type),
            Want::IntVector => Type::Vector(Scalar::Int),
        };
        self.holes.insert(number, HoleSite { arguments, inputs, result });
        Some(self.graph.add(Node::Hole(number, result, values.into())))
    }

    /// Checks every expression, so that each one's faults are reported.
    fn expect_all(&mut self, exprs: &'a [Expr], want: Want) -> Option<Vec<Id>> {
        let ids: Vec<Option<Id>> = exprs.iter().map(|expr| self.expect(expr, want)).collect();
        ids.into_iter().collect()
    }

    /// The position of a loop that starts here.
    fn position(&mut self) -> Option<(Level, Id)> {
        match Level::try_from(self.depth) {
            Ok(level) => Some((level, self.graph.add(Node::Position(level)))),
            Err(_) => self.report(Fault::new(self.graph.span, "maps nest past the limit of 256")),
        }
    }

    fn wrong_count<T>(&mut self, function: &str, usage: &str) -> Option<T> {
        let message = format!("`{function}` has the wrong number of arguments");
        self.fault(self.graph.span, message, format!("write `{function}({usage})`"))
    }

    pub fn fault<T>(
        &mut self,
        span: Span,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Option<T> {
        self.report(Fault::new(span, message).help(help))
    }

    fn report<T>(&mut self, fault: Fault) -> Option<T> {
        if self.faults.len() < MAX_KEPT_FAULTS {
            self.faults.push(fault);
        }
        None
    }
}
