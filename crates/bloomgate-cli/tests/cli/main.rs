//! Runs the built command as a user would. One module per verb.

mod completions;
mod sandbox;
mod simulate;
