//! Grammars: which programs a search may build.
//!
//! A [`Grammar`] is what the file says. [`Rules`] is the same grammar made ready for one search:
//! chain rules are gone, and every nonterminal knows its exact type and the variables in sight.

mod abstraction;
mod census;
mod partial;
mod read;
mod rules;
mod scope;
mod types;
pub(crate) mod written;

use std::fmt;
use std::str::FromStr;

use itertools::Itertools;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

pub use census::Census;
pub(crate) use partial::Partial;
pub(crate) use rules::{Rule, Rules};
pub(crate) use scope::{Placeholder, Scope, variable};

use crate::check::{Environment, Want};
use crate::error::{Error, Result};
use crate::graph::{Scalar, Type};
use crate::puzzle::PuzzleFamily;
use crate::shipped::GRAMMARS;
use crate::source::{Source, Span};
use crate::syntax::{Expr, Kind, Name};

/// The most nonterminals in one alternative.
pub(crate) const MAX_CHILDREN: usize = 8;

/// A language of heuristics to search in.
///
/// ```
/// let grammar = neurosketch::Grammar::parse(r#"
///     pub I: Int = { "sum" "(" "map" "(" F "," "state" ")" ")" };
///     #[neural]
///     F: Int = { "var1", 1..=2, F "%" F };
/// "#)?;
/// assert!(grammar.abstraction().to_string().contains(r#"F: Int = { "?" };"#));
/// assert!(neurosketch::Grammar::shipped().any(|name| name == "thesis"));
/// # Ok::<(), neurosketch::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Grammar {
    nonterminals: Vec<Nonterminal>,
    pub(crate) start: Symbol,
    source: Source,
}

/// A nonterminal's number, which a grammar and its abstraction share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Symbol(usize);

#[derive(Clone, Debug)]
pub(crate) struct Nonterminal {
    pub name: Name,
    pub sort: Sort,
    pub is_neural: bool,
    /// Where it is declared. The holes that stand for it have this span too.
    pub span: Span,
    alternatives: Vec<Alternative>,
}

/// A nonterminal's declared type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sort {
    Int,
    Real,
    Bool,
    Vec,
}

#[derive(Clone, Debug)]
struct Alternative {
    /// The expression, with a slot for each child. For a user's operator, its action.
    template: Expr,
    children: Vec<Symbol>,
    /// What it adds to its children's sizes. Only a chain rule adds nothing.
    cost: usize,
    /// How the file writes it. The integers of a range share one spelling.
    spelling: Name,
}

impl Grammar {
    /// Parses and checks a grammar's text. Names that a puzzle may define are checked at each use.
    pub fn parse(text: &str) -> Result<Self> {
        read::read(Source::new("<grammar>", text)?, None)
    }

    /// Takes a shipped name such as `thesis`, else a file's path.
    pub fn load(word: &str) -> Result<Self> {
        read::read(GRAMMARS.load(word)?, None)
    }

    /// [`load`](Self::load), refusing at once the names that `puzzle` does not define.
    pub fn load_for(word: &str, puzzle: Option<&PuzzleFamily>) -> Result<Self> {
        read::read(GRAMMARS.load(word)?, Some(&inputs(puzzle)))
    }

    /// The names of the grammars built into the crate.
    pub fn shipped() -> impl Iterator<Item = &'static str> {
        GRAMMARS.names()
    }

    pub(crate) fn symbols(&self) -> impl Iterator<Item = Symbol> + use<> {
        (0..self.nonterminals.len()).map(Symbol)
    }

    /// The nonterminal of this name.
    pub(crate) fn symbol(&self, name: &str) -> Option<Symbol> {
        self.symbols().find(|&symbol| &*self[symbol].name == name)
    }

    /// `roots`, then what they lead to through the alternatives that `follow` accepts, nearest first.
    fn reach(&self, roots: &[Symbol], follow: impl Fn(&Alternative) -> bool) -> Vec<Symbol> {
        let mut found: indexmap::IndexSet<Symbol> = roots.iter().copied().collect();
        let mut next = 0;
        while let Some(&symbol) = found.get_index(next) {
            let followed = self[symbol].alternatives.iter().filter(|&one| follow(one));
            found.extend(followed.flat_map(|alternative| &alternative.children));
            next += 1;
        }
        found.into_iter().collect()
    }

    /// Every subexpression of every alternative of `symbols`.
    fn parts(&self, symbols: impl IntoIterator<Item = Symbol>) -> impl Iterator<Item = &Expr> {
        let alternatives = symbols.into_iter().flat_map(|symbol| &self[symbol].alternatives);
        alternatives.flat_map(|alternative| alternative.template.walk())
    }
}

