//! The search itself: from one layer to the next, until a goal is in one.

use super::history::{History, Key};
use super::shortlist::{Candidate, Shortlist};
use super::{Beam, prefetch};
use crate::search::ida::{Request, Tally};
use crate::search::walk::LayerWalker;
use crate::search::{Progress, Unsolved};

/// A wide beam does not fit in the nearer caches. So children are made this many at a time, and
/// what each step needs is fetched during the one before.
const BATCH: usize = 16;

/// What is known of a state in a layer.
#[derive(Clone, Copy)]
struct Member {
    /// Of the path to it.
    cost: i64,
    sum: i32,
}

struct Layer<Cell> {
    members: Vec<Member>,
    /// Their states, end to end, and then stale ones.
    cells: Vec<Cell>,
}

/// The memory of a search, kept between searches to spare its allocation.
pub(in crate::search) struct Layers<Cell> {
    current: Layer<Cell>,
    next: Layer<Cell>,
    shortlist: Shortlist,
    history: History,
}

impl<Cell> Default for Layers<Cell> {
    fn default() -> Self {
        let [current, next] = [(); 2].map(|()| Layer { members: Vec::new(), cells: Vec::new() });
        Self { current, next, shortlist: Shortlist::default(), history: History::default() }
    }
}

/// What filling a layer has come to.
struct Filling {
    /// The number, in the history, of the first parent.
    first_parent: usize,
    /// How many children were made, duplicates included.
    made: usize,
    /// The cost plus heuristic of the layer's first state.
    best_value: i64,
    /// In any layer so far.
    least_heuristic: i64,
}

/// Leaves a solution's moves in `path`. It is inlined into callers that enable wider instructions.
#[inline(always)]
pub(in crate::search) fn search<W: LayerWalker>(
    walker: &mut W,
    layers: &mut Layers<W::Cell>,
    path: &mut Vec<u32>,
    beam: Beam,
    request: Request,
) -> Tally {
    let mut tally = Tally { end: Ok(()), expanded: 0, children: 0, depth: 0 };
    tally.end = descend(walker, layers, beam, request, &mut tally);
    path.clear();
    if tally.end.is_ok() {
        layers.history.trace(path);
    }
    Tally { depth: path.len(), ..tally }
}

#[inline(always)]
fn descend<W: LayerWalker>(
    walker: &mut W,
    layers: &mut Layers<W::Cell>,
    beam: Beam,
    request: Request,
    tally: &mut Tally,
) -> Result<(), Unsolved> {
    let (heuristic, is_goal) = layers.start(walker, request.start);
    if is_goal {
        return Ok(());
    }
    let mut filling =
        Filling { first_parent: 0, made: 0, best_value: heuristic, least_heuristic: heuristic };
    let (mut least_at_forgetting, mut was_full) = (heuristic, false);
    let mut pause = request.interval;
    loop {
        let parents = layers.current.members.len();
        let allowed = (request.limit - tally.expanded).min(parents as u64) as usize;
        filling.first_parent = layers.history.len() - parents;
        // Some candidates will be duplicates, about as many as in the last layer.
        let made = std::mem::take(&mut filling.made).clamp(beam.width, 4 * beam.width);
        let wanted = made + made / 8 + 4;
        layers.shortlist.start(wanted);
        tally.children += layers.score(walker, allowed, filling.first_parent);
        tally.expanded += allowed as u64;
        if allowed < parents {
            return Err(Unsolved::Limit);
        }
        layers.next.members.clear();
        loop {
            if layers.fill(walker, beam.width, &mut filling) {
                return Ok(());
            }
            if layers.next.members.len() == beam.width || layers.shortlist.is_complete() {
                break;
            }
            layers.shortlist.resume(wanted.max(256));
            layers.score(walker, parents, filling.first_parent);
        }
        std::mem::swap(&mut layers.current, &mut layers.next);

        let members = layers.current.members.len();
        was_full |= members == beam.width;
        if members == 0 {
            return Err(if was_full { Unsolved::DeadEnd } else { Unsolved::Unsolvable });
        }
        if layers.history.len() > beam.history {
            layers.history.forget(members);
            // The heuristic cannot fall for ever, so the search ends.
            if filling.least_heuristic >= least_at_forgetting
                || layers.history.len() > beam.history / 2
            {
                return Err(Unsolved::Memory);
            }
            least_at_forgetting = filling.least_heuristic;
        }
        if tally.expanded >= pause {
            (request.watch)(Progress { bound: filling.best_value, expanded: tally.expanded });
            pause = tally.expanded.saturating_add(request.interval);
        }
    }
}

