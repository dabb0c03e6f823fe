//! The greatest value of a sum of small tables, over the ways to give tokens to a few positions.
//!
//! This is depth-first branch and bound, guided by mini-bucket elimination (Kask and Dechter, 2001).
//! Elimination forgets that distant positions hold different tokens, so it gives a bound; the search
//! remembers, so if it ends it gives the maximum. In general that is as hard as finding a longest
//! tour, and a search that runs out of work returns the bound.

use itertools::Itertools;

/// The value of an assignment that cannot occur. Sums are clamped to it.
pub(super) const IMPOSSIBLE: i64 = -(1 << 60);

/// The most entries that eliminating all the variables may visit.
const ELIMINATION_WORK: usize = 12_000_000;

/// A function of some variables. The last varies fastest.
pub(super) struct Table {
    pub scope: Vec<usize>,
    pub values: Vec<i64>,
}

/// The tokens that variables take, as numbers from 0.
pub(super) struct Supply {
    /// Each token's kind. A token and its flipped self are of one kind.
    pub kinds: Vec<usize>,
    /// How many tokens of each kind there are.
    pub counts: Vec<usize>,
}

pub(super) struct Maximum {
    /// At least the floor that was asked for, and at least the maximum.
    pub bound: i64,
    /// The best assignment found, if any beats the floor.
    pub tokens: Option<Vec<usize>>,
}

impl Table {
    /// Adds its value for each token of `variable`, given the other variables.
    fn add_row(&self, variable: usize, tokens: &[usize], row: &mut [i64]) {
        let (start, stride) = self.locate(variable, tokens, row.len());
        for (total, value) in row.iter_mut().zip(self.values[start..].iter().step_by(stride)) {
            *total = (*total + value).max(IMPOSSIBLE);
        }
    }

    fn locate(&self, variable: usize, tokens: &[usize], choices: usize) -> (usize, usize) {
        self.scope.iter().fold((0, 0), |(start, stride), &own| match own == variable {
            true => (start * choices, 1),
            false => (start * choices + tokens[own], stride * choices),
        })
    }
}

/// What is settled when one variable gets its token.
#[derive(Default)]
struct Bucket {
    variable: usize,
    /// The tables in which it is the last variable to get one.
    tables: Vec<usize>,
    /// The tables that bound these until then.
    bounds: Vec<usize>,
}

struct Search<'a> {
    supply: &'a Supply,
    tables: Vec<Table>,
    buckets: Vec<Bucket>,
    tokens: Vec<usize>,
    left: Vec<usize>,
    best: Maximum,
    work: &'a mut usize,
}

/// Maximises the sum of `tables` over `variables` variables, spending from `work`. Values up to
/// `floor` are of no interest.
pub(super) fn maximise(
    tables: Vec<Table>,
    variables: usize,
    supply: &Supply,
    floor: i64,
    work: &mut usize,
) -> Maximum {
    let (tokens, left) = (vec![0; variables], supply.counts.clone());
    let best = Maximum { bound: floor, tokens: None };
    let mut search = Search { supply, tables, buckets: Vec::new(), tokens, left, best, work };
    let bound = search.eliminate_all();
    // One hard move must leave work for the others.
    let reserve = *search.work - *search.work / 3;
    *search.work -= reserve;
    if bound > floor && !search.extend(variables, bound) {
        search.best.bound = bound;
    }
    *search.work += reserve;
    search.best
}

