//! The right to be the table's only writer.
//!
//! One connection holds an advisory lock and makes every write, so nothing this process wrote can
//! commit once another copy has the lock. A lease covers the time that it takes to notice a lost
//! lock: this copy stops believing its filter before the next one accepts a write.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use bloomgate::guard::{Guard, InProcess};
use tokio::time::sleep;
use tokio_postgres::{Client, Config, Error, NoTls, Statement};

use crate::Key;

const LEASE: Duration = Duration::from_secs(1);
/// Any number that nothing else in the database locks.
const LOCK: i64 = i64::from_be_bytes(*b"adserver");

const CREATE: &str = "CREATE TABLE IF NOT EXISTS attributes (
    user_id bigint, attribute integer, value text NOT NULL, PRIMARY KEY (user_id, attribute)
)";
const PUT: &str = "INSERT INTO attributes VALUES ($1, $2, $3)
    ON CONFLICT (user_id, attribute) DO UPDATE SET value = $3";
const DELETE: &str = "DELETE FROM attributes WHERE user_id = $1 AND attribute = $2";

pub struct Writer {
    client: Client,
    put: Statement,
    delete: Statement,
    lease_ends: Mutex<Instant>,
}

impl Writer {
    pub async fn acquire(database: &Config) -> Result<Self> {
        let (client, connection) = database.connect(NoTls).await?;
        tokio::spawn(connection);
        let lock = client.query_one("SELECT pg_try_advisory_lock($1)", &[&LOCK]);
        let locked: bool = lock.await?.get(0);
        ensure!(locked, "another copy is serving this database");
        // Outlast the lease of a copy that has lost the lock, with a margin for clock rates.
        sleep(LEASE + LEASE / 10).await;

        client.batch_execute(CREATE).await?;
        Ok(Self {
            put: client.prepare(PUT).await?,
            delete: client.prepare(DELETE).await?,
            lease_ends: Mutex::new(Instant::now()),
            client,
        })
    }

    /// Renews the lease until the connection, and with it the lock, is lost.
    pub async fn hold(&self, guard: &Guard<InProcess<Key>>) -> Result<()> {
        loop {
            let asked = Instant::now();
            let answer = self.client.batch_execute("SELECT").await;
            answer.context("lost the writer's lock")?;
            *self.lease_ends.lock().unwrap() = asked + LEASE;
            // A connection runs its statements in order, so every earlier write has ended.
            guard.settle_failed_before(asked);
            sleep(LEASE / 4).await;
        }
    }

    /// Whether it is certain that no other copy has begun to write.
    pub fn is_sole(&self) -> bool {
        Instant::now() < *self.lease_ends.lock().unwrap()
    }

    pub async fn put(&self, (user, attribute): Key, value: &str) -> Result<u64, Error> {
        (self.client.execute(&self.put, &[&user, &attribute, &value])).await
    }

    pub async fn delete(&self, (user, attribute): Key) -> Result<u64, Error> {
        (self.client.execute(&self.delete, &[&user, &attribute])).await
    }
}
