//! The command's parser: no panic, no lost line, and one result however the input arrives.

#![no_main]
#![allow(dead_code, unused_imports)]

#[path = "../../crates/bloomgate-cli/src/keys.rs"]
mod keys;
#[path = "../../crates/bloomgate-cli/src/parse/mod.rs"]
mod parse;
#[path = "../../crates/bloomgate-cli/src/parse/properties.rs"]
mod properties;

libfuzzer_sys::fuzz_target!(|data: &[u8]| properties::check(data));
