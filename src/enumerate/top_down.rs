//! Top-down enumeration: a depth-first search over partial programs, with a growing bound on size.
//!
//! A partial program cannot run, so only whole ones are compared. It finds the same outputs at the
//! same sizes as bottom-up search, after trying far more programs.

use std::slice::Iter;

use rayon::prelude::*;

use super::seen::Seen;
use super::semantics::{Scratch, Semantics};
use super::{Enumerator, Handle, Outputs, Probes, Stage};
use crate::check::Environment;
use crate::error::Result;
use crate::grammar::{Census, Grammar, MAX_CHILDREN, Partial, Symbol};
use crate::syntax::{Expr, descend};

/// How many partial programs a batch visits.
const BATCH: usize = 1 << 13;

pub(crate) struct TopDown {
    semantics: Semantics,
    seen: Seen,
    /// By size, the distinct programs.
    found: Vec<Vec<Partial>>,
    /// The search's stack, for the last size in `found`.
    pending: Vec<Partial>,
    /// Whether the bound has held anything back, so that larger programs exist.
    was_bounded: bool,
    interpreted: u64,
}

impl TopDown {
    fn compute(&self, program: &Partial, scratch: &mut Scratch) {
        if !self.run_kernels(program.root, &mut program.choices.iter(), scratch) {
            let expression = self.semantics.rules.program(program.root, &program.choices);
            self.semantics.interpret(program.root, &expression, scratch);
        }
    }

    /// Computes the column of the subtree that `choices` go on with, if the lanes can.
    fn run_kernels(&self, class: usize, choices: &mut Iter<usize>, scratch: &mut Scratch) -> bool {
        let Semantics { rules, kernels, instructions, .. } = &self.semantics;
        let rule = *choices.next().expect("the program is complete");
        let (Some(kernel), children) = (&kernels[rule], &rules.rules[rule].children) else {
            return false;
        };
        scratch.prepare(self.semantics.width(class), children.len());
        let mut columns: [&[i32]; MAX_CHILDREN] = [&[]; MAX_CHILDREN];
        for ((&child, own), column) in children.iter().zip(&mut scratch.children).zip(&mut columns)
        {
            if !descend(|| self.run_kernels(child, choices, own)) {
                return false;
            }
            *column = &own.column;
        }
        kernel.run(*instructions, &columns, &mut scratch.registers, &mut scratch.column)
    }

    fn derivation(&self, handle: Handle) -> &Partial {
        &self.found[handle.size()][handle.ordinal as usize]
    }

    /// The handles of the programs of `size`, from the `first`.
    fn handles(&self, size: usize, first: usize) -> Vec<Handle> {
        let programs = self.found.get(size).map_or(&[][..], |all| &all[first..]).iter();
        programs.zip(first as u64..).map(|(one, at)| Handle::new(one.root, size, at)).collect()
    }
}

impl Enumerator for TopDown {
    fn new(
        grammar: &Grammar,
        environment: &Environment,
        start: Symbol,
        probes: &Probes,
    ) -> Result<Self> {
        let semantics = Semantics::new(grammar, environment, start, probes)?;
        let (found, pending) = (vec![Vec::new()], Vec::new());
        Ok(Self { semantics, seen: Seen::new(), found, pending, was_bounded: true, interpreted: 0 })
    }

    /// It runs out only on a grammar with no recursion.
    fn next_size(&mut self, max_size: usize) -> Option<Stage> {
        let size = Some(self.found.len()).filter(|&size| size <= max_size)?;
        while self.next_batch().is_some() {}
        std::mem::take(&mut self.was_bounded).then_some(())?;
        self.found.push(Vec::new());
        self.pending = self.semantics.rules.starts().rev().collect();
        let census = Census::new(self.semantics.rules.clone(), size);
        Some(Stage { size, combinations: census.map_or(u64::MAX, |all| all.count(size) as u64) })
    }

    fn next_batch(&mut self) -> Option<Vec<Handle>> {
        self.pending.last()?;
        let size = self.found.len() - 1;
        let mut complete = Vec::new();
        for _ in 0..BATCH {
            let Some(partial) = self.pending.pop() else { break };
            for expansion in self.semantics.rules.expansions(&partial, size).rev() {
                self.was_bounded |= expansion.is_none();
                self.pending.extend(expansion);
            }
            if partial.is_complete() && partial.least_size == size {
                complete.push(partial);
            }
        }
        let lacks_kernel = |&rule: &usize| self.semantics.kernels[rule].is_none();
        let slow = complete.iter().filter(|program| program.choices.iter().any(lacks_kernel));
        self.interpreted += slow.count() as u64;
        let hashes = complete.par_iter().map_init(Scratch::default, |scratch, program| {
            self.compute(program, scratch);
            self.semantics.hash(program.root, scratch)
        });
        let hashes: Vec<_> = hashes.collect();
        let first = self.found[size].len();
        let new = self.seen.extend(&hashes).into_iter();
        self.found[size].extend(new.map(|at| complete[at as usize].clone()));
        Some(self.handles(size, first))
    }

    fn interpreted(&self) -> u64 {
        self.interpreted
    }

    fn fold<State: Send>(
        &self,
        handles: &[Handle],
        start: impl Fn() -> State + Sync,
        step: impl Fn(&mut State, Handle, Outputs) + Sync,
    ) -> Vec<State> {
        let load = |handle, scratch: &mut _| self.compute(self.derivation(handle), scratch);
        self.semantics.fold(handles, load, start, step)
    }

    fn expression(&self, handle: Handle) -> Expr {
        self.semantics.rules.program(handle.class(), &self.derivation(handle).choices)
    }
}
