//! What a move does to the positions: its actions, one after another.

use std::ops::RangeInclusive;

use itertools::Itertools;

use crate::puzzle::Change;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verb {
    Reverse,
    Rotate,
    Flip,
    Cycle,
    Permute,
}

/// Each action's name, meaning, number of arguments and usage.
pub(super) const ACTIONS: [(&str, Verb, RangeInclusive<usize>, &str); 6] = [
    ("reverse", Verb::Reverse, 2..=2, "`reverse(first, last)`"),
    ("rotate", Verb::Rotate, 3..=3, "`rotate(first, last, places to the right)`"),
    ("flip", Verb::Flip, 1..=2, "`flip(position)` or `flip(first, last)`"),
    ("swap", Verb::Cycle, 2..=2, "`swap(a, b)`"),
    ("cycle", Verb::Cycle, 2..=usize::MAX, "`cycle(a, b, …)`"),
    ("permute", Verb::Permute, 1..=usize::MAX, "`permute(vector)` or `permute(a, b, …)`"),
];

/// Adjacent positions, from 0. They may run past the end and on from the start.
#[derive(Clone, Copy)]
pub(super) struct Segment {
    first: usize,
    count: usize,
}

/// An action whose arguments are known.
pub(super) enum Step {
    Reverse(Segment),
    /// To the right, by less than the segment's length.
    Rotate(Segment, usize),
    Flip(Segment),
    /// The token at each position goes to the next one.
    Cycle(Vec<u16>),
    /// Where each of the first positions takes its token from, from 1, and negative to flip it.
    Permute(Vec<i16>),
}

impl Step {
    /// How many positions it touches.
    pub fn reach(&self) -> usize {
        match self {
            Self::Reverse(segment) | Self::Rotate(segment, _) | Self::Flip(segment) => {
                segment.count
            }
            Self::Cycle(positions) => positions.len(),
            Self::Permute(sources) => sources.len(),
        }
    }
}

/// The positions of a puzzle of one size, on which moves are tried out.
pub(super) struct Board {
    is_circular: bool,
    /// Each token is the position that it started from, from 1.
    tokens: Vec<i16>,
}

impl Board {
    pub fn new(size: usize, is_circular: bool) -> Self {
        Self { is_circular, tokens: (1..=size as i16).collect() }
    }

    /// The action on these arguments, or why they make no sense.
    pub fn step(&self, verb: Verb, arguments: &[i64]) -> Result<Step, String> {
        Ok(match verb {
            Verb::Reverse => Step::Reverse(self.segment(arguments[0], arguments[1])?),
            Verb::Flip => Step::Flip(self.segment(arguments[0], arguments[arguments.len() - 1])?),
            Verb::Rotate => {
                let segment = self.segment(arguments[0], arguments[1])?;
                Step::Rotate(segment, arguments[2].rem_euclid(segment.count as i64) as usize)
            }
            Verb::Cycle => {
                let positions = arguments.iter().map(|&at| self.position(at).map(|at| at as u16));
                let positions: Vec<u16> = positions.try_collect()?;
                // Swapping a position with itself is harmless, and common at a family's edge.
                match positions.iter().duplicates().next() {
                    Some(twice) if positions.len() > 2 => {
                        return Err(format!("position {} comes twice in this cycle", twice + 1));
                    }
                    _ => Step::Cycle(positions),
                }
            }
            Verb::Permute => {
                self.position_in_line(arguments.len() as i64)?;
                let mut seen = vec![false; arguments.len()];
                for source in arguments {
                    match seen.get_mut((source.unsigned_abs() as usize).wrapping_sub(1)) {
                        Some(seen @ false) => *seen = true,
                        Some(_) => return Err(format!("position {} comes twice", source.abs())),
                        None => return Err(outside(*source, arguments.len())),
                    }
                }
                Step::Permute(arguments.iter().map(|&source| source as i16).collect())
            }
        })
    }

    fn position(&self, position: i64) -> Result<usize, String> {
        let size = self.tokens.len();
        if self.is_circular {
            return Ok((position.rem_euclid(size as i64) as usize + size - 1) % size);
        }
        let hint = |cause| format!("{cause}; `circular;` would make positions wrap around");
        self.position_in_line(position).map_err(hint)
    }

    fn position_in_line(&self, position: i64) -> Result<usize, String> {
        match (1..=self.tokens.len() as i64).contains(&position) {
            true => Ok(position as usize - 1),
            false => Err(outside(position, self.tokens.len())),
        }
    }

    fn segment(&self, first: i64, last: i64) -> Result<Segment, String> {
        let size = self.tokens.len();
        let (start, end) = (self.position(first)?, self.position(last)?);
        if last < first && !self.is_circular {
            Err(format!("the segment from {first} to {last} runs backwards"))
        } else if last.abs_diff(first) >= size as u64 {
            Err(format!("the segment from {first} to {last} is longer than the ring"))
        } else {
            Ok(Segment { first: start, count: (end + size - start) % size + 1 })
        }
    }

    /// What the steps change together, in rising order of position.
    pub fn changes(&mut self, steps: &[Step]) -> Vec<Change> {
        let mut touched = Vec::new();
        for step in steps {
            let start = touched.len();
            match *step {
                Step::Reverse(segment) | Step::Rotate(segment, _) | Step::Flip(segment) => {
                    let (end, size) = (segment.first + segment.count, self.tokens.len());
                    touched.extend(segment.first as u16..end.min(size) as u16);
                    touched.extend(0..end.saturating_sub(size) as u16);
                }
                Step::Cycle(ref positions) => touched.extend(positions),
                Step::Permute(ref sources) => touched.extend(0..sources.len() as u16),
            }
            self.perform(step, &touched[start..]);
        }
        touched.sort();
        let mut changes = Vec::with_capacity(touched.len().min(self.tokens.len()));
        for to in touched {
            let home = to as i16 + 1;
            let token = std::mem::replace(&mut self.tokens[usize::from(to)], home);
            if token != home {
                changes.push(Change { to, from: token.unsigned_abs() - 1, negated: token < 0 });
            }
        }
        changes
    }

    fn perform(&mut self, step: &Step, positions: &[u16]) {
        let mut held = positions.iter().map(|&at| self.tokens[usize::from(at)]).collect_vec();
        match step {
            Step::Reverse(_) => held.reverse(),
            Step::Rotate(_, places) => held.rotate_right(*places),
            Step::Flip(_) => held.iter_mut().for_each(|token| *token = -*token),
            Step::Cycle(_) => held.rotate_right(1),
            Step::Permute(sources) => {
                let fetch =
                    |source: &i16| held[usize::from(source.unsigned_abs()) - 1] * source.signum();
                held = sources.iter().map(fetch).collect();
            }
        }
        for (&at, token) in positions.iter().zip(held) {
            self.tokens[usize::from(at)] = token;
        }
    }
}

fn outside(position: i64, size: usize) -> String {
    format!("position {position} is outside 1..{size}")
}
