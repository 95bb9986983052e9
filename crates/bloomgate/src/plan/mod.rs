//! Sizing: capacity, rate and memory, any one from the other two.

mod geometry;
mod shape;

use std::fmt;

pub(crate) use geometry::Geometry;
pub(crate) use shape::{MAX_PROBES, Shape};

use crate::mix::scramble;
use crate::words::LINE_WORDS;
use crate::{Error, SnapshotError};

/// How a key's bits are spread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Layout {
    /// One cache line per key: the fastest.
    #[default]
    Blocked,
    /// Bloom's `k` bits anywhere: the least memory, and up to `k` cache lines per key.
    Classic,
}

impl Layout {
    /// Tables are whole multiples of this many words.
    fn unit(self) -> u64 {
        match self {
            Self::Blocked => LINE_WORDS as u64,
            Self::Classic => 1,
        }
    }

    /// The keys to size for. The rate varies from one set of keys to the next, more so in small
    /// filters, and the target is a promise about each filter, not about their average.
    fn with_headroom(self, capacity: u64, rate: f64) -> f64 {
        let keys = capacity as f64;
        keys + match self {
            // At the lowest rates a few crowded lines give most of the false positives.
            Self::Blocked if rate < 1e-4 => (4.0 * keys.sqrt()).max(0.004 * keys),
            Self::Blocked => keys.sqrt().max(0.004 * keys),
            Self::Classic => (0.25 * keys.sqrt()).max(0.001 * keys) + 1.0,
        }
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Blocked => "blocked",
            Self::Classic => "classic",
        })
    }
}

/// The size and shape of a Bloom filter, worked out without allocating it.
///
/// ```
/// use bloomgate::{Layout, Plan};
///
/// let plan = Plan::for_rate(Layout::Blocked, 10_000_000, 0.01)?;
/// assert!(plan.bits_per_key() < 10.8);
/// # Ok::<(), bloomgate::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plan {
    shape: Shape,
    words: u64,
    capacity: u64,
    rate: f64,
    salt: u64,
}

impl Plan {
    /// The size of the largest table: 16 TiB.
    pub const MAX_BYTES: u64 = 1 << 44;

    /// The smallest filter that meets `rate` while it holds up to `capacity` keys.
    pub fn for_rate(layout: Layout, capacity: u64, rate: f64) -> Result<Self, Error> {
        check_rate(rate)?;
        let shape = Shape::for_rate(layout, rate);
        let reachable = rate.max(lowest_rate(capacity)).min(1.0 - f64::EPSILON);
        let from_bits = (reachable - collision_rate(capacity)).max(reachable / 2.0);
        // Within the headroom, so small filters of one rate can share one search.
        let from_bits = if from_bits > reachable * 0.9999 {
            reachable
        } else {
            from_bits
        };
        let words = layout.with_headroom(capacity, rate) / shape.keys_per_word(from_bits);
        let units = ((words / layout.unit() as f64).ceil() as u128).max(1);
        let needed = units.saturating_mul(u128::from(layout.unit() * 8));
        // Where no rate would fit, the size is the more useful cause.
        if needed > u128::from(Self::MAX_BYTES) {
            return Err(Error::TooLarge {
                needed,
                limit: Self::MAX_BYTES,
            });
        }
        check_reachable(rate, capacity)?;
        Ok(Self {
            shape,
            words: needed as u64 / 8,
            capacity,
            rate,
            salt: 0,
        })
    }

    /// The filter with the highest capacity that meets `rate` in at most `bytes`.
    pub fn for_memory(layout: Layout, bytes: u64, rate: f64) -> Result<Self, Error> {
        let mut best = Self::for_rate(layout, 1, rate)?.within(bytes)?;
        let mut too_many = u64::MAX;
        while best.capacity + 1 < too_many {
            // It climbs from below, since each huge capacity would need a search of its own.
            let middle = (best.capacity.midpoint(too_many)).min(best.capacity.saturating_mul(2));
            match Self::for_rate(layout, middle, rate).and_then(|plan| plan.within(bytes)) {
                Ok(plan) => best = plan,
                Err(_) => too_many = middle,
            }
        }
        Ok(best)
    }

    /// The filter with the lowest rate that holds `capacity` keys in at most `bytes`.
    pub fn for_memory_and_capacity(
        layout: Layout,
        bytes: u64,
        capacity: u64,
    ) -> Result<Self, Error> {
        Self::for_rate(layout, capacity, 0.9)?.within(bytes)?;
        let words = bytes.min(Self::MAX_BYTES) / 8 / layout.unit() * layout.unit();
        let fit = |rough_rate| {
            let keys = layout.with_headroom(capacity, rough_rate);
            let shape = Shape::for_size(layout, keys, words as f64);
            (
                shape,
                shape.rate(keys, words as f64) + collision_rate(capacity.max(1)),
            )
        };
        let (shape, rate) = fit(fit(1.0).1);
        Ok(Self {
            shape,
            words,
            capacity,
            rate,
            salt: 0,
        })
    }

