//! Sketches: programs with holes, and how bodies fill them.

use itertools::Itertools;

use crate::check::{Environment, HoleSite, Typed};
use crate::error::Result;
use crate::grammar::{Census, Grammar, Rules, Scope, Symbol, variable};
use crate::program::Program;
use crate::source::Fault;
use crate::syntax::{Definition, Expr, Kind, Name, Tree, descend};

/// Nonterminals that could fill a hole are compared by their programs up to this size.
const COMPARED_SIZE: usize = 7;

#[derive(Clone, Debug)]
pub(crate) struct Sketch {
    pub program: Program,
    pub typed: Typed,
    /// The size in the grammar, where a hole and a user's operator count as 1.
    pub size: usize,
    /// For each hole, the nonterminal whose programs fill it.
    pub fillers: Vec<Symbol>,
}

impl Sketch {
    /// A user's sketch, with the most fitting nonterminal of `grammar` for each hole.
    pub fn new(program: Program, grammar: &Grammar, environment: &Environment) -> Result<Self> {
        let typed = program.check(environment)?;
        let fillers = program.tree.holes().zip(&typed.holes).map(|(hole, site)| {
            most_fitting(site, grammar, environment)?.ok_or_else(|| {
                let fault =
                    Fault::new(hole.span, "no nonterminal of the grammar can fill this hole");
                program.source.error(vec![fault.help("add one of the type that its place needs")])
            })
        });
        let fillers = fillers.collect::<Result<_>>()?;
        Ok(Self { size: program.size(), program, typed, fillers })
    }

    /// A program of the abstraction of `grammar`, whose holes know what they stand for.
    pub fn derived(
        expression: &Expr,
        size: usize,
        grammar: &Grammar,
        environment: &Environment,
    ) -> Result<Self> {
        let tree = Tree::from(expression.with_bare_holes());
        let fillers = tree.holes().filter_map(|hole| grammar.filler_of(hole)).collect();
        let program = Program::from_tree(&tree)?;
        Ok(Self { typed: program.check(environment)?, program, size, fillers })
    }

    /// The program with a body in each hole. A body reads its hole's arguments as `var1`, `var2`, ….
    pub fn fill(&self, bodies: &[Expr]) -> Tree {
        assert_eq!(bodies.len(), self.fillers.len(), "each hole takes one body");
        let tree = &self.program.tree;
        let lambdas = tree.expressions().flat_map(Expr::walk).flat_map(|part| match &part.kind {
            Kind::Lambda(names) => &names[..],
            _ => &[],
        });
        let defined = tree.definitions.iter().flat_map(|definition| {
            definition.parameters.iter().flatten().chain([&definition.name])
        });
        let bound = lambdas.chain(defined).cloned().collect();
        let mut filler = Filler { sketch: self, bodies, bound, next: 0, functions: Vec::new() };
        let own = tree.definitions.iter();
        let own =
            own.map(|one| Definition { body: filler.fill(&one.body), ..one.clone() }).collect();
        let result = filler.fill(&tree.result);
        Tree { definitions: [filler.functions, own].concat(), result }
    }
}

/// Of the nonterminals of the hole's type: one that reads its arguments, then a `#[neural]` one,
/// then the one with the most programs.
fn most_fitting(
    site: &HoleSite,
    grammar: &Grammar,
    environment: &Environment,
) -> Result<Option<Symbol>> {
    let mut ranked = Vec::new();
    for symbol in grammar.symbols().filter(|&one| grammar[one].sort.types().contains(&site.result))
    {
        let programs = |inputs| -> Result<Option<u128>> {
            let rules = Rules::new(grammar, environment, symbol, &Scope::hole(inputs))?;
            let has_any = !rules.roots.is_empty();
            let census = Census::new(rules, COMPARED_SIZE)?;
            Ok(has_any
                .then(|| (1..=COMPARED_SIZE).map(|size| census.count(size)).sum::<f64>() as u128))
        };
        if let Some(count) = programs(&site.inputs)? {
            let reads_arguments = Some(count) > programs(&[])?;
            ranked.push(((reads_arguments, grammar[symbol].is_neural, count), symbol));
        }
    }
    Ok(ranked.into_iter().rev().max_by_key(|&(rank, _)| rank).map(|(_, symbol)| symbol))
}

struct Filler<'a> {
    sketch: &'a Sketch,
    bodies: &'a [Expr],
    /// The names to which the sketch gives a meaning of its own.
    bound: Vec<Name>,
    /// The number of the next hole.
    next: usize,
    functions: Vec<Definition>,
}

impl Filler<'_> {
    fn fill(&mut self, expr: &Expr) -> Expr {
        expr.replace(&mut |part| (part.kind == Kind::Hole).then(|| descend(|| self.fill_hole())))
    }

    /// The body is written in place, unless a name would then change its meaning. In that case it
    /// becomes a function, ahead of all that the sketch defines.
    fn fill_hole(&mut self) -> Expr {
        let (body, site) = (&self.bodies[self.next], &self.sketch.typed.holes[self.next]);
        self.next += 1;
        let arguments = site.arguments.iter().map(|argument| self.fill(argument)).collect_vec();
        let parameters = (0..arguments.len()).map(variable).collect_vec();
        let is_hidden = |name: &Name| {
            let is_called =
                body.walk().any(|part| matches!(&part.kind, Kind::Call(own) if own == name));
            is_called || (body.reads(name) && !parameters.contains(name))
        };
        let meanings = parameters.iter().cloned().zip(arguments.iter().cloned()).collect_vec();
        if let Some(inline) =
            body.substitute(&meanings).filter(|_| !self.bound.iter().any(is_hidden))
        {
            return inline;
        }
        let tree = &self.sketch.program.tree;
        let is_taken = |name: &Name| {
            self.bound.contains(name)
                || tree.expressions().chain(self.bodies).any(|one| one.reads(name))
        };
        let mut names = (1..).map(|number| Name::from(format!("body{number}")));
        let name = names.find(|name| !is_taken(name)).expect("a sketch has finitely many names");
        self.bound.push(name.clone());
        let call = Expr::call(&name, arguments);
        self.functions.push(Definition { name, parameters: Some(parameters), body: body.clone() });
        call
    }
}

impl Expr {
    /// Writes `?` for each map's body that is a hole of just that map's variables.
    pub(crate) fn with_bare_holes(&self) -> Expr {
        self.replace(&mut |part| {
            let binder = part.binder().filter(|_| part.kind == Kind::Call("map".into()))?;
            let variables = binder.names.iter().map(|name| Expr::name(name)).collect_vec();
            let mut operands = part.operands().iter().map(Expr::with_bare_holes).collect_vec();
            if operands[0].kind == Kind::Hole && operands[0].operands() == variables {
                operands[0] = operands[0].with_operands(Vec::new());
            }
            Some(part.with_operands(operands))
        })
    }
}
