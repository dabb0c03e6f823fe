//! Groups that contain every even permutation of each orbit of positions, and every even number of
//! flips where there are flips. Only parities then tell their states apart.
//!
//! Random elements supply the proof, so a failure to find one means nothing, and a success is exact.

use std::cmp::Reverse;
use std::f64::consts::LN_2;

use itertools::Itertools;
use rand::seq::SliceRandom;
use rand::{Rng, RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::permutation::{Cycle, Partition, Permutation};
use crate::puzzle::Change;

/// A smaller orbit leaves no room for the cycle that Jordan's theorem needs.
const LEAST_ORBIT: usize = 8;
const MAX_ORBITS: usize = 32;

/// About one random element in twelve is a witness for an orbit, at the largest size.
const ATTEMPTS: usize = 2000;
const POOL: usize = 8;

/// For orbit k, bit 2k is the parity of a permutation and bit 2k + 1 that of its flips.
type Parities = u64;

#[derive(Debug)]
pub(super) struct Giant {
    orbits: Vec<Orbit>,
    /// Each position's orbit, unless no move touches it.
    orbit_of: Vec<Option<usize>>,
    /// The parities of the group's elements.
    reachable: Span,
}

#[derive(Debug)]
struct Orbit {
    positions: Vec<usize>,
    is_signed: bool,
}

/// Two states have the same signature just if the group takes one to the other.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Signature {
    /// The state with each orbit sorted and unflipped.
    sorted: Vec<i16>,
    parities: Parities,
}

/// A subspace over GF(2), as a basis in falling order with distinct leading bits.
#[derive(Clone, Debug, Default)]
struct Span(Vec<Parities>);

impl Span {
    /// The least vector that differs from `vector` by a member.
    fn reduce(&self, vector: Parities) -> Parities {
        self.0.iter().fold(vector, |vector, basis| vector.min(vector ^ basis))
    }

    fn insert(&mut self, vector: Parities) {
        let reduced = self.reduce(vector);
        if reduced != 0 {
            self.0.insert(self.0.partition_point(|&basis| basis > reduced), reduced);
        }
    }
}

impl Giant {
    pub fn recognise(size: usize, is_signed: bool, generators: &[&[Change]]) -> Option<Self> {
        // The longest moves settle most questions, so the loops over them can end early.
        let generators = generators.iter().copied();
        let generators = generators.sorted_by_key(|changes| Reverse(changes.len())).collect_vec();
        let mut giant = Self::with_orbits(size, is_signed, &generators)?;
        if !giant.finds_witnesses(&generators) {
            return None;
        }
        // An element's parity is the sum of its cycles', so short moves take little time.
        let mut sources = vec![None; size];
        for changes in generators {
            if giant.reachable.0.len() == giant.parity_count() {
                break;
            }
            changes.iter().for_each(|change| sources[usize::from(change.to)] = Some(change.from));
            let mut parities = 0;
            for change in changes {
                let (mut at, mut length) = (usize::from(change.to), 0);
                while let Some(from) = sources[at].take() {
                    (at, length) = (from.into(), length + 1);
                }
                let is_odd = length > 0 && length % 2 == 0;
                parities ^= bits(giant.orbit_of[at]?, is_odd, change.negated);
            }
            giant.reachable.insert(parities);
        }
        Some(giant)
    }

