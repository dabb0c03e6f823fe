//! From a grammar as it is written to a checked one.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::written::{self, Item, Piece, Word};
use super::{Alternative, Grammar, MAX_CHILDREN, Nonterminal, Rules, Sort, Symbol};
use crate::check::Environment;
use crate::error::{Result, closest};
use crate::source::{Fault, MAX_FAULTS, Source, Span};
use crate::syntax::{Expr, Kind, Name, Token, language, lex, parse};

/// The most operators and leaves in all alternatives, with ranges written out.
const MAX_PARTS: usize = 100_000;
const MAX_NONTERMINALS: usize = 1000;

/// Without an `environment`, alternatives that read unknown names are left for later.
pub(super) fn read(source: Source, environment: Option<&Environment>) -> Result<Grammar> {
    let mut faults = Vec::new();
    let Some(declared) = written::parse_file(&source.text, &mut faults) else {
        return Err(source.error(faults));
    };
    let mut reader = Reader { text: &source.text, symbols: FxHashMap::default(), faults, parts: 0 };
    let start = reader.declare(&declared);
    let nonterminals = declared.iter().map(|one| reader.nonterminal(one)).collect_vec();
    let mut faults = reader.faults;
    let nonterminals: Option<Vec<_>> = nonterminals.into_iter().collect();
    let Some((nonterminals, start)) = nonterminals.zip(start) else {
        return Err(source.error(faults));
    };
    let grammar = Grammar { nonterminals, start, source };
    faults.extend(grammar.type_faults(environment));
    if faults.is_empty() {
        faults.extend(grammar.endless_nonterminals());
    }
    if let Some(environment) = environment.filter(|_| faults.is_empty())
        && Rules::of_programs(&grammar, environment)?.roots.is_empty()
    {
        let message = "every program of this grammar reads a variable that no map binds";
        let help = r#"bind it, as in `"sum" "(" "map" "(" F "," "state" ")" ")"`"#;
        faults.push(Fault::new(grammar[start].span, message).help(help));
    }
    grammar.source.clone().unless(faults, Some(grammar))
}

struct Reader<'a> {
    text: &'a str,
    symbols: FxHashMap<&'a str, Symbol>,
    faults: Vec<Fault>,
    parts: usize,
}

