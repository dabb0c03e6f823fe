//! A grammar made ready for one search.
//!
//! Each nonterminal is split by the variables in sight and by its exact type. A rule that would
//! read an unbound variable, or put a real number where an integer belongs, then simply does not
//! exist, and no search has to think of either.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Alternative, Grammar, Scope, Sort, Symbol, variable};
use crate::check::{Environment, Want};
use crate::error::{Result, refuse};
use crate::graph::{Graph, Id, Scalar, Type};
use crate::syntax::{Expr, Infix, Kind, MAP_VARIABLES, descend};

/// The most alternatives that are tried, counting each once for each scope and choice of types.
const MAX_TRIALS: usize = 500_000;

#[derive(Clone, Debug)]
pub(crate) struct Rules {
    pub classes: Vec<Class>,
    pub rules: Vec<Rule>,
    /// The start's classes, one for each type that it derives.
    pub roots: Vec<usize>,
    pub environment: Environment,
}

/// The programs of one nonterminal, in one scope, of one type.
#[derive(Clone, Debug)]
pub(crate) struct Class {
    pub symbol: Symbol,
    pub sort: Sort,
    pub scope: Scope,
    pub ty: Type,
    /// Empty if the class has no programs, or the start has no use for them.
    pub rules: Vec<usize>,
    /// The size of its smallest program.
    pub least_size: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub template: Expr,
    /// The class in each slot.
    pub children: Vec<usize>,
    /// What it adds to its children's sizes: at least 1.
    pub cost: usize,
}

impl Rules {
    /// The rules for the programs of `start` that stand in `scope`.
    pub fn new(
        grammar: &Grammar,
        environment: &Environment,
        start: Symbol,
        scope: &Scope,
    ) -> Result<Self> {
        grammar.source.unless(grammar.type_faults(Some(environment)), Some(()))?;
        let inputs = environment.names.iter().map(|&(_, id)| environment.graph.type_of(id));
        let mut inputs = inputs.chain(scope.variables.iter().map(|&(_, ty)| ty));
        let has_reals = inputs.any(|ty| ty.scalar() == Scalar::Real)
            || grammar.parts(grammar.symbols()).any(|part| matches!(part.kind, Kind::Real(_)));
        let mut splitter =
            Splitter { grammar, environment, has_reals, keys: IndexSet::new(), trials: 0 };
        let roots =
            splitter.types(start).map(|ty| splitter.class(start, scope.clone(), ty)).collect();

        let (classes, rules) = Default::default();
        let mut all = Self { classes, rules, roots, environment: environment.clone() };
        while let Some((symbol, scope, ty)) = splitter.keys.get_index(all.classes.len()).cloned() {
            let first = all.rules.len();
            all.rules.extend(splitter.rules(symbol, &scope, ty)?);
            let (sort, rules) = (grammar[symbol].sort, (first..all.rules.len()).collect());
            all.classes.push(Class { symbol, sort, scope, ty, rules, least_size: usize::MAX });
        }
        all.prune();
        Ok(all)
    }

    /// The rules for whole programs.
    pub fn of_programs(grammar: &Grammar, environment: &Environment) -> Result<Self> {
        Self::new(grammar, environment, grammar.start, &Scope::program())
    }

    /// The size of the smallest program that starts with `rule`, or `usize::MAX` if there is none.
    pub fn least_size(&self, rule: &Rule) -> usize {
        let sizes = rule.children.iter().map(|&child| self.classes[child].least_size);
        sizes.fold(rule.cost, usize::saturating_add)
    }

    /// The graph of a rule of `class`, with a placeholder for each child.
    pub fn graph(&self, class: &Class, rule: &Rule) -> (Graph, Id) {
        let slots = rule.children.iter().map(|&child| self.classes[child].ty).collect_vec();
        let environment = class.scope.environment(&self.environment, &slots);
        let template = rule.template.with_named_slots();
        template.compile(&environment, class.sort.want()).expect("every rule has been checked")
    }

    /// Drops the rules that never end, then those that the start cannot reach.
    fn prune(&mut self) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for class in (0..self.classes.len()).rev() {
                let rules = self.classes[class].rules.iter();
                let least = rules.map(|&rule| self.least_size(&self.rules[rule])).min();
                if let Some(least) = least.filter(|&least| least < self.classes[class].least_size) {
                    self.classes[class].least_size = least;
                    changed = true;
                }
            }
        }
        let ends = self.rules.iter().map(|rule| self.least_size(rule) < usize::MAX).collect_vec();
        let mut unvisited: Vec<Vec<usize>> =
            self.classes.iter_mut().map(|class| std::mem::take(&mut class.rules)).collect();
        let mut pending = self.roots.clone();
        while let Some(class) = pending.pop() {
            for rule in unvisited[class].drain(..).filter(|&rule| ends[rule]) {
                self.classes[class].rules.push(rule);
                pending.extend(&self.rules[rule].children);
            }
        }
        self.roots.retain(|&root| !self.classes[root].rules.is_empty());
    }
}

