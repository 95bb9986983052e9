//! Runs the built command as a user would. One module per verb.

mod add;
mod bench;
mod build;
mod check;
mod completions;
mod dedup;
mod info;
mod input;
mod kinds;
mod layouts;
mod merge;
mod parquet;
mod plan;
mod remote;
mod sandbox;
mod simulate;
mod verify;
mod which;
