//! Tests of the Valkey filters. Those marked `ignore` start servers of their own on loopback.

mod access;
mod cluster;
mod failures;
mod fleet;
mod guard;
mod mirror;
mod publish;
mod relay;
mod remote;
mod sliding;
mod support;
mod valkeyprob;
