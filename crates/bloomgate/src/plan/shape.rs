//! Rate from size and size from rate, for both layouts.

use super::Layout;
use super::geometry::Geometry;
use crate::words::LINE_WORDS;

/// The most bits that the classic layout sets per key, which is enough for a rate of 2^-64.
pub(crate) const MAX_PROBES: u32 = 64;

/// A layout with its parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Blocked(Geometry),
    Classic { probes: u32 },
}

impl Shape {
    pub(super) fn for_rate(layout: Layout, rate: f64) -> Self {
        match layout {
            Layout::Blocked => Self::Blocked(Geometry::for_rate(rate)),
            Layout::Classic => Self::Classic {
                probes: (-rate.log2().round() as u32).clamp(1, MAX_PROBES),
            },
        }
    }

    /// The shape for this many keys in this many words.
    pub(super) fn for_size(layout: Layout, keys: f64, words: f64) -> Self {
        match layout {
            Layout::Blocked => {
                let suits = |&geometry: &Geometry| {
                    geometry.suits(Self::Blocked(geometry).rate(keys, words))
                };
                Self::Blocked(
                    Geometry::ALL
                        .into_iter()
                        .find(suits)
                        .unwrap_or(Geometry::EightBy32),
                )
            }
            Layout::Classic => {
                let probes = (64.0 * words / keys * std::f64::consts::LN_2).round() as u32;
                Self::Classic {
                    probes: probes.clamp(1, MAX_PROBES),
                }
            }
        }
    }

    pub(super) fn layout(self) -> Layout {
        match self {
            Self::Blocked(_) => Layout::Blocked,
            Self::Classic { .. } => Layout::Classic,
        }
    }

    pub(super) fn probes(self) -> u32 {
        match self {
            Self::Blocked(geometry) => geometry.words() * geometry.bits_per_word(),
            Self::Classic { probes } => probes,
        }
    }

    pub(super) fn words_per_key(self) -> u32 {
        match self {
            Self::Blocked(geometry) => geometry.words(),
            Self::Classic { probes } => probes,
        }
    }

    pub(super) fn rate(self, keys: f64, words: f64) -> f64 {
        match self {
            Self::Blocked(geometry) => geometry.rate(keys * LINE_WORDS as f64 / words),
            Self::Classic { probes } => {
                let fill = -(-f64::from(probes) * keys / (64.0 * words)).exp_m1();
                fill.powi(probes as i32)
            }
        }
    }

    /// The inverse of [`rate`](Self::rate).
    pub(super) fn keys_per_word(self, rate: f64) -> f64 {
        match self {
            Self::Blocked(geometry) => geometry.load(rate) / LINE_WORDS as f64,
            Self::Classic { probes } => {
                let probes = f64::from(probes);
                -64.0 * (-rate.powf(1.0 / probes)).ln_1p() / probes
            }
        }
    }

    /// The number that snapshots record.
    pub(super) fn code(self) -> u64 {
        match self {
            Self::Blocked(geometry) => {
                u64::from(1 | geometry.words() << 8 | geometry.bits_per_word() << 16)
            }
            Self::Classic { probes } => u64::from(2 | probes << 8),
        }
    }

    pub(super) fn from_code(code: u64) -> Option<Self> {
        let classic = (1..=MAX_PROBES).map(|probes| Self::Classic { probes });
        Geometry::ALL
            .map(Self::Blocked)
            .into_iter()
            .chain(classic)
            .find(|shape| shape.code() == code)
    }
}
