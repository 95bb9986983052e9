//! Concurrent, lock-free Bloom filters.
//!
//! A filter answers "certainly absent" or "maybe present", from about 11 bits per key. It never
//! answers "absent" for a key that is there.
//!
//! ```
//! use bloomgate::Filter;
//!
//! let filter = Filter::<(u64, u32)>::new(1_000_000, 0.01)?;
//! assert!(filter.insert(&(42, 7)));
//! assert!(filter.contains(&(42, 7)));
//! # Ok::<(), bloomgate::Error>(())
//! ```
//!
//! | Type | For |
//! |---|---|
//! | [`Filter`] | A known number of keys |
//! | [`SlidingFilter`] | Keys that age out |
//! | [`GrowingFilter`] | An unknown number of keys |
//! | [`DeletableFilter`] | Keys that are removed one by one |
//! | [`FrozenFilter`], [`FrozenSet`] | A filter per immutable file |
//! | [`ReloadableFilter`], [`RebuildableFilter`] | A filter that is replaced while in use |
//! | [`guard::Guard`] | Skipping a database's reads, in step with its writes |
//!
//! The filter types are each a [`Keyed`] over another store, so the calls that they share are
//! documented there.
//!
//! # Features
//!
//! - `rayon`, on by default: the `par_*` calls.
//! - `metrics`: exports a guard's numbers through the `metrics` crate.

pub mod guard;

mod batch;
mod builder;
mod deletable;
mod error;
mod filter;
mod frozen;
mod growing;
mod key;
mod keyed;
mod layers;
mod live;
mod mix;
mod plan;
mod probe;
mod simd;
mod sliding;
mod snapshot;
mod stats;
mod store;
mod swap;
mod sync;
mod table;
mod words;

#[cfg(all(test, loom))]
mod models;

pub use builder::Builder;
pub use deletable::{DeletableFilter, Full};
pub use error::Error;
pub use filter::Filter;
pub use frozen::{FrozenFilter, FrozenSet};
pub use growing::GrowingFilter;
pub use key::{Encoder, Hashed, Key, KeyKind, Local, Seed};
pub use keyed::Keyed;
pub use live::{Live, Rebuild, RebuildableFilter, ReloadableFilter};
pub use plan::{Layout, Plan};
pub use simd::Backend;
pub use sliding::{Clock, ManualClock, Restore, SlidingFilter, WindowStats};
pub use snapshot::{Kind, Provenance, SnapshotError, SnapshotInfo};
pub use stats::Stats;

/// The layer below keys, for code that is generic over filter types or keeps their bits elsewhere.
///
/// Calls here take 64-bit hashes. Nothing checks that a hash came from the right key type and
/// seed, and one that did not is answered as another key.
pub mod raw {
    pub use crate::deletable::Deletable;
    pub use crate::filter::Fixed;
    pub use crate::frozen::{Freeze, Frozen, Members};
    pub use crate::growing::Growing;
    pub use crate::live::{ReadOnly, Writable};
    pub use crate::probe::Line;
    pub use crate::sliding::Sliding;
    pub use crate::store::{Build, Insert, Persist, Store};
    pub use crate::table::Table;
}
