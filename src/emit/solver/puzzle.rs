//! A puzzle as a solver's `puzzle` and `conditions` functions: listed for one size, or as loops
//! that follow its rules for every size.

use itertools::Itertools;

use super::{expression, expressions, function, inputs};

use crate::emit::writer::Writer;
use crate::error::{Result, refuse};
use crate::graph::{Domain, Graph, Id, Interval, Ranges};
use crate::puzzle::language::{LabelPart, MoveRule, Verb};
use crate::puzzle::{MAX_TOKENS, Puzzle, PuzzleFamily};

/// rustc takes minutes over longer lists.
const MAX_LISTED: usize = 1_000_000;

fn write_puzzle<T>(out: &mut Writer, body: impl FnOnce(&mut Writer) -> T) -> T {
    let comment = "The puzzle with `n` tokens, if there is one.";
    function(out, comment, "puzzle(n: i64) -> Option<Puzzle>", body)
}

fn write_blank(out: &mut Writer, blank: Option<(i16, Vec<bool>)>) {
    let blank = blank
        .map_or("None".to_owned(), |(token, colours)| format!("Some(({token}, &{colours:?}))"));
    out.line(format_args!(
        "\n/// The token that every move swaps between positions of two colours, and those colours.\n\
         #[rustfmt::skip]\nconst BLANK: Option<(i16, &[bool])> = {blank};"
    ));
}

fn write_conditions(out: &mut Writer, tests: &[String]) {
    let signature = format!("conditions(state: &[i16]) -> [bool; {}]", tests.len());
    function(out, "What the moves ask of a state.", &signature, |out| {
        if tests.is_empty() {
            return out.line("[]");
        }
        out.line("let n = state.len() as i64;\n[");
        out.indented(|out| tests.iter().for_each(|test| out.line(format_args!("{test},"))));
        out.line("]");
    });
}

pub(super) fn write_listed(out: &mut Writer, puzzle: &Puzzle) -> Result<()> {
    if puzzle.changed_positions() + puzzle.goals.iter().count() * puzzle.size > MAX_LISTED {
        refuse!(
            "this puzzle's moves and goals pass the limit of a million listed tokens. \
             Without --size, a solver works them out when it runs"
        );
    }
    let tests =
        puzzle.moves.iter().filter_map(|step| step.condition).sorted().dedup().collect_vec();
    write_puzzle(out, |out| {
        out.line("// A label, a cost, a condition, the move that undoes it, and its changes.");
        out.line("type Row = (&'static str, i64, Option<usize>, Option<usize>, &'static [(u16, u16, i16)]);");
        out.line("static MOVES: &[Row] = &[");
        for step in &puzzle.moves {
            let condition = step.condition.and_then(|test| tests.binary_search(&test).ok());
            let changes = step.changes.iter().map(|it| (it.to, it.from, it.carry(1))).collect_vec();
            let (label, cost, undone_by) = (&step.label, step.cost, step.undone_by);
            out.line(format_args!(
                "    ({label:?}, {cost}, {condition:?}, {undone_by:?}, &{changes:?}),"
            ));
        }
        out.line(format_args!("];\nstatic GOALS: &[[i16; {}]] = &[", puzzle.size));
        puzzle.goals.iter().for_each(|goal| out.line(format_args!("    {goal:?},")));
        out.line(format_args!(
            "];
let moves = MOVES.iter().map(|&(label, cost, condition, undone_by, changes)| {{
    let changes = changes.iter().map(|&(to, from, sign)| Change {{ to, from, sign }}).collect();
    Move {{ label: label.to_owned(), changes, cost, condition, undone_by }}
}});
Puzzle::new(moves.collect(), GOALS.iter().map(Vec::from).collect()).filter(|_| n == {})",
            puzzle.size
        ));
    });
    write_blank(out, puzzle.blank_colours());
    let domain = puzzle.domain();
    let tests = tests.iter().map(|&test| expression(&puzzle.conditions, test, &domain));
    write_conditions(out, &tests.collect::<Result<Vec<_>>>()?);
    Ok(())
}

