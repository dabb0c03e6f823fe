//! Runs the generated parsers, and words their errors.

use itertools::Itertools;
use lalrpop_util::ParseError;

use super::{Lexeme, Token, Tree, language, lex};
use crate::error::Result;
use crate::source::{Fault, Source, Span};

pub(crate) const MAX_NESTING: usize = 256;

pub(crate) type SyntaxError<'a> = ParseError<usize, Token<'a>, Fault>;
type Lexemes<'a> = std::vec::IntoIter<std::result::Result<Lexeme<'a>, Fault>>;

pub(crate) fn parse_program(source: &Source) -> Result<Tree> {
    let mut faults = Vec::new();
    let lexemes = lex(&source.text, &[], &mut faults);
    let tree = parse(lexemes, &mut faults, |faults, lexemes| {
        language::ProgramParser::new().parse(faults, lexemes)
    });
    source.unless(faults, tree)
}

/// Runs one of the generated parsers. Its result means something only if `faults` stays empty.
pub(crate) fn parse<'a, T>(
    lexemes: Vec<Lexeme<'a>>,
    faults: &mut Vec<Fault>,
    parser: impl FnOnce(&mut Vec<Fault>, Lexemes<'a>) -> std::result::Result<T, SyntaxError<'a>>,
) -> Option<T> {
    if lexemes.is_empty() && !faults.is_empty() {
        return None;
    }
    let lexemes = lexemes.into_iter().map(Ok).collect_vec().into_iter();
    parser(faults, lexemes).map_err(|error| faults.push(describe(error))).ok()
}

pub(super) fn too_deep(span: Span) -> Fault {
    Fault::new(span, format!("this nests more than {MAX_NESTING} deep, which is the limit"))
        .help("name the inner parts with `let` or `fn`")
}

pub(crate) fn describe(error: SyntaxError) -> Fault {
    match error {
        ParseError::User { error } => error,
        ParseError::UnrecognizedEof { location, expected } => {
            let span = Span { start: location, end: location };
            Fault::new(span, "the text ends too soon").help(likely_fix(None, &expected))
        }
        ParseError::UnrecognizedToken { token: (start, token, end), expected } => {
            Fault::new(Span { start, end }, format!("{token} is out of place"))
                .help(likely_fix(Some(token), &expected))
        }
        ParseError::ExtraToken { token: (start, token, end) } => {
            Fault::new(Span { start, end }, format!("{token} is out of place")).help("remove it")
        }
        ParseError::InvalidToken { .. } => unreachable!("only LALRPOP's own lexer reports this"),
    }
}

fn likely_fix(found: Option<Token>, expected: &[String]) -> String {
    let expected = expected.iter().map(|name| name.trim_matches('"')).collect_vec();
    let allows = |token: &str| expected.contains(&token);
    let after_value = allows("+");
    let closers = ["then", "else", ")", "]", ",", ";", ":", "..="]
        .into_iter()
        .filter(|closer| allows(closer));
    let closers = closers.map(|closer| format!("`{closer}`")).join(" or ");
    match found {
        Some(Token::Fixed("=")) if after_value => "compare with `==`".to_owned(),
        Some(Token::Fixed("#")) => "a comment starts with `//`".to_owned(),
        Some(Token::Fixed("<" | "<=" | ">" | ">=" | "==" | "!=")) if after_value => {
            "comparisons do not chain: write `a < b and b < c`".to_owned()
        }
        Some(Token::Fixed(";")) if after_value && closers.is_empty() => {
            "remove it: the last expression is the result, and has no `;`".to_owned()
        }
        Some(Token::Fixed(")" | "]")) if after_value && closers.is_empty() => {
            "remove it: no bracket is open here".to_owned()
        }
        None if allows("let") => "end with an expression, which is the result".to_owned(),
        _ if allows("if") && allows("(") && !after_value => "an expression belongs here".to_owned(),
        None if after_value => format!("add {closers}"),
        _ if after_value && closers.is_empty() => "put an operator, such as `*`, before it".into(),
        _ if after_value => format!("put {closers} or an operator before it"),
        _ => {
            let spell = |name: &&str| match *name {
                "name" => "a name".to_owned(),
                "quoted" => "quoted text".to_owned(),
                "integer" => "an integer".to_owned(),
                "real" => "a real number".to_owned(),
                fixed => format!("`{fixed}`"),
            };
            format!("expected {}", expected.iter().map(spell).join(" or "))
        }
    }
}
