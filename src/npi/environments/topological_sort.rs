//! A directed acyclic graph with the colours, cursors and stack of a depth-first search.

use super::interface::{excerpt, Environment};

/// The colour of a vertex that the search has not reached.
pub const WHITE: u8 = 0;
/// The colour of a vertex on the search's path.
pub const GREY: u8 = 1;
/// The colour of a finished vertex.
pub const BLACK: u8 = 2;
/// What is seen where there is no vertex.
pub const INVALID: u8 = 3;

/// Vertices are numbered from 0 in the order of their labels.
#[derive(Default)]
pub struct TopologicalSort {
    labels: Vec<u64>,
    children: Vec<Vec<usize>>,
    colours: Vec<u8>,
    /// For each vertex, how many of its children have been passed.
    cursors: Vec<usize>,
    start: usize,
    active: usize,
    saved: usize,
    stack: Vec<usize>,
    /// The result, from its end: a vertex finishes after all that must follow it.
    finished: Vec<usize>,
}

/// The primitives of topological sort.
#[derive(Clone, Copy, Debug)]
pub enum Action {
    GreyStart,
    GreyChild,
    BlackenActive,
    ActivateStart,
    ActivateSaved,
    SaveChild,
    Push,
    Pop,
    WriteResult,
    NextStart,
    NextChild,
}

/// Reads words such as `2>1`, `1>2>3` and `4`, each as the labels along it.
fn parse_paths(input: &str) -> Result<Vec<Vec<u64>>, String> {
    let input = input.replace("->", ">");
    let pieces: Vec<&str> = input.split('>').map(str::trim).collect();
    let input = pieces.join(">");
    let words = input.split(|c: char| c.is_whitespace() || c == ',' || c == ';');
    let mut paths = Vec::new();
    for word in words.filter(|word| !word.is_empty()) {
        match word.split('>').map(str::parse).collect() {
            Ok(path) => paths.push(path),
            Err(_) => return Err(format!("{} is not an edge such as `2>1`", excerpt(word))),
        }
    }
    if paths.is_empty() {
        return Err("expected edges, such as `2>1 1>3`".to_owned());
    }
    Ok(paths)
}

/// A vertex that lies on a cycle, if there is one.
fn vertex_on_cycle(children: &[Vec<usize>]) -> Option<usize> {
    let mut colours = vec![WHITE; children.len()];
    let mut pending: Vec<_> = (0..children.len()).map(|root| (root, GREY)).collect();
    while let Some((vertex, colour)) = pending.pop() {
        if colour == BLACK {
            colours[vertex] = BLACK;
        } else if colours[vertex] == GREY {
            return Some(vertex);
        } else if colours[vertex] == WHITE {
            colours[vertex] = GREY;
            pending.push((vertex, BLACK));
            pending.extend(children[vertex].iter().map(|&child| (child, GREY)));
        }
    }
    None
}

impl TopologicalSort {
    fn start(&self) -> Option<usize> {
        (self.start < self.labels.len()).then_some(self.start)
    }

    fn child(&self) -> Option<usize> {
        let cursor = self.cursors[self.active];
        self.children[self.active].get(cursor).copied()
    }

    fn paint(&mut self, vertex: Option<usize>, colour: u8) {
        if let Some(vertex) = vertex {
            self.colours[vertex] = colour;
        }
    }
}

impl Environment<3> for TopologicalSort {
    type Action = Action;

    fn parse(input: &str) -> Result<Self, String> {
        let paths = parse_paths(input)?;
        let mut labels = paths.concat();
        labels.sort_unstable();
        labels.dedup();
        let vertex = |label: u64| labels.partition_point(|&other| other < label);
        let mut children = vec![Vec::new(); labels.len()];
        for edge in paths.iter().flat_map(|path| path.windows(2)) {
            children[vertex(edge[0])].push(vertex(edge[1]));
        }
        if let Some(vertex) = vertex_on_cycle(&children) {
            let label = labels[vertex];
            return Err(format!("the graph has a cycle through vertex {label}"));
        }
        Ok(TopologicalSort {
            colours: vec![WHITE; labels.len()],
            cursors: vec![0; labels.len()],
            labels,
            children,
            ..Default::default()
        })
    }

    fn observe(&self) -> [u8; 3] {
        let colour = |vertex: Option<usize>| vertex.map_or(INVALID, |vertex| self.colours[vertex]);
        let empty = u8::from(self.stack.is_empty());
        [colour(self.start()), colour(self.child()), empty]
    }

    fn act(&mut self, action: Action) {
        match action {
            Action::GreyStart => self.paint(self.start(), GREY),
            Action::GreyChild => self.paint(self.child(), GREY),
            Action::BlackenActive => self.paint(Some(self.active), BLACK),
            Action::ActivateStart => self.active = self.start().unwrap_or(self.active),
            Action::ActivateSaved => self.active = self.saved,
            Action::SaveChild => self.saved = self.child().unwrap_or(self.saved),
            Action::Push => self.stack.push(self.active),
            Action::Pop => self.active = self.stack.pop().unwrap_or(self.active),
            Action::WriteResult => self.finished.push(self.active),
            Action::NextStart => self.start += 1,
            Action::NextChild => self.cursors[self.active] += 1,
        }
    }

    fn answer(&self) -> String {
        let label = |&vertex: &usize| self.labels[vertex].to_string();
        let labels: Vec<String> = self.finished.iter().rev().map(label).collect();
        labels.join(" ")
    }
}
