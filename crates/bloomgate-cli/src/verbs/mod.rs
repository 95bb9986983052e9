//! One file per verb, each with an `Args` that has a `run`.

pub mod completions;
