//! Lua scripts, called by digest.

use std::sync::OnceLock;

use redis::Cmd;

/// A script that is loaded whenever a node turns out not to have it.
pub(crate) struct Script {
    source: &'static str,
    digest: OnceLock<String>,
}

impl Script {
    pub(crate) const fn new(source: &'static str) -> Self {
        Self {
            source,
            digest: OnceLock::new(),
        }
    }

    /// A call with these keys, to which the caller adds the arguments.
    pub(crate) fn call(&self, keys: &[impl AsRef<str>]) -> Cmd {
        let digest = self
            .digest
            .get_or_init(|| redis::Script::new(self.source).get_hash().into());
        let mut call = redis::cmd("EVALSHA");
        call.arg(digest).arg(keys.len());
        for key in keys {
            call.arg(key.as_ref());
        }
        call
    }

    pub(super) fn load(&self) -> Cmd {
        let mut load = redis::cmd("SCRIPT");
        load.arg("LOAD").arg(self.source);
        load
    }
}
