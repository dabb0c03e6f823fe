//! Translates a shape or the formula into a program for the machine.

use rustc_hash::{FxHashMap, FxHashSet};

use super::machine::{Address, Instruction};
use super::table::Table;
use super::vector::Words;
use crate::graph::{
    Binary, Domain, Graph, Id, Interval, Layout, Node, ROUNDING_SLACK, Ranges, Scalar, Type, Unary,
};
use crate::plan::function_values;

/// Integers on which floats are exact, even in the floor of a quotient.
const EXACT_REALS: Interval = Interval::new(-(1 << 48), 1 << 48);
const MAX_NODES: usize = 400;
/// The most values of one node for which a function of it is tabulated.
const MAX_TABULATED: usize = 1 << 14;

/// A function of the `Input`s of a graph without loops.
#[derive(Clone, Copy)]
pub(super) struct Function<'a> {
    pub graph: &'a Graph,
    pub root: Id,
    pub domain: &'a Domain,
}

/// A weighted sum of a function's arguments, by their numbers.
pub(super) type Form = Vec<(usize, i64)>;

/// An address before assembly.
type Slot = Address;

/// Instructions whose addresses and tables are numbered from 0.
pub(super) struct Program<V> {
    pub instructions: Vec<Instruction>,
    pub inputs: Vec<Form>,
    pub tables: Vec<Table<V>>,
    /// What each slot holds at first.
    pub slots: Vec<f64>,
    /// About how many cycles one vector takes, once it has its inputs.
    pub cost: usize,
}

impl<V: Words> Program<V> {
    pub fn cost_with_shuffles(&self) -> usize {
        self.cost + V::SHUFFLE_COST * self.inputs.iter().map(Vec::len).sum::<usize>()
    }
}

/// What a program works in, and what its inputs are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    /// Words. Inputs are any forms, for a shuffle can weigh and add arguments as it fetches them.
    Forms,
    /// Words. Each input is one argument.
    Words,
    /// Reals. Each input is one argument.
    Reals,
}

/// The program that reads a function's values from its table.
pub(super) fn from_table<V: Words>(layout: &Layout, tables: &[i32]) -> Option<Program<V>> {
    let table = Table::new(V::ALL.low, &tables[layout.span()])?;
    let (mut index, mut stride, mut origin) = (Form::new(), 1, V::ALL.low);
    for (number, range) in layout.arguments.iter().enumerate().rev() {
        index.push((number, stride));
        origin -= stride * range.low;
        stride *= range.count() as i64;
    }
    // The index may wrap on the way, but must tell the entries apart.
    (layout.entries() <= V::ALL.count()).then(|| Program {
        instructions: vec![Instruction::Input(0), Instruction::Add(0), Instruction::LookUp(0)],
        cost: 1 + table.cost(),
        inputs: vec![index],
        tables: vec![table],
        slots: vec![(origin as i32).into()],
    })
}

struct Lowering<'a, V> {
    function: Function<'a>,
    ranges: Ranges,
    mode: Mode,
    may_tabulate: bool,
    /// The nodes that are a weighted sum of arguments plus a constant.
    forms: FxHashMap<Id, (Form, i64)>,
    /// For each node that is not constant, the deepest one that alone decides its value.
    bases: FxHashMap<Id, Id>,
    slots: FxHashMap<Id, Slot>,
    /// The slots that some instruction reads.
    read: FxHashSet<Slot>,
    program: Program<V>,
}

impl Function<'_> {
    /// Nothing unless the lanes can hold every value that the program computes.
    pub fn lower<V: Words>(self, mode: Mode, may_tabulate: bool) -> Option<Program<V>> {
        let Function { graph, root, domain } = self;
        let (nodes, ranges) = (graph.reachable(&[root]), Ranges::new(graph, &[root], domain));
        if nodes.len() > MAX_NODES || ranges.overflow.is_some() {
            return None;
        }
        let (instructions, inputs, tables, slots) = Default::default();
        let program = Program { instructions, inputs, tables, slots, cost: 0 };
        let (function, may_tabulate) = (self, may_tabulate && mode != Mode::Reals);
        let (forms, bases, slots, read) = Default::default();
        let mut lowering =
            Lowering { function, ranges, mode, may_tabulate, forms, bases, slots, read, program };
        nodes.into_iter().for_each(|id| lowering.analyse(id));
        lowering.load(root)?;
        let Lowering { mut program, read, .. } = lowering;
        program.instructions.retain(|instruction| match instruction {
            Instruction::Store(slot) => read.contains(slot),
            _ => true,
        });
        Some(program)
    }
}

