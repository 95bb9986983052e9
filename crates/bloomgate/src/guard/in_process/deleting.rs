//! A guard over a deletable filter, for rows that come and go.

use super::InProcess;
use crate::KeyKind;
use crate::guard::Guard;
use crate::raw::Deletable;

impl<K: KeyKind<Key: ToOwned> + ?Sized> Guard<InProcess<K, Deletable>> {
    /// Runs `delete`, which must include the commit, and return `true` only if the database
    /// confirms that it deleted the row. Only then is the key removed from the filter.
    pub fn delete<E>(
        &self,
        key: &K::Key,
        delete: impl FnOnce() -> Result<bool, E>,
    ) -> Result<bool, E> {
        let began_under = self.backend().ledger().serving_number();
        delete().inspect(|&went| self.conclude_delete(key, began_under, went))
    }

    /// As [`delete`](Self::delete), for async code.
    pub async fn delete_async<E, F>(
        &self,
        key: &K::Key,
        delete: impl FnOnce() -> F,
    ) -> Result<bool, E>
    where
        F: Future<Output = Result<bool, E>>,
    {
        let began_under = self.backend().ledger().serving_number();
        (delete().await).inspect(|&went| self.conclude_delete(key, began_under, went))
    }

    fn conclude_delete(&self, key: &K::Key, began_under: Option<u64>, went: bool) {
        // A row that the filter never held was written behind the guard's back.
        if went && !self.backend().ledger().remove(key, began_under) {
            self.report_bypass();
        }
    }
}
