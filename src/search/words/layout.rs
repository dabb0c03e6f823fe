//! Gives each term of a plan its lanes.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::lower::Form;
use super::shuffles::Share;
use crate::graph::Binary;
use crate::plan::{Difference, Origin, Plan, Subject, Term};
use crate::puzzle::Puzzle;

/// The most vectors of terms that are evaluated for every child, past which laying them out is slow.
const MAX_WHOLE_VECTORS: usize = 4096;

/// Vectors are numbered from the start of the machine's memory.
pub(super) struct LaneLayout<'a> {
    plan: &'a Plan,
    puzzle: &'a Puzzle,
    lanes: usize,
    /// The vectors in a row, which has a lane for each move and then one for the state itself.
    pub columns: usize,
    pub sums: Vec<Parts>,
    /// By shape.
    listings: Vec<Listing>,
    /// The first vector after the terms.
    pub end: usize,
}

/// How one sum is computed.
pub(super) struct Parts {
    /// Each move's difference to the terms that read tokens, unless they are among `whole`.
    pub differences: Option<Vec<Difference>>,
    /// The terms that are evaluated for every child.
    pub whole: Vec<Term>,
}

/// The terms of one shape, in the order of their lanes.
#[derive(Clone, Default)]
struct Listing {
    first_vector: usize,
    /// Terms of the parent's tokens, which take a lane each.
    shared: IndexSet<Term, FxBuildHasher>,
    /// Terms that take a row each.
    whole: IndexSet<Term, FxBuildHasher>,
}

impl Parts {
    fn new(plan: &Plan, sum: usize, puzzle: &Puzzle, evaluates_places: bool) -> Self {
        let (terms, moves) = (&plan.sums[sum], puzzle.moves.len());
        let reads_tokens = |term: &Term| plan.shape(term).subject == Subject::Tokens;
        // Moves that change more terms than this change about all of them.
        let budget = moves * terms.len().clamp(32, 128);
        let is_incremental = plan.folds[sum] == Binary::Add && terms.iter().any(reads_tokens);
        let chained = is_incremental.then(|| plan.differences(terms, puzzle, true, budget));
        let differences = chained.flatten().map(|chained| {
            // Adding up along chains costs as much as this many terms a move.
            let budget = chained.iter().map(|one| one.terms.len() + 5).sum();
            let has_chains = chained.iter().any(|one| one.origin == Origin::Sibling);
            let direct = has_chains.then(|| plan.differences(terms, puzzle, false, budget));
            direct.flatten().unwrap_or(chained)
        });
        let is_whole =
            |term: &Term| if reads_tokens(term) { differences.is_none() } else { evaluates_places };
        Self { whole: terms.iter().copied().filter(is_whole).collect(), differences }
    }
}

impl<'a> LaneLayout<'a> {
    /// With `evaluates_places`, each token's row of places comes first in memory. Nothing if the
    /// vectors are too many, or most of their lanes would be idle.
    pub fn new(
        plan: &'a Plan,
        puzzle: &'a Puzzle,
        lanes: usize,
        evaluates_places: bool,
    ) -> Option<Self> {
        let columns = (puzzle.moves.len() + 1).div_ceil(lanes);
        let parts = |sum| Parts::new(plan, sum, puzzle, evaluates_places);
        let sums = (0..plan.sums.len()).map(parts).collect_vec();
        let whole_vectors: usize = sums.iter().map(|parts| parts.whole.len() * columns).sum();
        let start = if evaluates_places { puzzle.size * columns } else { 0 };
        if whole_vectors.max(start) > MAX_WHOLE_VECTORS {
            return None;
        }
        let mut layout =
            Self { plan, puzzle, lanes, columns, sums, listings: Vec::new(), end: start };
        layout.listings = layout.list();
        let mut terms = 0;
        for listing in &mut layout.listings {
            listing.first_vector = layout.end;
            layout.end += listing.shared.len().div_ceil(lanes) + listing.whole.len() * columns;
            terms += listing.shared.len() + listing.whole.len() * puzzle.moves.len();
        }
        (layout.end - start <= 8 + terms / 6).then_some(layout)
    }

