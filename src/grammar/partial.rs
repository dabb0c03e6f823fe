//! Partial programs: the nodes of a top-down search.

use super::{Grammar, Rules};
use crate::syntax::{Expr, descend};

/// A program in which some nonterminals are still open. The leftmost is always expanded first, so
/// each derivation is reached once.
#[derive(
    Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub(crate) struct Partial {
    /// The size of its smallest completion.
    pub least_size: usize,
    /// The class that it started from.
    pub root: usize,
    /// The rules applied so far, each before those of its children.
    pub choices: Vec<usize>,
    /// The open classes, the leftmost last.
    open: Vec<usize>,
}

impl Partial {
    pub fn is_complete(&self) -> bool {
        self.open.is_empty()
    }
}

impl Rules {
    /// The bare start symbol, once for each type that it derives.
    pub fn starts(&self) -> impl DoubleEndedIterator<Item = Partial> {
        self.roots.iter().map(|&root| Partial {
            least_size: self.classes[root].least_size,
            root,
            choices: Vec::new(),
            open: vec![root],
        })
    }

    /// `partial` with each rule in its leftmost open place, if it then has a completion within
    /// `max_size`, and none in place of the others. A complete program has no expansions.
    pub fn expansions(
        &self,
        partial: &Partial,
        max_size: usize,
    ) -> impl DoubleEndedIterator<Item = Option<Partial>> {
        partial.open.split_last().into_iter().flat_map(move |(&class, rest)| {
            let others = partial.least_size - self.classes[class].least_size;
            self.classes[class].rules.iter().map(move |&number| {
                let rule = &self.rules[number];
                let least_size = others.saturating_add(self.least_size(rule));
                (least_size <= max_size).then(|| Partial {
                    least_size,
                    root: partial.root,
                    choices: [&partial.choices[..], &[number]].concat(),
                    open: rest.iter().chain(rule.children.iter().rev()).copied().collect(),
                })
            })
        })
    }

    /// `partial` with a hole in each open place, reading all that the place can: NEAR's neural
    /// relaxation. `Sketch::derived` takes it. `grammar` is the one that these rules came from.
    pub fn relaxation(&self, partial: &Partial, grammar: &Grammar) -> Expr {
        let hole =
            |class: usize| grammar.hole(self.classes[class].symbol, &self.classes[class].scope);
        self.assemble(partial.root, &mut partial.choices.iter(), &hole)
    }

    /// The complete program of `class` that these choices make.
    pub fn program(&self, class: usize, choices: &[usize]) -> Expr {
        self.assemble(class, &mut choices.iter(), &|_| unreachable!("the program is complete"))
    }

    fn assemble(
        &self,
        class: usize,
        choices: &mut std::slice::Iter<usize>,
        open: &impl Fn(usize) -> Expr,
    ) -> Expr {
        let Some(rule) = choices.next().map(|&number| &self.rules[number]) else {
            return open(class);
        };
        let children = rule.children.iter();
        let children = children.map(|&child| descend(|| self.assemble(child, choices, open)));
        rule.template.instantiate(&children.collect::<Vec<_>>())
    }
}
