//! The machine that scores a state's children. Its accumulator is a few vectors that stay in
//! registers, so the choice of each instruction is paid once for all of them.

use super::shuffles::{Shuffle, Shuffles};
use super::table::Table;
use super::vector::{Lanes, Words};
use crate::graph::Binary;
use crate::search::children::{PlaceRows, locate};

/// The vectors in the accumulator. Cheap instructions work on all, whether or not they are in use.
pub(super) const WIDTH: usize = 4;

/// The first of `WIDTH` vectors in memory.
pub(super) type Address = u32;

/// Each replaces the accumulator, which is its first operand. Truth values are 0 and 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(super) enum Instruction {
    Load(Address),
    Store(Address),
    Add(Address),
    Subtract(Address),
    Multiply(Address),
    Divide(Address),
    Min(Address),
    Max(Address),
    Less(Address),
    LessOrEqual(Address),
    Equal(Address),
    NotEqual(Address),
    /// The first unless the accumulator is 0, and else the second.
    Choose(Address, Address),
    Abs,
    Root,
    Floor,
    Ceiling,
    /// In the nth table.
    LookUp(u32),
    /// One vector of words, as reals. Before assembly, a function's nth input.
    Input(Address),
    /// Also sets how many vectors are in use.
    Shuffle(Shuffle),
    /// Sets how many vectors are in use.
    Use(u8),
    /// Stores the sum of the first vector's lanes, in every lane.
    StoreTotal(Address),
    /// Adds up along the chains of the columns from this one on.
    Chain(u32),
    /// Folds in a sum's terms over places, for the columns from this one on.
    FoldPlaces {
        fold: Binary,
        sum: u16,
        column: u32,
    },
    /// Runs the formula in reals on the sums in this column.
    Reals(u32),
}

pub(in crate::search) struct Machine<V> {
    pub(super) size: usize,
    /// How many vectors hold a lane for each move and then one for the state itself.
    pub(super) columns: usize,
    pub(super) instructions: Vec<Instruction>,
    pub(super) in_reals: Vec<Instruction>,
    pub(super) shuffles: Shuffles<V>,
    pub(super) tables: Vec<Table<V>>,
    pub(super) chains: Vec<Chains<V>>,
    pub(super) places: Places<V>,
    /// Constants, and zeros where results go.
    pub(super) memory: Vec<V>,
    /// The row of the heuristic's values.
    pub(super) values: Address,
    /// A model of the cycles in one run.
    pub cost: usize,
}

/// For one column, how to add to each move's change those of the siblings that it builds on. The
/// vectors index a window whose second register is 0.
pub(super) struct Chains<V> {
    /// The earlier lanes, twice as many at each step.
    pub doublings: Vec<V>,
    /// The last lane of the column before.
    pub carry: V,
}

/// How terms over `inverse(state)` are found. Their rows have a lane for each child.
pub(super) enum Places<V> {
    Unread,
    /// From the rows of their values.
    Tabulated(PlaceRows, Vec<V>),
    /// From a row for each place, of where the moves take its token. Each token's row is copied to
    /// the start of memory.
    Evaluated(Vec<V>),
}

/// What one thread works in.
pub(in crate::search) struct Memory<V> {
    vectors: Vec<V>,
    /// Each token's place, as the number of its row's first vector.
    places: Vec<i32>,
}

/// Does `$work` for each vector in use, of which there is at least one. A loop would take the
/// accumulator out of its registers.
macro_rules! in_use {
    ($at:ident < $width:expr, $work:expr) => {{
        let $at = 0;
        $work;
        in_use!($at < $width, $work, 1, 2, 3);
    }};
    ($at:ident < $width:expr, $work:expr $(, $later:literal)+) => {
        'done: {$(
            let $at = $later;
            if $at >= $width {
                break 'done;
            }
            $work;
        )+}
    };
}

/// Carries out an instruction, by the `$arms` unless words and reals have it in common. It is a
/// macro so that one jump chooses among all.
macro_rules! execute {
    ($instruction:ident, $all:ident, $width:ident, $memory:ident, $lanes:ty, { $($arms:tt)* }) => {{
        use Instruction::*;
        let (zero, one) = (<$lanes>::constant(0.0), <$lanes>::constant(1.0));
        match *$instruction {
            Load(at) => $all = *vectors($memory, at),
            Store(at) => *vectors($memory, at) = $all,
            Add(at) => each!($all, WIDTH, |a, b = $memory[at]| a.add(b)),
            Subtract(at) => each!($all, WIDTH, |a, b = $memory[at]| a.subtract(b)),
            Multiply(at) => each!($all, WIDTH, |a, b = $memory[at]| a.multiply(b)),
            Divide(at) => each!($all, $width, |a, b = $memory[at]| b.if_equal(zero, zero, a.divide(b))),
            Min(at) => each!($all, WIDTH, |a, b = $memory[at]| a.min(b)),
            Max(at) => each!($all, WIDTH, |a, b = $memory[at]| a.max(b)),
            Less(at) => each!($all, WIDTH, |a, b = $memory[at]| a.if_less(b, one, zero)),
            LessOrEqual(at) => each!($all, WIDTH, |a, b = $memory[at]| b.if_less(a, zero, one)),
            Equal(at) => each!($all, WIDTH, |a, b = $memory[at]| a.if_equal(b, one, zero)),
            NotEqual(at) => each!($all, WIDTH, |a, b = $memory[at]| a.if_equal(b, zero, one)),
            Choose(yes, no) => {
                each!($all, WIDTH, |a, b = $memory[yes], c = $memory[no]| a.if_equal(zero, c, b))
            }
            Abs => each!($all, WIDTH, |a| a.max(zero.subtract(a))),
            Root => each!($all, $width, |a| a.max(zero).root()),
            Floor => each!($all, WIDTH, |a| a.floor()),
            Ceiling => each!($all, WIDTH, |a| zero.subtract(zero.subtract(a).floor())),
            $($arms)*
            _ => unreachable!("the instruction is for the other kind of lanes"),
        }
    }};
}