pub(super) fn write_rules(out: &mut Writer, family: &PuzzleFamily) -> Result<()> {
    let (rules, graph) = (&family.rules, &family.rules.graph);
    if rules.moves.iter().filter_map(|rule| rule.condition).any(|test| graph.reads_state(test)) {
        refuse!("the moves of {} depend on the state, so its solver needs --size", family.name());
    }
    let domain = &Domain::new(Interval::new(1, MAX_TOKENS as i64), Interval::ANY_TOKEN);
    out.line(format_args!("const IS_CIRCULAR: bool = {};", rules.is_circular));
    write_puzzle(out, |out| {
        for &(test, _) in &rules.requirements {
            out.line(format_args!("let is_met = {};", expression(graph, test, domain)?));
            out.line("is_met.then_some(())?;");
        }
        out.line("let mut draft = Draft::default();");
        for rule in &rules.goals {
            for_each_value(out, graph, &rule.bounds, domain, &|out, domain| {
                out.line(format_args!(
                    "draft.goal(&{})?;",
                    expression(graph, rule.vector, domain)?
                ));
                Ok(())
            })?;
        }
        for rule in &rules.moves {
            for_each_value(out, graph, &rule.bounds, domain, &|out, domain| {
                let header = match rule.condition {
                    Some(test) => {
                        out.line(format_args!(
                            "let applies = {};",
                            expression(graph, test, domain)?
                        ));
                        "if applies"
                    }
                    None => return write_move(out, graph, rule, domain),
                };
                out.block(header, |out| write_move(out, graph, rule, domain))
            })?;
        }
        out.line("draft.finish()");
        Ok::<(), crate::Error>(())
    })?;
    write_blank(out, None);
    write_conditions(out, &[]);
    Ok(())
}

/// Writes `body` inside a loop for each variable that `domain` does not have yet.
fn for_each_value(
    out: &mut Writer,
    graph: &Graph,
    bounds: &[[Id; 2]],
    domain: &Domain,
    body: &dyn Fn(&mut Writer, &Domain) -> Result<()>,
) -> Result<()> {
    let number = domain.inputs.len();
    let Some(ends) = bounds.get(number) else { return body(out, domain) };

    let ranges = Ranges::new(graph, ends, domain);
    let mut inner = domain.clone();
    inner.inputs.push(ranges.of(ends[0]).union(ranges.of(ends[1])));
    out.line(format_args!(
        "let [first, last]: [i64; 2] = [{}];",
        expressions(graph, ends, domain)?
    ));
    let header = format!("for {} in first..=last", inputs(number..number + 1));
    out.block(header, |out| for_each_value(out, graph, bounds, &inner, body))
}

fn write_move(out: &mut Writer, graph: &Graph, rule: &MoveRule, domain: &Domain) -> Result<()> {
    out.line("let mut board = Board::new(n);");
    for (verb, arguments, _) in &rule.actions {
        let method = match verb {
            Verb::Reverse => "reverse",
            Verb::Rotate => "rotate",
            Verb::Flip => "flip",
            Verb::Cycle => "cycle",
            Verb::Permute => "permute",
        };
        let list = expressions(graph, arguments, domain)?;
        let list = if graph.type_of(arguments[0]).is_vector() { list } else { format!("[{list}]") };
        out.line(format_args!("board.{method}(&{list})?;"));
    }
    let parts = rule.label.iter().map(|part| match *part {
        LabelPart::Text(ref text) => format!(", {text:?}"),
        LabelPart::Variable(number) => format!(", {}", inputs(number..number + 1)),
    });
    let (slots, parts) = ("{}".repeat(rule.label.len()), parts.collect::<String>());
    out.line(format_args!("let cost = {};", expression(graph, rule.cost.0, domain)?));
    out.line(format_args!("draft.step(format!(\"{slots}\"{parts}), cost, board)?;"));
    Ok(())
}
