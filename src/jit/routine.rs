//! Compiled functions in memory, and the only calls into them.

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AbiParam, InstBuilder, Value as Register};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};

use super::arithmetic::REAL_REMAINDER;
use super::translate::{Arguments, MUTABLE, repeat, to_word, translate};
use super::{Job, failed, host};
use crate::error::Result;
use crate::graph::{Interval, Layout};

/// Every routine takes its source (a state or rows), a count, tables, outputs and scratch space.
type Entry = unsafe extern "C" fn(*const (), usize, *const i32, *mut i64, *mut i64);

/// Executable memory, which is freed when this is dropped.
struct Code {
    module: Option<Box<JITModule>>,
    entry: Entry,
    /// How many table entries the code may read.
    table_entries: usize,
}

// SAFETY: once the code is final, the module is touched only by `drop`, which has it to itself.
unsafe impl Sync for Code {}

impl Code {
    /// `body` gets the five parameters. With `listing`, the optimised IR is appended to it.
    fn new(
        job: Job,
        listing: Option<&mut String>,
        body: impl FnOnce(&mut FunctionBuilder, &mut JITModule, [Register; 5]) -> Result<()>,
    ) -> Result<Self> {
        extern "C" fn remainder(a: f64, b: f64) -> f64 {
            a % b
        }
        let mut builder = JITBuilder::with_isa(host()?, default_libcall_names());
        builder.symbol(REAL_REMAINDER, remainder as *const u8);
        let mut module = JITModule::new(builder);
        let mut context = module.make_context();
        context.func.signature.params.extend([AbiParam::new(I64); 5]);
        let function =
            module.declare_anonymous_function(&context.func.signature).map_err(failed)?;

        let mut variables = FunctionBuilderContext::new();
        let mut builder = FunctionBuilder::new(&mut context.func, &mut variables);
        let entry = builder.create_block();
        builder.append_block_params_for_function_params(entry);
        builder.switch_to_block(entry);
        let parameters = std::array::from_fn(|at| builder.block_params(entry)[at]);
        body(&mut builder, &mut module, parameters)?;
        builder.ins().return_(&[]);
        builder.seal_all_blocks();
        builder.finalize(module.target_config());

        module.define_function(function, &mut context).map_err(failed)?;
        module.finalize_definitions().map_err(failed)?;
        if let Some(listing) = listing {
            listing.push_str(&context.func.display().to_string());
        }
        let address = module.get_finalized_function(function);
        // SAFETY: the function was declared with five word-sized parameters and the C convention.
        let entry = unsafe { std::mem::transmute::<*const u8, Entry>(address) };
        let table_entries = job.layouts.iter().map(Layout::span).map(|span| span.end).max();
        Ok(Self {
            module: Some(Box::new(module)),
            entry,
            table_entries: table_entries.unwrap_or(0),
        })
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        if let Some(module) = self.module.take() {
            // SAFETY: `entry` never leaves this struct, and no call can be under way in `drop`.
            unsafe { module.free_memory() };
        }
    }
}

/// Computes some roots from a state.
pub(crate) struct StateRoutine {
    code: Code,
    len: Interval,
    outputs: usize,
    pub scratch_words: usize,
}

impl StateRoutine {
    /// The graph must have no `Input`.
    pub fn new(job: Job, listing: Option<&mut String>) -> Result<Self> {
        let code =
            Code::new(job, listing, |builder, module, [state, len, tables, outputs, scratch]| {
                let arguments = Arguments { state, len, scratch, tables, inputs: state };
                for (at, value) in
                    translate(builder, module, job, arguments)?.into_iter().enumerate()
                {
                    let word = to_word(builder, value);
                    builder.ins().store(MUTABLE, word, outputs, 8 * at as i32);
                }
                Ok(())
            })?;
        let (len, outputs) = (job.domain.len, job.roots.len());
        Ok(Self { code, len, outputs, scratch_words: job.scratch_words() })
    }

    /// Writes each root's value to `outputs`: a `Real` as its bits.
    ///
    /// # Safety
    /// The tokens, and the holes' tables, must be within the ranges of the job's domain. The code
    /// leaves out the checks that those ranges make needless.
    #[inline]
    pub unsafe fn run(
        &self,
        state: &[i16],
        tables: &[i32],
        outputs: &mut [i64],
        scratch: &mut [i64],
    ) {
        assert!(
            self.len.contains(state.len() as i64)
                && tables.len() >= self.code.table_entries
                && outputs.len() >= self.outputs
                && scratch.len() >= self.scratch_words
        );
        let (outputs, scratch) = (outputs.as_mut_ptr(), scratch.as_mut_ptr());
        // SAFETY: every buffer is long enough, and the caller vouches for the ranges.
        unsafe {
            (self.code.entry)(state.as_ptr().cast(), state.len(), tables.as_ptr(), outputs, scratch)
        }
    }
}

/// Computes one root from each row of inputs.
pub(crate) struct RowRoutine {
    code: Code,
    width: usize,
}

impl RowRoutine {
    /// A row has a word for each of the domain's inputs. The graph must not read the state or loop.
    pub fn new(job: Job, listing: Option<&mut String>) -> Result<Self> {
        let width = job.domain.inputs.len();
        let code =
            Code::new(job, listing, |builder, module, [rows, count, tables, outputs, _]| {
                repeat(
                    builder,
                    |builder| builder,
                    count,
                    |builder, counter| {
                        let row = builder.ins().iadd_imm_s(counter, -1);
                        let [inputs, output] =
                            [(rows, width), (outputs, 1)].map(|(base, words)| {
                                let offset = builder.ins().imul_imm_s(row, 8 * words as i64);
                                builder.ins().iadd(base, offset)
                            });
                        let arguments =
                            Arguments { state: rows, len: count, scratch: rows, tables, inputs };
                        let value = translate(builder, module, job, arguments)?[0];
                        builder.ins().store(MUTABLE, value, output, 0);
                        Ok(())
                    },
                )
            })?;
        Ok(Self { code, width })
    }

    /// Fills `outputs`, each from its own row.
    ///
    /// # Safety
    /// The inputs, and the holes' tables, must be within the ranges of the job's domain.
    #[inline]
    pub unsafe fn run(&self, rows: &[i64], tables: &[i32], outputs: &mut [i64]) {
        assert!(
            rows.len() >= outputs.len() * self.width && tables.len() >= self.code.table_entries
        );
        if !outputs.is_empty() {
            let (count, outputs) = (outputs.len(), outputs.as_mut_ptr());
            // SAFETY: every buffer is long enough, and the caller vouches for the ranges.
            unsafe {
                (self.code.entry)(rows.as_ptr().cast(), count, tables.as_ptr(), outputs, outputs)
            }
        }
    }
}
