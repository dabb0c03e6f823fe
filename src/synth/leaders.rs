//! The best few candidates so far.

use std::cmp::Ordering;
use std::num::NonZeroU64;

use serde::{Deserialize, Serialize};

use crate::program::Program;

/// At most this many programs that tie with a leader are kept beside it.
const MAX_VARIANTS: usize = 3;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Candidate {
    pub program: Program,
    pub loss: f64,
    /// In its grammar, where a user's operator counts as 1.
    pub size: usize,
}

impl Candidate {
    /// Ties break by size, then by text.
    pub fn rank(&self, other: &Self) -> Ordering {
        let text = || self.program.source.text.cmp(&other.program.source.text);
        self.loss.total_cmp(&other.loss).then(self.size.cmp(&other.size)).then_with(text)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Leader {
    pub candidate: Candidate,
    /// The number of the sketch that it fills.
    sketch: usize,
    /// Names the candidate's behaviour on the loss's inputs, where that is known.
    pub class: Option<NonZeroU64>,
    /// Programs of that class that differ on larger inputs, such as `10` for `len`.
    pub variants: Vec<Candidate>,
    /// Name the behaviours on larger inputs that the candidate and its variants have.
    pub signatures: Vec<u64>,
}

impl Leader {
    pub fn has_room(&self) -> bool {
        self.variants.len() < MAX_VARIANTS
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Leaders {
    capacity: usize,
    /// The number of the sketch in hand.
    sketch: usize,
    /// Best first.
    pub entries: Vec<Leader>,
}

impl Leaders {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, sketch: 0, entries: Vec::new() }
    }

    /// A class means nothing outside its own sketch.
    pub fn start_sketch(&mut self) {
        self.sketch += 1;
        self.entries.iter_mut().for_each(|leader| leader.class = None);
    }

    /// The leaders that one search would have had after all these shards' candidates.
    pub fn merged<'a>(capacity: usize, shards: impl Iterator<Item = &'a Self>) -> Self {
        let mut entries: Vec<&Leader> = shards.flat_map(|one| &one.entries).collect();
        // Two sketches can give one program, and then the earlier one's stays.
        entries.sort_by(|a, b| a.candidate.rank(&b.candidate).then(a.sketch.cmp(&b.sketch)));
        entries.dedup_by(|a, b| a.candidate.rank(&b.candidate).is_eq());
        Self {
            entries: entries.into_iter().take(capacity).cloned().collect(),
            ..Self::new(capacity)
        }
    }

    /// Whether a shard with these leaders may have dropped one that belongs among `all`.
    pub fn may_lack_some_of(&self, all: &Self) -> bool {
        let is_short = |own: &Candidate| all.last().is_none_or(|last| own.rank(last).is_lt());
        self.capacity < all.capacity && self.last().is_some_and(is_short)
    }

    /// The one that a newcomer must beat, once there is no room.
    fn last(&self) -> Option<&Candidate> {
        self.entries.get(self.capacity - 1).map(|last| &last.candidate)
    }

    /// The loss that a newcomer must not exceed.
    pub fn cutoff(&self) -> f64 {
        self.last().map_or(f64::INFINITY, |last| last.loss)
    }

    /// Whether a candidate of this loss and size could get in.
    pub fn could_admit(&self, loss: f64, size: usize) -> bool {
        !loss.is_nan() && self.last().is_none_or(|last| (loss, size) <= (last.loss, last.size))
    }

    pub fn offer(&mut self, candidate: Candidate, class: Option<NonZeroU64>) {
        if let Err(at) = self.entries.binary_search_by(|entry| entry.candidate.rank(&candidate)) {
            self.entries.insert(
                at,
                Leader {
                    candidate,
                    sketch: self.sketch,
                    class,
                    variants: Vec::new(),
                    signatures: Vec::new(),
                },
            );
            self.entries.truncate(self.capacity);
        }
    }

    /// `offer`, but of two with exactly the same loss only the better-ranked stays.
    pub fn offer_unless_tied(&mut self, candidate: Candidate) {
        match self.entries.iter_mut().find(|entry| entry.candidate.loss == candidate.loss) {
            Some(tied) if candidate.rank(&tied.candidate).is_lt() => tied.candidate = candidate,
            Some(_) => {}
            None => self.offer(candidate, None),
        }
    }

    /// The leaders, best first, each followed by its variants.
    pub fn into_candidates(self) -> Vec<Candidate> {
        let with_variants = |leader: Leader| [leader.candidate].into_iter().chain(leader.variants);
        self.entries.into_iter().flat_map(with_variants).collect()
    }
}
