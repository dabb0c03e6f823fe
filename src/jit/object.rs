//! A heuristic as an object file or a shared library, for programs that know only C's conventions.

use std::path::{Path, PathBuf};
use std::process::Command;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{
    AbiParam, InstBuilder, Signature, StackSlotData, StackSlotKind, Value as Register,
};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_module::{FuncId, Linkage, Module, default_libcall_names};
use cranelift_object::{ObjectBuilder, ObjectModule};

use super::translate::{Arguments, MUTABLE, repeat, translate};
use super::{Job, failed, target};
use crate::emit::{Guard, c_header};
use crate::error::{Error, Result, refuse};
use crate::files;
use crate::graph::Scalar;
use crate::program::{Program, Rounding};
use crate::puzzle::PuzzleFamily;

/// More scratch space than this comes from `malloc`, since a caller's thread may have a small stack.
const MAX_STACK_BYTES: usize = 136 << 10;

/// What the function returns for a state that it does not take.
const REFUSED: i64 = i64::MIN;

/// Machine code that exports `int64_t heuristic(const int16_t *state, size_t len)`. It is
/// position-independent, and runs on any processor of this machine's architecture.
///
/// ```
/// let (gap, folder) = (neurosketch::Program::load("gap")?, tempfile::tempdir().unwrap());
/// let header = gap.compile_object(None)?.write(&folder.path().join("gap.o"))?;
/// assert!(header.ends_with("gap.h"));
/// # Ok::<(), neurosketch::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Object {
    /// The object file's contents.
    pub code: Vec<u8>,
    /// The C header, whose comment says which states the function takes.
    pub header: String,
}

impl Program {
    /// Compiles the program for states of every length, with the goal and parameters of `puzzle`.
    pub fn compile_object(&self, puzzle: Option<&PuzzleFamily>) -> Result<Object> {
        let typed = self.typed(puzzle, Scalar::Int, Rounding::Up)?;
        let guard = Guard::widest(&typed)?;
        let domain = &guard.domain();
        let job = Job { graph: &typed.graph, roots: &[typed.root], domain, layouts: &[] };
        let processor = cranelift_native::builder_with_options(false).map_err(failed)?;
        let builder =
            ObjectBuilder::new(target(processor, true)?, "heuristic", default_libcall_names());
        let mut module = ObjectModule::new(builder.map_err(failed)?);
        // The computation's loads are free to move, so a call keeps them behind the checks.
        let unchecked = define(
            &mut module,
            "evaluate",
            Linkage::Local,
            |builder, module, [state, len, scratch]| {
                let arguments = Arguments { state, len, scratch, tables: state, inputs: state };
                Ok(translate(builder, module, job, arguments)?[0])
            },
        )?;
        define(&mut module, "heuristic", Linkage::Export, |builder, module, [state, len]| {
            check(builder, guard, state, len)?;
            with_scratch(builder, module, 8 * job.scratch_words(), |builder, module, scratch| {
                call(builder, module, unchecked, &[state, len, scratch])[0]
            })
        })?;
        let code = module.finish().emit().map_err(failed)?;
        Ok(Object { code, header: c_header(self, guard) })
    }
}

impl Object {
    /// Writes an object file (`.o`), or a shared library (`.so`) that the system's `cc` links.
    /// The header goes beside it, and its path is returned.
    pub fn write(&self, path: &Path) -> Result<PathBuf> {
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("o" | "obj") => files::write(path, &self.code)?,
            Some("so" | "dylib") => files::write(path, self.linked()?)?,
            _ => refuse!(
                "{} must end in .o for an object file, or .so for a shared library",
                path.display()
            ),
        }
        let header = path.with_extension("h");
        files::write(&header, &self.header)?;
        Ok(header)
    }

    fn linked(&self) -> Result<Vec<u8>> {
        let folder = tempfile::tempdir().map_err(files::at(&std::env::temp_dir()))?;
        let [object, library] =
            ["heuristic.o", "heuristic.so"].map(|name| folder.path().join(name));
        files::write(&object, &self.code)?;
        let mut linker = Command::new("cc");
        let outcome = linker.args(["-shared", "-o"]).args([&library, &object]).arg("-lm").output();
        let outcome = outcome.map_err(|cause| {
            Error::Invalid(format!(
                "a shared library is linked by `cc`, which did not start ({cause}). \
                 Install a C compiler, or write a .o file"
            ))
        })?;
        if !outcome.status.success() {
            refuse!("`cc` could not link: {}", String::from_utf8_lossy(&outcome.stderr).trim());
        }
        std::fs::read(&library).map_err(files::at(&library))
    }
}

