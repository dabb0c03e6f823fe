//! The `.puzzle` language: text becomes statements, statements become rules for every size, and
//! rules become the moves and goals of one size.

mod actions;
mod evaluate;
mod instantiate;
mod rules;
mod sizes;
mod statement;

pub(crate) use actions::Verb;
pub(crate) use rules::{GoalRule, LabelPart, MoveRule, Rules};
pub(crate) use statement::{Action, Goal, Label, MoveStatement, Statement, Variable};

use crate::error::Result;
use crate::source::Source;
use crate::syntax::{self, Token, language, lex};

const KEYWORDS: [&str; 3] = ["for", "in", "cost"];

/// These are keywords only where a statement starts, so that an expression can read `goal`.
const STATEMENTS: [&str; 5] = ["param", "require", "circular", "goal", "move"];

pub(super) fn parse(source: &Source) -> Result<Vec<Statement>> {
    let mut faults = Vec::new();
    let mut lexemes = lex(&source.text, &KEYWORDS, &mut faults);
    let mut starts_statement = true;
    for (_, token, _) in &mut lexemes {
        match *token {
            Token::Name(word) if starts_statement && STATEMENTS.contains(&word) => {
                *token = Token::Fixed(word);
            }
            _ => {}
        }
        starts_statement = *token == Token::Fixed(";");
    }
    let statements = syntax::parse(lexemes, &mut faults, |faults, lexemes| {
        language::PuzzleFileParser::new().parse(faults, lexemes)
    });
    source.unless(faults, statements)
}