    fn with_orbits(size: usize, is_signed: bool, generators: &[&[Change]]) -> Option<Self> {
        let mut partition = Partition::new(size);
        for changes in generators {
            changes.iter().for_each(|change| partition.join(change.to.into(), change.from.into()));
            if partition.parts == 1 {
                break;
            }
        }
        let mut signed = vec![false; size];
        let flipping = if is_signed { generators } else { &[] };
        let flips = flipping.iter().copied().flatten().filter(|change| change.negated);
        for change in flips.take(if partition.parts == 1 { 1 } else { usize::MAX }) {
            signed[partition.leader(change.to.into())] = true;
        }
        let groups = (0..size).into_group_map_by(|&at| partition.leader(at)).into_iter().sorted();
        let orbits = groups
            .map(|(leader, positions)| Orbit { positions, is_signed: signed[leader] })
            .filter(|orbit| orbit.is_signed || orbit.positions.len() > 1)
            .collect_vec();
        let mut orbit_of = vec![None; size];
        for (number, orbit) in orbits.iter().enumerate() {
            orbit.positions.iter().for_each(|&at| orbit_of[at] = Some(number));
        }
        let are_large = orbits.iter().all(|orbit| orbit.positions.len() >= LEAST_ORBIT);
        (are_large && orbits.len() <= MAX_ORBITS).then(|| Self {
            orbits,
            orbit_of,
            reachable: Span::default(),
        })
    }

    /// The parities that can vary at all.
    fn parity_mask(&self) -> Parities {
        let orbits = self.orbits.iter().enumerate();
        orbits.map(|(number, orbit)| bits(number, true, orbit.is_signed)).sum()
    }

    fn parity_count(&self) -> usize {
        self.parity_mask().count_ones() as usize
    }

    /// Draws elements by product replacement until each orbit has its witnesses.
    fn finds_witnesses(&self, generators: &[&[Change]]) -> bool {
        let size = self.orbit_of.len();
        let mut random = ChaCha8Rng::seed_from_u64(0);
        let mut pool = vec![Permutation::identity(size); POOL];
        // Generators join the pool a few at a time, since a few are usually enough.
        let mut shuffled = generators.to_vec();
        shuffled.shuffle(&mut random);
        let mut supply = generators.iter().interleave(&shuffled).cycle();
        let mut wanted = self.parity_mask();
        for _ in 0..ATTEMPTS {
            if wanted == 0 {
                break;
            }
            let target = random.random_range(0..POOL);
            let other = (target + random.random_range(1..POOL)) % POOL;
            pool[target] = pool[target].then(&pool[other]);
            let mut touched = 0;
            for changes in supply.by_ref().take(generators.len()) {
                pool[random.random_range(0..POOL)].follow_with(changes);
                touched += changes.len();
                if touched >= size {
                    break;
                }
            }
            let cycles = pool[target].cycles();
            wanted &=
                !(self.alternating_witness(&cycles) | self.flip_witness(&cycles).unwrap_or(0));
        }
        wanted == 0
    }

    /// Some power of the element is a lone cycle of prime length p. If n/2 < p <= n - 3 in an orbit
    /// of n, the group holds that orbit's alternating group, by Jordan's theorem.
    fn alternating_witness(&self, cycles: &[Cycle]) -> Parities {
        let witness = |&Cycle { start, length, .. }: &Cycle| {
            let orbit = self.orbit_of[start]?;
            let size = self.orbits[orbit].positions.len();
            let proves = (size / 2 + 1..=size - 3).contains(&length)
                && (2..=length.isqrt()).all(|factor| length % factor != 0)
                && cycles.iter().filter(|other| other.length % length == 0).count() == 1;
            proves.then(|| bits(orbit, true, false))
        };
        cycles.iter().filter_map(witness).sum()
    }

    /// The element's power of order 2 acts on the cycles whose order has most factors of 2. If it
    /// only flips some, not all, of one orbit, its conjugates give every even number of flips there.
    fn flip_witness(&self, cycles: &[Cycle]) -> Option<Parities> {
        let twos = |cycle: &&Cycle| cycle.length.trailing_zeros() + u32::from(cycle.flips);
        let acting = cycles.iter().max_set_by_key(twos);
        let orbit = self.orbit_of[acting[0].start]?;
        let flipped: usize = acting.iter().map(|cycle| cycle.length).sum();
        let proves = flipped < self.orbits[orbit].positions.len()
            && acting.iter().all(|cycle| cycle.flips && self.orbit_of[cycle.start] == Some(orbit));
        proves.then(|| bits(orbit, false, true))
    }

