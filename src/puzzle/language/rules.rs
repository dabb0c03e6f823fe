//! Checks a puzzle's statements, and turns their expressions into one graph for every size.

use itertools::Itertools;

use super::actions::{ACTIONS, Verb};
use super::{Action, Goal, Label, MoveStatement, Statement, Variable};
use crate::check::{Checker, Environment, MAX_NAMES, Want};
use crate::error::{Result, closest};
use crate::graph::{Binary, Graph, Id, Node, Scalar};
use crate::puzzle::check_size;
use crate::source::{Fault, Source, Span};
use crate::syntax::{Expr, Name};

const INPUTS: [&str; 4] = ["state", "len", "index", "goal"];

/// Every move of a statement holds a copy of its label.
const MAX_LABEL_BYTES: usize = 256;

/// In `graph`, a statement's nth variable is `Input(n)`.
#[derive(Debug)]
pub(crate) struct Rules {
    pub source: Source,
    pub graph: Graph,
    pub parameters: Vec<(Name, Id)>,
    /// Each test that a size must pass, and what to say if it fails.
    pub requirements: Vec<(Id, String)>,
    pub fixed_size: Option<usize>,
    pub is_circular: bool,
    /// It reads no variable.
    pub first_goal: Id,
    pub goals: Vec<GoalRule>,
    pub moves: Vec<MoveRule>,
}

/// Each variable's first and last value, which may depend on the variables before it.
pub(crate) type Bounds = Vec<[Id; 2]>;

#[derive(Debug)]
pub(crate) struct GoalRule {
    pub bounds: Bounds,
    pub vector: Id,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) struct MoveRule {
    pub label: Vec<LabelPart>,
    pub variables: Vec<Name>,
    pub bounds: Bounds,
    pub condition: Option<Id>,
    pub cost: (Id, Span),
    pub actions: Vec<(Verb, Vec<Id>, Span)>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum LabelPart {
    Text(String),
    Variable(usize),
}

impl Rules {
    /// `settings` replace the defaults of parameters.
    pub fn new(
        source: &Source,
        statements: &[Statement],
        settings: &[(Name, i64)],
    ) -> Result<Self> {
        let environment = Environment::new(Scalar::Int);
        let index = environment.names[2].1;
        let rules = Self {
            source: source.clone(),
            graph: Graph::default(),
            parameters: Vec::new(),
            requirements: Vec::new(),
            fixed_size: None,
            is_circular: false,
            first_goal: index,
            goals: Vec::new(),
            moves: Vec::new(),
        };
        let mut builder = Builder { checker: Checker::new(&environment), settings, rules };
        if !statements.iter().any(|statement| matches!(statement, Statement::Goal(_))) {
            builder.checker.bind("goal".into(), Some(index));
            let span = Span::default();
            builder.rules.goals.push(GoalRule { bounds: Vec::new(), vector: index, span });
        }
        for statement in statements {
            builder.statement(statement);
        }
        let Builder { checker: Checker { graph, mut faults, .. }, rules, .. } = builder;
        if rules.moves.is_empty() && faults.is_empty() {
            let fault = Fault::new(Span::default(), "this puzzle has no moves");
            faults.push(fault.help("add some, such as `move for k in 2..=len: reverse(1, k);`"));
        }
        let rules = source.unless(faults, Some(Self { graph, ..rules }))?;
        rules.admit_requirements()?;
        Ok(rules)
    }
}

/// Each method that returns nothing has recorded a fault.
struct Builder<'a> {
    checker: Checker<'a>,
    settings: &'a [(Name, i64)],
    rules: Rules,
}

