//! From a hash to words and masks, and the reads and writes on them.

mod blocked;
mod classic;
mod jobs;
mod line;
mod view;
mod write;

use blocked::Blocked;
use classic::Classic;
pub use line::Line;
pub(crate) use view::{Kernel, Probed, View};
pub(crate) use write::{Access, Exclusive, Shared};

use crate::words::Word;

/// Tables up to this size stay near the core, where prefetching costs more than it saves.
const CACHED_BYTES: usize = 512 << 10;

/// One layout with one backend, over one table's words.
pub(crate) trait Probe<'a, W: Word + 'a>: Copy {
    /// Where a key's bits are, worked out once for the prefetch and the probe.
    type Place: Copy + Default;

    fn place(self, hash: u64) -> Self::Place;

    fn prefetch(self, place: Self::Place);

    fn contains(self, place: Self::Place) -> bool;

    /// The key's words with their masks, always in the same order.
    fn bits(self, place: Self::Place) -> impl Iterator<Item = (&'a W, u64)>;

    /// Reads all of the key's words with `read`. If any is incomplete, gives the ORs that complete
    /// them. The last is on the last incomplete word, and no earlier one sets its bits.
    fn writes(
        self,
        place: Self::Place,
        read: impl Fn(&W) -> u64,
    ) -> Option<impl Iterator<Item = (&'a W, u64)>>;

    /// See [`Simd::accelerate`](crate::simd::Simd::accelerate).
    fn accelerate<R>(self, work: impl FnOnce() -> R) -> R;
}

/// Work that is written once and compiled for each [`Probe`].
trait Job<'a, W: Word + 'a> {
    type Output;

    /// Whether the job fetches a key's lines before it reads them.
    const PREFETCHES: bool = false;

    fn run(self, probe: impl Probe<'a, W>) -> Self::Output;
}
