//! The variables that maps and holes bind, and expressions that are open in them.

use crate::check::{Checker, Environment, Want};
use crate::graph::{Graph, Id, Node, Type};
use crate::source::Fault;
use crate::syntax::{Expr, Kind, MAP_VARIABLES, Name, descend};

/// `var1` for 0, and so on.
pub(crate) fn variable(index: usize) -> Name {
    format!("var{}", index + 1).into()
}

/// What an expression at some place in a program can read, besides the puzzle's constants.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Scope {
    pub variables: Vec<(Name, Type)>,
    /// A hole's body cannot read `state`, only its arguments.
    pub has_state: bool,
    /// Whether the place is in the body of one of the program's own maps.
    pub in_map: bool,
}

/// A value that comes from outside an open expression. In its graph this is a hole with no
/// arguments, numbered above all true holes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Placeholder {
    Variable(usize),
    Slot(usize),
}

impl Placeholder {
    const FIRST: u32 = 1 << 31;

    fn node(self, ty: Type) -> Node {
        let offset = match self {
            Self::Variable(index) => 2 * index,
            Self::Slot(index) => 2 * index + 1,
        };
        Node::Hole(Self::FIRST + offset as u32, ty, [].into())
    }

    pub fn of(node: &Node) -> Option<Self> {
        let Node::Hole(number, ..) = node else { return None };
        let offset = number.checked_sub(Self::FIRST)? as usize;
        Some([Self::Variable, Self::Slot][offset % 2](offset / 2))
    }
}

impl Scope {
    /// The top of a whole program.
    pub fn program() -> Self {
        Self { variables: Vec::new(), has_state: true, in_map: false }
    }

    /// The body of a hole whose arguments have these types.
    pub fn hole(inputs: &[Type]) -> Self {
        let variables = (0..).map(variable).zip(inputs.iter().copied()).collect();
        Self { variables, has_state: false, in_map: false }
    }

    /// The body of a map that stands here and binds `variables`.
    pub(super) fn inside(&self, variables: Vec<(Name, Type)>) -> Self {
        let unshadowed = |(outer, _): &&(Name, Type)| variables.iter().all(|(own, _)| own != outer);
        let mut all: Vec<_> = self.variables.iter().filter(unshadowed).cloned().collect();
        all.extend(variables);
        all.sort_by(|(a, _), (b, _)| a.cmp(b));
        Self { variables: all, has_state: self.has_state, in_map: true }
    }

    /// `environment` as it looks from here, for a template whose slots have these types.
    pub fn environment(&self, environment: &Environment, slots: &[Type]) -> Environment {
        let Environment { mut graph, mut names } = environment.clone();
        names.retain(|(name, _)| self.has_state || &**name != "state");
        for (index, (name, ty)) in self.variables.iter().enumerate() {
            names.push((name.clone(), graph.add(Placeholder::Variable(index).node(*ty))));
        }
        for (index, ty) in slots.iter().enumerate() {
            names.push((slot_name(index), graph.add(Placeholder::Slot(index).node(*ty))));
        }
        Environment { graph, names }
    }
}

/// No text lexes to this name.
fn slot_name(index: usize) -> Name {
    format!("${index}").into()
}

/// A call of `map`, `count`, `any` or `all`.
pub(crate) struct Binder<'a> {
    pub names: Vec<Name>,
    pub body: &'a Expr,
    pub vectors: &'a [Expr],
}

impl Expr {
    /// Checks an expression that may have holes, as a part of a program.
    pub(crate) fn compile(
        &self,
        environment: &Environment,
        want: Want,
    ) -> Result<(Graph, Id), Vec<Fault>> {
        let mut checker = Checker::new(environment);
        checker.allow_holes(self.walk().filter(|part| part.kind == Kind::Hole));
        match checker.expect(self, want) {
            Some(root) if checker.faults.is_empty() => Ok((checker.graph, root)),
            _ => Err(checker.faults),
        }
    }

    /// A template whose slots are the names that [`Scope::environment`] defines.
    pub(super) fn with_named_slots(&self) -> Expr {
        self.replace(&mut |part| match part.kind {
            Kind::Slot(index) => {
                Some(Expr::leaf(Kind::Name(slot_name(index))).at(part.span.start, part.span.end))
            }
            _ => None,
        })
    }

    pub(crate) fn binder(&self) -> Option<Binder<'_>> {
        let (Kind::Call(function), [first, vectors @ ..]) = (&self.kind, self.operands()) else {
            return None;
        };
        let (names, body) = match &first.kind {
            _ if !matches!(&**function, "map" | "count" | "any" | "all") => return None,
            Kind::Lambda(names) => (names.clone(), &first.operands()[0]),
            _ => {
                (MAP_VARIABLES.iter().take(vectors.len()).map(|&name| name.into()).collect(), first)
            }
        };
        Some(Binder { names, body, vectors })
    }

    /// Whether `name` occurs where no map of this expression binds it.
    pub(crate) fn reads(&self, name: &str) -> bool {
        let any = |parts: &[Expr]| parts.iter().any(|part| part.reads(name));
        descend(|| match (&self.kind, self.binder()) {
            (Kind::Name(own), _) => &**own == name,
            (_, Some(Binder { names, body, vectors })) => {
                any(vectors) || (names.iter().all(|own| &**own != name) && body.reads(name))
            }
            _ => any(self.operands()),
        })
    }

    /// Replaces free names, all at once. There is no result if a map would capture a name that one
    /// of the replacements reads.
    pub(crate) fn substitute(&self, meanings: &[(Name, Expr)]) -> Option<Expr> {
        if let Kind::Name(name) = &self.kind {
            let found = meanings.iter().find(|(own, _)| own == name);
            let meaning = found.map_or(self, |(_, meaning)| meaning);
            return Some(meaning.clone().at(self.span.start, self.span.end));
        }
        let mut in_first = meanings.to_vec();
        if let Some(Binder { names, body, .. }) = self.binder() {
            in_first.retain(|(name, _)| !names.contains(name) && body.reads(name));
            if in_first.iter().any(|(_, meaning)| names.iter().any(|name| meaning.reads(name))) {
                return None;
            }
        }
        let operands = self.operands().iter().enumerate().map(|(at, operand)| {
            descend(|| operand.substitute(if at == 0 { &in_first } else { meanings }))
        });
        Some(self.with_operands(operands.collect::<Option<_>>()?))
    }
}
