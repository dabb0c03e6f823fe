//! Functions of one word, looked up in every lane.

use super::vector::Words;

const GATHERING_COST: usize = 40;

/// A function that is constant below `low` and above `high`.
#[derive(Clone)]
pub(super) struct Table<V> {
    low: V,
    high: V,
    /// The entries from `low` to `high`. If they are gathered, a spare one follows.
    windows: Vec<[V; 2]>,
    /// Whether shuffling each window would be slower.
    is_gathered: bool,
}

impl<V: Words> Table<V> {
    /// From the values at `low` and on, which must be words and be indexed by words.
    pub fn new(low: i64, values: &[i32]) -> Option<Self> {
        let first = values.windows(2).take_while(|pair| pair[0] == pair[1]).count();
        let repeats = values[first..].windows(2).rev().take_while(|pair| pair[0] == pair[1]);
        let last = values.len() - 1 - repeats.count();
        let [low, high] = [first, last]
            .map(|at| Some(low + at as i64).filter(|&end| V::ALL.contains(end)).map(V::splat));
        let count = (last + 1 - first).div_ceil(2 * V::LANES);
        let is_gathered = count * V::SHUFFLE_COST > GATHERING_COST / 2;
        let mut windows = vec![[V::zeroed(); 2]; count + usize::from(is_gathered)];
        let entries: &mut [V::Word] = bytemuck::cast_slice_mut(&mut windows);
        for (entry, &value) in entries.iter_mut().zip(&values[first..=last]) {
            *entry = value.try_into().ok()?;
        }
        Some(Self { low: low?, high: high?, windows, is_gathered })
    }

    /// About how many cycles one vector takes.
    pub fn cost(&self) -> usize {
        if self.is_gathered { GATHERING_COST } else { 1 + V::SHUFFLE_COST * self.windows.len() }
    }

    #[inline(always)]
    pub fn look_up(&self, arguments: V) -> V {
        let indices = arguments.max(self.low).min(self.high).subtract(self.low);
        if self.is_gathered {
            // SAFETY: the indices were clamped to the entries before the spare one.
            return unsafe { indices.gather(bytemuck::cast_slice(&self.windows)) };
        }
        let (mut found, mut start) = (indices.shuffle(self.windows[0]), V::zeroed());
        for &window in &self.windows[1..] {
            start = start.add(V::splat(2 * V::LANES as i64));
            found = indices.if_less(start, found, indices.shuffle(window));
        }
        found
    }
}
