//! Heat maps of what each two-input hole learnt, and of the formula that filled it.

use itertools::Itertools;

use crate::check::HoleSite;
use crate::graph::{Scalar, Type, Value};
use crate::program::{Program, Rounding};
use crate::puzzle::PuzzleFamily;
use crate::report::{Figure, HeatMap, Report};
use crate::syntax::{Expr, Infix, Kind, Tree, descend};
use crate::synth::hole::arguments_met;
use crate::synth::{FoundSketch, Synthesis};

/// A hole is drawn at the inputs that it meets in this many random states.
const STATES: usize = 300;
/// The most values along one side of a map.
const SIDE: usize = 32;

/// A heuristic that holds a sketch, with a body in each hole.
struct Filling<'a> {
    rank: usize,
    program: &'a Program,
    bodies: Vec<&'a Expr>,
}

/// Adds the holes of the best sketch, and of each other one that a heuristic found fills.
pub(super) fn add(found: &Synthesis, family: &PuzzleFamily, report: &mut Report) {
    let trained_sizes = found.settings.training.iter().map(|training| training.size);
    let sizes = trained_sizes.chain(found.settings.rungs.iter().map(|rung| rung.size));
    let Some(puzzle) = sizes.filter_map(|size| family.at_size(size).ok()).next() else { return };
    let values = |state: Vec<i16>| state.into_iter().map(Value::from).collect_vec();
    let states = puzzle.random_states(STATES, 0).into_iter().map(values).collect_vec();
    let mut heading = Some("What the holes learnt");
    for (index, sketch) in found.sketches.iter().enumerate() {
        let filling = (1..).zip(&found.heuristics).find_map(|(rank, heuristic)| {
            let program = &heuristic.program;
            Some(Filling { rank, program, bodies: bodies(&sketch.program.tree, &program.tree)? })
        });
        let typed = sketch.program.check(&family.environment(Scalar::Int));
        let Some(typed) = typed.ok().filter(|_| index == 0 || filling.is_some()) else { continue };
        for (hole, site) in typed.holes.iter().enumerate() {
            if site.inputs.len() != 2 || site.is_recurrent() {
                continue;
            }
            let met = arguments_met(&typed, hole, &states).into_iter();
            let points = thinned(met.map(|(_, row)| [row[0][0], row[1][0]]).unique().collect());
            let picture = Picture { family, state: &states[0], hole, site, points };
            let name = format!("sketch-{}-hole-{}", index + 1, hole + 1);
            let learnt = picture.learnt(sketch, &name);
            let formula = filling.as_ref().and_then(|filling| picture.formula(filling, &name));
            if learnt.is_none() && formula.is_none() {
                continue;
            }
            heading.take().into_iter().for_each(|heading| report.heading(heading));
            let mut lines = vec![format!("sketch {}: {}", index + 1, sketch.program)];
            lines.extend(filling.iter().map(|filling| {
                format!("hole {} in found {}: {}", hole + 1, filling.rank, filling.bodies[hole])
            }));
            report.code(&lines.join("\n"));
            let caption = format!(
                "In states of {} tokens. A pair of inputs that did not occur is blank. Each map \
                 has its own scale: a hole is trained to predict distances, and a formula is \
                 chosen to save expansions.",
                puzzle.size()
            );
            report.figures(&caption, learnt.into_iter().chain(formula));
        }
    }
}