impl<Cell: bytemuck::Pod> Layers<Cell> {
    /// Makes the first layer. Returns the heuristic at the start, and whether that is a goal.
    #[inline(always)]
    fn start<W: LayerWalker<Cell = Cell>>(&mut self, walker: &mut W, start: &[i16]) -> (i64, bool) {
        let root = self.current.slot(0, walker.cells());
        let (heuristic, sum) = walker.write_root(start, root);
        self.history.clear();
        self.history.add(self.history.key(bytemuck::cast_slice(root), heuristic), 0, 0);
        let is_goal = walker.is_goal_state(root, sum);
        self.current.members.clear();
        self.current.members.push(Member { cost: 0, sum });
        (heuristic, is_goal)
    }

    /// Offers the children of the first `parents` states to the shortlist, and counts them.
    #[inline(always)]
    fn score<W>(&mut self, walker: &mut W, parents: usize, first_parent: usize) -> u64
    where
        W: LayerWalker<Cell = Cell>,
    {
        let Self { current, shortlist, history, .. } = self;
        let states = current.cells.chunks_exact(walker.cells());
        let mut children = 0;
        for (parent, (member, state)) in current.members[..parents].iter().zip(states).enumerate() {
            let last = history.step_to(first_parent + parent);
            let room = shortlist.threshold() - member.cost;
            children += walker.score_children(
                state,
                member.sum,
                last,
                room,
                #[inline(always)]
                |step, value, sum| shortlist.offer(member.cost + value, parent as u32, step, sum),
            );
        }
        children
    }

    /// Adds the shortlist's new states to the next layer. Stops early, and says so, at a goal.
    #[inline(always)]
    fn fill<W>(&mut self, walker: &W, width: usize, filling: &mut Filling) -> bool
    where
        W: LayerWalker<Cell = Cell>,
    {
        let Self { current, next, shortlist, history } = self;
        let cells = walker.cells();
        shortlist.sort();
        let mut candidates = shortlist.sorted();
        while !candidates.is_empty() && next.members.len() < width {
            let first = next.members.len();
            let batch;
            (batch, candidates) =
                candidates.split_at(BATCH.min(width - first).min(candidates.len()));
            filling.made += batch.len();
            let mut made = [(Key::default(), 0); BATCH];
            for (at, &candidate) in batch.iter().enumerate() {
                if let Some(soon) = candidates.get(at) {
                    let state = current.state(soon.parent as usize, cells);
                    prefetch(&state[0]);
                    prefetch(&state[cells - 1]);
                }
                let (parent, child) = (candidate.parent as usize, next.slot(first + at, cells));
                let cost = current.members[parent].cost
                    + walker.write_child(current.state(parent, cells), candidate.step, child);
                let heuristic = shortlist.value_of(candidate) - cost;
                made[at] = (history.key(bytemuck::cast_slice(child), heuristic), cost);
            }
            for (at, &candidate) in batch.iter().enumerate() {
                let (Candidate { parent, step, sum, .. }, (key, cost)) = (candidate, made[at]);
                if !history.add(key, filling.first_parent + parent as usize, step) {
                    continue;
                }
                let (from, to) = (first + at, next.members.len());
                if walker.is_goal_state(next.state(from, cells), sum) {
                    return true;
                }
                if from != to {
                    next.cells.copy_within(from * cells..(from + 1) * cells, to * cells);
                }
                next.members.push(Member { cost, sum });
                let value = shortlist.value_of(candidate);
                filling.least_heuristic = filling.least_heuristic.min(value - cost);
                if to == 0 {
                    filling.best_value = value;
                }
            }
        }
        false
    }
}

impl<Cell: bytemuck::Pod> Layer<Cell> {
    #[inline(always)]
    fn state(&self, place: usize, cells: usize) -> &[Cell] {
        &self.cells[place * cells..][..cells]
    }

    /// Room for the state at `place`. A layer grows only as far as it is used.
    #[inline(always)]
    fn slot(&mut self, place: usize, cells: usize) -> &mut [Cell] {
        if self.cells.len() < (place + 1) * cells {
            self.cells.resize((place + 1) * cells, Cell::zeroed());
        }
        &mut self.cells[place * cells..][..cells]
    }
}
