//! The table in a temporary SQLite file.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use rusqlite::OptionalExtension;
use tempfile::TempDir;

use super::{Connection, Database, SCAN_BATCH};
use crate::simulate::interrupt;
use crate::simulate::rows::{Key, Rows, Value, value_of};

const CREATE: &str = "CREATE TABLE attributes (
    user_id INTEGER, attribute INTEGER, value INTEGER NOT NULL, PRIMARY KEY (user_id, attribute)
) WITHOUT ROWID";
const GET: &str = "SELECT value FROM attributes WHERE user_id = ? AND attribute = ?";
const PUT: &str = "INSERT OR REPLACE INTO attributes VALUES (?, ?, ?)";
const DELETE: &str = "DELETE FROM attributes WHERE user_id = ? AND attribute = ?";
const SCAN: &str = "SELECT user_id, attribute FROM attributes";

/// SQLite takes one writer at a time and makes the others sleep for a millisecond or more.
static WRITER: Mutex<()> = Mutex::new(());

pub struct Sqlite(TempDir);

impl Sqlite {
    pub fn create(rows: Rows) -> Result<Self> {
        let folder = TempDir::with_prefix("bloomgate-simulate-");
        let database = Self(folder.context("cannot make a folder for the database")?);
        let SqliteConnection(mut connection) = SqliteConnection::open(&database.path())?;
        let load = connection.transaction()?;
        load.execute_batch(CREATE)?;
        let mut put = load.prepare(PUT)?;
        for key in rows.keys() {
            interrupt::check()?;
            put.execute((key.0 as i64, key.1, value_of(key)))?;
        }
        drop(put);
        load.commit()?;
        connection.pragma_update(None, "journal_mode", "WAL")?;
        Ok(database)
    }

    fn path(&self) -> PathBuf {
        self.0.path().join("attributes.db")
    }
}

impl Database for Sqlite {
    fn name(&self) -> String {
        format!("SQLite {}", rusqlite::version())
    }

    fn location(&self) -> String {
        self.path().display().to_string()
    }

    fn connect(&self) -> Result<Box<dyn Connection>> {
        Ok(Box::new(SqliteConnection::open(&self.path())?))
    }
}

pub struct SqliteConnection(rusqlite::Connection);

impl SqliteConnection {
    pub fn open(path: &Path) -> Result<Self> {
        let connection = rusqlite::Connection::open(path)?;
        // No `mmap_size`: each write would make every other connection map the file again.
        connection.pragma_update(None, "synchronous", "OFF")?;
        Ok(Self(connection))
    }
}

impl Connection for SqliteConnection {
    fn get(&mut self, (user, attribute): Key) -> Result<Option<Value>> {
        let mut get = self.0.prepare_cached(GET)?;
        let row = get.query_row((user as i64, attribute), |row| row.get(0));
        Ok(row.optional()?)
    }

    fn put(&mut self, (user, attribute): Key, value: Value) -> Result<()> {
        let mut put = self.0.prepare_cached(PUT)?;
        let _turn = WRITER.lock().unwrap_or_else(PoisonError::into_inner);
        put.execute((user as i64, attribute, value))?;
        Ok(())
    }

    fn delete(&mut self, keys: &[Key]) -> Result<()> {
        let transaction = self.0.transaction()?;
        for &(user, attribute) in keys {
            let mut delete = transaction.prepare_cached(DELETE)?;
            delete.execute((user as i64, attribute))?;
        }
        Ok(transaction.commit()?)
    }

    fn scan(&mut self, each: &mut dyn FnMut(&[Key]) -> Result<()>) -> Result<()> {
        let mut scan = self.0.prepare(SCAN)?;
        let mut keys = scan.query_map((), |row| Ok((row.get::<_, i64>(0)? as u64, row.get(1)?)))?;
        loop {
            let batch: Vec<_> = keys.by_ref().take(SCAN_BATCH).collect::<Result<_, _>>()?;
            each(&batch)?;
            if batch.len() < SCAN_BATCH {
                return Ok(());
            }
        }
    }
}
