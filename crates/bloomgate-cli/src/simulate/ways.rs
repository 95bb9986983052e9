//! The three ways to serve a request: the database, a cache before it, and a guard before that.

use anyhow::Result;
use bloomgate::Filter;
use bloomgate::guard::{BlockingBackend, Guard, GuardStats, InProcess};
use quick_cache::sync::Cache;

use super::database::Connection;
use super::interrupt;
use super::rows::{Key, Value};

/// One thread's connection, and the reads that went through it.
pub struct Client {
    pub connection: Box<dyn Connection>,
    pub reads: u64,
}

pub trait Way: Sync {
    fn name(&self) -> &'static str;

    fn get(&self, client: &mut Client, key: Key) -> Result<Option<Value>>;

    fn put(&self, client: &mut Client, key: Key, value: Value) -> Result<()>;

    /// Whether the way has taken this write over, and will tell the truth when it commits.
    fn queue(&self, _fresh: u64) -> Result<bool> {
        Ok(false)
    }

    fn cache_bytes(&self) -> u64 {
        0
    }

    fn guard_stats(&self) -> Option<GuardStats> {
        None
    }
}

pub struct Direct;

impl Way for Direct {
    fn name(&self) -> &'static str {
        "database"
    }

    fn get(&self, client: &mut Client, key: Key) -> Result<Option<Value>> {
        client.reads += 1;
        client.connection.get(key)
    }

    fn put(&self, client: &mut Client, key: Key, value: Value) -> Result<()> {
        client.connection.put(key, value)
    }
}

/// A read-through, write-through cache that also remembers which keys are missing.
pub struct Cached(Cache<Key, Option<Value>>);

impl Cached {
    pub fn new(entries: u64) -> Self {
        Self(Cache::new(entries as usize))
    }
}

impl Way for Cached {
    fn name(&self) -> &'static str {
        "cache"
    }

    fn get(&self, client: &mut Client, key: Key) -> Result<Option<Value>> {
        self.0.get_or_insert_with(&key, || Direct.get(client, key))
    }

    fn put(&self, client: &mut Client, key: Key, value: Value) -> Result<()> {
        Direct.put(client, key, value)?;
        // This also cancels a load under way, whose "none" would otherwise be cached after it.
        self.0.insert(key, Some(value));
        Ok(())
    }

    fn cache_bytes(&self) -> u64 {
        self.0.memory_used().total() as u64
    }
}

/// A guard in front of another way.
pub struct Guarded<B: BlockingBackend, W> {
    pub guard: Guard<B>,
    pub behind: W,
}

impl<B, W: Way> Way for Guarded<B, W>
where
    B: BlockingBackend<Key = Key, Ticket: Send, Error: Into<anyhow::Error>> + Sync,
{
    fn name(&self) -> &'static str {
        "cache + guard"
    }

    fn get(&self, client: &mut Client, key: Key) -> Result<Option<Value>> {
        self.guard.get(&key, || self.behind.get(client, key))
    }

    fn put(&self, client: &mut Client, key: Key, value: Value) -> Result<()> {
        let write = self.guard.begin_write(&[key]).map_err(Into::into)?;
        self.behind.put(client, key, value)?;
        write.committed();
        Ok(())
    }

    fn cache_bytes(&self) -> u64 {
        self.behind.cache_bytes()
    }

    fn guard_stats(&self) -> Option<GuardStats> {
        Some(self.guard.stats())
    }
}

/// Fills `filter` from a scan of the table and puts it in service.
pub fn rebuild(
    guard: &Guard<InProcess<Key>>,
    filter: Filter<Key>,
    connection: &mut dyn Connection,
) -> Result<()> {
    let rebuild = guard.begin_rebuild(filter)?;
    connection.scan(&mut |keys| {
        rebuild.add_batch(keys);
        interrupt::check()
    })?;
    rebuild.finish();
    Ok(())
}
