//! The same calls for code that is not async.
//!
//! Each type wraps its async namesake, whose documentation applies. A [`Server`] starts one thread
//! for the connections and background work of everything made from it. These calls panic inside
//! an async runtime.
//!
//! ```no_run
//! use bloomgate_valkey::blocking::{RemoteFilter, Server};
//!
//! let server = Server::connect("valkey://127.0.0.1:6379")?;
//! let users = RemoteFilter::<str>::open(&server, "users")?;
//! users.insert("ada")?;
//! assert!(users.contains("ada")?);
//! # Ok::<(), bloomgate_valkey::Error>(())
//! ```

mod remote;
mod shared;
mod valkeyprob;

use std::sync::Arc;

use tokio::runtime::Runtime;

pub use remote::{Rebuild, RemoteFilter};
pub use shared::Shared;
pub use valkeyprob::ValkeyprobFilter;

use crate::error::Result;
use crate::{Description, FormerPrimary, ServerOptions};

/// The blocking form of [`crate::Server`].
#[derive(Clone, Debug)]
pub struct Server {
    inner: crate::Server,
    runtime: Arc<Runtime>,
}

impl Server {
    /// See [`crate::Server::connect`].
    pub fn connect(options: impl Into<ServerOptions>) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .thread_name("bloomgate-valkey")
            .enable_all()
            .build()?;
        let inner = runtime.block_on(crate::Server::connect(options))?;
        Ok(Self {
            inner,
            runtime: Arc::new(runtime),
        })
    }

    /// See [`crate::Server::describe_filter`].
    pub fn describe_filter(&self, name: &str) -> Result<Description> {
        self.runtime.block_on(self.inner.describe_filter(name))
    }

    /// See [`crate::Server::delete_filter`].
    pub fn delete_filter(&self, name: &str, former: FormerPrimary) -> Result<bool> {
        self.runtime
            .block_on(self.inner.delete_filter(name, former))
    }
}
