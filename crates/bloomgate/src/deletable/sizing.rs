//! The size and fingerprint width of a deletable filter.

use crate::builder::{DEFAULT_RATE, Settings};
use crate::plan::{check_rate, check_reachable, multiplier};
use crate::words::LINE_WORDS;
use crate::{Error, Layout, Plan, SnapshotError, Stats};

/// The bytes of a left and a right bucket.
const PAIR_BYTES: u64 = 2 * 8 * LINE_WORDS as u64;

/// Values that a hash can have.
const HASHES: f64 = u64::MAX as f64;

/// Fingerprints to a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Lanes {
    One = 1,
    Two,
    Three,
    Four,
    Five,
    Six,
}

impl Lanes {
    /// Widest fingerprints first.
    const ALL: [Self; 6] = [
        Self::One,
        Self::Two,
        Self::Three,
        Self::Four,
        Self::Five,
        Self::Six,
    ];

    pub(super) fn bits(self) -> u32 {
        64 / self as u32
    }

    fn slots_per_pair(self) -> u64 {
        2 * LINE_WORDS as u64 * self as u64
    }

    /// Zero marks an empty slot.
    fn fingerprints(self) -> f64 {
        (u64::MAX >> (64 - self.bits())) as f64
    }

    /// The keys per pair of buckets at which, however long keys come and go, fewer than one insert
    /// in 10^18 finds both of its buckets full. These are steady states of the differential
    /// equations of two-choice placement; five more points of load would already fail often.
    fn safe_keys(self) -> f64 {
        let load = match self {
            Self::One => 0.47,
            Self::Two => 0.70,
            Self::Three => 0.79,
            Self::Four => 0.84,
            Self::Five => 0.86,
            Self::Six => 0.88,
        };
        load * self.slots_per_pair() as f64
    }

    /// The keys per pair of buckets that both fit and meet `rate`.
    fn keys_per_pair(self, rate: f64) -> f64 {
        self.safe_keys().min(rate * self.fingerprints())
    }

    fn for_rate(rate: f64) -> Self {
        let denser = |best: Self, other: Self| {
            if other.keys_per_pair(rate) > best.keys_per_pair(rate) {
                other
            } else {
                best
            }
        };
        Self::ALL.into_iter().fold(Self::One, denser)
    }
}

/// The keys to size for: a few buckets even out worse than many.
fn with_headroom(capacity: u64) -> f64 {
    capacity as f64 + (capacity as f64).sqrt()
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Sizing {
    pub(super) lanes: Lanes,
    /// The buckets in each half of the table. Never 0.
    pairs: u64,
    capacity: u64,
    rate: f64,
    salt: u64,
}

impl Sizing {
    pub(super) fn new(settings: &Settings) -> Result<Self, Error> {
        if settings.layout != Layout::Blocked {
            let cause = format!("a deletable filter has no {} layout", settings.layout);
            return Err(Error::InvalidSetting(cause));
        }
        let rate = settings.rate.unwrap_or(DEFAULT_RATE);
        let limit = settings.memory.unwrap_or(u64::MAX).min(Plan::MAX_BYTES);
        let sizing = match (settings.capacity, settings.memory) {
            (Some(capacity), Some(_)) if settings.rate.is_none() => Self::lowest(capacity, limit),
            (Some(capacity), _) => Self::for_rate(capacity, rate, limit),
            (None, Some(_)) => Self::largest(rate, limit),
            (None, None) => Err(Settings::unsized_error()),
        };
        Ok(Self {
            salt: settings.salt,
            ..sizing?
        })
    }

    fn for_rate(capacity: u64, rate: f64, limit: u64) -> Result<Self, Error> {
        check_rate(rate)?;
        // Equal hashes take their part of the rate, and too large a part is an error below.
        let from_fingerprints = (rate - capacity as f64 / HASHES).max(rate / 2.0).max(1e-20);
        let lanes = Lanes::for_rate(from_fingerprints);
        let pairs = with_headroom(capacity) / lanes.keys_per_pair(from_fingerprints);
        let pairs = (pairs.ceil() as u128).max(1);
        let needed = pairs * u128::from(PAIR_BYTES);
        if needed > limit.into() {
            return Err(Error::TooLarge { needed, limit });
        }
        check_reachable(rate, capacity)?;
        Ok(Self {
            lanes,
            pairs: pairs as u64,
            capacity,
            rate,
            salt: 0,
        })
    }

    /// The highest capacity that meets `rate` in `limit` bytes.
    fn largest(rate: f64, limit: u64) -> Result<Self, Error> {
        let mut best = Self::for_rate(1, rate, limit)?;
        // Each bit of the capacity is kept if it still fits.
        for bit in (0..u64::BITS).rev() {
            let capacity = best.capacity.saturating_add(1 << bit);
            best = Self::for_rate(capacity, rate, limit).unwrap_or(best);
        }
        Ok(best)
    }

    /// The lowest rate for `capacity` keys in `limit` bytes.
    fn lowest(capacity: u64, limit: u64) -> Result<Self, Error> {
        let densest = Self::for_rate(capacity, 0.5, limit)?;
        let pairs = limit / PAIR_BYTES;
        let fits = |lanes: &Lanes| with_headroom(capacity) <= lanes.safe_keys() * pairs as f64;
        let sizing = Self {
            lanes: Lanes::ALL.into_iter().find(fits).unwrap_or(densest.lanes),
            pairs,
            ..densest
        };
        Ok(Self {
            rate: sizing.rate_at(with_headroom(capacity.max(1))),
            ..sizing
        })
    }

    /// An absent key is mistaken for a stored one with the same left bucket and fingerprint.
    fn rate_at(&self, keys: f64) -> f64 {
        keys / (self.pairs as f64 * self.lanes.fingerprints()) + keys / HASHES
    }

    pub(super) fn words(&self) -> u64 {
        self.pairs * PAIR_BYTES / 8
    }

    pub(super) fn multiplier(&self) -> u64 {
        multiplier(self.salt, self.words())
    }

    pub(super) fn stats(&self, free_slots: u64) -> Stats {
        let slots = self.pairs * self.lanes.slots_per_pair();
        let keys = slots - free_slots;
        Stats {
            bytes: self.pairs * PAIR_BYTES,
            capacity: self.capacity,
            target_rate: self.rate,
            fill: keys as f64 / slots as f64,
            estimated_keys: keys,
            estimated_rate: self.rate_at(keys as f64),
            overfull: keys > self.capacity,
            window: None,
        }
    }

    pub(super) fn to_fields(self) -> [u64; 5] {
        let (lanes, rate) = (self.lanes as u64, self.rate.to_bits());
        [lanes, self.words(), self.capacity, rate, self.salt]
    }

    pub(super) fn from_fields(fields: [u64; 5]) -> Result<Self, SnapshotError> {
        let [lanes, words, capacity, rate, salt] = fields;
        let lanes = Lanes::ALL.into_iter().find(|known| *known as u64 == lanes);
        let sizing = Self {
            lanes: lanes.ok_or(SnapshotError::Invalid("unknown fingerprint width"))?,
            pairs: words.min(Plan::MAX_BYTES / 8) * 8 / PAIR_BYTES,
            capacity,
            rate: f64::from_bits(rate),
            salt,
        };
        if words == 0 || sizing.words() != words || check_rate(sizing.rate).is_err() {
            return Err(SnapshotError::Invalid("impossible size or rate"));
        }
        Ok(sizing)
    }
}
