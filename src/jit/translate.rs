//! A graph's schedule as Cranelift IR, for the JIT and for object files alike.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I8, I64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Type as MachineType, Value as Register};
use cranelift_frontend::{FunctionBuilder, Variable};
use cranelift_module::Module;
use rustc_hash::FxHashMap;

use super::spill::Spills;
use super::{Job, MAX_SCRATCH_WORDS};
use crate::error::{Result, refuse};
use crate::graph::{Id, Layout, Node, Ranges, Scalar, Schedule, Value};

/// Memory that the code writes too.
pub(super) const MUTABLE: MemFlagsData = MemFlagsData::trusted();
/// Memory that stays as it is during a call, so loads from it may be merged and moved.
pub(super) const FIXED: MemFlagsData = MemFlagsData::trusted().with_readonly().with_can_move();

/// What the translated code reads. Those that its graph does not use may be anything.
#[derive(Clone, Copy)]
pub(super) struct Arguments {
    /// `len` tokens of 16 bits.
    pub state: Register,
    /// At least 1.
    pub len: Register,
    /// `Job::scratch_words` words.
    pub scratch: Register,
    /// The 32-bit entries that `Job::layouts` describes.
    pub tables: Register,
    /// A 64-bit word for each `Input`.
    pub inputs: Register,
}

pub(super) struct Translator<'a, 'f> {
    pub builder: &'a mut FunctionBuilder<'f>,
    pub module: &'a mut dyn Module,
    pub job: Job<'a>,
    pub arguments: Arguments,
    pub ranges: Ranges,
    /// Each stored vector's offset in the scratch space, in bytes.
    pub offsets: FxHashMap<Id, i64>,
    /// A scalar's value, or the address of a vector's position 0.
    pub registers: FxHashMap<Id, Register>,
    pub spills: Spills,
    positions: FxHashMap<u8, Register>,
    /// Variables whose loops have ended. Each new one would take room for every block before it.
    idle_variables: Vec<(MachineType, Variable)>,
}

/// Appends the code for `job` to the function in `builder`, and returns each root's value: an
/// `I64`, an `F64`, or an `I8` for a `Bool`.
pub(super) fn translate(
    builder: &mut FunctionBuilder,
    module: &mut dyn Module,
    job: Job,
    mut arguments: Arguments,
) -> Result<Vec<Register>> {
    if job.scratch_words() > MAX_SCRATCH_WORDS {
        refuse!(
            "on {} tokens, this program's vectors pass the limit of 1 GiB",
            job.domain.len.high
        );
    }
    if job.domain.len.count() == 1 {
        arguments.len = builder.ins().iconst(I64, job.domain.len.low);
    }
    let offsets = job.stored_vectors().zip((0..).step_by(8 * job.vector_words())).collect();
    let ranges = Ranges::new(job.graph, job.roots, job.domain);
    let spills = Spills::new(job);
    let (registers, positions, idle_variables) = Default::default();
    let mut translator = Translator {
        builder,
        module,
        job,
        arguments,
        ranges,
        offsets,
        registers,
        spills,
        positions,
        idle_variables,
    };
    let schedule = Schedule::new(job.graph, job.roots);
    translator.block(&schedule, &schedule.top)?;
    translator.reload(job.roots);
    Ok(job.roots.iter().map(|&root| translator.get(root)).collect())
}

pub(super) fn machine_type(scalar: Scalar) -> MachineType {
    match scalar {
        Scalar::Int => I64,
        Scalar::Real => F64,
        Scalar::Bool => I8,
    }
}

/// Runs `body` for each counter in 1..=count. The count must be at least 1.
pub(super) fn repeat<'f, Context>(
    context: &mut Context,
    builder: impl for<'c> Fn(&'c mut Context) -> &'c mut FunctionBuilder<'f>,
    count: Register,
    body: impl FnOnce(&mut Context, Register) -> Result<()>,
) -> Result<()> {
    let before = builder(context);
    let (head, exit) = (before.create_block(), before.create_block());
    let counter = before.append_block_param(head, I64);
    let first = before.ins().iconst(I64, 1);
    before.ins().jump(head, &[first.into()]);
    before.switch_to_block(head);
    body(context, counter)?;
    let after = builder(context);
    let next = after.ins().iadd_imm_s(counter, 1);
    let more = after.ins().icmp(IntCC::SignedLessThanOrEqual, next, count);
    after.ins().brif(more, head, &[next.into()], exit, &[]);
    after.switch_to_block(exit);
    Ok(())
}

impl Translator<'_, '_> {
    pub fn get(&self, id: Id) -> Register {
        self.registers[&id]
    }

    pub fn constant(&mut self, value: Value) -> Register {
        match value {
            Value::Real(value) => self.builder.ins().f64const(value),
            _ => self.builder.ins().iconst(machine_type(value.scalar()), value.as_int()),
        }
    }

    pub fn int(&mut self, value: i64) -> Register {
        self.constant(Value::Int(value))
    }

