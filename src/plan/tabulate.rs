//! Turns shapes into tables, merges equal ones, and finds their symmetries.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{MAX_ARITY, Plan, Read, Shape, Term, function_values};
use crate::graph::{Binary, Id, Interval, Layout, Node, Type, Unary};
use crate::puzzle::Puzzle;

/// The values of a sketch's holes, then of the tabulated shapes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tables {
    pub layouts: Vec<Layout>,
    pub entries: Vec<i32>,
}

impl Tables {
    /// Adds a table, and returns its number.
    pub fn push(&mut self, arguments: Vec<Interval>, entries: &[i32]) -> usize {
        self.layouts.push(Layout { offset: self.entries.len(), arguments });
        self.entries.extend(entries);
        self.layouts.len() - 1
    }
}

/// Argument k becomes argument `self.0[k].at`, perhaps negated.
#[derive(Clone, Copy)]
pub(super) struct Symmetry([Read; MAX_ARITY]);

impl Plan {
    pub(super) fn tabulate(&mut self, puzzle: &Puzzle, tables: &mut Tables, room: usize) {
        let mut known = FxHashMap::default();
        let mut renumbered = Vec::new();
        let mut spent = 0;
        for mut shape in std::mem::take(&mut self.shapes) {
            let layout = Layout { offset: 0, arguments: self.domain_of(&shape, puzzle).inputs };
            let fits = layout.entries().saturating_add(spent) <= room;
            let mut number = self.shapes.len();
            if let Some(entries) = fits.then(|| self.values(shape.root, &layout, puzzle)).flatten()
            {
                spent += entries.len();
                number = *known.entry((shape.subject, entries.clone())).or_insert(number);
                if number == self.shapes.len() {
                    self.store(&mut shape, layout, &entries, tables);
                }
            } else {
                shape.range = self.range_of(&shape, puzzle);
                if room > 0 {
                    shape.symmetries =
                        self.difference_symmetries(&shape, &layout, puzzle).unwrap_or_default();
                }
                shape.layout = self.bare_hole(&shape).map(|hole| tables.layouts[hole].clone());
            }
            renumbered.push(number as u32);
            self.shapes.extend((number == self.shapes.len()).then_some(shape));
        }
        self.domain.holes.resize(tables.layouts.len(), Interval::ALL);
        for shape in &self.shapes {
            if let Node::Hole(number, ..) = self.graph[shape.root] {
                self.domain.holes[number as usize] = shape.range;
            }
        }
        let renumber =
            |term: &Term| self.canonical(Term { shape: renumbered[term.shape as usize], ..*term });
        self.sums = self.sums.iter().map(|sum| sum.iter().map(renumber).collect()).collect();
    }

    /// Makes the formula a look-up too, if it divides or rounds and its sums take few values.
    pub fn tabulate_formula(&mut self, puzzle: &Puzzle, tables: &mut Tables) {
        const MAX_ENTRIES: usize = 1 << 15;
        let layout = Layout { offset: 0, arguments: self.domain.inputs.clone() };
        let is_slow = |&id: &Id| {
            matches!(
                self.graph[id],
                Node::Binary(Binary::Divide | Binary::Remainder, _)
                    | Node::Unary(Unary::Round | Unary::Isqrt, _)
            )
        };
        let pays = layout.entries() <= MAX_ENTRIES
            && self.graph.reachable(&[self.formula]).iter().any(is_slow);
        if let Some(entries) = pays.then(|| self.values(self.formula, &layout, puzzle)).flatten() {
            self.compiled_formula =
                self.look_up(tables.push(layout.arguments, &entries), self.sums.len());
        }
    }

    fn look_up(&mut self, table: usize, arity: usize) -> Id {
        let inputs = (0..arity as u32).map(|at| self.graph.add(Node::Input(at))).collect();
        self.graph.add(Node::Hole(table as u32, Type::INT, inputs))
    }

