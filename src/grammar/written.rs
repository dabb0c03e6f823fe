//! A grammar file as it is written, before its names and terminals mean anything.

use std::ops::RangeInclusive;

use lalrpop_util::ParseError;
use rustc_hash::FxHashSet;

use crate::source::{Fault, Span};
use crate::syntax::{Expr, SyntaxError, Token, describe, language, lex, parse};

pub(crate) struct Nonterminal<'a> {
    pub attributes: Vec<Word<'a>>,
    pub is_public: bool,
    pub name: Word<'a>,
    pub sort: Word<'a>,
    /// One with a syntax error is missing.
    pub alternatives: Vec<Option<Alternative<'a>>>,
}

pub(crate) struct Alternative<'a> {
    pub items: Vec<Item<'a>>,
    pub action: Option<Expr>,
}

/// A piece, and the name that an action knows it by.
pub(crate) struct Item<'a> {
    pub label: Option<Word<'a>>,
    pub piece: Piece<'a>,
    pub span: Span,
}

pub(crate) enum Piece<'a> {
    Terminal(&'a str),
    Nonterminal(&'a str),
    Range(RangeInclusive<i64>),
}

#[derive(Clone, Copy)]
pub(crate) struct Word<'a> {
    pub text: &'a str,
    pub span: Span,
}

impl<'a> Word<'a> {
    pub fn new(text: &'a str, start: usize, end: usize) -> Self {
        Self { text, span: Span { start, end } }
    }
}

impl<'a> Item<'a> {
    pub fn new(label: Option<Word<'a>>, piece: Piece<'a>, start: usize, end: usize) -> Self {
        Self { label, piece, span: Span { start, end } }
    }
}

pub(super) fn parse_file<'a>(
    text: &'a str,
    faults: &mut Vec<Fault>,
) -> Option<Vec<Nonterminal<'a>>> {
    let mut lexemes = lex(text, &["grammar", "pub"], faults);
    // Keywords take any letter case, but `If` and `Or` are good names for nonterminals.
    let before_colon = lexemes.windows(2).filter(|pair| pair[1].1 == Token::Fixed(":"));
    let declared: FxHashSet<&str> = before_colon
        .map(|pair| &text[pair[0].0..pair[0].2])
        .filter(|word| word.starts_with(char::is_uppercase))
        .collect();
    for (start, token, end) in &mut lexemes {
        if declared.contains(&text[*start..*end]) {
            *token = Token::Name(&text[*start..*end]);
        }
    }
    parse(lexemes, faults, |faults, lexemes| {
        let parsed = language::GrammarFileParser::new().parse(faults, lexemes);
        parsed.map_err(|error| ParseError::User { error: explain(error) })
    })
}

/// Words a syntax error, minding the habits of other notations for grammars.
pub(crate) fn explain(error: SyntaxError) -> Fault {
    let (found, expected) = match &error {
        ParseError::UnrecognizedToken { token, expected } => (Some(token.1), &expected[..]),
        ParseError::UnrecognizedEof { expected, .. } => (None, &expected[..]),
        _ => return describe(error),
    };
    let allows = |token: &str| expected.iter().any(|name| name.trim_matches('"') == token);
    let help = match found {
        _ if allows(":") && !allows(">") => {
            "a nonterminal is declared as `F: Int = { … };`".to_owned()
        }
        _ if !allows("quoted") => return describe(error),
        Some(Token::Fixed("|")) => "separate alternatives with `,`".to_owned(),
        None | Some(Token::Fixed(":" | "#" | "pub" | ";")) => {
            "close the alternatives before this with `};`".to_owned()
        }
        Some(Token::Fixed("," | "}" | "=>")) => "an alternative belongs before this".to_owned(),
        Some(Token::Fixed(text)) => format!("a terminal stands in quotes: `\"{text}\"`"),
        Some(_) => "a terminal stands in quotes".to_owned(),
    };
    describe(error).help(help)
}
