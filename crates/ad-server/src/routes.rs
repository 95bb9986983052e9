//! The HTTP interface.

use std::sync::Arc;

use anyhow::Result;
use axum::Router;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::get;
use metrics_exporter_prometheus::PrometheusBuilder;
use tokio::task::block_in_place;

use crate::{App, Key};

const GET: &str = "SELECT value FROM attributes WHERE user_id = $1 AND attribute = $2";

type Shared = State<Arc<App>>;
type Reply<T = StatusCode> = Result<T, StatusCode>;

pub fn router(app: Arc<App>) -> Router {
    let row = get(read).put(write).delete(delete);
    Router::new()
        .route("/users/{user}/attributes/{attribute}", row)
        .route("/metrics", get(metrics))
        .with_state(app)
}

async fn read(State(app): Shared, Path(key): Path<Key>) -> Reply<String> {
    let row = if app.writer.is_sole() {
        app.guard.get_async(&key, || load(&app, key)).await
    } else {
        load(&app, key).await
    };
    row.map_err(unavailable)?.ok_or(StatusCode::NOT_FOUND)
}

/// A cache would go here, in front of the query.
async fn load(app: &App, (user, attribute): Key) -> Result<Option<String>> {
    let client = app.readers.get().await?;
    let get = client.prepare_cached(GET).await?;
    let row = client.query_opt(&get, &[&user, &attribute]).await?;
    Ok(row.map(|row| row.get(0)))
}

async fn write(State(app): Shared, Path(key): Path<Key>, value: String) -> Reply {
    // PostgreSQL's text cannot hold one.
    if value.contains('\0') {
        return Err(StatusCode::BAD_REQUEST);
    }
    let written = app.guard.write_async(&key, || app.writer.put(key, &value));
    written.await.map_err(unavailable)?;
    Ok(StatusCode::NO_CONTENT)
}

/// The key stays in the filter until the next rebuild, which costs reads but is never wrong.
async fn delete(State(app): Shared, Path(key): Path<Key>) -> Reply {
    match app.writer.delete(key).await.map_err(unavailable)? {
        0 => Err(StatusCode::NOT_FOUND),
        _ => Ok(StatusCode::NO_CONTENT),
    }
}

async fn metrics(State(app): Shared) -> String {
    let stats = block_in_place(|| app.guard.stats());
    let recorder = PrometheusBuilder::new().build_recorder();
    metrics::with_local_recorder(&recorder, || stats.export("attributes"));
    recorder.handle().render()
}

fn unavailable(error: impl Into<anyhow::Error>) -> StatusCode {
    eprintln!("request failed: {:#}", error.into());
    StatusCode::SERVICE_UNAVAILABLE
}