    /// Runs `step` at each position, on what it gave at the last one, and returns the last result.
    pub fn fold_positions(
        &mut self,
        start: Register,
        step: impl FnOnce(&mut Self, Register, Register) -> Result<Register>,
    ) -> Result<Register> {
        let kind = self.builder.func.dfg.value_type(start);
        let variable = match self.idle_variables.iter().position(|idle| idle.0 == kind) {
            Some(at) => self.idle_variables.swap_remove(at).1,
            None => self.builder.declare_var(kind),
        };
        self.builder.def_var(variable, start);
        self.for_each_position(|this, position| {
            let so_far = this.builder.use_var(variable);
            let next = step(this, position, so_far)?;
            this.builder.def_var(variable, next);
            Ok(())
        })?;
        self.idle_variables.push((kind, variable));
        Ok(self.builder.use_var(variable))
    }

    pub fn for_each_position(
        &mut self,
        body: impl FnOnce(&mut Self, Register) -> Result<()>,
    ) -> Result<()> {
        repeat(self, |translator| translator.builder, self.arguments.len, body)
    }

    fn block(&mut self, schedule: &Schedule, block: &[Id]) -> Result<()> {
        let spills = self.job.has_many_loops(block);
        for &id in block {
            // A loop's operand is its body, which is read inside it.
            if !matches!(self.job.graph[id], Node::Loop(..)) {
                self.reload(self.job.graph[id].operands());
            }
            let register = self.node(schedule, id)?;
            self.registers.insert(id, register);
            if spills { self.spill(id) } else { self.keep(id) }
        }
        Ok(())
    }

    fn node(&mut self, schedule: &Schedule, id: Id) -> Result<Register> {
        let Arguments { state, len, inputs, .. } = self.arguments;
        Ok(match self.job.graph[id] {
            Node::Constant(value) => self.constant(value),
            Node::Len => len,
            Node::State(_) => state,
            Node::List(ref list) => self.list(list)?,
            Node::Input(number) => self.builder.ins().load(I64, FIXED, inputs, 8 * number as i32),
            Node::Position(level) => self.positions[&level],
            Node::Element([vector, position]) => self.element(vector, position),
            Node::Wrap([position, _]) => self.wrap(self.get(position)),
            Node::Unary(operator, operand) => self.unary(operator, self.get(operand)),
            Node::Binary(operator, operands) => self.binary(operator, operands)?,
            Node::If(operands) => {
                let [test, yes, no] = operands.map(|operand| self.get(operand));
                self.builder.ins().select(test, yes, no)
            }
            Node::Loop(fold, level, body) => {
                let term = |this: &mut Self, position| -> Result<Register> {
                    this.positions.insert(level, position);
                    this.block(schedule, schedule.body(id))?;
                    this.reload(&[body]);
                    Ok(this.get(body))
                };
                let Some(operator) = fold.operator() else {
                    let vector = self.stored(id);
                    self.for_each_position(|this, position| {
                        term(this, position).map(|value| this.store(vector, position, value))
                    })?;
                    return Ok(vector);
                };
                let start = self.neutral(operator, self.job.graph.type_of(body).scalar());
                self.fold_positions(start, |this, position, so_far| {
                    term(this, position).map(|value| this.total(operator, so_far, value))
                })?
            }
            Node::Inverse(vector) => self.inverse(id, vector)?,
            Node::Increasing(vector) => self.longest_increasing(id, vector)?,
            Node::Hole(number, result, ref arguments) => {
                let entry = self.look_up(&self.job.layouts[number as usize], arguments);
                match result.scalar() {
                    Scalar::Bool => self.builder.ins().icmp_imm_s(IntCC::NotEqual, entry, 0),
                    _ => entry,
                }
            }
        })
    }

    /// A table's entry. The first arguments' part of the address is the same for a whole row, so
    /// it is added to the base, where look-ups can share it.
    fn look_up(&mut self, layout: &Layout, arguments: &[Id]) -> Register {
        let (mut address, mut offset) = (self.arguments.tables, 4 * layout.offset as i64);
        let mut stride = 4 * layout.entries() as i64;
        for (&argument, &range) in arguments.iter().zip(&layout.arguments) {
            stride /= range.count() as i64;
            let mut value = to_word(self.builder, self.get(argument));
            if !self.ranges.of(argument).within(range) {
                let [low, high] = [range.low, range.high].map(|end| self.int(end));
                value = self.builder.ins().smax(value, low);
                value = self.builder.ins().smin(value, high);
            }
            let step = self.builder.ins().imul_imm_s(value, stride);
            address = self.builder.ins().iadd(address, step);
            offset = offset.wrapping_sub(range.low.wrapping_mul(stride));
        }
        let address = self.builder.ins().iadd_imm_s(address, offset);
        self.builder.ins().sload32(FIXED, address, 0)
    }
}

/// A scalar as 64 bits: a `Bool` as 0 or 1, and a `Real` as it is.
pub(super) fn to_word(builder: &mut FunctionBuilder, value: Register) -> Register {
    if builder.func.dfg.value_type(value) == I8 { builder.ins().uextend(I64, value) } else { value }
}
