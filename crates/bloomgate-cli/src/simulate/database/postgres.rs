//! The table on a PostgreSQL server, under a name of its own.

use std::io::{BufWriter, Write};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use postgres::{Client, Config, NoTls, Row, Statement};

use super::{Connection, Database, SCAN_BATCH};
use crate::report::note;
use crate::simulate::interrupt;
use crate::simulate::rows::{Key, Rows, Value, value_of};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Postgres {
    url: String,
    table: String,
    version: String,
}

impl Postgres {
    pub fn create(url: &str, rows: Rows) -> Result<Self> {
        let mut client = connect(url)?;
        let version: String = client.query_one("SHOW server_version", &[])?.get(0);
        let table = format!("bloomgate_simulate_{:016x}", rand::random::<u64>());

        // One transaction, so a load that fails or is killed leaves nothing behind.
        let mut load = client.transaction()?;
        let columns = "user_id bigint, attribute integer, value bigint NOT NULL";
        load.batch_execute(&format!("CREATE TABLE {table} ({columns})"))
            .context("cannot create the scratch table")?;
        let mut copy = BufWriter::new(load.copy_in(&format!("COPY {table} FROM STDIN FREEZE"))?);
        for key in rows.keys() {
            interrupt::check()?;
            writeln!(copy, "{}\t{}\t{}", key.0, key.1, value_of(key))?;
        }
        let copy = copy.into_inner().map_err(|error| error.into_error())?;
        copy.finish()?;
        load.batch_execute(&format!(
            "ALTER TABLE {table} ADD PRIMARY KEY (user_id, attribute); ANALYZE {table}"
        ))?;
        load.commit()?;

        Ok(Self {
            url: url.to_owned(),
            table,
            version: version.split(' ').take(1).collect(),
        })
    }

    fn remove(&self) -> Result<()> {
        Ok(connect(&self.url)?.batch_execute(&format!("DROP TABLE {}", self.table))?)
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        if let Err(error) = self.remove() {
            let table = &self.table;
            note(format!("bloomgate: drop table {table} by hand: {error:#}"));
        }
    }
}

impl Database for Postgres {
    fn name(&self) -> String {
        format!("PostgreSQL {}", self.version)
    }

    fn location(&self) -> String {
        self.table.clone()
    }

    fn connect(&self) -> Result<Box<dyn Connection>> {
        Ok(Box::new(PostgresConnection::open(&self.url, &self.table)?))
    }
}

/// No message quotes `url`, which may hold a password.
fn connect(url: &str) -> Result<Client> {
    let is_url = url.starts_with("postgres://") || url.starts_with("postgresql://");
    ensure!(
        is_url,
        "--database takes a URL that starts with postgres://"
    );
    let mut config: Config = url.parse().context("cannot read the --database URL")?;
    if config.get_connect_timeout().is_none() {
        config.connect_timeout(CONNECT_TIMEOUT);
    }
    let client = config.connect(NoTls);
    client.context("cannot connect to PostgreSQL")
}

pub struct PostgresConnection {
    client: Client,
    table: String,
    get: Statement,
    put: Statement,
}

impl PostgresConnection {
    pub fn open(url: &str, table: &str) -> Result<Self> {
        let mut client = connect(url)?;
        Ok(Self {
            get: client.prepare(&format!(
                "SELECT value FROM {table} WHERE user_id = $1 AND attribute = $2"
            ))?,
            put: client.prepare(&format!(
                "INSERT INTO {table} VALUES ($1, $2, $3)
                 ON CONFLICT (user_id, attribute) DO UPDATE SET value = $3"
            ))?,
            table: table.to_owned(),
            client,
        })
    }
}

fn columns(&(user, attribute): &Key) -> (i64, i32) {
    (user as i64, attribute as i32)
}

fn key(row: &Row) -> Key {
    (row.get::<_, i64>(0) as u64, row.get::<_, i32>(1) as u32)
}

impl Connection for PostgresConnection {
    fn get(&mut self, key: Key) -> Result<Option<Value>> {
        let (user, attribute) = columns(&key);
        let row = self.client.query_opt(&self.get, &[&user, &attribute])?;
        Ok(row.map(|row| row.get(0)))
    }

    fn put(&mut self, key: Key, value: Value) -> Result<()> {
        let (user, attribute) = columns(&key);
        (self.client).execute(&self.put, &[&user, &attribute, &value])?;
        Ok(())
    }

    fn delete(&mut self, keys: &[Key]) -> Result<()> {
        let (users, attributes): (Vec<_>, Vec<_>) = keys.iter().map(columns).unzip();
        let delete = format!(
            "DELETE FROM {} WHERE (user_id, attribute) IN
             (SELECT * FROM unnest($1::bigint[], $2::integer[]))",
            self.table
        );
        self.client.execute(&delete, &[&users, &attributes])?;
        Ok(())
    }

    fn scan(&mut self, each: &mut dyn FnMut(&[Key]) -> Result<()>) -> Result<()> {
        let mut scan = self.client.transaction()?;
        let select = format!("SELECT user_id, attribute FROM {}", self.table);
        let portal = scan.bind(&select, &[])?;
        loop {
            let rows = scan.query_portal(&portal, SCAN_BATCH as i32)?;
            each(&rows.iter().map(key).collect::<Vec<_>>())?;
            if rows.len() < SCAN_BATCH {
                return Ok(scan.commit()?);
            }
        }
    }
}