/// What stands in place of the holes of `sketch`, in the first part of `program` that is otherwise
/// the same.
fn bodies<'a>(sketch: &Tree, program: &'a Tree) -> Option<Vec<&'a Expr>> {
    fn matches<'a>(pattern: &Expr, expr: &'a Expr, bodies: &mut Vec<&'a Expr>) -> bool {
        if pattern.kind == Kind::Hole {
            bodies.push(expr);
            return true;
        }
        let mut operands = pattern.operands().iter().zip(expr.operands());
        pattern.kind == expr.kind
            && pattern.operands().len() == expr.operands().len()
            && descend(|| operands.all(|(pattern, expr)| matches(pattern, expr, bodies)))
    }
    // Filling puts the functions that it adds ahead of the sketch's own definitions.
    let added = program.definitions.len().checked_sub(sketch.definitions.len())?;
    let definitions = program.definitions[added..].iter().map(|definition| &definition.body);
    // Local search may have made the filled sketch one term among several.
    let mut parts = [&program.result].into_iter().chain(program.expressions().flat_map(Expr::walk));
    parts.find_map(|part| {
        let mut bodies = Vec::new();
        let mut pairs = sketch.expressions().zip(definitions.clone().chain([part]));
        let is_match = pairs.all(|(pattern, expr)| matches(pattern, expr, &mut bodies));
        (is_match && bodies.len() == sketch.holes().count()).then_some(bodies)
    })
}

/// The points whose inputs are each among at most [`SIDE`] evenly spread values.
fn thinned(mut points: Vec<[Value; 2]>) -> Vec<[Value; 2]> {
    for input in 0..2 {
        let values = points.iter().map(|point| point[input].as_real());
        let values = values.sorted_by(f64::total_cmp).dedup().collect_vec();
        let kept = values.iter().step_by(values.len().div_ceil(SIDE).max(1)).collect_vec();
        points.retain(|point| kept.contains(&&point[input].as_real()));
    }
    points
}

/// One hole, and the inputs that it is drawn at.
struct Picture<'a> {
    family: &'a PuzzleFamily,
    /// Any state of the size in hand.
    state: &'a [Value],
    hole: usize,
    site: &'a HoleSite,
    points: Vec<[Value; 2]>,
}

impl Picture<'_> {
    fn coordinates(&self) -> Vec<[f64; 2]> {
        self.points.iter().map(|point| point.map(Value::as_real)).collect()
    }

    fn draw(&self, title: &str, name: &str, values: Vec<f64>) -> Figure {
        let inputs = [0, 1].map(|input| self.site.arguments[input].to_string());
        let cells = self.coordinates().into_iter().zip(values).collect();
        HeatMap { title, inputs: [&inputs[0], &inputs[1]], cells }.draw(name)
    }

    fn learnt(&self, sketch: &FoundSketch, name: &str) -> Option<Figure> {
        let trained = sketch.trained.as_ref()?;
        let values = trained.hole_values(self.hole, self.state.len(), &self.coordinates()).ok()?;
        let title = format!("What hole {} learnt", self.hole + 1);
        Some(self.draw(&title, &format!("{name}-learnt"), values))
    }

    /// The body's map, unless it reads a name that only its place in the program gives a value.
    fn formula(&self, filling: &Filling, name: &str) -> Option<Figure> {
        let body = filling.bodies[self.hole];
        let value_at = |point: &[Value; 2]| {
            let mut result = body.replace(&mut |part| {
                let input = self.site.arguments.iter().position(|argument| argument == part)?;
                Some(literal(point[input]))
            });
            if self.site.result == Type::BOOL {
                result = Expr::new(Kind::If, vec![result, Expr::int(1), Expr::int(0)]);
            }
            let program = Program::from_tree(&Tree { result, ..filling.program.tree.clone() });
            program.ok()?.evaluate_on(self.state, Some(self.family), Rounding::Raw).ok()
        };
        let values = self.points.iter().map(|point| Some(value_at(point)?.as_real()));
        let values = values.collect::<Option<_>>()?;
        Some(self.draw(&body.to_string(), &format!("{name}-formula"), values))
    }
}

fn literal(value: Value) -> Expr {
    match value {
        Value::Int(value) => Expr::int(value),
        Value::Real(value) => Expr::leaf(Kind::Real(value)),
        Value::Bool(value) => Expr::infix(Infix::Less, Expr::int(0), Expr::int(value.into())),
    }
}
