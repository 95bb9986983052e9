//! Why a call has no answer.

use std::time::Duration;

/// Why a call failed. From a query, every error means "unknown": the key may be there.
///
/// No message holds a password.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An address, a name or a setting cannot be used.
    #[error("{0}")]
    InvalidSetting(String),

    /// The server could not be reached, or refused a command.
    #[error("the server at {address}: {cause}")]
    Server {
        /// The node's host and port.
        address: String,
        /// What the connection or the server reported.
        cause: redis::RedisError,
    },

    /// The server did not answer in time. A write may still take effect.
    #[error("the server at {address} did not answer within {timeout:?}")]
    Timeout {
        /// The node's host and port.
        address: String,
        /// The limit that passed.
        timeout: Duration,
    },

    /// Nothing has this name: it was never created, or was deleted, flushed or evicted.
    #[error("no filter is named `{0}`: it was never created, or was deleted, flushed or evicted")]
    NotFound(String),

    /// The filter takes inserts, but nobody has yet vouched that it holds every key.
    #[error("`{0}` is not loaded: it answers once it is published or declared complete")]
    NotLoaded(String),

    /// The filter may have lost keys, and must be rebuilt.
    #[error("`{name}` cannot be trusted: {damage}")]
    Damaged {
        /// The filter's name.
        name: String,
        /// What happened to it.
        damage: Damage,
    },

    /// Recovery cannot go on while another primary may still answer for the filter.
    #[error(
        "the former primary at {address} may still answer for this filter, and could not be told \
         to stop: {cause}"
    )]
    FormerPrimary {
        /// Where the former primary listened.
        address: String,
        /// Why it could not be shut out.
        cause: String,
    },

    /// Another rebuild, a rotation or a recovery took this rebuild's place.
    #[error("the rebuild of `{0}` was overtaken by another rebuild, a rotation or a recovery")]
    Superseded(String),

    /// The filter kept changing under the call, which may be tried again.
    #[error("`{0}` is being changed by another client; try again")]
    Busy(String),

    /// What is stored is not what this release reads.
    #[error("{0}")]
    Format(String),

    /// The engine refused a size, found a mismatch or could not allocate.
    #[error(transparent)]
    Engine(#[from] bloomgate::Error),

    /// A file could not be read or written, or a thread could not start.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// What happened to a filter that cannot be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Damage {
    /// One of its keys is gone.
    #[error("part of it was evicted, flushed or deleted")]
    KeyLost,
    /// Its data has been through a restart, a failover or a move between nodes.
    #[error("its server restarted, failed over or moved it, and may have lost inserts")]
    HistoryChanged,
    /// The server is a replica, which may lag.
    #[error("the server is a replica, which may lack recent inserts")]
    Replica,
    /// The filter has been recovered on another primary.
    #[error("this server was replaced by another primary, which now holds the filter")]
    Deposed,
    /// A recovery has begun, and has not reached every shard yet.
    #[error("its recovery has not finished")]
    Recovering,
    /// A guard's audit found a row that the filter denied.
    #[error("it was found to deny a key that exists")]
    Distrusted,
}

impl Error {
    pub(crate) fn damaged(name: &str, damage: Damage) -> Self {
        Self::Damaged {
            name: name.to_owned(),
            damage,
        }
    }

    /// Fails with the engine's mismatch error unless the two values are equal.
    pub(crate) fn unless_equal<T>(field: &'static str, expected: T, found: T) -> Result<()>
    where
        T: PartialEq + ToString,
    {
        if expected == found {
            return Ok(());
        }
        let (expected, found) = (expected.to_string(), found.to_string());
        Err(bloomgate::Error::Mismatch {
            field,
            expected,
            found,
        }
        .into())
    }
}

impl From<redis::ParsingError> for Error {
    fn from(error: redis::ParsingError) -> Self {
        Self::Format(format!("the server's reply was not understood: {error}"))
    }
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;