/// Replaces each of the first `$width` vectors by a function of it and of vectors in memory.
macro_rules! each {
    ($all:ident, $width:expr, |$own:ident $(, $other:ident = $memory:ident[$address:ident])*| $body:expr) => {{
        $(let $other = *vectors($memory, $address);)*
        in_use!(at < $width, {
            let $own = $all[at];
            $(let $other = $other[at];)*
            $all[at] = $body;
        })
    }};
}

impl<V: Words> Machine<V> {
    pub fn new_memory(&self) -> Memory<V> {
        Memory { vectors: self.memory.clone(), places: vec![0; self.size + 1] }
    }

    /// The heuristic on each child and then on the state, followed by at least 64 other lanes.
    /// `state` needs a register past its tokens.
    #[inline(always)]
    pub fn score<'m>(&self, state: &[V], memory: &'m mut Memory<V>) -> &'m [V] {
        V::outlined(
            #[inline(always)]
            || self.run(state, &mut memory.vectors, &mut memory.places),
        );
        self.values(memory)
    }

    /// What `score` last gave.
    #[inline(always)]
    pub fn values<'m>(&self, memory: &'m Memory<V>) -> &'m [V] {
        &memory.vectors[self.values as usize..]
    }

    #[inline(always)]
    fn run(&self, state: &[V], memory: &mut [V], places: &mut [i32]) {
        self.find_places(state, memory, places);
        assert!(self.shuffles.can_read(state, memory));
        let (mut all, mut width, mut before) = ([V::zeroed(); WIDTH], WIDTH, V::zeroed());
        for instruction in &self.instructions {
            execute!(instruction, all, width, memory, V, {
                Shuffle(ref shuffle) => {
                    // SAFETY: `can_read` held, and the shuffle is one of these.
                    unsafe { self.shuffles.run(shuffle, state, memory, &mut all) };
                    width = shuffle.width.into();
                }
                Use(vectors) => width = vectors.into(),
                LookUp(table) => {
                    let table = &self.tables[table as usize];
                    each!(all, width, |a| table.look_up(a));
                }
                StoreTotal(at) => *vectors(memory, at) = [all[0].total(); WIDTH],
                Chain(first) => in_use!(at < width, {
                    before = self.chains[first as usize + at].add_up(all[at], before);
                    all[at] = before;
                }),
                FoldPlaces { fold, sum, column } => {
                    let Places::Tabulated(layout, rows) = &self.places else { unreachable!() };
                    let (starts, rows) = (layout.starts(sum.into(), places), &rows[column as usize..]);
                    match width {
                        1 => fold_rows::<V, 1>(fold, rows, starts, &mut all),
                        2 => fold_rows::<V, 2>(fold, rows, starts, &mut all),
                        3 => fold_rows::<V, 3>(fold, rows, starts, &mut all),
                        _ => fold_rows::<V, WIDTH>(fold, rows, starts, &mut all),
                    }
                }
                Reals(column) => all[0] = self.run_in_reals(column, memory),
            });
        }
    }

    #[inline(always)]
    fn run_in_reals(&self, column: u32, memory: &mut [V]) -> V {
        let (mut all, memory) = (V::zeroed().to_reals(), bytemuck::cast_slice_mut(memory));
        for instruction in &self.in_reals {
            execute!(instruction, all, WIDTH, memory, V::Reals, {
                Input(row) => all = bytemuck::cast::<_, V>(memory[(row + column) as usize]).to_reals(),
            });
        }
        V::from_reals(all)
    }

    #[inline(always)]
    fn find_places(&self, state: &[V], memory: &mut [V], places: &mut [i32]) {
        if matches!(self.places, Places::Unread) {
            return;
        }
        locate(&V::words(state)[..self.size], self.columns, places);
        if let Places::Evaluated(destinations) = &self.places {
            for column in 0..self.columns {
                for (token, &place) in places[1..].iter().enumerate() {
                    memory[token * self.columns + column] = destinations[place as usize + column];
                }
            }
        }
    }
}

impl<V: Words> Chains<V> {
    #[inline(always)]
    fn add_up(&self, mut changes: V, before: V) -> V {
        for earlier in &self.doublings {
            changes = changes.add(earlier.shuffle([changes, V::zeroed()]));
        }
        changes.add(self.carry.shuffle([before, V::zeroed()]))
    }
}

#[inline(always)]
fn vectors<L>(memory: &mut [L], address: Address) -> &mut [L; WIDTH] {
    let vectors = &mut memory[address as usize..address as usize + WIDTH];
    vectors.try_into().expect("the lengths are equal")
}

/// Folds into `all` the first `N` vectors of the rows that begin at `starts`.
#[inline(always)]
fn fold_rows<V: Words, const N: usize>(
    fold: Binary,
    rows: &[V],
    starts: impl Iterator<Item = usize>,
    all: &mut [V; WIDTH],
) {
    for start in starts {
        let row = &rows[start..=start + (N - 1)];
        match fold {
            Binary::Min => in_use!(at < N, all[at] = all[at].min(row[at])),
            Binary::Max => in_use!(at < N, all[at] = all[at].max(row[at])),
            _ => in_use!(at < N, all[at] = all[at].add(row[at])),
        }
    }
}
