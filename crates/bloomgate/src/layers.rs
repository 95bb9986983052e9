//! Queries over several tables, any of which may hold a key.

use crate::probe::View;
use crate::words::Word;

/// Keys that are hashed together and then run through one layer after another. Each pass refills
/// the prefetch pipeline, which this many keys make up for. loom's threads have tiny stacks.
pub(crate) const CHUNK: usize = if cfg!(loom) { 4 } else { 512 };

/// No early exit: a branch on a word from memory would keep the layers' misses from overlapping.
#[inline(always)]
pub(crate) fn contains<'a, W: Word + 'a>(
    layers: impl Iterator<Item = View<'a, W>>,
    hash: u64,
) -> bool {
    let mut maybe = false;
    for layer in layers {
        maybe |= layer.contains(hash);
    }
    maybe
}

/// Sets each answer as [`contains`] would.
pub(crate) fn contains_each<'a, W: Word + 'a>(
    layers: impl Iterator<Item = View<'a, W>>,
    hashes: &[u64],
    answers: &mut [bool],
) {
    answers.fill(false);
    for layer in layers {
        let answers = &mut *answers;
        layer.contains_each(hashes, |&hash| hash, move |at, maybe| answers[at] |= maybe);
    }
}

/// Passes `each` the positions and the hashes of up to [`CHUNK`] keys at a time.
#[inline]
pub(crate) fn in_chunks<Q>(
    keys: &[Q],
    hash: impl Fn(&Q) -> u64,
    mut each: impl FnMut(std::ops::Range<usize>, &[u64]),
) {
    let mut buffer = [0; CHUNK];
    for (first, keys) in (0..).step_by(CHUNK).zip(keys.chunks(CHUNK)) {
        for (slot, key) in buffer.iter_mut().zip(keys) {
            *slot = hash(key);
        }
        each(first..first + keys.len(), &buffer[..keys.len()]);
    }
}