impl Rule {
    /// Whether it has two children of one class, whose order does not matter.
    pub fn is_commutative(&self) -> bool {
        use Infix::*;
        let commutes = match &self.template.kind {
            Kind::Infix(operator) => {
                matches!(operator, Add | Multiply | Equal | NotEqual | And | Or)
            }
            Kind::Call(function) => matches!(&**function, "min" | "max"),
            _ => false,
        };
        let on_slots =
            self.template.operands().iter().all(|part| matches!(part.kind, Kind::Slot(_)));
        commutes && on_slots && matches!(self.children[..], [left, right] if left == right)
    }
}

struct Splitter<'a> {
    grammar: &'a Grammar,
    environment: &'a Environment,
    /// Whether any value can be a real number.
    has_reals: bool,
    keys: IndexSet<(Symbol, Scope, Type)>,
    trials: usize,
}

impl Splitter<'_> {
    fn class(&mut self, symbol: Symbol, scope: Scope, ty: Type) -> usize {
        self.keys.insert_full((symbol, scope, ty)).0
    }

    fn types(&self, symbol: Symbol) -> impl Iterator<Item = Type> + Clone + use<> {
        self.grammar[symbol].sort.types().iter().copied().take(1 + usize::from(self.has_reals))
    }

    fn rules(&mut self, symbol: Symbol, scope: &Scope, ty: Type) -> Result<Vec<Rule>> {
        let grammar = self.grammar;
        let (mut rules, mut seen) = (Vec::new(), FxHashSet::default());
        for owner in grammar.reach(&[symbol], Alternative::is_chain) {
            for alternative in grammar[owner].alternatives.iter().filter(|one| !one.is_chain()) {
                let Alternative { children, cost, .. } = alternative;
                let choices = children.iter().map(|&child| self.types(child));
                let readings = self.readings(&alternative.template, owner, scope);
                for (slots, template) in
                    choices.multi_cartesian_product().cartesian_product(readings)
                {
                    self.trials += 1;
                    if self.trials > MAX_TRIALS {
                        let name = &grammar.source.name;
                        refuse!(
                            "split by scope and type, {name} passes the limit of 500,000 rules"
                        );
                    }
                    let want = grammar[symbol].sort.want();
                    if self.type_of(&template, scope, &slots, want) != Some(ty) {
                        continue;
                    }
                    let mut scopes = vec![None; slots.len()];
                    self.place_slots(&template, scope, &slots, &mut scopes);
                    let children = itertools::izip!(children, scopes.into_iter().flatten(), slots);
                    let children = children.map(|(&child, scope, ty)| self.class(child, scope, ty));
                    let children = children.collect_vec();
                    if seen.insert((template.to_string(), children.clone(), *cost)) {
                        rules.push(Rule { template, children, cost: *cost });
                    }
                }
            }
        }
        // Of equivalent programs the first is kept, and offset 1 reads better than offset -1.
        rules.sort_by_key(|rule| matches!(rule.template.kind, Kind::Int(..0)));
        Ok(rules)
    }

    /// What an alternative of `owner` can mean in `scope`.
    fn readings(&self, template: &Expr, owner: Symbol, scope: &Scope) -> Vec<Expr> {
        if template.kind == Kind::Hole && self.grammar[owner].is_neural {
            return vec![self.grammar.hole(owner, scope)];
        }
        // A hole may have more arguments than a grammar has words for.
        if *template == Expr::name(MAP_VARIABLES[0]) {
            let count = scope.variables.len();
            let more = (MAP_VARIABLES.len()..count).map(|index| Expr::name(&variable(index)));
            return [template.clone()].into_iter().chain(more).collect();
        }
        // In a hole's body, `state` stands for each argument that is a vector.
        if !scope.has_state && template.reads("state") {
            let vectors = scope.variables.iter().filter(|(_, ty)| ty.is_vector());
            return vectors
                .filter_map(|(name, _)| template.substitute(&[("state".into(), Expr::name(name))]))
                .collect();
        }
        vec![template.clone()]
    }

    fn type_of(&self, template: &Expr, scope: &Scope, slots: &[Type], want: Want) -> Option<Type> {
        let environment = scope.environment(self.environment, slots);
        let (graph, root) = template.with_named_slots().compile(&environment, want).ok()?;
        Some(graph.type_of(root))
    }

    /// Finds each slot's scope. One that an action uses twice sees what both places see.
    fn place_slots(&self, part: &Expr, scope: &Scope, slots: &[Type], found: &mut [Option<Scope>]) {
        if let Kind::Slot(index) = part.kind {
            let shared = found[index].get_or_insert_with(|| scope.clone());
            shared.variables.retain(|variable| scope.variables.contains(variable));
            shared.in_map |= scope.in_map;
        }
        let in_first = part.binder().map(|binder| {
            let elements = binder.vectors.iter().map(|vector| {
                let ty = self.type_of(vector, scope, slots, Want::Vector);
                Type::Scalar(ty.map_or(Scalar::Int, Type::scalar))
            });
            scope.inside(binder.names.into_iter().zip(elements).collect())
        });
        for (at, operand) in part.operands().iter().enumerate() {
            let scope = in_first.as_ref().filter(|_| at == 0).unwrap_or(scope);
            descend(|| self.place_slots(operand, scope, slots, found));
        }
    }
}
