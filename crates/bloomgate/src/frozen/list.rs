//! One version of a set's filters, and the search through them.

use std::collections::HashSet;
use std::hash::Hash;

use super::store::{Frozen, Layer};
use crate::Error;
use crate::batch::pipeline;
use crate::raw::Store;

/// From this many keys on, a batch is faster filter by filter than key by key.
const LONG_BATCH: usize = 128;

pub(super) struct List<N> {
    pub(super) members: Vec<(N, Frozen<'static>)>,
    /// Every member's layers with its position, side by side so that a query chases no pointer.
    layers: Vec<(usize, Layer<'static>)>,
}

impl<N> List<N> {
    pub(super) fn new(members: Vec<(N, Frozen<'static>)>) -> Self {
        let mut layers = Vec::new();
        for (position, (_, filter)) in members.iter().enumerate() {
            layers.extend(filter.layers.iter().map(|layer| (position, layer.clone())));
        }
        Self { members, layers }
    }

    /// Passes `found` the position of each member that may hold the key, once and in order.
    #[inline]
    pub(super) fn search(&self, hash: u64, mut found: impl FnMut(usize)) {
        let mut last = usize::MAX;
        pipeline(
            &self.layers,
            #[inline(always)]
            |(_, layer)| layer.view().prefetch(hash),
            #[inline(always)]
            |at, ()| {
                let (member, layer) = &self.layers[at];
                if layer.view().contains(hash) && *member != last {
                    last = *member;
                    found(last);
                }
            },
        );
    }

    /// Passes `found` the positions of each member and each key that it may hold. One member's keys
    /// come in order.
    pub(super) fn search_each(&self, hashes: &[u64], mut found: impl FnMut(usize, usize)) {
        if hashes.len() < LONG_BATCH {
            for (key, &hash) in hashes.iter().enumerate() {
                self.search(hash, |member| found(member, key));
            }
            return;
        }
        let mut answers = vec![false; hashes.len()];
        for (member, (_, filter)) in self.members.iter().enumerate() {
            filter.contains_hashes(hashes, |&hash| hash, &mut answers);
            let keys = answers.iter().enumerate().filter(|(_, maybe)| **maybe);
            keys.for_each(|(key, _)| found(member, key));
        }
    }
}

impl<N: Clone + Eq + Hash> List<N> {
    pub(super) fn changed(
        &self,
        remove: &[N],
        add: &[(N, Frozen<'static>)],
    ) -> Result<Self, Error> {
        let refuse = |cause: &str| Err(Error::InvalidSetting(cause.into()));
        let mut remove: HashSet<&N> = remove.iter().collect();
        let kept = self.members.iter().filter(|(name, _)| !remove.remove(name));
        let members: Vec<_> = kept.chain(add).cloned().collect();
        if !remove.is_empty() {
            return refuse("the set has no filter of a name that is to be removed");
        }
        let mut names = HashSet::new();
        if !members.iter().all(|(name, _)| names.insert(name)) {
            return refuse("the set would have two filters of one name");
        }
        Ok(Self::new(members))
    }
}
