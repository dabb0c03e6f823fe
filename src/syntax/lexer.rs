//! One lexer for heuristics, grammars and puzzles.

use std::fmt;

use logos::Logos;

use super::nesting::Nesting;
use crate::source::{Fault, MAX_FAULTS, Span};

/// A token and its span, as LALRPOP takes it.
pub(crate) type Lexeme<'a> = (usize, Token<'a>, usize);

#[derive(Clone, Copy, Debug, PartialEq, Logos)]
#[logos(skip r"[\s\u{feff}\u{200b}]+")]
#[logos(skip(r"//[^\r\n]*", allow_greedy = true))]
#[logos(skip r"/\*([^*]|\*+[^*/])*\*+/")]
pub(crate) enum Token<'a> {
    #[regex("[0-9]+", |lexer| lexer.slice().parse().ok())]
    Int(i64),
    #[regex(r"[0-9]*\.[0-9]+([eE][+-]?[0-9]+)?|[0-9]+[eE][+-]?[0-9]+", |lexer| {
        lexer.slice().parse().ok().filter(|value: &f64| value.is_finite())
    })]
    Real(f64),
    #[regex("[A-Za-z_][A-Za-z0-9_]*")]
    Name(&'a str),
    /// What stands between double quotes.
    #[regex(r#""[^"\r\n]*""#, |lexer| lexer.slice().trim_matches('"'))]
    Quoted(&'a str),
    /// Punctuation, or a keyword in lower case.
    #[regex(r"[-+*/%<>=()\[\]{},;:|?#]|<=|>=|==|!=|=>|->|\.\.|\.\.=")]
    #[regex(r"&&|\|\||!|\*\*|\^")]
    Fixed(&'a str),
    /// A nonterminal in a grammar's alternative. No text lexes to it.
    Slot(usize),
}

const KEYWORDS: [&str; 8] = ["if", "then", "else", "and", "or", "not", "let", "fn"];

/// Spellings from other languages and from typeset papers, and ours.
const FOREIGN: [(&str, &str); 12] = [
    ("&&", "and"),
    ("&", "and"),
    ("||", "or"),
    ("!", "not"),
    ("−", "-"),
    ("–", "-"),
    ("×", "*"),
    ("·", "*"),
    ("÷", "/"),
    ("≤", "<="),
    ("≥", ">="),
    ("≠", "!="),
];

/// Splits `text` into tokens. `keywords` are the words that this kind of file reserves besides
/// the heuristic language's. A faulty token becomes its likeliest meaning, so parsing goes on.
pub(crate) fn lex<'a>(
    text: &'a str,
    keywords: &[&'static str],
    faults: &mut Vec<Fault>,
) -> Vec<Lexeme<'a>> {
    let mut lexemes = Vec::new();
    let mut nesting = Nesting::default();
    for (token, range) in Token::lexer(text).spanned() {
        let span = Span { start: range.start, end: text.ceil_char_boundary(range.end) };
        let token = match token {
            Ok(Token::Name(word)) => {
                let shared = KEYWORDS.iter().find(|keyword| keyword.eq_ignore_ascii_case(word));
                let keyword = shared.or(keywords.iter().find(|&&keyword| keyword == word));
                Some(keyword.map_or(Token::Name(word), |keyword| Token::Fixed(keyword)))
            }
            Ok(Token::Fixed("&&" | "||" | "!" | "**" | "^")) | Err(()) => {
                let (fault, meaning) = misspelling(&text[span.start..span.end], span);
                faults.push(fault);
                meaning
            }
            Ok(token) => Some(token),
        };
        if faults.len() > MAX_FAULTS {
            return Vec::new();
        }
        if token.is_some_and(|token| nesting.is_too_deep_after(token)) {
            faults.push(super::parse::too_deep(span));
            return Vec::new();
        }
        lexemes.extend(token.map(|token| (span.start, token, span.end)));
    }
    lexemes
}

fn misspelling(text: &str, span: Span) -> (Fault, Option<Token<'static>>) {
    let unknown = || Fault::new(span, format!("`{text}` is not part of the language"));
    if let Some((_, ours)) = FOREIGN.iter().find(|(foreign, _)| *foreign == text) {
        (unknown().help(format!("write `{ours}`")), Some(Token::Fixed(ours)))
    } else if text == "**" || text == "^" {
        (unknown().help("multiply instead: `x * x`"), Some(Token::Fixed("*")))
    } else if text.contains(|letter: char| letter.is_ascii_digit()) && !text.starts_with(['"', '/'])
    {
        let fault = Fault::new(span, "this number does not fit in 64 bits");
        (fault.help("use a smaller one"), Some(Token::Int(1)))
    } else if text.starts_with('"') {
        (Fault::new(span, "this quote is never closed").help("end it with `\"`"), None)
    } else if text == "." {
        (unknown().help("write a real number as `2.0`, and a function as `abs(x)`"), None)
    } else {
        (unknown().help("remove it; a comment starts with `//`"), None)
    }
}

impl fmt::Display for Token<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Int(value) => write!(formatter, "`{value}`"),
            Self::Real(value) => write!(formatter, "`{value:?}`"),
            Self::Name(text) | Self::Fixed(text) => write!(formatter, "`{text}`"),
            Self::Quoted(text) => write!(formatter, "`\"{text}\"`"),
            Self::Slot(_) => formatter.write_str("a nonterminal"),
        }
    }
}
