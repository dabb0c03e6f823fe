//! What a long job needs beside its algorithm: caps, checkpoints and shards.
//!
//! A job sees all of it through a [`Monitor`]. Nothing here knows what the job is.

mod caps;
mod checkpoint;
pub(crate) mod monitor;
mod shard;

pub(crate) use caps::Caps;
pub use caps::Stop;
pub(crate) use checkpoint::{Checkpoint, Journal};
pub use monitor::Status;
pub(crate) use monitor::{Alarm, Monitor};
pub use shard::Shard;
