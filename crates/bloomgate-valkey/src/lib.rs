//! One Bloom filter for a whole fleet, kept in Valkey or Redis with no module.
//!
//! A query says "absent" only when that is certain. After a flush, an eviction, a restart or a
//! failover it fails, which means "unknown", until the filter is rebuilt.
//!
//! ```no_run
//! use bloomgate_valkey::{Error, RemoteFilter, Server};
//!
//! async fn sign_up(name: &str) -> Result<(), Error> {
//!     let server = Server::connect("valkey://127.0.0.1:6379").await?;
//!     let users = RemoteFilter::<str>::open(&server, "users").await?;
//!     users.insert(name).await?;
//!     assert!(users.contains(name).await?);
//!     Ok(())
//! }
//! ```
//!
//! A [`Mirror`] answers from process memory, [`Shared`] puts the filter under a database guard, and
//! [`blocking`] has the same calls for code without tokio. The manual's `docs/valkey.md` covers
//! loading, recovery and permissions.

pub mod blocking;
mod error;
mod mirror;
mod rebuild;
mod remote;
mod rotation;
mod server;
mod settings;
mod shared;
mod stats;
mod store;
pub mod valkeyprob;

pub use error::{Damage, Error};
pub use mirror::Mirror;
pub use rebuild::Rebuild;
pub use remote::RemoteFilter;
pub use server::{Server, ServerOptions};
pub use settings::Settings;
pub use shared::{Reads, Shared, Ticket};
pub use stats::{Description, RemoteStats};
pub use store::FormerPrimary;
