//! loom models of the shipped code. `.ci/run` has the command that runs them.

mod deletable;
mod filter;
mod frozen;
mod growing;
mod guard;
mod live;
mod sliding;

/// Explores every interleaving of `model` with up to `preemptions` forced thread switches.
pub(crate) fn check(preemptions: usize, model: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(preemptions);
    builder.max_branches = 100_000;
    builder.check(model);
}
