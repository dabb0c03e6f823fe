//! A library whose one function `build.rs` wrote.
//!
//! ```
//! assert_eq!(build_script_example::heuristic(&[5, 2, 4, 1, 3]), 8);
//! ```

include!(concat!(env!("OUT_DIR"), "/heuristic.rs"));
