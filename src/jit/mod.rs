//! Native code, through Cranelift. It sees graphs only: nothing here knows about moves or search.

mod arithmetic;
mod compiled;
mod object;
mod routine;
mod sketch;
mod spill;
mod translate;
mod unrounded;
mod vectors;

use std::sync::{Arc, LazyLock};

use cranelift_codegen::isa::{self, TargetIsa};
use cranelift_codegen::settings::{self, Configurable};

pub use compiled::Compiled;
pub use object::Object;
pub(crate) use routine::{RowRoutine, StateRoutine};
pub(crate) use sketch::CompiledSketch;
pub(crate) use unrounded::Unrounded;

use crate::error::{Error, Result};
use crate::graph::{Domain, Graph, Id, Layout, Node};

/// 1 GiB.
const MAX_SCRATCH_WORDS: usize = 1 << 27;

/// What to compile, and what the code may assume. It is memory-safe only within `domain`.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub graph: &'a Graph,
    /// Scalars. The state is a vector of integers.
    pub roots: &'a [Id],
    pub domain: &'a Domain,
    /// Where each hole's table lies.
    pub layouts: &'a [Layout],
}

impl Job<'_> {
    /// The nodes that need room for a vector.
    fn stored_vectors(&self) -> impl Iterator<Item = Id> {
        self.graph.reachable(self.roots).into_iter().filter(|&id| match self.graph[id] {
            Node::State(_) | Node::List(_) => false,
            Node::Increasing(_) => true,
            _ => self.graph.type_of(id).is_vector(),
        })
    }

    /// The words that a stored vector takes. Positions count from 1, so word 0 is spare.
    fn vector_words(&self) -> usize {
        self.domain.len.high as usize + 1
    }

    /// How many 64-bit words of scratch space the code needs.
    fn scratch_words(&self) -> usize {
        self.stored_words() + self.spill_words()
    }

    /// The words that all the stored vectors take. They come first in the scratch space.
    fn stored_words(&self) -> usize {
        self.stored_vectors().count() * self.vector_words()
    }
}

/// Configures code generation for a processor.
fn target(processor: isa::Builder, position_independent: bool) -> Result<Arc<dyn TargetIsa>> {
    let mut flags = settings::builder();
    for (name, value) in [
        ("opt_level", "speed"),
        ("is_pic", if position_independent { "true" } else { "false" }),
        ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
        ("unwind_info", "false"),
        // A long program's frame could otherwise leap over the stack's guard page.
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
    ] {
        flags.set(name, value).map_err(failed)?;
    }
    processor.finish(settings::Flags::new(flags)).map_err(failed)
}

/// The processor that we run on.
fn host() -> Result<Arc<dyn TargetIsa>> {
    static HOST: LazyLock<Result<Arc<dyn TargetIsa>>> =
        LazyLock::new(|| target(cranelift_native::builder().map_err(failed)?, false));
    HOST.as_ref().cloned().map_err(|error| Error::Invalid(error.to_string()))
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("cannot generate native code: {cause}"))
}
