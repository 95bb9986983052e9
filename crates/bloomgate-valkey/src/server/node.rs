//! One node's connection, made again whenever it is lost.

use std::net::SocketAddr;
use std::time::Duration;

use redis::aio::{ConnectionLike, MultiplexedConnection};
use redis::io::AsyncDNSResolver;
use redis::{
    AsyncConnectionConfig, Client, ConnectionAddr, ConnectionInfo, ErrorKind, Pipeline, RedisError,
    RedisFuture, RedisResult, Value,
};
use tokio::sync::Mutex;

use super::Script;
use crate::error::{Error, Result};

pub(crate) struct Node {
    info: ConnectionInfo,
    config: AsyncConnectionConfig,
    timeout: Duration,
    connection: Mutex<Option<MultiplexedConnection>>,
}

impl Node {
    pub(super) fn new(info: ConnectionInfo, timeout: Duration) -> Self {
        // One limit in `run` covers connecting, queueing and the reply.
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(None)
            .set_response_timeout(None);
        Self {
            info,
            config,
            timeout,
            connection: Mutex::default(),
        }
    }

    /// Another node of the same deployment, with the same credentials.
    pub(super) fn sibling(&self, new_host: &str, new_port: u16) -> Self {
        let mut address = self.info.addr().clone();
        if let ConnectionAddr::Tcp(host, port) | ConnectionAddr::TcpTls { host, port, .. } =
            &mut address
        {
            // A node that does not know its own host announces none.
            if !new_host.is_empty() {
                new_host.clone_into(host);
            }
            *port = new_port;
        }
        Self::new(self.info.clone().set_addr(address), self.timeout)
    }

    /// Whatever listens at `socket`, which TLS verifies under this node's host name.
    pub(crate) fn at(&self, socket: SocketAddr) -> Self {
        let mut node = self.sibling("", socket.port());
        node.config = node.config.set_dns_resolver(Pinned(socket));
        node
    }

    /// This node, over a connection of its own.
    pub(super) fn detached(&self) -> Self {
        Self::new(self.info.clone(), self.timeout)
    }

    pub(crate) fn address(&self) -> String {
        self.info.addr().to_string()
    }

    pub(super) fn timeout(&self) -> Duration {
        self.timeout
    }

    /// Runs the commands in order on one connection. They may run twice.
    pub(crate) async fn run(
        &self,
        commands: &Pipeline,
        script: Option<&Script>,
    ) -> Result<Vec<Value>> {
        let attempts = async {
            match self.attempt(commands, script).await {
                // The connection may have been closed while it was idle.
                Err(cause) if needs_new_connection(&cause) => {
                    self.disconnect();
                    self.attempt(commands, script).await
                }
                outcome => outcome,
            }
        };
        match tokio::time::timeout(self.timeout, attempts).await {
            Ok(outcome) => outcome.map_err(|cause| Error::Server {
                address: self.address(),
                cause,
            }),
            Err(_) => {
                self.disconnect();
                Err(Error::Timeout {
                    address: self.address(),
                    timeout: self.timeout,
                })
            }
        }
    }

    /// Makes the next request connect again, which follows a host name to a new primary.
    pub(crate) fn disconnect(&self) {
        // Whoever holds the lock is connecting, or will meet the same failure.
        if let Ok(mut connection) = self.connection.try_lock() {
            *connection = None;
        }
    }

    async fn attempt(
        &self,
        commands: &Pipeline,
        script: Option<&Script>,
    ) -> RedisResult<Vec<Value>> {
        let mut connection = self.connection().await?;
        loop {
            let replies = connection
                .req_packed_commands(commands, 0, commands.len())
                .await?;
            let refusal = replies.iter().find_map(|reply| match reply {
                Value::ServerError(error) => Some(error),
                _ => None,
            });
            match (refusal, script) {
                (None, _) => return Ok(replies),
                (Some(error), Some(script)) if error.code() == "NOSCRIPT" => {
                    script.load().exec_async(&mut connection).await?;
                }
                (Some(error), _) => return Err(error.clone().into()),
            }
        }
    }

    async fn connection(&self) -> RedisResult<MultiplexedConnection> {
        let mut slot = self.connection.lock().await;
        if let Some(connection) = &*slot {
            return Ok(connection.clone());
        }
        let client = Client::open(self.info.clone())?;
        let connection = client
            .get_multiplexed_async_connection_with_config(&self.config)
            .await
            .map_err(without_login)?;
        Ok(slot.insert(connection).clone())
    }
}

/// A server that has no `AUTH` command quotes its arguments back.
fn without_login(error: RedisError) -> RedisError {
    match error.kind() {
        kind @ ErrorKind::AuthenticationFailed => {
            (kind, "the user name or password was refused").into()
        }
        _ => error,
    }
}

fn needs_new_connection(error: &RedisError) -> bool {
    error.is_io_error() || error.is_unrecoverable_error() || error.code() == Some("READONLY")
}

struct Pinned(SocketAddr);

impl AsyncDNSResolver for Pinned {
    fn resolve<'a, 'b: 'a>(
        &'a self,
        _host: &'b str,
        _port: u16,
    ) -> RedisFuture<'a, Box<dyn Iterator<Item = SocketAddr> + Send + 'a>> {
        Box::pin(async { Ok(Box::new([self.0].into_iter()) as Box<_>) })
    }
}
