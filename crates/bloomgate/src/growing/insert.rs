//! Inserts, and the growth that they set off.
//!
//! A key goes into the newest layer, unless an older one may hold it already. No layer is ever
//! dropped, so a key that lands in a layer that has just stopped being the newest is not lost.

use std::ptr;

use super::chain::Link;
use super::{Growing, Layer};
use crate::layers::{self, CHUNK};
use crate::probe::{Access, Exclusive, Shared};
use crate::raw::{Insert, Table};
use crate::sync::Ordering::Relaxed;
use crate::sync::fence_after_rmw;
use crate::words::Words;
use crate::{Error, Plan};

impl Insert for Growing {
    #[inline]
    fn insert_hash(&self, hash: u64) -> bool {
        self.insert_after(None, hash)
    }

    #[inline]
    fn insert_hashes<Q>(
        &self,
        keys: &[Q],
        hash: impl Fn(&Q) -> u64,
        report: impl FnMut(usize, bool),
    ) {
        self.insert_each::<Shared, _>(keys, hash, report);
    }

    #[inline]
    fn bulk_load_hashes<Q>(
        &mut self,
        keys: &[Q],
        hash: impl Fn(&Q) -> u64,
        report: impl FnMut(usize, bool),
    ) {
        self.insert_each::<Exclusive, _>(keys, hash, report);
    }
}

impl Growing {
    #[inline]
    fn insert_each<A: Access, Q>(
        &self,
        keys: &[Q],
        hash: impl Fn(&Q) -> u64,
        mut report: impl FnMut(usize, bool),
    ) {
        let mut new = [false; CHUNK];
        layers::in_chunks(keys, hash, |positions, hashes| {
            self.insert_chunk::<A>(hashes, &mut new[..hashes.len()]);
            positions.zip(&new).for_each(|(at, &new)| report(at, new));
        });
    }

    /// The layer to insert into.
    #[inline(always)]
    fn begin(&self) -> Link<'_, Layer> {
        let layer = self.layers.newest();
        // Pairs with the fence in `still_newest`: either this insert sees the key in the older
        // layer, or the insert that put it there sees this layer.
        fence_after_rmw();
        layer
    }

    /// Whether a key that was new in `layer` cannot also have been new in a later one.
    #[inline(always)]
    fn still_newest(layer: &Link<'_, Layer>) -> bool {
        // Pairs with the fence in `begin`.
        fence_after_rmw();
        layer.is_newest()
    }

    /// Inserts a key, given the layer in which this call has found it new already, if any.
    ///
    /// When the filter grows in mid-insert, another thread may miss the key in that layer and put it
    /// into a later one. To be the one winner, this thread must then win there too.
    #[inline]
    fn insert_after<'a>(&'a self, mut won: Option<Link<'a, Layer>>, hash: u64) -> bool {
        loop {
            let layer = self.begin();
            let unchecked = |older: &&Layer| won.as_deref().is_none_or(|won| !ptr::eq(*older, won));
            let older = layer.and_older().skip(1).take_while(unchecked);
            if layers::contains(older.map(Layer::view), hash) || !layer.table.insert_hash(hash) {
                return false;
            }
            let alone = Self::still_newest(&layer);
            self.count(&layer, hash, 1);
            if alone {
                return true;
            }
            won = Some(layer);
        }
    }

    /// [`insert_hash`](Self::insert_hash) for up to [`CHUNK`] keys, one step at a time for all.
    fn insert_chunk<A: Access>(&self, mut hashes: &[u64], mut new: &mut [bool]) {
        let (mut unseen, mut positions) = ([0; CHUNK], [0u16; CHUNK]);
        while !hashes.is_empty() {
            let layer = self.begin();
            // Keys are counted after each run, so a run must be small beside the layer.
            let run = (layer.table.plan().capacity() / 128).clamp(1, hashes.len() as u64) as usize;
            let (run_hashes, run_new);
            (run_hashes, hashes) = hashes.split_at(run);
            (run_new, new) = new.split_at_mut(run);

            let older = layer.and_older().skip(1).map(Layer::view);
            layers::contains_each(older, run_hashes, run_new);
            let mut count = 0;
            for (at, (&hash, seen)) in run_hashes.iter().zip(&mut *run_new).enumerate() {
                (unseen[count], positions[count]) = (hash, at as u16);
                count += usize::from(!std::mem::take(seen));
            }

            let mut added = 0;
            layer.view().insert_each::<A, _>(
                &unseen[..count],
                |&hash| hash,
                |at, is_new| {
                    run_new[usize::from(positions[at])] = is_new;
                    added += u64::from(is_new);
                },
            );
            if added == 0 {
                continue;
            }
            if !Self::still_newest(&layer) {
                for (&hash, is_new) in run_hashes.iter().zip(run_new) {
                    *is_new = *is_new && self.insert_after(Some(layer.clone()), hash);
                }
            }
            self.count(&layer, run_hashes[0], added);
        }
    }

    #[inline(always)]
    fn count(&self, layer: &Link<'_, Layer>, hash: u64, keys: u64) {
        if let Some(total) = layer.tally.add(hash, keys)
            && total > layer.grow_after.load(Relaxed)
        {
            self.grow(layer, total);
        }
    }

    /// Adds the layer after `full`, which holds `total` keys.
    ///
    /// Reserving memory is quick, so racing threads all do it and one is kept. Its thread maps the
    /// pages, which is slow, while the others go on in `full`. Should they use up its slack first,
    /// they open the new layer as it is, so a stalled thread never costs the target rate.
    #[cold]
    fn grow(&self, full: &Link<'_, Layer>, total: u64) {
        let capacity = full.table.plan().capacity();
        if full.next().is_none() {
            let plans = full.and_older().map(|layer| layer.table.plan());
            let Some(plan) = self.policy.next(plans) else {
                return full.grow_after.store(u64::MAX, Relaxed);
            };
            let Ok(next) = reserve(plan, &full.table) else {
                // Memory may come free, but asking on every insert would be slow.
                return full.grow_after.store(total + capacity / 64, Relaxed);
            };
            if let Some(next) = full.attach(next) {
                map_pages(&next.table);
                return full.advance();
            }
        }
        if total >= capacity {
            full.advance();
        }
    }
}

fn reserve(plan: Plan, like: &Table) -> Result<Layer, Error> {
    let mut table = Table::from_words(plan, Words::untouched(plan.words())?)?;
    table.set_backend(like.backend())?;
    Ok(Layer::new(table, 0))
}

/// Writes to every page without changing it, since other threads may be inserting already.
fn map_pages(table: &Table) {
    const SMALL_PAGE_WORDS: usize = 512;
    for word in table.words().iter().step_by(SMALL_PAGE_WORDS) {
        let _ = word.compare_exchange(0, 0, Relaxed, Relaxed);
    }
}
