//! What passes between a store and the snapshot code. A store takes its parts back in the order in
//! which it gave them.

use std::vec;

use super::SnapshotError;
use crate::raw::Table;
use crate::sync::AtomicU64;
use crate::words::Words;
use crate::{Error, Plan};

const MISSING: SnapshotError = SnapshotError::Invalid("a field or section is missing");

/// A store's contents, borrowed for saving.
#[derive(Default)]
pub struct Parts<'a> {
    pub(crate) fields: Vec<u64>,
    pub(crate) sections: Vec<&'a [AtomicU64]>,
}

impl<'a> Parts<'a> {
    /// The words in each section.
    pub(super) fn lengths(&self) -> Vec<u64> {
        self.sections
            .iter()
            .map(|words| words.len() as u64)
            .collect()
    }

    pub(crate) fn push_table(&mut self, table: &'a Table) {
        self.fields.extend(table.plan().to_fields());
        self.sections.push(table.words());
    }
}

/// A store's contents, read back.
pub struct Loaded {
    fields: vec::IntoIter<u64>,
    sections: vec::IntoIter<Words>,
}

impl Loaded {
    pub(super) fn new(fields: Vec<u64>, sections: Vec<Words>) -> Self {
        Self {
            fields: fields.into_iter(),
            sections: sections.into_iter(),
        }
    }

    pub(crate) fn fields<const N: usize>(&mut self) -> Result<[u64; N], SnapshotError> {
        let taken: Vec<u64> = self.fields.by_ref().take(N).collect();
        taken.try_into().map_err(|_| MISSING)
    }

    pub(crate) fn section(&mut self) -> Result<Words, SnapshotError> {
        self.sections.next().ok_or(MISSING)
    }

    pub(crate) fn has_section(&self) -> bool {
        self.sections.len() > 0
    }

    pub(crate) fn table(&mut self) -> Result<Table, Error> {
        Table::from_words(Plan::from_fields(self.fields()?)?, self.section()?)
    }

    /// A section that nothing took could hold keys.
    pub(crate) fn finish(self) -> Result<(), SnapshotError> {
        if self.fields.len() + self.sections.len() > 0 {
            return Err(SnapshotError::Invalid("a field or section is left over"));
        }
        Ok(())
    }
}