    pub(crate) fn within(self, limit: u64) -> Result<Self, Error> {
        if self.bytes() > limit {
            return Err(Error::TooLarge {
                needed: self.bytes().into(),
                limit,
            });
        }
        Ok(self)
    }

    /// The same plan with its keys placed differently. See [`Builder::salt`](crate::Builder::salt).
    pub fn with_salt(self, salt: u64) -> Self {
        Self { salt, ..self }
    }

    /// How a key's bits are spread.
    pub fn layout(&self) -> Layout {
        self.shape.layout()
    }

    /// The distinct keys up to which the rate holds.
    pub fn capacity(&self) -> u64 {
        self.capacity
    }

    /// The target false-positive rate.
    pub fn rate(&self) -> f64 {
        self.rate
    }

    /// What placement is varied by; 0 unless set.
    pub fn salt(&self) -> u64 {
        self.salt
    }

    /// The memory that the bits take.
    pub fn bytes(&self) -> u64 {
        self.words * 8
    }

    /// The memory per key at capacity.
    pub fn bits_per_key(&self) -> f64 {
        64.0 * self.words as f64 / self.capacity.max(1) as f64
    }

    /// The bits that a key sets: Bloom's `k`.
    pub fn probes(&self) -> u32 {
        self.shape.probes()
    }

    /// The words that a key touches, and so the most atomic writes that an insert makes.
    pub fn words_per_key(&self) -> u32 {
        self.shape.words_per_key()
    }

    /// The most cache lines that a key touches.
    pub fn lines_per_key(&self) -> u32 {
        match self.layout() {
            Layout::Blocked => 1,
            Layout::Classic => self.probes(),
        }
    }

    /// The false-positive rate to expect while the filter holds `keys` distinct keys.
    pub fn rate_at(&self, keys: u64) -> f64 {
        (self.shape.rate(keys as f64, self.words as f64) + collision_rate(keys)).min(1.0)
    }

    /// Fails, naming the field, unless tables of the two plans put every key on the same bits.
    pub fn check_same_bits(&self, other: &Self) -> Result<(), Error> {
        Error::unless_equal("layout", self.layout(), other.layout())?;
        Error::unless_equal("size in bytes", self.bytes(), other.bytes())?;
        Error::unless_equal("number of probes", self.probes(), other.probes())?;
        Error::unless_equal("words per key", self.words_per_key(), other.words_per_key())?;
        Error::unless_equal("salt", self.salt, other.salt)
    }

    /// The plan as the five numbers that snapshots record.
    pub fn to_fields(&self) -> [u64; 5] {
        [
            self.shape.code(),
            self.words,
            self.capacity,
            self.rate.to_bits(),
            self.salt,
        ]
    }

    /// The inverse of [`to_fields`](Self::to_fields).
    pub fn from_fields([shape, words, capacity, rate, salt]: [u64; 5]) -> Result<Self, Error> {
        let shape = Shape::from_code(shape).ok_or(SnapshotError::Invalid("unknown layout"))?;
        let rate = f64::from_bits(rate);
        let sized = (1..=Self::MAX_BYTES / 8).contains(&words);
        if !sized || !words.is_multiple_of(shape.layout().unit()) || check_rate(rate).is_err() {
            return Err(SnapshotError::Invalid("impossible size or rate").into());
        }
        Ok(Self {
            shape,
            words,
            capacity,
            rate,
            salt,
        })
    }

    pub(crate) fn shape(&self) -> Shape {
        self.shape
    }

    pub(crate) fn words(&self) -> u64 {
        self.words
    }

    pub(crate) fn multiplier(&self) -> u64 {
        multiplier(self.salt, self.words)
    }
}

/// Tables of another size or salt group keys differently, so their false positives differ.
pub(crate) fn multiplier(salt: u64, words: u64) -> u64 {
    scramble(scramble(salt) ^ words) | 1
}

pub(crate) fn check_rate(rate: f64) -> Result<(), Error> {
    if rate > 0.0 && rate < 1.0 {
        Ok(())
    } else {
        Err(Error::InvalidRate(rate))
    }
}

/// Fails if a 64-bit hash cannot deliver `rate` for `capacity` keys.
pub(crate) fn check_reachable(rate: f64, capacity: u64) -> Result<(), Error> {
    let lowest = lowest_rate(capacity);
    if rate < lowest {
        return Err(Error::RateTooLow {
            rate,
            capacity,
            lowest,
        });
    }
    Ok(())
}

/// Equal hashes may take at most half of a rate.
fn lowest_rate(capacity: u64) -> f64 {
    2.0 * collision_rate(capacity.max(1))
}

/// The chance that an absent key has the 64-bit hash of one of `keys` others.
fn collision_rate(keys: u64) -> f64 {
    keys as f64 / u64::MAX as f64
}