impl<V: Words> Lowering<'_, V> {
    fn in_reals(&self) -> bool {
        self.mode == Mode::Reals
    }

    fn analyse(&mut self, id: Id) {
        let node = &self.function.graph[id];
        let mut bases = node.operands().iter().filter_map(|operand| self.bases.get(operand));
        match bases.next().copied() {
            Some(base) if bases.all(|&other| other == base) => _ = self.bases.insert(id, base),
            None if !matches!(node, Node::Input(_)) => {}
            _ => _ = self.bases.insert(id, id),
        }
        if let Some(form) = self.form(id) {
            self.forms.insert(id, form);
        }
    }

    fn form(&self, id: Id) -> Option<(Form, i64)> {
        let graph = self.function.graph;
        let parts = match graph[id] {
            Node::Input(number) => return Some((vec![(number as usize, 1)], 0)),
            Node::Constant(_) => return Some((Form::new(), graph.integer(id)?)),
            _ if self.mode != Mode::Forms => return None,
            _ => graph.weighted_operands(id)?,
        };
        let (mut weights, mut constant) = (vec![0_i64; self.function.domain.inputs.len()], 0_i64);
        for (part, factor) in parts {
            let (form, own) = self.forms.get(&part)?;
            constant = constant.wrapping_add(own.wrapping_mul(factor));
            for &(number, weight) in form {
                weights[number] = weights[number].wrapping_add(weight.wrapping_mul(factor));
            }
        }
        Some((
            weights.into_iter().enumerate().filter(|&(_, weight)| weight != 0).collect(),
            constant,
        ))
    }

    fn fits(&self, id: Id) -> bool {
        match self.function.graph.type_of(id) {
            Type::Vector(_) => false,
            Type::Scalar(Scalar::Real) => self.in_reals(),
            _ if self.in_reals() => self.ranges.of(id).within(EXACT_REALS),
            _ => V::holds(self.ranges.of(id)),
        }
    }

    /// The cycles that a node's own instructions take on one vector, if it has any.
    fn cost(&self, id: Id) -> Option<usize> {
        let is_real = self.function.graph.type_of(id) == Type::REAL;
        self.fits(id).then_some(match self.function.graph[id] {
            Node::Constant(_) | Node::Input(_) => 0,
            Node::Binary(Binary::Remainder, _) if is_real => return None,
            Node::Binary(Binary::Remainder, _) => 16,
            Node::Binary(Binary::Divide, _) | Node::Unary(Unary::Isqrt, _) => 12,
            Node::Binary(..) | Node::Unary(..) | Node::If(_) => 1,
            _ => return None,
        })
    }

    /// A table of a node's value for each value of its base, if that is faster than computing it.
    fn table(&self, id: Id) -> Option<(Id, Table<V>)> {
        let (Function { graph, domain, .. }, base) = (self.function, *self.bases.get(&id)?);
        let between = graph.reachable_where(&[id], |other| other != base);
        let computing = between.into_iter().map(|id| self.cost(id)).sum::<Option<usize>>();
        let (computing, arguments) = (computing.unwrap_or(usize::MAX), self.ranges.of(base));
        let can_index = graph.type_of(base) == Type::INT && self.fits(base);
        if !self.may_tabulate || computing <= 3 || !can_index || arguments.count() > MAX_TABULATED {
            return None;
        }
        let mut part = Graph::default();
        let root = part.import(graph, id, |part, other, node| {
            part.add(if other == base { Node::Input(0) } else { node })
        });
        let layout = Layout { offset: 0, arguments: vec![arguments] };
        let values = function_values(&part, root, &layout, domain.len.high as usize)?;
        let table = Table::new(arguments.low, &values)?;
        (table.cost() < computing).then_some((base, table))
    }

    fn constant(&mut self, number: f64) -> Slot {
        self.program.slots.push(number);
        self.program.slots.len() as Slot - 1
    }

    fn push(&mut self, instruction: Instruction) {
        self.program.instructions.push(instruction);
    }

    /// Puts the accumulator in a new slot.
    fn store(&mut self) -> Slot {
        let slot = self.constant(0.0);
        self.push(Instruction::Store(slot));
        slot
    }

    /// Computes a node for an instruction that reads it from its slot.
    fn operand(&mut self, id: Id) -> Option<Slot> {
        let slot = self.slot(id)?;
        self.read.insert(slot);
        Some(slot)
    }

    /// Computes a node into the accumulator.
    fn load(&mut self, id: Id) -> Option<()> {
        let slot = self.slot(id)?;
        if self.program.instructions.last() != Some(&Instruction::Store(slot)) {
            self.read.insert(slot);
            self.push(Instruction::Load(slot));
        }
        Some(())
    }

    fn slot(&mut self, id: Id) -> Option<Slot> {
        if let Some(&slot) = self.slots.get(&id) {
            return Some(slot);
        }
        self.fits(id).then_some(())?;
        let slot = match self.function.graph.constant(id) {
            Some(value) => self.constant(value.as_real()),
            None => self.compute(id).map(|()| self.store())?,
        };
        self.slots.insert(id, slot);
        Some(slot)
    }

    fn compute(&mut self, id: Id) -> Option<()> {
        if let Some((form, constant)) = self.forms.get(&id).cloned() {
            self.push(Instruction::Input(self.program.inputs.len() as u32));
            self.program.inputs.push(form);
            if constant != 0 {
                let constant = self.constant((constant as i32).into());
                self.push(Instruction::Add(constant));
            }
        } else if let Some((base, table)) = self.table(id) {
            self.load(base)?;
            self.push(Instruction::LookUp(self.program.tables.len() as u32));
            self.program.cost += table.cost();
            self.program.tables.push(table);
        } else {
            self.program.cost += self.cost(id)?;
            match self.function.graph[id] {
                Node::Unary(operator, operand) => self.unary(operator, operand)?,
                Node::Binary(operator, operands) => self.binary(operator, operands)?,
                Node::If([test, yes, no]) => {
                    let choice = Instruction::Choose(self.operand(yes)?, self.operand(no)?);
                    self.load(test)?;
                    self.push(choice);
                }
                _ => return None,
            }
        }
        Some(())
    }

    fn unary(&mut self, operator: Unary, operand: Id) -> Option<()> {
        use Instruction::*;
        self.load(operand)?;
        let instructions = match operator {
            Unary::Abs => vec![Abs],
            Unary::Not => vec![Equal(self.constant(0.0))],
            Unary::Isqrt => vec![Root, Floor],
            Unary::ToReal => return Some(()),
            Unary::Round => vec![Subtract(self.constant(ROUNDING_SLACK)), Ceiling],
        };
        self.program.instructions.extend(instructions);
        Some(())
    }

    fn binary(&mut self, operator: Binary, [mut left, mut right]: [Id; 2]) -> Option<()> {
        use Instruction::*;
        let graph = self.function.graph;
        let (instruction, commutes): (fn(Slot) -> Instruction, bool) = match operator {
            Binary::Add => (Add, true),
            Binary::Subtract => (Subtract, false),
            Binary::Multiply => (Multiply, true),
            Binary::Divide | Binary::Remainder => (Divide, false),
            Binary::Min | Binary::And => (Min, true),
            Binary::Max | Binary::Or => (Max, true),
            Binary::Less => (Less, false),
            Binary::LessOrEqual => (LessOrEqual, false),
            Binary::Equal => (Equal, true),
            Binary::NotEqual => (NotEqual, true),
        };
        // The larger operand is computed last, so that it need not leave the accumulator.
        if commutes && graph.reachable(&[left]).len() < graph.reachable(&[right]).len() {
            (left, right) = (right, left);
        }
        let other = self.operand(right)?;
        self.load(left)?;
        self.push(instruction(other));
        if instruction(other) == Divide(other)
            && self.in_reals()
            && graph.type_of(left) == Type::INT
        {
            self.push(Floor);
        }
        if operator == Binary::Remainder {
            let (minus_one, dividend) = (self.constant(-1.0), self.operand(left)?);
            self.program.instructions.extend([Multiply(other), Multiply(minus_one), Add(dividend)]);
            if self.ranges.of(right).contains(0) {
                let (remainder, zero) = (self.store(), self.constant(0.0));
                self.read.insert(remainder);
                self.program.instructions.extend([Load(other), Choose(remainder, zero)]);
            }
        }
        Some(())
    }
}
