//! The prefetch pipeline that every batch call runs through.

/// Keys in flight. It must cover the latency of memory at the speed of the fastest probe.
const DEPTH: usize = 128;

/// Calls `start` on each key, and `finish` with the key's index and `start`'s result [`DEPTH`]
/// keys later, in order. `start` hashes and prefetches, so that `finish` finds its lines in cache.
#[inline(always)]
pub(crate) fn pipeline<Q, T: Copy + Default>(
    keys: &[Q],
    mut start: impl FnMut(&Q) -> T,
    mut finish: impl FnMut(usize, T),
) {
    let mut ring = [T::default(); DEPTH];
    let (first, rest) = keys.split_at(keys.len().min(DEPTH));
    for (slot, key) in ring.iter_mut().zip(first) {
        *slot = start(key);
    }
    for (index, key) in rest.iter().enumerate() {
        let oldest = std::mem::replace(&mut ring[index % DEPTH], start(key));
        finish(index, oldest);
    }
    for index in rest.len()..keys.len() {
        finish(index, ring[index % DEPTH]);
    }
}
