//! A function's value at every point of a table. This is most of the time that a plan takes.

use itertools::{Itertools, izip};

use crate::graph::{Binary, Graph, Id, Interpreter, Layout, Node, Type, Value};

/// The values of a function of `Input`s, if they are known now and fit in 32 bits. `size` is the
/// length of the lists in it.
pub(crate) fn function_values(
    graph: &Graph,
    root: Id,
    layout: &Layout,
    size: usize,
) -> Option<Vec<i32>> {
    let nodes = graph.reachable(&[root]);
    if nodes.iter().any(|&id| matches!(graph[id], Node::Hole(..))) {
        return None;
    }
    let is_arithmetic = |&id: &Id| {
        use Node::*;
        matches!(graph.type_of(id), Type::INT | Type::BOOL)
            && matches!(graph[id], Constant(_) | Input(_) | Unary(..) | Binary(..) | If(_))
    };
    if nodes.iter().all(is_arithmetic) && !layout.arguments.is_empty() {
        return by_rows(graph, &nodes, layout);
    }
    let state = vec![Value::Int(0); size];
    let mut interpreter = Interpreter::new(graph, &[root]);
    let mut entries = Vec::with_capacity(layout.entries());
    layout.try_for_each_point(|point| {
        interpreter.run(&state, point).ok()?;
        entries.push(interpreter.value(root).as_int().try_into().ok()?);
        Some(())
    })?;
    Some(entries)
}

/// Computes each of `nodes` for all values of the last argument at once. The last is the root.
fn by_rows(graph: &Graph, nodes: &[Id], layout: &Layout) -> Option<Vec<i32>> {
    let (last, others) = layout.arguments.split_last()?;
    let number = |operand: &Id| nodes.partition_point(|id| id < operand);
    let operands =
        nodes.iter().map(|&id| graph[id].operands().iter().map(number).collect_vec()).collect_vec();
    let mut rows = vec![vec![0; last.count()]; nodes.len()];
    let mut entries = Vec::with_capacity(layout.entries());
    Layout { offset: 0, arguments: others.to_vec() }.try_for_each_point(|point| {
        for (at, (&id, operands)) in nodes.iter().zip(&operands).enumerate() {
            let (earlier, own) = rows.split_at_mut(at);
            let (row, operand) = (&mut own[0][..], |k: usize| &earlier[operands[k]][..]);
            match graph[id] {
                Node::Constant(value) => row.fill(value.as_int()),
                Node::Input(number) => match point.get(number as usize) {
                    Some(&argument) => row.fill(argument),
                    None => {
                        row.iter_mut().zip(last.low..).for_each(|(slot, argument)| *slot = argument)
                    }
                },
                Node::Unary(operator, _) => {
                    for (slot, &value) in row.iter_mut().zip(operand(0)) {
                        *slot = operator.apply(Value::Int(value))?.as_int();
                    }
                }
                Node::Binary(operator, _) => apply(operator, row, operand(0), operand(1))?,
                _ => {
                    for (slot, &test, &yes, &no) in izip!(row, operand(0), operand(1), operand(2)) {
                        *slot = if test != 0 { yes } else { no };
                    }
                }
            }
        }
        rows.last()?
            .iter()
            .try_for_each(|&value| value.try_into().ok().map(|value| entries.push(value)))
    })?;
    Some(entries)
}

fn apply(operator: Binary, row: &mut [i64], left: &[i64], right: &[i64]) -> Option<()> {
    #[inline(always)]
    fn each(operator: Binary, row: &mut [i64], left: &[i64], right: &[i64]) -> Option<()> {
        for (slot, &a, &b) in izip!(row, left, right) {
            *slot = operator.on_integers(a, b)?;
        }
        Some(())
    }
    // The cheapest operators each get a loop of their own.
    match operator {
        Binary::Add => each(Binary::Add, row, left, right),
        Binary::Subtract => each(Binary::Subtract, row, left, right),
        Binary::Multiply => each(Binary::Multiply, row, left, right),
        Binary::Min => each(Binary::Min, row, left, right),
        Binary::Max => each(Binary::Max, row, left, right),
        _ => each(operator, row, left, right),
    }
}
