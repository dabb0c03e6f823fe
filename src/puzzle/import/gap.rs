//! GAP's cycle files, as PuzzleGeometry writes them: `name:=(1,2,3)(4,5);` for each generator,
//! `Gen:=[names];` to pick them, and `ip:=[[positions], ...];` for identical pieces.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use itertools::Itertools;
use logos::Logos;
use rustc_hash::FxHashSet;

use super::{Statement, action, generator, goal};
use crate::error::Result;
use crate::puzzle::MAX_TOKENS;
use crate::source::{Fault, Source, Span};

#[derive(Clone, Copy, Debug, PartialEq, Logos)]
#[logos(skip r"\s+")]
#[logos(skip(r"#[^\r\n]*", allow_greedy = true))]
enum Token<'a> {
    #[regex("[0-9]+")]
    Number(&'a str),
    #[regex("[A-Za-z_][A-Za-z0-9_']*")]
    Name(&'a str),
    #[regex(r":=|[()\[\],;]")]
    Fixed(&'a str),
}

/// More than a source file can spell out, so only a list that repeats names reaches it.
const MAX_CHOSEN_POSITIONS: usize = 1 << 19;

/// Where each position that moves sends its token. Positions count from 0.
type Permutation = BTreeMap<usize, usize>;

type Parsed<T> = std::result::Result<T, Fault>;

#[derive(Default)]
struct Reader<'a> {
    /// What is still to be read, last token first. Text that is no token has none.
    pending: Vec<(Option<Token<'a>>, Span)>,
    /// The token that was looked at last.
    span: Span,
    permutations: IndexMap<&'a str, Permutation>,
    chosen: Option<Vec<(String, Permutation)>>,
    identical: Vec<Vec<usize>>,
    size: usize,
}

pub(super) fn read(source: &Source) -> Result<Vec<Statement>> {
    let tokens = Token::lexer(&source.text).spanned().map(|(token, range)| {
        (token.ok(), Span { start: range.start, end: source.text.ceil_char_boundary(range.end) })
    });
    let mut reader = Reader { pending: tokens.collect(), ..Reader::default() };
    reader.pending.reverse();
    reader.file().map_err(|fault| source.error(vec![fault]))
}

impl<'a> Reader<'a> {
    fn file(mut self) -> Parsed<Vec<Statement>> {
        while !self.pending.is_empty() {
            if !self.accept(";") {
                self.assignment()?;
            }
        }
        let all = self.permutations.iter().map(|(&name, moved)| (name.to_owned(), moved.clone()));
        let generators = self.chosen.take().unwrap_or_else(|| all.collect());
        if generators.is_empty() || self.size == 0 {
            let fault = Fault::new(self.span, "this file has no generators");
            return Err(fault.help("write each as `name:=(1,2,3)(4,5);`"));
        }
        let mut known: FxHashSet<_> = generators.iter().map(|(_, moved)| moved.clone()).collect();
        let mut statements = vec![goal(self.colours())];
        for (name, moved) in &generators {
            statements.push(as_move(name, moved));
            let inverse: Permutation = moved.iter().map(|(&from, &to)| (to, from)).collect();
            if known.insert(inverse.clone()) {
                statements.push(as_move(&format!("{name}_inv"), &inverse));
            }
        }
        Ok(statements)
    }

    /// Tokens count from 0 in order of position, and identical pieces share one.
    fn colours(&self) -> Vec<i64> {
        let mut leaders = (0..self.size).collect_vec();
        for group in &self.identical {
            let least = group.iter().copied().min().unwrap_or(0);
            group.iter().for_each(|&at| leaders[at] = least);
        }
        let distinct = leaders.iter().copied().sorted().dedup().collect_vec();
        leaders.iter().map(|at| distinct.partition_point(|other| other < at) as i64).collect()
    }

    fn assignment(&mut self) -> Parsed<()> {
        let Some(Token::Name(name)) = self.next() else { return self.expected("a name") };
        self.expect(":=")?;
        if name == "ip" {
            let mut seen = FxHashSet::default();
            self.identical =
                self.list("[", "]", |this| this.list("[", "]", |this| this.position(&mut seen)))?;
        } else if self.peek() == Some(Token::Fixed("[")) {
            let (mut number, mut positions) = (0, 0);
            self.chosen = Some(self.list("[", "]", |this| {
                number += 1;
                let chosen = this.chosen_generator(number)?;
                positions += chosen.1.len();
                if positions > MAX_CHOSEN_POSITIONS {
                    let fault = Fault::new(
                        this.span,
                        "these generators pass the limit of 2^19 moved positions",
                    );
                    return Err(fault.help("list each one once"));
                }
                Ok(chosen)
            })?);
        } else {
            let permutation = self.cycles()?;
            self.permutations.insert(name, permutation);
        }
        self.expect(";")
    }

    fn chosen_generator(&mut self, number: usize) -> Parsed<(String, Permutation)> {
        let Some(Token::Name(name)) = self.peek() else {
            return Ok((number.to_string(), self.cycles()?));
        };
        self.next();
        match self.permutations.get(name) {
            Some(permutation) => Ok((name.to_owned(), permutation.clone())),
            None => Err(Fault::new(self.span, format!("`{name}` is not defined above"))),
        }
    }

    fn cycles(&mut self) -> Parsed<Permutation> {
        let (mut permutation, mut seen) = (Permutation::new(), FxHashSet::default());
        loop {
            let cycle = self.list("(", ")", |this| this.position(&mut seen))?;
            let following = cycle.iter().copied().cycle().skip(1);
            permutation.extend(cycle.iter().copied().zip(following).filter(|(a, b)| a != b));
            if self.peek() != Some(Token::Fixed("(")) {
                return Ok(permutation);
            }
        }
    }

    fn position(&mut self, seen: &mut FxHashSet<usize>) -> Parsed<usize> {
        let Some(Token::Number(digits)) = self.next() else { return self.expected("a position") };
        let cause = match digits.parse() {
            Ok(0) => "GAP's positions start at 1",
            Ok(position @ ..=MAX_TOKENS) if seen.insert(position) => {
                self.size = self.size.max(position);
                return Ok(position - 1);
            }
            Ok(..=MAX_TOKENS) => "this position comes twice",
            _ => "this position is past the limit of 4,096 tokens",
        };
        Err(Fault::new(self.span, cause))
    }

    fn list<T>(
        &mut self,
        open: &str,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        self.expect(open)?;
        let mut items = Vec::new();
        while !self.accept(close) {
            items.push(item(self)?);
            if !self.accept(",") && self.peek() != Some(Token::Fixed(close)) {
                return self.expected(&format!("`,` or `{close}`"));
            }
        }
        Ok(items)
    }

    fn peek(&mut self) -> Option<Token<'a>> {
        let &(token, span) = self.pending.last()?;
        self.span = span;
        token
    }

    fn next(&mut self) -> Option<Token<'a>> {
        let token = self.peek();
        self.pending.pop();
        token
    }

    fn accept(&mut self, text: &str) -> bool {
        self.peek() == Some(Token::Fixed(text)) && self.next().is_some()
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.accept(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    fn expected<T>(&self, what: &str) -> Parsed<T> {
        let help = "only `name:=(1,2)(3,4);`, `Gen:=[names];` and `ip:=[[1],[2,3]];` are read";
        Err(Fault::new(self.span, format!("expected {what} in this GAP file")).help(help))
    }
}

fn as_move(name: &str, permutation: &Permutation) -> Statement {
    let (mut left, mut cycles) = (permutation.clone(), Vec::new());
    while let Some((_, start)) = left.pop_first() {
        cycles.push(action("cycle", std::iter::successors(Some(start), |at| left.remove(at))));
    }
    generator(name, cycles)
}
