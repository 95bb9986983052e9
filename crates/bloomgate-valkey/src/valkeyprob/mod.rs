#![doc = include_str!("../../../../docs/valkeyprob.md")]

mod bitmap;
mod filter;
mod shape;

pub use bitmap::Bitmap;
pub use filter::{Filter, Stats};
pub use shape::Shape;
