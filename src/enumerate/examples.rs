//! Enumeration for the library's users: formulas from a test of their values.

use super::{BottomUp, Enumerator, Outputs, Probes};
use crate::check::Environment;
use crate::error::{Result, refuse};
use crate::grammar::Grammar;
use crate::graph::Scalar;
use crate::program::Program;
use crate::puzzle::check_size;

impl Grammar {
    /// The distinct formulas of `nonterminal`, up to `max_size`, whose column of values `accepts`
    /// takes, smallest first. A row of the table is a value of `len` from `lens`, and a value of
    /// `var1`, `var2`, … from each column of `variables`. Formulas whose values are not all
    /// integers strictly between -2^30 and 2^30 are not offered.
    ///
    /// ```
    /// let grammar = neurosketch::Grammar::load("thesis")?;
    /// let variables = [vec![1, 7, 4, 9], vec![5, 2, 4, 3]];
    /// let found = grammar.formulas("F", &[10; 4], &variables, 4, |values| values == [4, 5, 0, 6])?;
    /// assert_eq!(found[0].to_string(), "abs(var1 - var2)");
    /// # Ok::<(), neurosketch::Error>(())
    /// ```
    pub fn formulas(
        &self,
        nonterminal: &str,
        lens: &[usize],
        variables: &[Vec<i64>],
        max_size: usize,
        accepts: impl Fn(&[i32]) -> bool + Sync,
    ) -> Result<Vec<Program>> {
        let Some(start) = self.symbol(nonterminal) else {
            refuse!("the grammar has no nonterminal `{nonterminal}`");
        };
        if let Some(column) = variables.iter().find(|column| column.len() != lens.len()) {
            refuse!("a variable has {} values, but `len` has {}", column.len(), lens.len());
        }
        lens.iter().try_for_each(|&len| check_size(len))?;
        let probes = Probes::table(lens, variables);
        let mut bank = BottomUp::new(self, &Environment::new(Scalar::Int), start, &probes)?;
        let mut found = Vec::new();
        while bank.next_size(max_size).is_some() {
            while let Some(batch) = bank.next_batch() {
                let runs = bank.fold(&batch, Vec::new, |kept, handle, outputs| {
                    if matches!(outputs, Outputs::Narrow(column) if accepts(column)) {
                        kept.push(handle);
                    }
                });
                found.extend(runs.into_iter().flatten());
            }
        }
        found
            .into_iter()
            .map(|handle| Program::from_tree(&bank.expression(handle).into()))
            .collect()
    }
}
