//! A copy of a remote filter in process memory.

mod follower;
mod lease;

use std::borrow::Borrow;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::{fmt, thread};

use arc_swap::ArcSwapOption;
use bloomgate::guard::Answer;
use bloomgate::raw::Store as _;
use bloomgate::{Key, KeyKind, Seed, Stats};
use tokio::sync::oneshot;

use crate::error::{Error, Result};
use crate::store::Store;
use follower::Follower;
use lease::Leased;

/// A copy of a [`RemoteFilter`](crate::RemoteFilter) that answers from memory.
///
/// It says [`Answer::Absent`] only while its lease shows that it has every insert that has
/// returned on any client, and otherwise [`Answer::Unknown`]. A thread with connections of its own
/// follows the server, writes nothing to it, and ends when the last clone is dropped.
pub struct Mirror<K: ?Sized> {
    published: Arc<Published>,
    seed: Seed,
    key: PhantomData<fn(&K)>,
}

/// What the follower shares with queries.
#[derive(Default)]
struct Published {
    served: ArcSwapOption<Leased>,
    problem: ArcSwapOption<Error>,
    resynchronisations: AtomicU64,
}

impl Published {
    fn is_ready(&self) -> bool {
        self.served
            .load()
            .as_deref()
            .and_then(Leased::valid)
            .is_some()
    }

    fn serves(&self, leased: &Arc<Leased>) -> bool {
        self.served
            .load()
            .as_ref()
            .is_some_and(|served| Arc::ptr_eq(served, leased))
    }
}

impl<K: Key + ?Sized> Mirror<K> {
    pub(crate) async fn start(store: Store) -> Result<Self> {
        let manifest = store.manifest();
        if manifest.lease_ms == 0 {
            let problem = format!(
                "`{}` was created with no lease, so it has no mirrors",
                store.name()
            );
            return Err(Error::InvalidSetting(problem));
        }
        let published = Arc::new(Published::default());
        let follower = Follower::new(store, published.clone());
        let (started, has_started) = oneshot::channel();
        let failures = published.clone();
        thread::Builder::new()
            .name("bloomgate-mirror".into())
            .spawn(move || {
                match tokio::runtime::Builder::new_current_thread()
                    .enable_all()
                    .build()
                {
                    Ok(runtime) => {
                        drop(failures);
                        runtime.block_on(follower.run(started));
                    }
                    Err(error) => failures.problem.store(Some(Arc::new(error.into()))),
                }
            })?;
        let _ = has_started.await;
        Ok(Self {
            published,
            seed: Seed::new(manifest.seed),
            key: PhantomData,
        })
    }

    /// What the filter knows about the key. It never waits.
    #[inline]
    #[must_use]
    pub fn contains(&self, key: &K) -> Answer {
        let hash = K::hash(key, self.seed);
        match self
            .published
            .served
            .load()
            .as_deref()
            .and_then(Leased::valid)
        {
            Some(table) => answer(table.contains_hash(hash)),
            None => Answer::Unknown,
        }
    }

    /// Sets each answer as [`contains`](Self::contains) would, with one look at the clock.
    ///
    /// # Panics
    ///
    /// If the two slices differ in length.
    #[track_caller]
    pub fn contains_batch(&self, keys: &[impl Borrow<K>], answers: &mut [Answer]) {
        const BLOCK: usize = 1024;
        assert_eq!(
            keys.len(),
            answers.len(),
            "a batch needs one answer slot for each key"
        );
        let served = self.published.served.load();
        let Some(table) = served.as_deref().and_then(Leased::valid) else {
            return answers.fill(Answer::Unknown);
        };
        let seed = self.seed;
        let mut maybe = [true; BLOCK];
        for (keys, answers) in keys.chunks(BLOCK).zip(answers.chunks_mut(BLOCK)) {
            table.contains_hashes(
                keys,
                move |key| K::hash(key.borrow(), seed),
                &mut maybe[..keys.len()],
            );
            for (slot, &maybe) in answers.iter_mut().zip(&maybe) {
                *slot = answer(maybe);
            }
        }
    }
}

impl<K: ?Sized> Mirror<K> {
    /// Whether the mirror would answer at this moment.
    pub fn is_ready(&self) -> bool {
        self.published.is_ready()
    }

    /// Why the last attempt to follow the server failed, if it did.
    pub fn problem(&self) -> Option<Arc<Error>> {
        self.published.problem.load_full()
    }

    /// How often the mirror has found a gap in the log and copied the filter again.
    pub fn resynchronisations(&self) -> u64 {
        self.published.resynchronisations.load(Relaxed)
    }

    /// The state of the table that the mirror last answered from. This reads every word.
    pub fn stats(&self) -> Option<Stats> {
        self.published
            .served
            .load_full()
            .map(|served| served.table.stats())
    }
}

#[inline]
pub(crate) fn answer(maybe: bool) -> Answer {
    if maybe { Answer::Maybe } else { Answer::Absent }
}

impl<K: ?Sized> Clone for Mirror<K> {
    fn clone(&self) -> Self {
        Self {
            published: self.published.clone(),
            ..*self
        }
    }
}

impl<K: ?Sized> fmt::Debug for Mirror<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mirror")
            .field("ready", &self.is_ready())
            .finish_non_exhaustive()
    }
}