/// The signature of a C function whose parameters and results are all 64 bits wide.
fn signature(module: &ObjectModule, parameters: usize, results: usize) -> Signature {
    let mut signature = module.make_signature();
    signature.params.resize(parameters, AbiParam::new(I64));
    signature.returns.resize(results, AbiParam::new(I64));
    signature
}

/// Defines a function that returns what `body` makes of its parameters.
fn define<const N: usize>(
    module: &mut ObjectModule,
    name: &str,
    linkage: Linkage,
    body: impl FnOnce(&mut FunctionBuilder, &mut ObjectModule, [Register; N]) -> Result<Register>,
) -> Result<FuncId> {
    let mut context = module.make_context();
    context.func.signature = signature(module, N, 1);
    let function =
        module.declare_function(name, linkage, &context.func.signature).map_err(failed)?;
    let mut variables = FunctionBuilderContext::new();
    let mut builder = FunctionBuilder::new(&mut context.func, &mut variables);
    let entry = builder.create_block();
    builder.switch_to_block(entry);
    let parameters = std::array::from_fn(|_| builder.append_block_param(entry, I64));
    let result = body(&mut builder, module, parameters)?;
    builder.ins().return_(&[result]);
    builder.seal_all_blocks();
    builder.finalize(module.target_config());
    module.define_function(function, &mut context).map_err(failed)?;
    Ok(function)
}

fn call(
    builder: &mut FunctionBuilder,
    module: &mut ObjectModule,
    function: FuncId,
    arguments: &[Register],
) -> Vec<Register> {
    let function = module.declare_func_in_func(function, builder.func);
    let call = builder.ins().call(function, arguments);
    builder.inst_results(call).to_vec()
}

/// Returns `value` if `test` is zero.
fn return_unless(builder: &mut FunctionBuilder, test: Register, value: i64) {
    let (onward, exit) = (builder.create_block(), builder.create_block());
    builder.ins().brif(test, onward, &[], exit, &[]);
    builder.switch_to_block(exit);
    builder.set_cold_block(exit);
    let value = builder.ins().iconst(I64, value);
    builder.ins().return_(&[value]);
    builder.switch_to_block(onward);
}

/// Returns early unless the state has tokens and is within the guard.
fn check(
    builder: &mut FunctionBuilder,
    guard: Guard,
    state: Register,
    len: Register,
) -> Result<()> {
    let at_most = |builder: &mut FunctionBuilder, value: Register, limit: usize| {
        let test = builder.ins().icmp_imm_u(IntCC::UnsignedLessThanOrEqual, value, limit as i64);
        return_unless(builder, test, REFUSED);
    };
    return_unless(builder, len, 0);
    return_unless(builder, state, REFUSED);
    at_most(builder, len, guard.max_len);
    if !guard.limits_tokens() {
        return Ok(());
    }
    repeat(
        builder,
        |builder| builder,
        len,
        |builder, position| {
            let offset = builder.ins().imul_imm_s(position, 2);
            let address = builder.ins().iadd(state, offset);
            let token = builder.ins().sload16(I64, MUTABLE, address, -2);
            let above_least = builder.ins().iadd_imm_s(token, -guard.tokens.low);
            at_most(builder, above_least, guard.tokens.count() - 1);
            Ok(())
        },
    )
}

/// Runs `body` on scratch space that belongs to this call alone.
fn with_scratch(
    builder: &mut FunctionBuilder,
    module: &mut ObjectModule,
    bytes: usize,
    body: impl FnOnce(&mut FunctionBuilder, &mut ObjectModule, Register) -> Register,
) -> Result<Register> {
    if bytes <= MAX_STACK_BYTES {
        let slot = StackSlotData::new(StackSlotKind::ExplicitSlot, bytes as u32, 3);
        let slot = builder.create_sized_stack_slot(slot);
        let scratch = builder.ins().stack_addr(I64, slot, 0);
        return Ok(body(builder, module, scratch));
    }
    let mut import = |name, results| {
        let signature = signature(module, 1, results);
        module.declare_function(name, Linkage::Import, &signature).map_err(failed)
    };
    let (allocate, free) = (import("malloc", 1)?, import("free", 0)?);
    let bytes = builder.ins().iconst(I64, bytes as i64);
    let scratch = call(builder, module, allocate, &[bytes])[0];
    return_unless(builder, scratch, REFUSED);
    let result = body(builder, module, scratch);
    call(builder, module, free, &[scratch]);
    Ok(result)
}
