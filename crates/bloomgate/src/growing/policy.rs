//! How large each layer is, and how much of the false-positive rate it gets.

use std::ops::RangeInclusive;

use crate::plan::check_rate;
use crate::{Error, Layout, Plan};

/// Each layer gets this share of the rate that the older ones have left, so the shares never sum to
/// more than the target. A power of two, so that scaling by it is exact.
const SHARE: f64 = 0.125;

/// Smaller layers would cost every query a probe and save next to no memory. loom can only afford a
/// few keys.
const MIN_KEYS: u64 = if cfg!(loom) { 1 } else { 1024 };

/// A layer has room for one more key in this many than it takes to start the next, for the inserts
/// that go on while the next is made ready.
const SLACK: u64 = 32;

/// No layer takes more than this many times the memory that the expansion calls for. A lower rate
/// and being the last layer explain less than 3; only a forged snapshot asks for more.
const MAX_EXCESS: u64 = 4;

const EXPANSIONS: RangeInclusive<u64> = 2..=1024;

/// The keys that a layer of this plan takes before the next is made.
pub(super) fn keys_before_growth(plan: &Plan) -> u64 {
    plan.capacity() - plan.capacity() / (SLACK + 1)
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Policy {
    /// The target for all layers together.
    pub(crate) rate: f64,
    pub(super) expansion: u64,
    pub(super) memory_limit: u64,
}

impl Policy {
    pub(super) fn check(self) -> Result<Self, Error> {
        check_rate(self.rate)?;
        if !EXPANSIONS.contains(&self.expansion) {
            let (least, most) = EXPANSIONS.into_inner();
            return Err(Error::InvalidSetting(format!(
                "the expansion must be from {least} to {most}, not {}",
                self.expansion
            )));
        }
        Ok(self)
    }

    pub(super) fn to_fields(self) -> [u64; 3] {
        [self.rate.to_bits(), self.expansion, self.memory_limit]
    }

    pub(crate) fn from_fields([rate, expansion, memory_limit]: [u64; 3]) -> Result<Self, Error> {
        let policy = Self {
            rate: f64::from_bits(rate),
            expansion,
            memory_limit,
        };
        let invalid = crate::SnapshotError::Invalid("impossible rate or expansion");
        policy.check().map_err(|_| invalid.into())
    }

    pub(super) fn first(&self, layout: Layout, keys: u64) -> Result<Plan, Error> {
        if let Ok(smallest) = Plan::for_rate(layout, keys, self.rate) {
            smallest.within(self.memory_limit)?;
        }
        let capacity = keys.max(MIN_KEYS);
        layer(layout, capacity, self.rate, self.memory_limit).map_err(|error| match error {
            Error::RateTooLow { lowest, .. } => Error::RateTooLow {
                rate: self.rate,
                capacity,
                lowest: lowest / SHARE,
            },
            other => other,
        })
    }

    /// The layer to follow `layers`, which are newest first, unless it would be too large.
    pub(super) fn next<'a>(&self, mut layers: impl Iterator<Item = &'a Plan>) -> Option<Plan> {
        let newest = layers.next()?;
        let (mut rate, mut room) = (self.rate, self.memory_limit);
        for plan in layers.chain([newest]) {
            rate -= plan.rate();
            room = room.saturating_sub(plan.bytes());
        }
        if room < newest.bytes() {
            return None;
        }
        let keys = keys_before_growth(newest).max(1);
        let keys = keys.saturating_mul(self.expansion);
        let rate = rate.max(f64::EPSILON * self.rate);
        let plan = match layer(newest.layout(), keys, rate, room) {
            // The hash cannot keep the target from here on, but a full layer would miss it by more.
            Err(Error::RateTooLow { lowest, .. }) => {
                layer(newest.layout(), keys, lowest / SHARE, room)
            }
            plan => plan,
        };
        let most = newest.bytes().saturating_mul(MAX_EXCESS * self.expansion);
        Some(plan.ok()?.within(most).ok()?.with_salt(newest.salt()))
    }
}

/// A layer for `keys`, given the rate and the memory that are left.
///
/// One that would leave less room than it takes becomes the last, and takes all of both. Past the
/// limit every key lands in the last layer, and a small one would soon answer "maybe" to everything.
fn layer(layout: Layout, keys: u64, rate: f64, room: u64) -> Result<Plan, Error> {
    let plan = Plan::for_rate(layout, keys.saturating_add(keys / SLACK), rate * SHARE)?;
    if plan.bytes() <= room / 2 {
        return Ok(plan);
    }
    Plan::for_memory(layout, room, rate)
}
