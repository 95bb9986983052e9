#![doc = include_str!("../../../docs/valkey.md")]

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
