//! IDA* (Korf, 1985), over any walker.

use super::walk::{Overshoot, Walker};
use super::{Progress, Unsolved};

/// The memory that one search's path may take.
const MAX_PATH_BYTES: usize = 1 << 30;

/// What to search, and for how long.
pub(super) struct Request<'a> {
    pub start: &'a [i16],
    pub limit: u64,
    /// How many expansions pass between calls to `watch`.
    pub interval: u64,
    pub watch: &'a mut dyn FnMut(Progress),
}

/// How a search ended.
pub(crate) struct Tally {
    pub end: Result<(), Unsolved>,
    pub expanded: u64,
    /// Every child of every expanded node, those after the end of the path included.
    pub(super) children: u64,
    /// How many moves of the trail's path lead to the last node.
    pub depth: usize,
}

/// A node with children still to visit.
#[derive(Clone, Copy)]
struct Frame<Node> {
    node: Node,
    /// The bound less the cost of the path to the node.
    room: i64,
    depth: usize,
}

/// The stacks of a search, kept between searches to spare their allocation.
pub(super) struct Trail<Node> {
    frames: Vec<Frame<Node>>,
    pub path: Vec<u32>,
}

impl<Node> Default for Trail<Node> {
    fn default() -> Self {
        Self { frames: Vec::new(), path: Vec::new() }
    }
}

/// Inadmissible heuristics dive thousands of moves deep, so this does not recurse. It is inlined
/// into callers that enable wider instructions.
#[inline(always)]
pub(super) fn search<W: Walker>(
    walker: &mut W,
    trail: &mut Trail<W::Node>,
    request: Request,
) -> Tally {
    let (root, mut bound) = walker.start(request.start);
    let (mut expanded, mut children) = (0, 0);
    let mut pause = request.limit.min(request.interval);
    loop {
        let mut overshoot = Overshoot::NONE;
        let mut current = Frame { node: root, room: bound, depth: 0 };
        let (mut last, mut pending) = (None, 0);
        loop {
            let depth = current.depth;
            let ended = |end| Tally { end, expanded, children, depth };
            if walker.is_goal(&current.node) {
                return ended(Ok(()));
            }
            if expanded == pause {
                if expanded == request.limit {
                    return ended(Err(Unsolved::Limit));
                }
                (request.watch)(Progress { bound, expanded });
                pause = request.limit.min(expanded.saturating_add(request.interval));
            }
            if depth >= trail.path.len() && !grow(walker, trail, current) {
                return ended(Err(Unsolved::Memory));
            }
            expanded += 1;
            children += walker.expand(&mut current.node, last, current.room, &mut overshoot);

            if !W::has_child(&current.node) {
                if pending == 0 {
                    break;
                }
                pending -= 1;
                current = trail.frames[pending];
            }
            let (step, cost, child) = walker.take_child(&mut current.node);
            // A parent is kept only if it has more children, and that costs no branch.
            trail.frames[pending] = current;
            pending += usize::from(W::has_child(&current.node));
            trail.path[current.depth] = step;
            last = Some(step);
            current = Frame { node: child, room: current.room - cost, depth: current.depth + 1 };
        }
        match overshoot.least() {
            Some(least) => bound += least,
            None => return Tally { end: Err(Unsolved::Unsolvable), expanded, children, depth: 0 },
        }
    }
}

#[cold]
fn grow<W: Walker>(walker: &mut W, trail: &mut Trail<W::Node>, filler: Frame<W::Node>) -> bool {
    let most = MAX_PATH_BYTES / (size_of::<Frame<W::Node>>() + walker.bytes_per_level());
    let levels = (2 * trail.path.len()).max(64).min(most);
    let grew = levels > trail.path.len();
    trail.path.resize(levels, 0);
    trail.frames.resize(levels, filler);
    walker.reserve(levels + 1);
    grew
}
