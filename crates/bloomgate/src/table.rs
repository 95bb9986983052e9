use std::fmt;

use crate::probe::{Kernel, Probed, View};
use crate::sync::AtomicU64;
use crate::sync::Ordering::Relaxed;
use crate::words::{Word, Words};
use crate::{Backend, Error, Plan};

/// The bits of one Bloom filter, with no key type and no seed.
pub struct Table {
    probed: Probed,
    plan: Plan,
}

impl Table {
    /// An empty table.
    pub fn new(plan: Plan) -> Result<Self, Error> {
        Self::from_words(plan, Words::zeroed(plan.words())?)
    }

    pub(crate) fn from_words(plan: Plan, words: Words) -> Result<Self, Error> {
        Error::unless_equal("size in words", plan.words(), words.len() as u64)?;
        Ok(Self {
            probed: Probed::new(Kernel::new(&plan), words),
            plan,
        })
    }

    /// The table's size and shape.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The instructions that the table probes with.
    pub fn backend(&self) -> Backend {
        self.kernel().backend()
    }

    /// Forces a backend. Fails if this CPU cannot run it.
    pub fn set_backend(&mut self, backend: Backend) -> Result<(), Error> {
        self.probed.set_backend(backend)
    }

    /// Copies the words from index `first` on into `bytes`, little-endian.
    ///
    /// # Panics
    ///
    /// If the range goes past the end of the table.
    pub fn read_words(&self, first: usize, bytes: &mut [[u8; 8]]) {
        crate::words::copy_out(&self.words()[first..][..bytes.len()], bytes);
    }

    /// ORs little-endian `bytes` into the words from index `first` on, beside readers and writers.
    ///
    /// # Panics
    ///
    /// If the range goes past the end of the table.
    pub fn or_words(&self, first: usize, bytes: &[[u8; 8]]) {
        or_into(&self.words()[first..][..bytes.len()], bytes);
    }

    /// Adds every key of `other`, beside readers and writers. Fails if the plans differ.
    pub fn union(&self, other: &Self) -> Result<(), Error> {
        self.plan.check_same_bits(&other.plan)?;
        or_into(self.words(), other.words());
        Ok(())
    }

    /// Replaces each word by `both` of it and the other's. Fails if the plans differ.
    pub(crate) fn combine(
        &mut self,
        other: &Self,
        both: impl Fn(u64, u64) -> u64,
    ) -> Result<(), Error> {
        self.plan.check_same_bits(&other.plan)?;
        for (word, theirs) in self.words().iter().zip(other.words()) {
            word.store(both(word.read(), theirs.read()), Relaxed);
        }
        Ok(())
    }

    /// Zeroes every word. The caller sees to it that no query trusts what it reads meanwhile.
    pub(crate) fn clear(&self) {
        self.words().iter().for_each(|word| word.store(0, Relaxed));
    }

    pub(crate) fn kernel(&self) -> Kernel {
        self.probed.kernel()
    }

    pub(crate) fn words(&self) -> &[AtomicU64] {
        self.probed.words()
    }

    #[inline(always)]
    pub(crate) fn view(&self) -> View<'_, AtomicU64> {
        self.probed.view()
    }
}

fn or_into(words: &[AtomicU64], others: &[impl Word]) {
    for (word, theirs) in words.iter().zip(others) {
        let theirs = theirs.read();
        if theirs & !word.read() != 0 {
            word.fetch_or(theirs, Relaxed);
        }
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Table")
            .field("plan", &self.plan)
            .field("backend", &self.backend())
            .finish()
    }
}
