//! A state and a move on which the heuristic drops as far as can be found.

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::proof::Transition;
use super::ratio::Ratio;
use super::sized::Lead;
use super::subject::Subject;
use crate::puzzle::{Puzzle, Referee};

/// How many ways to place a lead's other tokens are tried.
const COMPLETIONS: usize = 24;

/// How many moves are tried besides the leads'.
const OTHER_MOVES: usize = 64;

/// The most operations that all evaluations may take.
const WORK: f64 = 1e8;

impl Transition {
    pub(super) fn drop(&self) -> Ratio {
        Ratio::new(i128::from(self.before) - i128::from(self.after), self.cost)
    }
}

/// Tries the leads first, and stops at `bound`, which no drop exceeds.
pub(super) fn steepest(subject: &Subject, leads: &[Lead], bound: Ratio) -> Option<Transition> {
    let (Subject { puzzle, operations, .. }, mut heuristic) = (subject, subject.evaluator());
    let (mut random, mut referee) = (ChaCha8Rng::seed_from_u64(0), Referee::new(puzzle));
    let others = (0..puzzle.moves.len()).step_by(puzzle.moves.len() / OTHER_MOVES + 1);
    let others = others.map(|step| Lead { step, tokens: puzzle.guards[step].tokens.clone() });
    let attempts = leads.iter().cloned().chain(others);
    let attempts = attempts.flat_map(|lead| (0..COMPLETIONS).map(move |at| (lead.clone(), at > 0)));
    let mut best: Option<Transition> = None;
    for (lead, shuffles) in
        attempts.take((WORK / (operations + 100.0 * puzzle.size as f64)) as usize)
    {
        let Some(state) = complete(puzzle, &lead, shuffles.then_some(&mut random)) else {
            continue;
        };
        let step = &puzzle.moves[lead.step];
        let (before, after) = (heuristic(&state), heuristic(&step.apply(&state)));
        let found = Transition { state, step: step.label.clone(), cost: step.cost, before, after };
        if best.as_ref().is_none_or(|best| found.drop() > best.drop())
            && before >= after
            && referee.allows(lead.step, &found.state)
            && !puzzle.is_known_unsolvable(&found.state)
            && best.insert(found).drop() == bound
        {
            break;
        }
    }
    best
}

/// A state with the lead's tokens, and the others in the goal's order or shuffled.
fn complete(puzzle: &Puzzle, lead: &Lead, random: Option<&mut ChaCha8Rng>) -> Option<Vec<i16>> {
    let kind = |token: i16| if puzzle.is_signed() { token.abs() } else { token };
    let (mut rest, mut placed) = (puzzle.goal().to_vec(), vec![None; puzzle.size]);
    for &(at, token) in &lead.tokens {
        if placed[at].replace(token).is_none() {
            rest.remove(rest.iter().position(|&other| kind(other) == kind(token))?);
        }
    }
    if let Some(random) = random {
        rest.shuffle(random);
        let flipped = rest.iter_mut().filter(|_| puzzle.is_signed() && random.random());
        flipped.for_each(|token| *token = -*token);
    }
    let mut rest = rest.into_iter();
    placed.into_iter().map(|token| token.or_else(|| rest.next())).collect()
}