    /// The symmetries of a shape too large for a table, if it reads only its two inputs' difference.
    fn difference_symmetries(
        &self,
        shape: &Shape,
        layout: &Layout,
        puzzle: &Puzzle,
    ) -> Option<Vec<Symmetry>> {
        let [tokens, _] = layout.arguments[..] else { return None };
        let is_input = |id: &Id| matches!(self.graph[*id], Node::Input(_));
        let reads_difference =
            self.graph.reachable(&[shape.root]).into_iter().all(|id| match &self.graph[id] {
                Node::Binary(Binary::Subtract, operands) if operands.iter().all(is_input) => true,
                node => !node.operands().iter().any(is_input),
            });
        let span = tokens.high - tokens.low;
        let differences =
            Layout { offset: 0, arguments: vec![Interval::new(-span, span), Interval::point(0)] };
        let values = reads_difference.then(|| self.values(shape.root, &differences, puzzle))??;
        let is_even = values.iter().eq(values.iter().rev());
        let laws = [(true, false, is_even), (false, true, is_even), (true, true, true)];
        let symmetry = |(swapped, negated, holds): (bool, bool, bool)| {
            let source = |k: usize| Read { at: u16::from((k == 0) == swapped), negated };
            (holds && (!negated || puzzle.is_signed()))
                .then(|| Symmetry(std::array::from_fn(source)))
        };
        Some(laws.into_iter().filter_map(symmetry).collect())
    }

    fn values(&self, root: Id, layout: &Layout, puzzle: &Puzzle) -> Option<Vec<i32>> {
        function_values(&self.graph, root, layout, puzzle.size)
    }

    fn store(&mut self, shape: &mut Shape, layout: Layout, entries: &[i32], tables: &mut Tables) {
        shape.symmetries = symmetries(&layout, entries);
        shape.range = Interval::around(entries.iter().map(|&entry| entry.into()));
        let number = tables.push(layout.arguments, entries);
        shape.layout = Some(tables.layouts[number].clone());
        shape.root = self.look_up(number, shape.arity);
    }

    /// The hole that a shape is, if it is nothing more.
    fn bare_hole(&self, shape: &Shape) -> Option<usize> {
        let Node::Hole(number, Type::INT, ref arguments) = self.graph[shape.root] else {
            return None;
        };
        let mut numbered = arguments.iter().zip(0..);
        numbered.all(|(&id, at)| self.graph[id] == Node::Input(at)).then_some(number as usize)
    }

    /// The least of the terms that a symmetry makes equal to `term`.
    pub(super) fn canonical(&self, term: Term) -> Term {
        let shape = self.shape(&term);
        let variant = |Symmetry(sources): &Symmetry| {
            let mut reads = term.reads;
            for (read, source) in reads.iter_mut().zip(&sources[..shape.arity]) {
                *read = term.reads[usize::from(source.at)];
                read.negated ^= source.negated;
            }
            Term { reads, ..term }
        };
        shape.symmetries.iter().map(variant).fold(term, Term::min)
    }
}

fn symmetries(layout: &Layout, entries: &[i32]) -> Vec<Symmetry> {
    let arity = layout.arguments.len();
    let can_negate = layout.arguments.iter().all(|range| range.low == -range.high);
    let signs = 0..if can_negate { 1 << arity } else { 1 };
    let candidates = (0..arity as u16).permutations(arity).cartesian_product(signs);
    let candidates = candidates.skip(1).map(|(order, signs): (Vec<u16>, u8)| {
        let source =
            |k: usize| Read { at: *order.get(k).unwrap_or(&0), negated: signs >> k & 1 == 1 };
        Symmetry(std::array::from_fn(source))
    });
    let holds = |Symmetry(sources): &Symmetry| {
        let mut own = entries.iter();
        let agrees = |point: &[i64]| {
            let image =
                |source: &Read| point[usize::from(source.at)] * if source.negated { -1 } else { 1 };
            (own.next() == Some(&entries[layout.index(sources[..arity].iter().map(image))]))
                .then_some(())
        };
        layout.try_for_each_point(agrees).is_some()
    };
    candidates.filter(holds).collect()
}
