//! The plain and sliding filters of valkey-go's `valkeyprob`, bit for bit, beside running Go clients.
//!
//! That format cannot show that it has lost data, so after a flush, an eviction or a failover it can
//! deny real keys. The manual's `docs/valkeyprob.md` lists its limits and the steps to migrate.

mod bitmap;
mod filter;
mod shape;

pub use bitmap::Bitmap;
pub use filter::{Filter, Stats};
pub use shape::Shape;
