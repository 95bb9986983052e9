//! The batch calls, spread over the current rayon pool.

use std::borrow::Borrow;

use rayon::prelude::*;

use super::{Keyed, check_lengths};
use crate::KeyKind;
use crate::raw::{Insert, Store};

/// Keys per task: enough to hide the cost of a task and of filling the prefetch pipeline.
pub(crate) const TASK_KEYS: usize = 8192;

impl<K: KeyKind + ?Sized, S: Store> Keyed<K, S> {
    /// [`contains_batch`](Self::contains_batch) on the current rayon pool.
    ///
    /// # Panics
    ///
    /// If the two slices differ in length.
    #[track_caller]
    pub fn par_contains(&self, keys: &[impl Borrow<K::Key> + Sync], answers: &mut [bool]) {
        check_lengths(keys, answers);
        let tasks = keys
            .par_chunks(TASK_KEYS)
            .zip(answers.par_chunks_mut(TASK_KEYS));
        tasks.for_each(|(keys, answers)| self.contains_batch(keys, answers));
    }
}

impl<K: KeyKind + ?Sized, S: Insert> Keyed<K, S> {
    /// [`insert_batch`](Self::insert_batch) on the current rayon pool. Call it inside
    /// `ThreadPool::install` to choose another.
    pub fn par_insert(&self, keys: &[impl Borrow<K::Key> + Sync]) -> usize {
        keys.par_chunks(TASK_KEYS)
            .map(|keys| self.insert_batch(keys))
            .sum()
    }

    /// [`par_insert`](Self::par_insert) for a parallel iterator, which is never collected.
    pub fn par_insert_iter(&self, keys: impl IntoParallelIterator<Item: Borrow<K::Key>>) -> usize {
        let hash = self.hasher();
        let flush = |task: &mut Task| {
            let Task { hashes, new_keys } = task;
            self.store
                .insert_hashes(hashes, |&hash| hash, |_, new| *new_keys += usize::from(new));
            hashes.clear();
        };
        keys.into_par_iter()
            // Boxed, because the fold moves its state once per key.
            .fold(Box::<Task>::default, |mut task, key| {
                task.hashes.push(hash(&key));
                if task.hashes.len() == TASK_KEYS {
                    flush(&mut task);
                }
                task
            })
            .map(|mut task| {
                flush(&mut task);
                task.new_keys
            })
            .sum()
    }
}

/// One rayon task's share of a parallel iterator.
#[derive(Default)]
struct Task {
    /// Not inserted yet.
    hashes: Vec<u64>,
    new_keys: usize,
}
