//! Decides what each block of the printed code computes, and which values get names.
//!
//! A loop walks one of the vectors that it reads. That vector's neighbouring element is carried
//! over from the last turn, which spares a test at each position and lets compilers vectorize.

use rustc_hash::FxHashMap;

use crate::graph::{Binary, Fold, Graph, Id, Level, Node, Schedule, Type};

/// A node that a block computes.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub id: Id,
    /// Whether it is read twice, or inside a loop.
    pub shared: bool,
}

/// A node whose value is the walked element of the last turn.
#[derive(Clone, Copy)]
pub(super) struct Carried {
    pub id: Id,
    /// Its value in the first turn, unless that is the element at the vector's other end.
    pub fill: Option<Id>,
}

pub(super) struct LoopLayout {
    pub steps: Vec<Step>,
    /// The walked vector, and the node of its element.
    pub walked: Option<[Id; 2]>,
    pub carried: Vec<Carried>,
    pub backward: bool,
    pub reads_position: bool,
    /// What the body reads from outside the loop.
    captured: Vec<Id>,
}

pub(super) struct Layout {
    pub top: Vec<Step>,
    pub loops: FxHashMap<Id, LoopLayout>,
}

impl Layout {
    pub fn new(graph: &Graph, schedule: &Schedule, root: Id) -> Self {
        let mut layout = Self { top: Vec::new(), loops: FxHashMap::default() };
        for id in graph.reachable(&[root]) {
            if let Node::Loop(fold, level, body) = graph[id] {
                let block = Block { graph, nodes: schedule.body(id), result: body };
                layout.loops.insert(id, layout.arrange(&block, fold, level));
            }
        }
        layout.top = layout.steps(&Block { graph, nodes: &schedule.top, result: root }, &[]).0;
        layout
    }

    fn arrange(&self, block: &Block, fold: Fold, level: Level) -> LoopLayout {
        let graph = block.graph;
        let walked = block.nodes.iter().find_map(|&id| match graph[id] {
            Node::Element([vector, position]) if graph[position] == Node::Position(level) => {
                let is_list = matches!(graph[vector], Node::List(_));
                (!is_list && !graph.levels(vector).contains(level)).then_some([vector, id])
            }
            _ => None,
        });
        let attempt = |backward: bool| {
            let neighbor =
                |&id: &Id| carried(graph, id, walked?[0], level, if backward { 1 } else { -1 });
            let carried: Vec<Carried> = block.nodes.iter().filter_map(neighbor).collect();
            let given = carried.iter().map(|one| one.id).chain(walked.map(|[_, element]| element));
            let given: Vec<Id> = given.collect();
            let (mut steps, mut captured) = self.steps(block, &given);
            steps.retain(|step| !given.contains(&step.id));
            captured.extend(walked.map(|[vector, _]| vector));
            let reads_position = steps.iter().any(|step| graph[step.id] == Node::Position(level));
            LoopLayout { steps, walked, carried, backward, reads_position, captured }
        };
        let forward = attempt(false);
        // Only integers may be folded in another order.
        let any_order = fold != Fold::Collect && graph.type_of(block.result) == Type::INT;
        let backward = (any_order && forward.reads_position).then(|| attempt(true));
        backward.filter(|layout| !layout.reads_position).unwrap_or(forward)
    }

    /// The nodes that a block needs if those `given` cost nothing, and what they read outside it.
    fn steps(&self, block: &Block, given: &[Id]) -> (Vec<Step>, Vec<Id>) {
        let mut reads = FxHashMap::from_iter([(block.result, 1_usize)]);
        let mut steps = Vec::new();
        for &id in block.nodes.iter().rev() {
            let Some(count) = reads.remove(&id) else { continue };
            steps.push(Step { id, shared: count > 1 });
            let mut read = |operand: Id, times| *reads.entry(operand).or_default() += times;
            match self.loops.get(&id) {
                _ if given.contains(&id) => {}
                Some(inner) => {
                    inner.captured.iter().for_each(|&outer| read(outer, 2));
                    inner.carried.iter().filter_map(|one| one.fill).for_each(|fill| read(fill, 1));
                }
                None => block.graph[id].operands().iter().for_each(|&operand| read(operand, 1)),
            }
        }
        steps.reverse();
        (steps, reads.into_keys().collect())
    }
}

struct Block<'a> {
    graph: &'a Graph,
    nodes: &'a [Id],
    result: Id,
}

/// Whether `id` is the element of `vector` at `offset` from the loop's position, in either of the
/// forms that `neighbor` and `shift` give it.
fn carried(graph: &Graph, id: Id, vector: Id, level: Level, offset: i64) -> Option<Carried> {
    let is_beside = |position: Id| match graph[position] {
        Node::Binary(operator, [own, one]) => {
            operator == (if offset > 0 { Binary::Add } else { Binary::Subtract })
                && graph[own] == Node::Position(level)
                && graph.integer(one) == Some(1)
        }
        _ => false,
    };
    let position_in = |element: Id| match graph[element] {
        Node::Element([read, position]) if read == vector => Some(position),
        _ => None,
    };
    if let Node::If([test, element, fill]) = graph[id] {
        let position = position_in(element).filter(|&position| is_beside(position))?;
        let tests_the_edge = match graph[test] {
            Node::Binary(Binary::Less, [zero, tested]) if offset < 0 => {
                tested == position && graph.integer(zero) == Some(0)
            }
            Node::Binary(Binary::LessOrEqual, [tested, len]) if offset > 0 => {
                tested == position && graph[len] == Node::Len
            }
            _ => false,
        };
        let is_carried = tests_the_edge && !graph.levels(fill).contains(level);
        return is_carried.then_some(Carried { id, fill: Some(fill) });
    }
    let Node::Wrap([position, len]) = graph[position_in(id)?] else { return None };
    (is_beside(position) && graph[len] == Node::Len).then_some(Carried { id, fill: None })
}
