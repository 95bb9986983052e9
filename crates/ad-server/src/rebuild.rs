//! Warm-up and periodic rebuilds, which are the same job.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use bloomgate::Filter;
use tokio::task::block_in_place;
use tokio::time::sleep;

use crate::App;

const RATE: f64 = 0.01;
const CHECK_EVERY: Duration = Duration::from_secs(5);
const SCAN_BATCH: i32 = 4096;

pub async fn keep_fresh(app: Arc<App>, every: Duration) {
    loop {
        let stats = block_in_place(|| app.guard.stats());
        let old = stats.filter.age.is_some_and(|age| age >= every);
        if (old || stats.rebuild_due())
            && let Err(error) = rebuild(&app).await
        {
            eprintln!("rebuild failed, and will be tried again: {error:#}");
        }
        sleep(every.min(CHECK_EVERY)).await;
    }
}

async fn rebuild(app: &App) -> Result<()> {
    let mut client = app.readers.get().await?;
    let count = client.query_one("SELECT count(*) FROM attributes", &[]);
    let rows = count.await?.get::<_, i64>(0) as u64;
    // Room to grow until the next rebuild.
    let filter = block_in_place(|| Filter::new(rows + rows / 4 + 10_000, RATE))?;

    // The scan's transaction must begin after the rebuild does.
    let rebuild = app.guard.begin_rebuild(filter)?;
    let scan = client.transaction().await?;
    let keys = scan.bind("SELECT user_id, attribute FROM attributes", &[]);
    let keys = keys.await?;
    loop {
        let batch = scan.query_portal(&keys, SCAN_BATCH).await?;
        if batch.is_empty() {
            break;
        }
        for row in batch {
            rebuild.add(&(row.get(0), row.get(1)));
        }
    }
    scan.commit().await?;
    block_in_place(|| rebuild.finish());
    Ok(())
}