impl Search<'_> {
    /// Fills the buckets, and returns a bound on the whole sum.
    fn eliminate_all(&mut self) -> i64 {
        let (variables, choices) = (self.tokens.len(), self.supply.kinds.len());
        let room = (ELIMINATION_WORK / variables.max(1)).max(1);
        let max_scope = room.ilog(choices.max(2)).min(4) as usize;
        let mut open = (0..self.tables.len()).collect_vec();
        let mut remaining = (0..variables).collect_vec();
        while let Some(at) = self.least_connected(&remaining, &open) {
            let variable = remaining.swap_remove(at);
            let reads = |&mut table: &mut usize| self.tables[table].scope.contains(&variable);
            let mut tables = open.extract_if(.., reads).collect_vec();
            tables.sort_by_key(|&table| std::cmp::Reverse(self.tables[table].scope.len()));
            let mut groups: Vec<(Vec<usize>, Vec<usize>)> = Vec::new();
            for &table in &tables {
                let own = &self.tables[table].scope;
                let joined =
                    |scope: &[usize]| scope.iter().chain(own).copied().unique().collect_vec();
                let fits = |scope: &[usize]| joined(scope).len() <= max_scope.max(scope.len());
                match groups.iter_mut().find(|(scope, _)| fits(scope)) {
                    Some((scope, members)) => {
                        *scope = joined(scope);
                        members.push(table);
                    }
                    None => groups.push((own.clone(), vec![table])),
                }
            }
            let eliminate =
                |(scope, members): (_, Vec<_>)| self.eliminate(variable, scope, &members);
            let bounds = groups.into_iter().map(eliminate).collect_vec();
            open.extend(&bounds);
            self.buckets.push(Bucket { variable, tables, bounds });
        }
        open.iter().fold(0, |total, &table| (total + self.tables[table].values[0]).max(IMPOSSIBLE))
    }

    fn least_connected(&self, remaining: &[usize], open: &[usize]) -> Option<usize> {
        let mut neighbours = vec![Vec::<usize>::new(); self.tokens.len()];
        for scope in open.iter().map(|&table| &self.tables[table].scope) {
            scope.iter().for_each(|&variable| neighbours[variable].extend(scope));
        }
        let count = |&variable: &usize| {
            neighbours[variable].iter().copied().sorted_unstable().dedup().count()
        };
        remaining.iter().position_min_by_key(count)
    }

    /// Adds the table of the greatest sum of `members` over the tokens of `variable`.
    fn eliminate(&mut self, variable: usize, mut scope: Vec<usize>, members: &[usize]) -> usize {
        scope.retain(|&other| other != variable);
        let Supply { kinds, counts } = self.supply;
        let entries = kinds.len().pow(scope.len() as u32);
        *self.work = self.work.saturating_sub(entries * kinds.len() * members.len());
        let mut row = vec![0; kinds.len()];
        let value = |mut entry: usize| {
            for &other in scope.iter().rev() {
                (self.tokens[other], entry) = (entry % kinds.len(), entry / kinds.len());
            }
            row.fill(0);
            members
                .iter()
                .for_each(|&at| self.tables[at].add_row(variable, &self.tokens, &mut row));
            for token in scope.iter().map(|&other| self.tokens[other]) {
                // Flipped tokens lie opposite each other.
                for same in [token, kinds.len() - 1 - token] {
                    if kinds[same] == kinds[token] && counts[kinds[token]] <= 1 {
                        row[same] = IMPOSSIBLE;
                    }
                }
            }
            row.iter().copied().max().unwrap_or(IMPOSSIBLE)
        };
        let values = (0..entries).map(value).collect();
        self.tables.push(Table { scope, values });
        self.tables.len() - 1
    }

    /// Gives tokens to the variables of the first `open` buckets, last first, where no completion
    /// exceeds `bound`. Returns false if the work ran out.
    fn extend(&mut self, open: usize, bound: i64) -> bool {
        let Some(next) = open.checked_sub(1) else {
            self.best = Maximum { bound, tokens: Some(self.tokens.clone()) };
            return true;
        };
        let (Bucket { variable, tables, bounds }, kinds) =
            (&self.buckets[next], &self.supply.kinds);
        let variable = *variable;
        let Some(left) = self.work.checked_sub((kinds.len() + 8) * (tables.len() + 4)) else {
            return false;
        };
        *self.work = left;
        let promised = bounds.iter().map(|&table| {
            let table = &self.tables[table];
            table.values[table.locate(variable, &self.tokens, kinds.len()).0]
        });
        let mut row = vec![bound - promised.sum::<i64>(); kinds.len()];
        tables.iter().for_each(|&at| self.tables[at].add_row(variable, &self.tokens, &mut row));
        let is_open = |&token: &usize| row[token] > self.best.bound && self.left[kinds[token]] > 0;
        for token in (0..kinds.len()).filter(is_open).sorted_by_key(|&token| -row[token]) {
            if row[token] <= self.best.bound {
                break;
            }
            self.tokens[variable] = token;
            self.left[kinds[token]] -= 1;
            let is_whole = crate::syntax::descend(|| self.extend(next, row[token]));
            self.left[kinds[token]] += 1;
            if !is_whole {
                return false;
            }
        }
        true
    }
}
