//! An ad server that looks up `user × attribute` rows in PostgreSQL, behind a guard.

mod rebuild;
mod routes;
mod writer;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use bloomgate::guard::{Guard, InProcess};
use clap::Parser;
use deadpool_postgres::{Manager, Pool};
use tokio::net::TcpListener;
use tokio_postgres::config::TargetSessionAttrs;
use tokio_postgres::{Config, NoTls};

use writer::Writer;

/// A user and an attribute.
type Key = (i64, i32);

/// Serve user attributes from PostgreSQL, behind a Bloom filter.
#[derive(Parser)]
struct Args {
    /// The database, as a postgres:// URL
    database: String,
    /// The address to serve on
    #[arg(long, default_value = "127.0.0.1:8080")]
    listen: SocketAddr,
    /// How often to rebuild the filter, to shed deleted rows
    #[arg(long, default_value = "1h", value_parser = humantime::parse_duration)]
    rebuild_every: Duration,
    /// Send every read to the database, for comparison
    #[arg(long)]
    no_guard: bool,
}

struct App {
    guard: Guard<InProcess<Key>>,
    readers: Pool,
    writer: Writer,
}

#[tokio::main]
async fn main() -> Result<()> {
    let args = Args::parse();
    let mut database: Config = args.database.parse()?;
    // A URL may name several hosts, and a scan of a standby that lags would miss rows.
    database.target_session_attrs(TargetSessionAttrs::ReadWrite);
    let app = Arc::new(App {
        // The writer's lock is what makes this claim true.
        guard: Guard::new(InProcess::sole_writer()),
        writer: Writer::acquire(&database).await?,
        readers: Pool::builder(Manager::new(database, NoTls)).build()?,
    });

    // Serving starts at once: until the first rebuild ends, the guard passes every read through.
    if !args.no_guard {
        tokio::spawn(rebuild::keep_fresh(Arc::clone(&app), args.rebuild_every));
    }
    let listener = TcpListener::bind(args.listen).await?;
    println!("listening on http://{}", listener.local_addr()?);
    tokio::select! {
        served = axum::serve(listener, routes::router(Arc::clone(&app))) => Ok(served?),
        lost = app.writer.hold(&app.guard) => lost,
    }
}