    /// Lists the parent's terms, then each move's first new term, then each one's second, and so
    /// on. Neighbouring moves thus read neighbouring lanes.
    fn list(&self) -> Vec<Listing> {
        let mut listings = vec![Listing::default(); self.plan.shapes.len()];
        for (sum, Parts { differences, whole }) in self.sums.iter().enumerate() {
            whole.iter().for_each(|&term| _ = listings[term.shape as usize].whole.insert(term));
            let Some(differences) = differences else { continue };
            for &term in self.parent_terms(sum) {
                listings[term.shape as usize].shared.insert(term);
            }
            let is_new = |term: &Term| !listings[term.shape as usize].shared.contains(term);
            let ranked = differences.iter().flat_map(|difference| {
                difference.terms.iter().map(|&(term, _)| term).filter(is_new).enumerate()
            });
            for (_, term) in ranked.sorted_by_key(|&(rank, _)| rank) {
                listings[term.shape as usize].shared.insert(term);
            }
        }
        listings
    }

    fn parent_terms(&self, sum: usize) -> impl Iterator<Item = &Term> {
        self.plan.sums[sum].iter().filter(|term| self.plan.shape(term).subject == Subject::Tokens)
    }

    /// The vectors that hold a shape's terms.
    pub fn vectors(&self, shape: usize) -> std::ops::Range<usize> {
        let next = self.listings.get(shape + 1).map(|next| next.first_vector);
        self.listings[shape].first_vector..next.unwrap_or(self.end)
    }

    fn first_whole_vector(&self, listing: &Listing) -> usize {
        listing.first_vector + listing.shared.len().div_ceil(self.lanes)
    }

    /// The first vector of a whole term's row.
    pub fn row(&self, term: &Term) -> usize {
        let listing = &self.listings[term.shape as usize];
        let number = listing.whole.get_index_of(term).expect("it was listed");
        self.first_whole_vector(listing) + number * self.columns
    }

    /// Where the terms in one of a shape's vectors find a weighted sum of their arguments.
    pub fn arguments(&self, shape: usize, vector: usize, form: &Form) -> Vec<Share> {
        let Self { plan, lanes, columns, .. } = *self;
        let (listing, moves) = (&self.listings[shape], &self.puzzle.moves);
        let mut shares = Vec::with_capacity(lanes * form.len());
        for lane in 0..lanes {
            let (term, child) = match vector.checked_sub(self.first_whole_vector(listing)) {
                Some(at) => (listing.whole.get_index(at / columns), at % columns * lanes + lane),
                None => {
                    let number = (vector - listing.first_vector) * lanes + lane;
                    (listing.shared.get_index(number), moves.len())
                }
            };
            let Some(term) = term.filter(|_| child <= moves.len()) else { break };
            shares.extend(form.iter().map(|&(argument, weight)| {
                let read = plan.reads(term)[argument];
                let change = || moves.get(child)?.change_at(read.at);
                let (source, negated) = match plan.shapes[shape].subject {
                    Subject::Places => (usize::from(read.at) * columns * lanes + child, false),
                    Subject::Tokens => change().map_or((read.at.into(), read.negated), |change| {
                        (change.from.into(), change.negated ^ read.negated)
                    }),
                };
                Share { lane, source, weight: if negated { weight.wrapping_neg() } else { weight } }
            }));
        }
        shares
    }

    fn share(&self, lane: usize, term: &Term, weight: i64) -> Share {
        let Listing { first_vector, shared, .. } = &self.listings[term.shape as usize];
        let source = first_vector * self.lanes + shared.get_index_of(term).expect("it was listed");
        Share { lane, source, weight }
    }

    /// Lanes that add up to the parent's terms.
    pub fn parent(&self, sum: usize) -> Vec<Share> {
        let terms = self.parent_terms(sum).enumerate();
        terms.map(|(at, term)| self.share(at % self.lanes, term, 1)).collect()
    }

    /// What the moves of one column add to their origins.
    pub fn changes(&self, differences: &[Difference], column: usize) -> Vec<Share> {
        let own = differences.iter().skip(column * self.lanes).take(self.lanes).enumerate();
        let shares = own.flat_map(|(lane, difference)| {
            difference.terms.iter().map(move |(term, weight)| self.share(lane, term, *weight))
        });
        shares.collect()
    }
}
