//! The neural abstraction: the grammar of sketches (the thesis's Definition 1).

use itertools::Itertools;

use super::{Alternative, Grammar, Nonterminal, Scope, Sort, Symbol};
use crate::syntax::{Expr, Infix, Kind};

impl Grammar {
    /// The grammar with holes in place of its `#[neural]` nonterminals or, if none is marked, in
    /// place of its non-differentiable operators.
    pub fn abstraction(&self) -> Self {
        let is_marked = self.nonterminals.iter().any(|nonterminal| nonterminal.is_neural);
        let nonterminals = self.symbols().map(|symbol| {
            let alternatives = match is_marked {
                true if self[symbol].is_neural => vec![self.marked_hole(symbol)],
                true => self[symbol].alternatives.clone(),
                false => self.differentiable_alternatives(symbol),
            };
            Nonterminal { alternatives, ..self[symbol].clone() }
        });
        Self { nonterminals: nonterminals.collect(), ..self.clone() }
    }

    /// The nonterminal that a hole of the abstraction stands for.
    pub(crate) fn filler_of(&self, hole: &Expr) -> Option<Symbol> {
        self.symbols().find(|&symbol| self[symbol].span == hole.span)
    }

    /// A hole that stands for all the programs of `symbol`. It reads the variables in sight or,
    /// if there are none or it is a vector, `state` if the nonterminal can.
    pub(super) fn hole(&self, symbol: Symbol, scope: &Scope) -> Expr {
        let mut arguments = scope.variables.iter().map(|(name, _)| Expr::name(name)).collect_vec();
        if scope.has_state && (arguments.is_empty() || self[symbol].sort == Sort::Vec) {
            arguments.extend(self.state_if_read(symbol));
        }
        self[symbol].hole(arguments)
    }

    fn state_if_read(&self, symbol: Symbol) -> Option<Expr> {
        let state = Expr::name("state");
        self.parts(self.reach(&[symbol], |_| true)).contains(&state).then_some(state)
    }

    /// Its arguments depend on the scope, so the rules fill them in. They see only the abstraction,
    /// where nothing else is left to say that the nonterminal can read `state`.
    fn marked_hole(&self, symbol: Symbol) -> Alternative {
        let template = self[symbol].hole(Vec::from_iter(self.state_if_read(symbol)));
        Alternative { template, children: Vec::new(), cost: 1, spelling: r#""?""#.into() }
    }

    /// The smooth alternatives, and a hole for each kind of value that the others are computed from.
    fn differentiable_alternatives(&self, symbol: Symbol) -> Vec<Alternative> {
        let own = &self[symbol];
        let (mut kept, lost): (Vec<_>, Vec<_>) =
            own.alternatives.iter().cloned().partition(|one| {
                !one.template.walk().any(|part| is_discontinuous(part, own.sort) && has_slot(part))
            });
        let operands = lost.into_iter().flat_map(|alternative| alternative.children).collect_vec();
        let inputs = self.reach(&operands, |_| true);
        // The thesis has no network from a number to a vector.
        let kinds: &[&[Sort]] = match own.sort {
            Sort::Vec => &[&[Sort::Vec]],
            _ => &[&[Sort::Vec], &[Sort::Int, Sort::Real]],
        };
        for kind in kinds {
            let nearest = inputs.iter().find(|&&input| kind.contains(&self[input].sort));
            kept.extend(nearest.map(|&input| Alternative {
                template: own.hole(vec![Expr::leaf(Kind::Slot(0))]),
                children: vec![input],
                cost: 1,
                spelling: format!(r#""?" "(" {} ")""#, self[input].name).into(),
            }));
        }
        kept
    }
}

impl Nonterminal {
    fn hole(&self, arguments: Vec<Expr>) -> Expr {
        Expr::new(Kind::Hole, arguments).at(self.span.start, self.span.end)
    }
}

fn has_slot(expr: &Expr) -> bool {
    expr.walk().any(|part| matches!(part.kind, Kind::Slot(_)))
}

/// `abs`, `min` and `max` have a gradient almost everywhere, as a ReLU has, so they stay.
fn is_discontinuous(part: &Expr, sort: Sort) -> bool {
    match &part.kind {
        Kind::Infix(Infix::Add | Infix::Subtract | Infix::Multiply) => false,
        Kind::Infix(Infix::Divide) => sort == Sort::Int,
        Kind::Infix(_) | Kind::Not | Kind::If => true,
        Kind::Call(function) => {
            matches!(&**function, "count" | "any" | "all" | "isqrt" | "inverse" | "lis")
        }
        _ => false,
    }
}