impl<'a> Builder<'a> {
    fn statement(&mut self, statement: &'a Statement) -> Option<()> {
        match statement {
            Statement::Define(definition) => self.checker.define(definition),
            Statement::Parameter { name, span, default, applies } => {
                self.parameter(name, *span, default, applies.as_ref())?;
            }
            Statement::Require { test, message } => {
                let text = &self.rules.source.text[test.span.start..test.span.end];
                let message = message.clone().unwrap_or_else(|| format!("it requires `{text}`"));
                let test = self.fixed(test, Want::Bool)?;
                self.rules.requirements.push((test, message));
            }
            Statement::Circular => self.rules.is_circular = true,
            Statement::Goal(goal) => {
                let rule = self.goal(goal, false);
                if self.rules.goals.is_empty() {
                    let first = rule.as_ref().and_then(|_| self.goal(goal, true));
                    let first = first.map(|first| first.vector);
                    self.checker.bind("goal".into(), first);
                    self.rules.first_goal = first?;
                }
                self.rules.goals.push(rule?);
            }
            Statement::Move(statement) => {
                let rule = self.with_variables(&statement.variables, false, |this, bounds| {
                    this.move_rule(statement, bounds)
                })?;
                self.rules.moves.push(rule);
            }
        }
        Some(())
    }

    fn parameter(
        &mut self,
        name: &Name,
        span: Span,
        default: &'a Expr,
        applies: Option<&'a Expr>,
    ) -> Option<()> {
        if self.rules.parameters.len() == MAX_NAMES {
            let message = format!("the puzzle passes the limit of {MAX_NAMES} parameters");
            return self.checker.fault(span, message, "make some of them constants, with `let`");
        }
        if INPUTS.contains(&&**name) || self.rules.parameters.iter().any(|(own, _)| own == name) {
            return self.checker.fault(
                span,
                format!("`{name}` is already defined"),
                "pick another name",
            );
        }
        let default = self.fixed(default, Want::Int);
        let setting = self.settings.iter().rfind(|(set, _)| set == name);
        let value = setting.map(|&(_, value)| self.checker.graph.int(value)).or(default);
        self.checker.bind(name.clone(), value);
        self.rules.parameters.push((name.clone(), value?));
        if let (Some(applies), None) = (applies, setting) {
            let test = self.fixed(applies, Want::Bool)?;
            let message = format!("`{name}` has no default there; set it with --param {name}=…");
            self.rules.requirements.push((test, message));
        }
        Some(())
    }