/// What a grammar may read. With no puzzle in hand it may still name `goal`, which all puzzles have.
fn inputs(puzzle: Option<&PuzzleFamily>) -> Environment {
    if let Some(puzzle) = puzzle {
        return puzzle.environment(Scalar::Int);
    }
    let mut environment = Environment::new(Scalar::Int);
    let goal = environment.graph.add(crate::graph::Node::List([].into()));
    environment.names.push(("goal".into(), goal));
    environment
}

impl Alternative {
    fn is_chain(&self) -> bool {
        self.cost == 0
    }
}

impl Sort {
    const ALL: [(&str, Self); 4] =
        [("Int", Self::Int), ("Real", Self::Real), ("Bool", Self::Bool), ("Vec", Self::Vec)];

    /// The types that a program of this sort can have. Integers are real numbers, and on a state
    /// of real numbers even an `Int` nonterminal derives some.
    pub fn types(self) -> &'static [Type] {
        match self {
            Self::Int | Self::Real => &[Type::INT, Type::REAL],
            Self::Bool => &[Type::BOOL],
            Self::Vec => &[Type::Vector(Scalar::Int), Type::Vector(Scalar::Real)],
        }
    }

    pub fn want(self) -> Want {
        match self {
            Self::Int | Self::Real => Want::Number,
            Self::Bool => Want::Bool,
            Self::Vec => Want::Vector,
        }
    }
}

impl Expr {
    /// A template with its slots filled.
    pub(crate) fn instantiate(&self, children: &[Expr]) -> Expr {
        self.replace(&mut |part| match part.kind {
            Kind::Slot(number) => Some(children[number].clone()),
            _ => None,
        })
    }
}

impl std::ops::Index<Symbol> for Grammar {
    type Output = Nonterminal;

    fn index(&self, symbol: Symbol) -> &Nonterminal {
        &self.nonterminals[symbol.0]
    }
}

impl FromStr for Grammar {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text)
    }
}

/// Prints the nonterminals that the start can reach, in the notation of the file.
impl fmt::Display for Grammar {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for symbol in self.reach(&[self.start], |_| true).into_iter().sorted() {
            let Nonterminal { name, sort, is_neural, alternatives, .. } = &self[symbol];
            let attribute = if *is_neural { "#[neural]\n" } else { "" };
            let public = if symbol == self.start { "pub " } else { "" };
            let spellings = alternatives.iter().map(|alternative| &alternative.spelling).dedup();
            let line = spellings.clone().join(", ");
            write!(out, "{attribute}{public}{name}: {sort:?} = ")?;
            match line.len() {
                ..=80 => writeln!(out, "{{ {line} }};")?,
                _ => writeln!(out, "{{\n    {},\n}};", spellings.format(",\n    "))?,
            }
        }
        Ok(())
    }
}

/// A grammar is stored as its whole text, so that a stored run outlives any file. A name is read too.
impl Serialize for Grammar {
    fn serialize<S: Serializer>(&self, output: S) -> std::result::Result<S::Ok, S::Error> {
        output.serialize_str(&self.source.text)
    }
}

impl<'de> Deserialize<'de> for Grammar {
    fn deserialize<D: Deserializer<'de>>(input: D) -> std::result::Result<Self, D::Error> {
        let text = String::deserialize(input)?;
        if text.contains(';') { Self::parse(&text) } else { Self::load(&text) }
            .map_err(de::Error::custom)
    }
}
