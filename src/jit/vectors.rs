//! Reading, storing and searching vectors.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value as Register};
use cranelift_module::DataDescription;

use super::failed;
use super::translate::{FIXED, MUTABLE, Translator, machine_type};
use crate::error::Result;
use crate::graph::{Id, Interval, Node, Value};

impl Translator<'_, '_> {
    /// The address of a node's room in the scratch space.
    pub(super) fn stored(&mut self, id: Id) -> Register {
        self.builder.ins().iadd_imm_s(self.arguments.scratch, self.offsets[&id])
    }

    pub(super) fn list(&mut self, list: &[i64]) -> Result<Register> {
        let words = [0].iter().chain(list).chain(std::iter::repeat(&0));
        let bytes = words.take(self.job.vector_words()).flat_map(|word| word.to_ne_bytes());
        let mut description = DataDescription::new();
        description.define(bytes.collect());
        description.set_align(8);
        let data = self.module.declare_anonymous_data(false, false).map_err(failed)?;
        self.module.define_data(data, &description).map_err(failed)?;
        let symbol = self.module.declare_data_in_func(data, self.builder.func);
        Ok(self.builder.ins().symbol_value(I64, symbol))
    }

    fn address(&mut self, base: Register, position: Register, bytes: i64) -> Register {
        let offset = self.builder.ins().imul_imm_s(position, bytes);
        self.builder.ins().iadd(base, offset)
    }

    pub(super) fn store(&mut self, base: Register, position: Register, value: Register) {
        let address = self.address(base, position, 8);
        self.builder.ins().store(MUTABLE, value, address, 0);
    }

    /// The element at a position that is inside the vector.
    fn load(&mut self, vector: Id, position: Register) -> Register {
        if matches!(self.job.graph[vector], Node::State(_)) {
            let address = self.address(self.get(vector), position, 2);
            return self.builder.ins().sload16(I64, FIXED, address, -2);
        }
        let address = self.address(self.get(vector), position, 8);
        let element = machine_type(self.job.graph.type_of(vector).scalar());
        self.builder.ins().load(element, MUTABLE, address, 0)
    }

    fn test_inside(&mut self, position: Register) -> Register {
        let from_zero = self.builder.ins().iadd_imm_s(position, -1);
        self.builder.ins().icmp(IntCC::UnsignedLessThan, from_zero, self.arguments.len)
    }

    pub(super) fn element(&mut self, vector: Id, position: Id) -> Register {
        let always = Interval::new(1, self.job.domain.len.low);
        let at = self.get(position);
        if self.job.graph.is_inside(position) || self.ranges.of(position).within(always) {
            return self.load(vector, at);
        }
        let (inside, first) = (self.test_inside(at), self.int(1));
        let at = self.builder.ins().select(inside, at, first);
        let element = self.load(vector, at);
        let zero = self.constant(Value::zero(self.job.graph.type_of(vector).scalar()));
        self.builder.ins().select(inside, element, zero)
    }

    /// Most positions are inside already, so the division sits on a cold path.
    pub(super) fn wrap(&mut self, position: Register) -> Register {
        let (outside, done) = (self.builder.create_block(), self.builder.create_block());
        let wrapped = self.builder.append_block_param(done, I64);
        let inside = self.test_inside(position);
        self.builder.ins().brif(inside, done, &[position.into()], outside, &[]);
        self.builder.switch_to_block(outside);
        self.builder.set_cold_block(outside);
        let remainder = self.builder.ins().srem(position, self.arguments.len);
        let positive = self.builder.ins().icmp_imm_s(IntCC::SignedGreaterThan, remainder, 0);
        let raised = self.builder.ins().iadd(remainder, self.arguments.len);
        let result = self.builder.ins().select(positive, remainder, raised);
        self.builder.ins().jump(done, &[result.into()]);
        self.builder.switch_to_block(done);
        wrapped
    }

    /// Goes from the last position to the first, so that the first wins. Tokens out of range land
    /// in the spare word.
    pub(super) fn inverse(&mut self, id: Id, vector: Id) -> Result<Register> {
        let (base, zero, len) = (self.stored(id), self.int(0), self.arguments.len);
        self.for_each_position(|this, position| {
            this.store(base, position, zero);
            Ok(())
        })?;
        let past_end = self.builder.ins().iadd_imm_s(len, 1);
        self.for_each_position(|this, counter| {
            let position = this.builder.ins().isub(past_end, counter);
            let token = this.load(vector, position);
            let token = this.builder.ins().iabs(token);
            let in_range = this.builder.ins().icmp(IntCC::UnsignedLessThanOrEqual, token, len);
            let slot = this.builder.ins().select(in_range, token, zero);
            this.store(base, slot, position);
            Ok(())
        })?;
        Ok(base)
    }

    /// Keeps the least element that ends a subsequence of each length, found by bisection. Zeros
    /// land in the spare word.
    pub(super) fn longest_increasing(&mut self, id: Id, vector: Id) -> Result<Register> {
        let (ends, zero) = (self.stored(id), self.int(0));
        self.fold_positions(zero, |this, position, so_far| {
            let element = this.load(vector, position);

            let searched = this.builder.ins().select(element, so_far, zero);
            let below = this.count_below(ends, searched, element);
            let length = this.builder.ins().iadd_imm_s(below, 1);
            let length = this.builder.ins().select(element, length, zero);
            this.store(ends, length, element);
            Ok(this.builder.ins().smax(so_far, length))
        })
    }

    /// How many of the first `count` elements of a sorted vector are less than `value`.
    fn count_below(&mut self, sorted: Register, count: Register, value: Register) -> Register {
        let zero = self.int(0);
        let [head, halve, done] = [(); 3].map(|()| self.builder.create_block());
        let [low, high] = [(); 2].map(|()| self.builder.append_block_param(head, I64));
        self.builder.ins().jump(head, &[zero.into(), count.into()]);
        self.builder.switch_to_block(head);
        let open = self.builder.ins().icmp(IntCC::SignedLessThan, low, high);
        self.builder.ins().brif(open, halve, &[], done, &[]);
        self.builder.switch_to_block(halve);
        let sum = self.builder.ins().iadd(low, high);
        let middle = self.builder.ins().ushr_imm_u(sum, 1);
        let past_middle = self.builder.ins().iadd_imm_s(middle, 1);
        let address = self.address(sorted, past_middle, 8);
        let element = self.builder.ins().load(I64, MUTABLE, address, 0);
        let is_below = self.builder.ins().icmp(IntCC::SignedLessThan, element, value);
        let new_low = self.builder.ins().select(is_below, past_middle, low);
        let new_high = self.builder.ins().select(is_below, high, middle);
        self.builder.ins().jump(head, &[new_low.into(), new_high.into()]);
        self.builder.switch_to_block(done);
        low
    }
}
