//! The scratch table, in SQLite or PostgreSQL.

pub mod postgres;
pub mod sqlite;

use anyhow::Result;

use super::rows::{Key, Rows, Value};

/// How many keys a scan hands over at a time.
const SCAN_BATCH: usize = 4096;

/// A loaded table. The value that created it removes it when dropped.
pub trait Database: Sync {
    /// The product and its version.
    fn name(&self) -> String;

    fn connect(&self) -> Result<Box<dyn Connection>>;

    /// What another process needs beside the URL to [`attach`]: a path or a table's name.
    fn location(&self) -> String;
}

pub trait Connection: Send {
    fn get(&mut self, key: Key) -> Result<Option<Value>>;

    /// Inserts or updates a row, and commits.
    fn put(&mut self, key: Key, value: Value) -> Result<()>;

    /// Deletes these rows, in one transaction.
    fn delete(&mut self, keys: &[Key]) -> Result<()>;

    /// Hands over every key that had committed when the call began.
    fn scan(&mut self, each: &mut dyn FnMut(&[Key]) -> Result<()>) -> Result<()>;
}

/// Loads `rows` on the PostgreSQL server at `url`, or else into a temporary SQLite file.
pub fn create(url: Option<&str>, rows: Rows) -> Result<Box<dyn Database>> {
    Ok(match url {
        Some(url) => Box::new(postgres::Postgres::create(url, rows)?),
        None => Box::new(sqlite::Sqlite::create(rows)?),
    })
}

/// Connects to a table that another process has created.
pub fn attach(url: Option<&str>, location: &str) -> Result<Box<dyn Connection>> {
    Ok(match url {
        Some(url) => Box::new(postgres::PostgresConnection::open(url, location)?),
        None => Box::new(sqlite::SqliteConnection::open(location.as_ref())?),
    })
}
