//! The tests that use the crate as its users do, in one binary so that it links once.

mod baselines;
mod beam;
mod builder;
mod clusters;
mod emit;
mod evolve;
mod explain;
mod fit;
mod fuzz;
mod grammars;
mod instances;
mod jit;
mod language;
mod limits;
mod long_runs;
mod names;
mod npi_models;
#[cfg(feature = "torch")]
mod npi_networks;
mod npi_tasks;
mod prove;
mod prove_soundness;
mod prove_synthesis;
mod puzzles;
mod random;
mod reports;
mod reproduce;
mod search;
mod solvability;
mod support;
mod synth;
mod tutorial;
