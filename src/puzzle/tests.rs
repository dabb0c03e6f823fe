//! What the compiler and the search rely on, and users cannot see.

use super::{Puzzle, PuzzleFamily};
use crate::graph::{Binary, Node, Scalar};
use crate::source::Span;

fn shipped(name: &str, size: usize) -> Puzzle {
    PuzzleFamily::load(name).unwrap().at_size(size).unwrap()
}

fn undoing(puzzle: &Puzzle) -> Vec<Option<usize>> {
    puzzle.moves.iter().map(|step| step.undone_by).collect()
}

#[test]
fn a_move_that_undoes_itself_is_skipped_though_another_is_the_same_permutation() {
    let family = PuzzleFamily::parse("move a: swap(1, 2); move b: reverse(1, 2);").unwrap();
    assert_eq!(undoing(&family.at_size(2).unwrap()), [Some(0), Some(1)]);
}

#[test]
fn a_move_is_undone_by_its_inverse_or_by_none() {
    assert_eq!(undoing(&shipped("lrx", 5)), [Some(1), Some(0), Some(2)]);
    let text = "move: rotate(1, 3, 1); move: swap(1, 2), flip(1); move: flip(1), swap(1, 2);";
    let puzzle = PuzzleFamily::parse(text).unwrap().at_size(3).unwrap();
    assert_eq!(undoing(&puzzle), [None, Some(2), Some(1)]);
}

#[test]
fn a_tile_move_is_a_guarded_swap_undone_from_the_new_position() {
    let puzzle = shipped("sliding-tile", 9);
    assert_eq!(puzzle.moves.len(), 24);
    for (step, guard) in puzzle.moves.iter().zip(&puzzle.guards) {
        let graph = &puzzle.conditions;
        let Node::Binary(Binary::Equal, [element, blank]) = graph[step.condition.unwrap()] else {
            panic!("{} is not guarded by one test", step.label);
        };
        assert!(matches!(graph[element], Node::Element(_)));
        assert_eq!((graph.integer(blank), step.changes.len()), (Some(0), 2));
        let back = step.undone_by.unwrap();
        assert_eq!(puzzle.moves[back].changes, step.changes);
        assert_eq!(puzzle.guards[back].tokens, guard.tokens_after(step));
    }
}

#[test]
fn a_puzzles_names_point_into_no_source() {
    for name in PuzzleFamily::shipped() {
        let environment = PuzzleFamily::load(name).unwrap().environment(Scalar::Int);
        let roots: Vec<_> = environment.names.iter().map(|&(_, id)| id).collect();
        for id in environment.graph.reachable(&roots) {
            assert_eq!(environment.graph.span_of(id), Span::default(), "{name}");
        }
    }
}
