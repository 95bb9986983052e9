//! A bloomgate filter on a server, opened for `check`, `info` or `add`.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use bloomgate_valkey::blocking::{RemoteFilter, Server};

use super::with_advice;
use crate::keys::{KeyType, Keys};
use crate::opened::Opened;
use crate::report::Report;
use crate::stored::describe_stats;

enum Typed {
    Bytes(RemoteFilter<[u8]>),
    U64(RemoteFilter<u64>),
    U64U32(RemoteFilter<(u64, u32)>),
}

/// Evaluates `$body` with the filter, and with the keys if any are given, at their own type.
macro_rules! typed {
    ($typed:expr, $filter:ident => $body:expr) => {
        match $typed {
            Typed::Bytes($filter) => $body,
            Typed::U64($filter) => $body,
            Typed::U64U32($filter) => $body,
        }
    };
    ($typed:expr, $filter:ident, $keys:ident => $body:expr) => {
        match ($typed, $keys) {
            (Typed::Bytes($filter), Keys::Bytes($keys)) => $body,
            (Typed::U64($filter), Keys::U64($keys)) => $body,
            (Typed::U64U32($filter), Keys::U64U32($keys)) => $body,
            _ => bail!("the keys are not of the filter's type"),
        }
    };
}

pub fn open(server: &Server, name: &str) -> Result<Box<dyn Opened>> {
    let description = server.describe_filter(name).map_err(with_advice)?;
    // `commit` waits for mirrors once, for all the batches.
    Ok(Box::new(
        match KeyType::from_stored(&description.key_type)? {
            KeyType::Bytes => Typed::Bytes(RemoteFilter::open(server, name)?.without_mirror_wait()),
            KeyType::U64 => Typed::U64(RemoteFilter::open(server, name)?.without_mirror_wait()),
            KeyType::U64U32 => {
                Typed::U64U32(RemoteFilter::open(server, name)?.without_mirror_wait())
            }
        },
    ))
}

impl Opened for Typed {
    fn key_type(&self) -> KeyType {
        match self {
            Self::Bytes(_) => KeyType::Bytes,
            Self::U64(_) => KeyType::U64,
            Self::U64U32(_) => KeyType::U64U32,
        }
    }

    fn contains(&self, keys: Keys<'_>, answers: &mut [bool]) -> Result<()> {
        let found = typed!(self, filter, keys => filter.contains_batch(keys));
        answers.copy_from_slice(
            &found
                .map_err(with_advice)
                .context("the answer is unknown")?,
        );
        Ok(())
    }

    fn insert(&self, keys: Keys<'_>) -> Result<u64> {
        let new = typed!(self, filter, keys => filter.insert_batch(keys));
        Ok(new.map_err(with_advice)? as u64)
    }

    fn commit(&self) -> Result<()> {
        typed!(self, filter => filter.wait_for_mirrors());
        Ok(())
    }

    fn describe(&self) -> Result<Report> {
        let stats = typed!(self, filter => filter.stats()).map_err(with_advice)?;
        let stored = typed!(self, filter => filter.description());
        let mut report = Report::default();
        report.add_plain(
            "kind",
            if stored.window.is_some() {
                "sliding"
            } else {
                "fixed"
            },
        );
        report.add_plain("format", stored.format);
        report.add_plain("key_type", stored.key_type);
        report.add("label", &*stored.label, stored.label.escape_debug());
        report.add_plain("seed", stored.seed.value());
        report.add_plain("layout", stored.plan.layout().to_string());
        report.add_plain("probes", stored.plan.probes());
        describe_stats(&stats.table, &mut report);
        report.add_flag("loaded", stats.loaded);
        report.add_flag("rebuilding", stats.rebuilding);
        report.add_plain("parts", stored.parts);
        report.add_plain("unsettled_writes", stats.unsettled_writes);
        let times = [
            ("age_seconds", stats.age),
            ("lease_seconds", Some(stored.lease)),
            ("write_deadline_seconds", Some(stored.write_deadline)),
            ("window_seconds", stored.window),
            ("gone_by_seconds", stored.gone_by),
            (
                "rotation_overdue_seconds",
                stored.window.and(Some(stats.rotation_overdue)),
            ),
        ];
        for (name, time) in times {
            if let Some(seconds) = time.as_ref().map(Duration::as_secs_f64) {
                report.add_plain(name, seconds);
            }
        }
        Ok(report)
    }
}
