//! Connections to a single node or a cluster.

mod node;
mod options;
mod script;
mod slots;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use arc_swap::ArcSwap;
use futures_util::future::select_ok;
use redis::{Cmd, FromRedisValue, Pipeline, Value, from_redis_value};

pub(crate) use node::Node;
pub use options::ServerOptions;
pub(crate) use script::Script;
use slots::SlotMap;
pub(crate) use slots::slot_of;

use crate::error::{Error, Result};

/// A Valkey or Redis deployment: one primary, or a cluster.
///
/// Clones share one connection per node. A lost connection is made again by the next request.
#[derive(Clone)]
pub struct Server(Arc<Deployment>);

struct Deployment {
    entry: Arc<Node>,
    cluster: Option<Cluster>,
}

#[derive(Default)]
struct Cluster {
    slots: ArcSwap<SlotMap>,
    /// Cleared by any failure that a change of primaries could explain.
    up_to_date: AtomicBool,
}

impl Server {
    /// Connects to the server at a URL, and finds out whether it is part of a cluster.
    pub async fn connect(options: impl Into<ServerOptions>) -> Result<Self> {
        let options = options.into();
        let entry = Arc::new(Node::new(options.resolve()?, options.timeout));
        let info: String = only(
            entry
                .run(redis::pipe().cmd("INFO").arg("cluster"), None)
                .await?,
        )?;
        let cluster = info.contains("cluster_enabled:1").then(Cluster::default);
        Ok(Self(Arc::new(Deployment { entry, cluster })))
    }

    /// The same deployment over new connections, which no other request can hold up.
    pub(crate) fn detached(&self) -> Self {
        let entry = Arc::new(self.0.entry.detached());
        let cluster = self.0.cluster.as_ref().map(|cluster| Cluster {
            slots: ArcSwap::from_pointee(cluster.slots.load().detached()),
            up_to_date: AtomicBool::new(false),
        });
        Self(Arc::new(Deployment { entry, cluster }))
    }

    pub(crate) fn is_cluster(&self) -> bool {
        self.0.cluster.is_some()
    }

    pub(crate) fn timeout(&self) -> Duration {
        self.0.entry.timeout()
    }

    /// Makes the next request ask again where the primary is.
    pub(crate) fn look_for_new_primary(&self) {
        match &self.0.cluster {
            Some(cluster) => cluster.up_to_date.store(false, Relaxed),
            None => self.0.entry.disconnect(),
        }
    }

    /// The primary that serves a slot, as far as is known.
    pub(crate) async fn node(&self, slot: u16) -> Result<Arc<Node>> {
        let Some(cluster) = &self.0.cluster else {
            return Ok(self.0.entry.clone());
        };
        if !cluster.up_to_date.load(Relaxed) {
            let known = cluster.slots.load_full();
            let asks = known.nodes.iter().chain([&self.0.entry]).map(|node| {
                Box::pin(async {
                    let reply = node
                        .run(redis::pipe().cmd("CLUSTER").arg("SLOTS"), None)
                        .await?;
                    known.updated(only(reply)?, node)
                })
            });
            let (slots, _) = select_ok(asks.collect::<Vec<_>>()).await?;
            cluster.slots.store(Arc::new(slots));
            cluster.up_to_date.store(true, Relaxed);
        }
        // Any node can say that a slot has no owner.
        Ok(cluster
            .slots
            .load()
            .primary(slot)
            .unwrap_or_else(|| self.0.entry.clone()))
    }

    /// Runs commands on one slot's keys, in order and on one connection. They may run twice.
    pub(crate) async fn run(
        &self,
        slot: u16,
        commands: &Pipeline,
        script: Option<&Script>,
    ) -> Result<Vec<Value>> {
        let mut redirections = 0;
        loop {
            let outcome = self.node(slot).await?.run(commands, script).await;
            if let (Err(error), Some(cluster)) = (&outcome, &self.0.cluster) {
                cluster.up_to_date.store(false, Relaxed);
                let moved =
                    matches!(error, Error::Server { cause, .. } if cause.code() == Some("MOVED"));
                if moved && redirections < 3 {
                    redirections += 1;
                    continue;
                }
            }
            return outcome;
        }
    }

    /// Runs one command, which may be a call of `script`.
    pub(crate) async fn query<T: FromRedisValue>(
        &self,
        slot: u16,
        command: Cmd,
        script: Option<&Script>,
    ) -> Result<T> {
        only(
            self.run(slot, redis::pipe().add_command(command), script)
                .await?,
        )
    }
}

/// The reply to a pipeline of one command.
pub(crate) fn only<T: FromRedisValue>(mut replies: Vec<Value>) -> Result<T> {
    Ok(from_redis_value(replies.pop().unwrap_or(Value::Nil))?)
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server")
            .field("address", &self.0.entry.address())
            .field("cluster", &self.is_cluster())
            .finish()
    }
}
