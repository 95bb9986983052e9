//! What a remote filter is created with.

use std::time::Duration;

use bloomgate::{Layout, Plan, Provenance, Seed};

use crate::error::{Error, Result};
use crate::store::{FORMAT, Manifest, Stage, check_layout, with_margin};

/// The settings of a remote filter. They are stored with it, so opening needs only its name.
#[derive(Clone, Debug)]
pub struct Settings {
    size: Size,
    seed: Seed,
    label: String,
    window: Option<Duration>,
    lease: Duration,
    write_deadline: Duration,
}

#[derive(Clone, Copy, Debug)]
enum Size {
    Rate { capacity: u64, rate: f64 },
    Plan(Plan),
}

impl Settings {
    /// The lease, unless another is set.
    pub const DEFAULT_LEASE: Duration = Duration::from_millis(50);
    /// The write deadline, unless another is set.
    pub const DEFAULT_WRITE_DEADLINE: Duration = Duration::from_secs(10);

    /// A filter that meets the false-positive `rate` up to `capacity` distinct keys, or with a
    /// [`window`](Self::window), that many keys per window.
    pub fn new(capacity: u64, rate: f64) -> Self {
        Self::sized(Size::Rate { capacity, rate })
    }

    /// A filter whose tables have exactly this plan, which must be of the blocked layout.
    pub fn with_plan(plan: Plan) -> Self {
        Self::sized(Size::Plan(plan))
    }

    fn sized(size: Size) -> Self {
        Self {
            size,
            seed: Seed::default(),
            label: String::new(),
            window: None,
            lease: Self::DEFAULT_LEASE,
            write_deadline: Self::DEFAULT_WRITE_DEADLINE,
        }
    }

    /// What the hash starts from. Every filter published under the name must have the same.
    #[must_use]
    pub fn seed(mut self, seed: Seed) -> Self {
        self.seed = seed;
        self
    }

    /// Free text on which data the filter holds. A publication replaces it.
    #[must_use]
    pub fn label(mut self, label: impl Into<String>) -> Self {
        self.label = label.into();
        self
    }

    /// Makes the filter sliding: a key is present for at least this long after its last insert.
    /// The least is 100 ms.
    #[must_use]
    pub fn window(mut self, window: Duration) -> Self {
        self.window = Some(window);
        self
    }

    /// How long a mirror may answer after it last heard from the server, and so how long an
    /// insert waits: from 10 ms to 1 minute. Zero forbids mirrors, and inserts do not wait.
    #[must_use]
    pub fn lease(mut self, lease: Duration) -> Self {
        self.lease = lease;
        self
    }

    /// The longest time from the start of a guarded write to its commit, up to a day.
    ///
    /// It matters only when the server loses its record of the writes in flight. A rebuild then
    /// waits this long before its scan, as it does on a filter that was just created.
    #[must_use]
    pub fn write_deadline(mut self, deadline: Duration) -> Self {
        self.write_deadline = deadline;
        self
    }

    /// Fails as creating a filter with these settings would, without asking a server.
    pub fn check(&self) -> Result<()> {
        self.to_manifest(String::new()).map(drop)
    }

    /// The manifest of a filter that has not been placed on a server yet.
    pub(crate) fn to_manifest(&self, key_type: String) -> Result<Manifest> {
        const DAY_MS: u64 = 86_400_000;
        let lease_ms = match self.lease {
            Duration::ZERO => 0,
            lease => millis_within("lease", lease, 10, 60_000)?,
        };
        let window = self
            .window
            .map(|window| millis_within("window", window, 100, 36_500 * DAY_MS));
        let window_ms = window.transpose()?;
        check_label(&self.label)?;
        let plan = match self.size {
            Size::Rate { capacity, rate } => plan_for(capacity, rate, window_ms, lease_ms)?,
            Size::Plan(plan) => plan,
        };
        check_layout(&plan)?;
        Ok(Manifest {
            format: FORMAT,
            incarnation: 0,
            version: 0,
            key_type,
            seed: self.seed.value(),
            window_ms,
            lease_ms,
            write_deadline_ms: millis_within("write deadline", self.write_deadline, 0, DAY_MS)?,
            label: self.label.clone(),
            plan,
            parts: vec![0],
            born_ms: None,
            promoted_ms: None,
            current: None,
            stage: Stage::Steady,
        })
    }
}

/// The plan of one generation. A sliding filter's takes the inserts of two periods.
pub(crate) fn plan_for(
    capacity: u64,
    rate: f64,
    window_ms: Option<u64>,
    lease_ms: u64,
) -> Result<Plan> {
    let keys = window_ms.map_or(capacity, |window_ms| {
        let wait = with_margin(Duration::from_millis(lease_ms));
        let periods = 2.0 * (1.0 + wait.div_duration_f64(Duration::from_millis(window_ms)));
        (capacity as f64 * periods).ceil() as u64
    });
    Ok(Plan::for_rate(Layout::Blocked, keys, rate)?)
}

fn check_label(label: &str) -> Result<()> {
    if label.len() > Provenance::MAX_BYTES {
        let problem = format!("a label may have at most {} bytes", Provenance::MAX_BYTES);
        return Err(Error::InvalidSetting(problem));
    }
    Ok(())
}

/// Rounds up, since each of these durations is a promise to wait at least that long.
fn millis_within(what: &str, duration: Duration, least: u64, most: u64) -> Result<u64> {
    let [least, most] = [least, most].map(Duration::from_millis);
    if !(least..=most).contains(&duration) {
        let problem = format!("the {what} must be from {least:?} to {most:?}, not {duration:?}");
        return Err(Error::InvalidSetting(problem));
    }
    Ok(duration.as_nanos().div_ceil(1_000_000) as u64)
}