    /// A bound on the number of signatures, if every token can go everywhere.
    pub fn most_signatures(&self) -> Option<usize> {
        matches!(&self.orbits[..], [only] if only.positions.len() == self.orbit_of.len())
            .then(|| 1 << (self.parity_count() - self.reachable.0.len()))
    }

    pub fn signature(&self, state: &[i16]) -> Signature {
        let mut sorted = state.to_vec();
        let mut sorting = Permutation::identity(state.len());
        let mut parities = 0;
        for (number, Orbit { positions, is_signed }) in self.orbits.iter().enumerate() {
            let face = |at: usize| if *is_signed { state[at].abs() } else { state[at] };
            let sources = positions.iter().copied().sorted_by_key(|&at| face(at));
            for (&to, from) in positions.iter().zip(sources) {
                sorted[to] = face(from);
                sorting.0[2 * to] = 2 * from as u16;
                parities ^= bits(number, false, face(from) != state[from]);
            }
        }
        for cycle in sorting.cycles() {
            let orbit = self.orbit_of[cycle.start];
            parities ^= orbit.map_or(0, |orbit| bits(orbit, cycle.length % 2 == 0, false));
        }
        Signature { parities: self.unseen(&sorted).reduce(parities), sorted }
    }

    /// The parities that the group can change, or that do not show on these tokens: exchanging
    /// equal tokens changes nothing, nor does flipping 0.
    fn unseen(&self, sorted: &[i16]) -> Span {
        let mut span = self.reachable.clone();
        for (number, orbit) in self.orbits.iter().enumerate() {
            let tokens = orbit.positions.iter().map(|&at| sorted[at]);
            span.insert(bits(number, tokens.tuple_windows().any(|(a, b)| a == b), false));
            span.insert(bits(number, false, orbit.is_signed && sorted[orbit.positions[0]] == 0));
        }
        span
    }

    /// The logarithm of the number of states with this signature.
    pub fn log_count(&self, Signature { sorted, .. }: &Signature) -> f64 {
        let log_factorial = |count: usize| (2..=count).map(|k| (k as f64).ln()).sum::<f64>();
        let arrangements = self.orbits.iter().map(|Orbit { positions, is_signed }| {
            let tokens = positions.iter().map(|&at| sorted[at]);
            let signs = tokens.clone().filter(|&token| *is_signed && token != 0).count();
            let alike = tokens.dedup_with_count().map(|(count, _)| log_factorial(count));
            log_factorial(positions.len()) - alike.sum::<f64>() + signs as f64 * LN_2
        });
        let fixed_parities = self.parity_count() - self.unseen(sorted).0.len();
        arrangements.sum::<f64>() - fixed_parities as f64 * LN_2
    }

    /// One of the states with this signature, uniformly.
    pub fn draw(&self, signature: &Signature, random: &mut impl Rng) -> Vec<i16> {
        let mut state = signature.sorted.clone();
        for Orbit { positions, is_signed } in &self.orbits {
            let mut tokens = positions.iter().map(|&at| state[at]).collect_vec();
            tokens.shuffle(random);
            for (&at, token) in positions.iter().zip(tokens) {
                state[at] = if *is_signed && random.random() { -token } else { token };
            }
        }
        // Only parities that show can be wrong, so each repair is a bijection between signatures.
        let wrong = self.signature(&state).parities ^ signature.parities;
        for (number, Orbit { positions, .. }) in self.orbits.iter().enumerate() {
            if wrong & bits(number, true, false) != 0 {
                state.swap(positions[0], positions[1]);
            }
            if wrong & bits(number, false, true) != 0 {
                state[positions[0]] *= -1;
            }
        }
        state
    }
}

fn bits(orbit: usize, is_odd: bool, flips: bool) -> Parities {
    (Parities::from(is_odd) | Parities::from(flips) << 1) << (2 * orbit)
}