    fn goal(&mut self, goal: &'a Goal, only_first: bool) -> Option<GoalRule> {
        match goal {
            Goal::Vector(vector, variables) => {
                self.with_variables(variables, only_first, |this, bounds| {
                    let span = vector.span;
                    Some(GoalRule { vector: this.fixed(vector, Want::IntVector)?, bounds, span })
                })
            }
            &Goal::List(ref tokens, span) => {
                if let Err(cause) = check_size(tokens.len()) {
                    return self.checker.fault(
                        span,
                        cause.to_string(),
                        "list a token for each position",
                    );
                }
                let size = *self.rules.fixed_size.get_or_insert(tokens.len());
                if size != tokens.len() {
                    let message = format!("this goal has {} tokens", tokens.len());
                    return self.checker.fault(span, message, format!("an earlier one has {size}"));
                }
                let token = |token: &'a Expr| {
                    let id = self.fixed(token, Want::Int)?;
                    self.checker.graph.integer(id).or_else(|| {
                        let help = "for a goal of any size, write `map(…, index)`";
                        self.checker.fault(token.span, "a listed token must be a constant", help)
                    })
                };
                let list = tokens.iter().map(token).collect::<Option<_>>()?;
                let vector = self.checker.graph.add(Node::List(list));
                Some(GoalRule { bounds: Vec::new(), vector, span })
            }
        }
    }

    /// Runs `body` with each variable as an input, or as its first value.
    fn with_variables<T>(
        &mut self,
        variables: &'a [Variable],
        only_first: bool,
        body: impl FnOnce(&mut Self, Bounds) -> Option<T>,
    ) -> Option<T> {
        if let Some(extra) = variables.get(MAX_NAMES) {
            let message = format!("these variables nest past the limit of {MAX_NAMES}");
            return self.checker.fault(extra.first.span, message, "split the statement");
        }
        let mut bounds = Vec::new();
        for (variable, number) in variables.iter().zip(0..) {
            let [first, end] = [&variable.first, &variable.end].map(|e| self.fixed(e, Want::Int));
            let graph = &mut self.checker.graph;
            graph.span = variable.end.span;
            let excess = graph.int((!variable.includes_end).into());
            let last = end.map(|end| graph.binary(Binary::Subtract, end, excess));
            bounds.push(first.zip(last).map(<[Id; 2]>::from));
            let value = if only_first { first } else { Some(graph.add(Node::Input(number))) };
            self.checker.enter_local(variable.name.clone(), value);
        }
        let result = bounds.into_iter().collect::<Option<_>>().and_then(|all| body(self, all));
        variables.iter().for_each(|_| self.checker.leave_local());
        result
    }

    fn move_rule(&mut self, statement: &'a MoveStatement, bounds: Bounds) -> Option<MoveRule> {
        let variables = statement.variables.iter().map(|variable| variable.name.clone());
        let variables = variables.collect_vec();
        let label = match &statement.label {
            label if label.text().len() > MAX_LABEL_BYTES => {
                let message = format!("a move's name passes the limit of {MAX_LABEL_BYTES} bytes");
                self.checker.fault(statement.span, message, "shorten it")
            }
            label => self.label(label, &variables),
        };
        let condition = match &statement.condition {
            Some(test) => self.checker.expect(test, Want::Bool).map(Some),
            None => Some(None),
        };
        let cost = match &statement.cost {
            Some(cost) => self.fixed(cost, Want::Int).map(|id| (id, cost.span)),
            None => Some((self.checker.graph.int(1), statement.span)),
        };
        let actions = statement.actions.iter().map(|action| self.action(action)).collect_vec();
        Some(MoveRule {
            label: label?,
            variables,
            bounds,
            condition: condition?,
            cost: cost?,
            actions: actions.into_iter().collect::<Option<_>>()?,
            span: statement.span,
        })
    }

    fn label(&mut self, label: &Label, variables: &[Name]) -> Option<Vec<LabelPart>> {
        let text = |text: &str| LabelPart::Text(text.to_owned());
        let (mut rest, span) = match label {
            Label::Template(template, span) => (template.as_str(), *span),
            Label::Joined(name) => {
                let name = name.iter().map(|name| text(name));
                let parts = name.chain((0..variables.len()).map(LabelPart::Variable));
                return Some(Itertools::intersperse(parts, text("-")).collect());
            }
        };
        let mut parts = Vec::new();
        while let Some((before, after)) = rest.split_once('{') {
            let found = after.split_once('}').and_then(|(name, after)| {
                Some((variables.iter().rposition(|variable| **variable == *name)?, after))
            });
            let Some((number, after)) = found else {
                let help = "write `{k}` for a variable `k` that follows `for`";
                return self.checker.fault(span, "braces in a label must hold a variable", help);
            };
            parts.extend([text(before), LabelPart::Variable(number)]);
            rest = after;
        }
        parts.push(text(rest));
        Some(parts)
    }

    fn action(&mut self, action: &'a Action) -> Option<(Verb, Vec<Id>, Span)> {
        let Action { name, arguments, span } = action;
        let Some((_, verb, counts, usage)) = ACTIONS.iter().find(|known| *known.0 == **name) else {
            let names = ACTIONS.map(|known| known.0);
            let help = match closest(name, names) {
                Some(suggestion) => format!("did you mean `{suggestion}`?"),
                None => format!("the actions are {}", names.join(", ")),
            };
            return self.checker.fault(*span, format!("there is no action `{name}`"), help);
        };
        if !counts.contains(&arguments.len()) {
            let message = format!("`{name}` has the wrong number of arguments");
            return self.checker.fault(*span, message, format!("write {usage}"));
        }
        let takes_vector = *verb == Verb::Permute && arguments.len() == 1;
        let want = if takes_vector { Want::IntVector } else { Want::Int };
        let ids = arguments.iter().map(|argument| self.fixed(argument, want)).collect_vec();
        Some((*verb, ids.into_iter().collect::<Option<_>>()?, *span))
    }

    /// Checks an expression that must be the same in every state.
    fn fixed(&mut self, expr: &'a Expr, want: Want) -> Option<Id> {
        let id = self.checker.expect(expr, want)?;
        if self.checker.graph.reads_state(id) {
            let help = "only a move's `if` may read it; the positions 1..len are `index`";
            return self.checker.fault(expr.span, "this cannot depend on `state`", help);
        }
        Some(id)
    }
}
