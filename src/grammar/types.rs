//! The checks on a whole grammar: that alternatives have their declared types, and that they end.

use itertools::Itertools;

use super::{Grammar, Scope, Sort, inputs};
use crate::check::{Checker, Environment, Want};
use crate::graph::{Node, Scalar, Type};
use crate::source::{Fault, MAX_FAULTS};
use crate::syntax::{Expr, Kind, MAP_VARIABLES, Name};

const MAX_VARIABLES: usize = 32;

impl Grammar {
    /// Checks each alternative as if tokens and variables were integers. Without an `environment`,
    /// it passes over those that read a name which a puzzle might define.
    pub(super) fn type_faults(&self, environment: Option<&Environment>) -> Vec<Fault> {
        let mut known = environment.cloned().unwrap_or_else(|| inputs(None));
        known.names.push(("state".into(), known.graph.add(Node::State(Scalar::Int))));
        let variables = self.variables().map(|name| (name, Type::INT)).collect_vec();
        if variables.len() > MAX_VARIABLES {
            let message =
                format!("a grammar's maps have at most {MAX_VARIABLES} names for elements");
            return vec![
                Fault::new(self[self.start].span, message).help("use the same ones again"),
            ];
        }
        let known = Scope { variables, ..Scope::program() }.environment(&known, &[]);
        let is_unknown = |part: &Expr| match &part.kind {
            Kind::Name(name) => known.names.iter().all(|(input, _)| input != name),
            _ => false,
        };

        let mut faults = Vec::new();
        let start = &self[self.start];
        if start.sort.want() != Want::Number {
            let fault =
                Fault::new(start.span, "a program's result is a number, but the start's is not");
            faults.push(fault.help("mark an `Int` or `Real` nonterminal as `pub`"));
        }
        for nonterminal in &self.nonterminals {
            let want =
                if nonterminal.sort == Sort::Int { Want::Int } else { nonterminal.sort.want() };
            for alternative in &nonterminal.alternatives {
                let is_for_later =
                    environment.is_none() && alternative.template.walk().any(is_unknown);
                // The holes of an abstraction take the type of their place.
                let is_network = alternative.template.span == nonterminal.span;
                if is_for_later || is_network || faults.len() > MAX_FAULTS {
                    continue;
                }
                let slots = alternative.children.iter().map(|&child| match self[child].sort {
                    Sort::Real => Type::REAL,
                    other => other.types()[0],
                });
                let template = alternative.template.with_named_slots();
                let mut checker =
                    Checker::new(&Scope::program().environment(&known, &slots.collect_vec()));
                checker.expect(&template, want);
                for mut fault in checker.faults {
                    if fault.span == template.span && fault.message.starts_with("expected") {
                        let (name, sort) = (&nonterminal.name, nonterminal.sort);
                        fault = fault.help(format!(
                            "`{name}` is declared `{sort:?}`: change that, or move this alternative"
                        ));
                    }
                    if !faults.contains(&fault) {
                        faults.push(fault);
                    }
                }
            }
        }
        faults
    }

    /// The names that some map of the grammar may bind.
    fn variables(&self) -> impl Iterator<Item = Name> {
        let named = self.parts(self.symbols()).flat_map(|part| match &part.kind {
            Kind::Lambda(names) => names.clone(),
            _ => Vec::new(),
        });
        MAP_VARIABLES.map(Name::from).into_iter().chain(named).unique()
    }

    /// The nonterminals that derive nothing finite.
    pub(super) fn endless_nonterminals(&self) -> impl Iterator<Item = Fault> {
        let mut ends = vec![false; self.nonterminals.len()];
        loop {
            let ending = self.nonterminals.iter().map(|nonterminal| {
                let mut alternatives = nonterminal.alternatives.iter();
                alternatives.any(|one| one.children.iter().all(|child| ends[child.0]))
            });
            let ending = ending.collect_vec();
            if ending == std::mem::replace(&mut ends, ending.clone()) {
                break;
            }
        }
        self.nonterminals.iter().zip(ends).filter(|(_, ends)| !ends).map(|(nonterminal, _)| {
            Fault::new(nonterminal.span, format!("`{}` derives no program", nonterminal.name))
                .help("give it an alternative that ends, such as a leaf")
        })
    }
}
