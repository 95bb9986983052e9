//! One file per verb, each with an `Args` that has a `run`.

pub mod add;
pub mod bench;
pub mod build;
pub mod check;
pub mod completions;
pub mod dedup;
pub mod info;
pub mod merge;
pub mod plan;
pub mod pull;
pub mod push;
pub mod verify;
pub mod which;
