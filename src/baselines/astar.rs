//! NEAR (Shah et al., 2020): A* over partial programs. A node's estimate is the loss that it reaches
//! with a trained network in each open place.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::grammar::{Partial, Rules};
use crate::graph::Scalar;
use crate::learn::{Effort, Skip, Split};
use crate::program::Program;
use crate::puzzle::PuzzleFamily;
use crate::sketch::Sketch;
use crate::synth::{Candidate, Leaders, Monitor, Settings};

/// The cost of each operator and leaf, as a share of the labels' variance.
const STRUCTURAL_COST: f64 = 0.005;
/// How many vector elements a relaxation may draw on for each step of its training.
const ELEMENTS_PER_STEP: usize = 200;

/// Nodes are ordered by f. That is never negative, so its bits sort as it does.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Node {
    f: u64,
    /// Of nodes that tie, the one nearest to a program comes first.
    depth: Reverse<usize>,
    partial: Partial,
    loss: u64,
}

struct Search<'a> {
    settings: &'a Settings,
    rules: Rules,
    data: Split<'a>,
    cost_per_node: f64,
    leaders: &'a mut Leaders,
    monitor: &'a Monitor<'a>,
    /// The partial and the complete programs whose loss was asked for.
    tried: u64,
}

/// Offers `leaders` each complete program that is met, with its f. Returns how many nodes it tried.
pub(super) fn search(
    family: &PuzzleFamily,
    settings: &Settings,
    leaders: &mut Leaders,
    monitor: &Monitor,
) -> Result<u64> {
    let data = settings.distances(family, &settings.training, &monitor.share(0.3))?;
    let mut search = Search {
        settings,
        rules: Rules::of_programs(&settings.grammar, &family.environment(Scalar::Int))?,
        data: Split::new(&data, settings.hole_model, settings.seed)?,
        cost_per_node: STRUCTURAL_COST * data.label_variance().max(1e-9),
        leaders,
        monitor,
        tried: 0,
    };
    search.run()?;
    Ok(search.tried)
}

impl Search<'_> {
    fn run(&mut self) -> Result<()> {
        let starts = self.rules.starts().map(|start| Reverse(self.node(start, 0.0)));
        let mut open: BinaryHeap<_> = starts.collect();
        if let Some(saved) = self.monitor.load("progress")? {
            (open, self.tried, *self.leaders) = saved;
        }
        let budget = self.settings.baseline.relaxations as u64;
        while let Some(Reverse(best)) = open.pop() {
            if best.partial.is_complete() {
                break;
            }
            if self.tried >= budget || self.monitor.is_late() {
                self.complete(best);
                break;
            }
            open.extend(self.expand(&best, self.settings.program_size()).into_iter().map(Reverse));
            self.monitor.save("progress", || (&open, self.tried, &*self.leaders));
        }
        Ok(())
    }

    /// Follows the best child down to a program. The node may not grow, so that this ends.
    fn complete(&mut self, mut node: Node) {
        while let Some(child) = self.expand(&node, node.partial.least_size).into_iter().min() {
            node = child;
        }
    }

    fn expand(&mut self, parent: &Node, max_size: usize) -> Vec<Node> {
        let partials = self.rules.expansions(&parent.partial, max_size).flatten().collect_vec();
        let tried = self.tried + partials.len() as u64;
        let children = partials.into_par_iter().filter_map(|partial| self.child(parent, partial));
        let (children, programs): (Vec<Node>, Vec<Option<Program>>) = children.unzip();
        for (child, program) in children.iter().zip(programs) {
            let (loss, size) = (f64::from_bits(child.f), child.partial.least_size);
            if let Some(program) = program {
                self.leaders.offer(Candidate { program, loss, size }, None);
            }
        }
        self.tried = tried;
        let budget = self.settings.baseline.relaxations as u64;
        self.monitor.report("training partial programs", tried, budget.max(tried));
        children
    }

    /// The node, with its program if it is complete. One that cannot be trained, as when a hole
    /// gives an offset, keeps its parent's loss: that bounds its own from below.
    fn child(&self, parent: &Node, partial: Partial) -> Option<(Node, Option<Program>)> {
        let Settings { grammar, baseline, .. } = self.settings;
        let relaxation = self.rules.relaxation(&partial, grammar);
        let sketch =
            Sketch::derived(&relaxation, partial.least_size, grammar, &self.rules.environment);
        let effort = Effort {
            elements: baseline.relaxation_steps.saturating_mul(ELEMENTS_PER_STEP),
            steps: baseline.relaxation_steps,
            deadline: self.monitor.deadline().filter(|_| !partial.is_complete()),
        };
        let loss = match sketch.as_ref().map(|sketch| self.data.train(&sketch.typed, effort)) {
            Ok(Ok((loss, _))) => loss,
            Ok(Err(Skip::Overflow)) => return None,
            _ if partial.is_complete() => return None,
            _ => f64::from_bits(parent.loss),
        };
        let program = sketch.ok().filter(|_| partial.is_complete()).map(|sketch| sketch.program);
        Some((self.node(partial, loss), program))
    }

    fn node(&self, partial: Partial, loss: f64) -> Node {
        let f = loss + self.cost_per_node * partial.least_size as f64;
        Node {
            f: f.to_bits(),
            depth: Reverse(partial.choices.len()),
            partial,
            loss: loss.to_bits(),
        }
    }
}
