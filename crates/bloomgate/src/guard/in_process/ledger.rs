//! Which filters are live and which writes are unsettled.
//!
//! Its invariant is the guard's proof: every live generation holds the keys of every unsettled
//! write. A write that was settled before a rebuild began is left to that rebuild's scan.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use super::generation::Generation;
use super::stores::{Guardable, Loss};
use crate::guard::{GuardError, Outcome};
use crate::{KeyKind, Keyed};

type OwnedKey<K> = <<K as KeyKind>::Key as ToOwned>::Owned;

/// Stands for one unsettled write of an [`InProcess`](super::InProcess) filter.
#[derive(Debug)]
pub struct Ticket(u64);

struct Write<K: KeyKind<Key: ToOwned> + ?Sized> {
    /// Keys and not hashes, since the next filter may have another seed.
    keys: Vec<OwnedKey<K>>,
    began_under: Option<u64>,
}

/// Where a new generation gets its older rows from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    Scan,
    Snapshot,
}

pub(super) struct Serving<K: ?Sized, S> {
    pub(super) generation: Arc<Generation<K, S>>,
    pub(super) since: Instant,
}

pub(super) struct Ledger<K: KeyKind<Key: ToOwned> + ?Sized, S> {
    pub(super) serving: Option<Serving<K, S>>,
    /// The generation that a rebuild is filling.
    next: Option<Arc<Generation<K, S>>>,
    unsettled: BTreeMap<u64, Write<K>>,
    /// The last number given to a write or a generation.
    numbered: u64,
    saves_running: usize,
    /// Whether a filter has ever been distrusted. No rebuild clears it, as none mends a snapshot.
    bypassed: bool,
}

impl<K: KeyKind<Key: ToOwned> + ?Sized, S: Guardable> Ledger<K, S> {
    pub(super) fn new() -> Self {
        Self {
            serving: None,
            next: None,
            unsettled: BTreeMap::new(),
            numbered: 0,
            saves_running: 0,
            bypassed: false,
        }
    }

    fn live(&self) -> impl Iterator<Item = &Arc<Generation<K, S>>> {
        let serving = self.serving.iter().map(|serving| &serving.generation);
        serving.chain(&self.next)
    }

    pub(super) fn serving_number(&self) -> Option<u64> {
        Some(self.serving.as_ref()?.generation.number)
    }

    pub(super) fn begin_write(&mut self, keys: Vec<OwnedKey<K>>) -> Ticket {
        for generation in self.live() {
            (keys.iter()).for_each(|key| generation.begin_write(key.borrow()));
        }
        let began_under = self.serving_number();
        self.numbered += 1;
        (self.unsettled).insert(self.numbered, Write { keys, began_under });
        Ticket(self.numbered)
    }

    pub(super) fn settle(&mut self, ticket: Ticket, outcome: Outcome) {
        let Some(write) = self.unsettled.remove(&ticket.0) else {
            return;
        };
        for key in write.keys.iter().map(Borrow::borrow) {
            self.live().for_each(|generation| generation.end_write(key));
            if outcome == Outcome::OnlyUpdated {
                self.remove(key, write.began_under);
            }
        }
    }

    /// Takes back a copy of the key, but only from the generation that was serving when the
    /// statement began. A later one's scan may never have seen the row, and a save must not see
    /// copies move. Returns false if the copy should have been there and was not.
    pub(super) fn remove(&self, key: &K::Key, began_under: Option<u64>) -> bool {
        match &self.serving {
            Some(serving) if self.serving_number() == began_under && self.saves_running == 0 => {
                serving.generation.remove(key)
            }
            _ => true,
        }
    }

    pub(super) fn distrust(&mut self) {
        self.bypassed = true;
        // A rebuild under way may have scanned past the bypassing writes.
        self.live().for_each(|generation| generation.distrust());
    }

    pub(super) fn begin_rebuild(
        &mut self,
        filter: Keyed<K, S>,
        source: Source,
    ) -> Result<Arc<Generation<K, S>>, GuardError> {
        if self.bypassed && source == Source::Snapshot {
            return Err(GuardError::Bypassed);
        }
        if self.next.is_some() {
            return Err(GuardError::RebuildInProgress);
        }
        self.numbered += 1;
        let next = Arc::new(Generation::new(filter, self.numbered));
        self.unsettled_keys().for_each(|key| next.begin_write(key));
        Ok(Arc::clone(self.next.insert(next)))
    }

    /// Forgets the rebuild of `generation`, unless it has finished.
    pub(super) fn abandon_rebuild(&mut self, generation: &Arc<Generation<K, S>>) {
        self.next.take_if(|next| Arc::ptr_eq(next, generation));
    }

    /// Puts the rebuilt generation in service, and returns the one that it replaces.
    pub(super) fn finish_rebuild(&mut self) -> Option<Arc<Generation<K, S>>> {
        let serving = Serving {
            generation: self.next.take()?,
            since: Instant::now(),
        };
        Some(self.serving.replace(serving)?.generation)
    }

    pub(super) fn begin_save(&mut self) -> Option<Arc<Generation<K, S>>> {
        let generation = Arc::clone(&self.serving.as_ref()?.generation);
        if S::LOSS == Loss::Expires {
            // Pins are not saved, and these writes may have committed already.
            self.unsettled_keys().for_each(|key| generation.add(key));
        }
        self.saves_running += 1;
        Some(generation)
    }

    pub(super) fn end_save(&mut self) {
        self.saves_running -= 1;
    }

    fn unsettled_keys(&self) -> impl Iterator<Item = &K::Key> {
        let keys = self.unsettled.values().flat_map(|write| &write.keys);
        keys.map(Borrow::borrow)
    }
}
