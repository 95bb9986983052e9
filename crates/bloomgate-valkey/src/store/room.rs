//! Refusing a table that could never fit, before it evicts other data or ends the server.

use bloomgate::Plan;

use super::{Manifest, Store};
use crate::error::Result;

impl Store {
    /// Fails if a node's whole memory is too small for its share of `plan` and the current table.
    pub(super) async fn check_room(&self, manifest: &Manifest, plan: &Plan) -> Result<()> {
        let current = manifest.current.map_or(0, |current| current.plan.bytes());
        let beside = if manifest.window_ms.is_some() {
            current.max(plan.bytes())
        } else {
            current
        };
        let needed = plan.bytes() + beside;
        let parts = manifest.parts.len() as u64;
        for part in self.members(manifest) {
            let mut info = redis::cmd("INFO");
            info.arg("memory");
            let report: redis::InfoDict = part.server.query(part.slot, info, None).await?;
            let limits = ["maxmemory", "total_system_memory"].map(|field| report.get::<u64>(field));
            let limit = limits
                .into_iter()
                .flatten()
                .filter(|&bytes| bytes > 0)
                .min();
            if let Some(limit) = limit.filter(|&limit| needed / parts > limit) {
                let (needed, limit) = (needed.into(), limit * parts);
                return Err(bloomgate::Error::TooLarge { needed, limit }.into());
            }
        }
        Ok(())
    }
}
