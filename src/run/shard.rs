//! One of several processes that share a search.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, refuse};

const MAX_SHARDS: u32 = 100_000;

/// Shard I of N, written `I/N` and counted from 1.
///
/// ```
/// let shard: neurosketch::Shard = "3/16".parse()?;
/// assert_eq!((shard.number(), shard.count()), (3, 16));
/// # Ok::<(), neurosketch::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Shard {
    number: u32,
    count: u32,
}

impl Shard {
    /// All of a search.
    pub(crate) const WHOLE: Self = Self { number: 1, count: 1 };

    /// Shard `number` of `count`.
    pub fn new(number: u32, count: u32) -> Result<Self> {
        if !(1..=MAX_SHARDS).contains(&count) {
            refuse!("the number of shards must be from 1 to 100,000, not {count}");
        }
        if !(1..=count).contains(&number) {
            refuse!("there is no shard {number}/{count}: shards count from 1 to {count}");
        }
        Ok(Self { number, count })
    }

    /// I, from 1.
    pub fn number(self) -> u32 {
        self.number
    }

    /// N.
    pub fn count(self) -> u32 {
        self.count
    }

    /// How many leaders it keeps when all shards together keep `leaders`: its likely part of them,
    /// and four standard deviations more. The fewer it keeps, the sooner it can drop the rest.
    pub(crate) fn quota(self, leaders: usize) -> usize {
        let mean = leaders as f64 / f64::from(self.count);
        leaders.min((mean + 4.0 * mean.sqrt() + 4.0).ceil() as usize)
    }

    /// Each key belongs to exactly one of the N shards, as if at random.
    pub(crate) fn owns(self, key: u64) -> bool {
        self.owns_hash(xxhash_rust::xxh3::xxh3_64(&key.to_le_bytes()) as u32)
    }

    /// [`owns`](Self::owns) for a key that is random already.
    #[inline]
    pub(crate) fn owns_hash(self, hash: u32) -> bool {
        (u64::from(hash) * u64::from(self.count)) >> 32 == u64::from(self.number - 1)
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.split_once('/').map(|(i, n)| (i.trim().parse(), n.trim().parse())) {
            Some((Ok(number), Ok(count))) => Self::new(number, count),
            _ => refuse!("write a shard as I/N, such as 3/16"),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{}", self.number, self.count)
    }
}