impl<'a> Reader<'a> {
    /// Numbers the nonterminals, and finds the start: the `pub` one, else the first.
    fn declare(&mut self, declared: &[written::Nonterminal<'a>]) -> Option<Symbol> {
        for (number, written::Nonterminal { name, .. }) in declared.iter().enumerate() {
            if *self.symbols.entry(name.text).or_insert(Symbol(number)) != Symbol(number) {
                let message = format!("`{}` is declared twice", name.text);
                self.fault::<()>(name.span, message, "put all its alternatives in one list");
            }
        }
        for extra in declared.iter().filter(|one| one.is_public).skip(1) {
            let help = "only the start, which derives whole programs, is `pub`";
            self.fault::<()>(extra.name.span, "this is a second `pub` nonterminal", help);
        }
        if let Some(extra) = declared.get(MAX_NONTERMINALS) {
            let message = format!("a grammar has at most {MAX_NONTERMINALS} nonterminals");
            return self.fault(extra.name.span, message, "merge some");
        }
        if declared.is_empty() {
            let help = r#"start with one such as `pub I: Int = { "len", I "+" I };`"#;
            return self.fault(Span::default(), "the grammar has no nonterminals", help);
        }
        Some(Symbol(declared.iter().position(|one| one.is_public).unwrap_or(0)))
    }

    fn nonterminal(&mut self, written: &written::Nonterminal<'a>) -> Option<Nonterminal> {
        let written::Nonterminal { attributes, name, sort, alternatives, .. } = written;
        for attribute in attributes.iter().filter(|attribute| attribute.text != "neural") {
            let message = format!("there is no attribute `{}`", attribute.text);
            self.fault::<()>(attribute.span, message, "the only one is `#[neural]`");
        }
        let alternatives = alternatives.iter().flatten();
        let alternatives = alternatives.filter_map(|one| self.expand(one)).concat();
        Some(Nonterminal {
            name: name.text.into(),
            sort: self.sort(*sort)?,
            is_neural: !attributes.is_empty(),
            span: name.span,
            alternatives,
        })
    }

    fn sort(&mut self, word: Word) -> Option<Sort> {
        if let Some(&(_, sort)) = Sort::ALL.iter().find(|(name, _)| *name == word.text) {
            return Some(sort);
        }
        let help = match closest(word.text, Sort::ALL.map(|(name, _)| name)) {
            Some(suggestion) => format!("did you mean `{suggestion}`?"),
            None => "the types are `Int`, `Real`, `Bool` and `Vec`".to_owned(),
        };
        self.fault(word.span, format!("there is no type `{}`", word.text), help)
    }

    /// One alternative for each choice of an integer from each range.
    fn expand(&mut self, written: &written::Alternative<'a>) -> Option<Vec<Alternative>> {
        let items = &written.items;
        let span = Span { start: items[0].span.start, end: items[items.len() - 1].span.end };
        let children = items.iter().filter_map(|item| match item.piece {
            Piece::Nonterminal(name) => Some(self.resolve(name, item.span)),
            _ => None,
        });
        let children: Vec<Symbol> = children.collect_vec().into_iter().collect::<Option<_>>()?;
        if children.len() > MAX_CHILDREN {
            let message = format!("an alternative has at most {MAX_CHILDREN} nonterminals");
            return self.fault(span, message, "give a part of it a nonterminal of its own");
        }
        let mut ranges = Vec::new();
        for item in items {
            match &item.piece {
                Piece::Range(range) if range.is_empty() => {
                    return self.fault(
                        item.span,
                        "this range is empty",
                        "write it as `low..=high`",
                    );
                }
                Piece::Range(range) => ranges.push(range.clone()),
                _ => {}
            }
        }
        let spelling = self.spell(written);
        let choices = ranges.into_iter().multi_cartesian_product();
        let alternatives = choices.map(|integers| {
            let (template, cost) = match &written.action {
                Some(action) => (self.action(items, action, &integers)?, 1),
                None => {
                    let template = self.phrase(items, span, &integers)?;
                    let cost = template.size() - children.len();
                    (template, cost)
                }
            };
            self.count(template.size().max(items.len()), span)?;
            Some(Alternative {
                template,
                children: children.clone(),
                cost,
                spelling: spelling.clone(),
            })
        });
        alternatives.collect()
    }

    fn count(&mut self, parts: usize, span: Span) -> Option<()> {
        let before = self.parts;
        self.parts += parts;
        if before <= MAX_PARTS && self.parts > MAX_PARTS {
            let message = "with its ranges written out, the grammar passes the limit of \
                           100,000 operators and leaves";
            return self.fault(span, message, "use a shorter range");
        }
        (self.parts <= MAX_PARTS).then_some(())
    }

    fn resolve(&mut self, name: &str, span: Span) -> Option<Symbol> {
        if let Some(&symbol) = self.symbols.get(name) {
            return Some(symbol);
        }
        let known = self.symbols.keys().copied().filter(|_| self.faults.len() < MAX_FAULTS);
        // Any letter is one slip away from any other.
        let known = known.filter(|other| name.len() > 1 || other.eq_ignore_ascii_case(name));
        let help = match closest(name, known) {
            Some(suggestion) => format!("did you mean `{suggestion}`?"),
            None if name.starts_with(char::is_lowercase) => {
                format!("a terminal stands in quotes: `\"{name}\"`")
            }
            None => format!("declare it: `{name}: Int = {{ … }};`"),
        };
        self.fault(span, format!("there is no nonterminal `{name}`"), help)
    }

    /// Parses the terminals as an expression, with a slot for each nonterminal.
    fn phrase(&mut self, items: &[Item<'a>], span: Span, integers: &[i64]) -> Option<Expr> {
        let (mut lexemes, mut faults) = (Vec::new(), Vec::new());
        let (mut slots, mut integers) = (0.., integers.iter());
        for &Item { ref piece, span: Span { start, end }, .. } in items {
            match *piece {
                Piece::Nonterminal(_) => lexemes.push((start, Token::Slot(slots.next()?), end)),
                Piece::Range(_) => lexemes.push((start, Token::Int(*integers.next()?), end)),
                Piece::Terminal(text) => {
                    let (offset, known) = (start + 1, faults.len());
                    let inside = lex(text, &[], &mut faults).into_iter();
                    lexemes.extend(inside.map(|(from, one, to)| (from + offset, one, to + offset)));
                    for Fault { span, .. } in &mut faults[known..] {
                        *span = Span { start: span.start + offset, end: span.end + offset };
                    }
                }
            }
        }
        if lexemes.is_empty() && faults.is_empty() {
            return self.fault(span, "this alternative is empty", "spell an expression");
        }
        let tree = parse(lexemes, &mut faults, |faults, lexemes| {
            language::ProgramParser::new().parse(faults, lexemes)
        });
        if !faults.is_empty() {
            self.faults.append(&mut faults);
            return None;
        }
        match tree? {
            tree if tree.definitions.is_empty() => Some(tree.result),
            _ => self.fault(span, "an alternative cannot define names", "use an action: `… => …`"),
        }
    }

    /// The action, with a slot or an integer for each label.
    fn action(&mut self, items: &[Item], action: &Expr, integers: &[i64]) -> Option<Expr> {
        let (mut slots, mut integers) = (0.., integers.iter());
        let mut meanings: Vec<(Name, Expr)> = Vec::new();
        let known = self.faults.len();
        for item in items {
            let meaning = match item.piece {
                Piece::Nonterminal(_) => Expr::leaf(Kind::Slot(slots.next()?)),
                Piece::Range(_) => Expr::int(*integers.next()?),
                Piece::Terminal(_) => continue,
            };
            let Some(Word { text, span }) = item.label else {
                let help = format!("name it: `<x:{}>`", self.quote(item.span));
                self.fault::<()>(item.span, "the action has no name for this", help);
                continue;
            };
            if meanings.iter().any(|(name, _)| &**name == text) {
                self.fault::<()>(span, format!("`{text}` names two things"), "rename one");
            } else if !action.reads(text) {
                self.fault::<()>(
                    span,
                    format!("the action never uses `{text}`"),
                    "use or remove it",
                );
            }
            meanings.push((text.into(), meaning));
        }
        action.substitute(&meanings).filter(|_| self.faults.len() == known)
    }

    fn spell(&self, written: &written::Alternative) -> Name {
        let mut items = written.items.iter().map(|item| match item.label {
            Some(label) => format!("<{}:{}>", label.text, self.quote(item.span)),
            None => self.quote(item.span).to_owned(),
        });
        let action = written.action.as_ref().map(|action| format!(" => {action}"));
        (items.join(" ") + &action.unwrap_or_default()).into()
    }

    fn quote(&self, span: Span) -> &'a str {
        &self.text[span.start..span.end]
    }

    fn fault<T>(
        &mut self,
        span: Span,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Option<T> {
        self.faults.push(Fault::new(span, message).help(help));
        None
    }
}
