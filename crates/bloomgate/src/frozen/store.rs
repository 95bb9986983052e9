//! The tables of a snapshot, read in place.

use std::fmt;

use super::shared::SharedBytes;
use crate::growing::Policy;
use crate::probe::{Kernel, View};
use crate::raw::Store;
use crate::snapshot::Header;
use crate::{Error, Kind, Plan, SnapshotError, Stats, layers};

/// The store of a [`FrozenFilter`](crate::FrozenFilter). Clones share the bytes.
#[derive(Clone)]
pub struct Frozen<'a> {
    /// Never empty. A fixed filter has one.
    pub(super) layers: Box<[Layer<'a>]>,
    pub(super) plans: Box<[Plan]>,
    target_rate: f64,
    pub(super) snapshot: SharedBytes<'a>,
}

#[derive(Clone)]
pub(super) struct Layer<'a> {
    words: SharedBytes<'a>,
    kernel: Kernel,
}

impl Layer<'_> {
    #[inline(always)]
    pub(super) fn view(&self) -> View<'_, [u8; 8]> {
        self.kernel.view(self.words.as_chunks().0)
    }
}

impl<'a> Frozen<'a> {
    /// Checks all that a header can show before the body is touched.
    pub(super) fn plans(header: &Header) -> Result<(Vec<Plan>, f64), Error> {
        const MISCOUNTED: SnapshotError = SnapshotError::Invalid("fields and sections disagree");
        let (policy, fields) = match header.info.kind {
            Kind::Fixed if header.sections.len() > 1 => return Err(MISCOUNTED.into()),
            Kind::Fixed => (None, &header.fields[..]),
            Kind::Growing => {
                let (policy, fields) = header.fields.split_first_chunk().ok_or(MISCOUNTED)?;
                (Some(Policy::from_fields(*policy)?), fields)
            }
            other => {
                return Err(Error::Mismatch {
                    field: "filter type",
                    expected: format!("{} or {}", Kind::Fixed, Kind::Growing),
                    found: other.to_string(),
                });
            }
        };
        let (tables, left_over) = fields.as_chunks();
        if !left_over.is_empty() || tables.len() != header.sections.len() {
            return Err(MISCOUNTED.into());
        }
        let mut plans = Vec::new();
        for (&fields, &words) in tables.iter().zip(&header.sections) {
            let plan = Plan::from_fields(fields)?;
            Error::unless_equal("size in words", plan.words(), words)?;
            plans.push(plan);
        }
        let first_rate = plans.first().ok_or(MISCOUNTED)?.rate();
        Ok((plans, policy.map_or(first_rate, |policy| policy.rate)))
    }

    /// `header` must have been read from `snapshot`, with its length known.
    pub(super) fn new(header: &Header, snapshot: SharedBytes<'a>) -> Result<Self, Error> {
        let (plans, target_rate) = Self::plans(header)?;
        let layer = |(plan, range)| Layer {
            words: snapshot.part(range),
            kernel: Kernel::new(plan),
        };
        let layers = plans.iter().zip(header.section_ranges()).map(layer);
        Ok(Self {
            layers: layers.collect(),
            plans: plans.into(),
            target_rate,
            snapshot,
        })
    }
}

impl Store for Frozen<'_> {
    #[inline(always)]
    fn contains_hash(&self, hash: u64) -> bool {
        match &*self.layers {
            [only] => only.view().contains(hash),
            several => any_contains(several, hash),
        }
    }

    #[inline]
    fn contains_hashes<Q>(&self, keys: &[Q], hash: impl Fn(&Q) -> u64, answers: &mut [bool]) {
        match &*self.layers {
            [only] => (only.view()).contains_each(keys, hash, move |at, maybe| answers[at] = maybe),
            several => layers::in_chunks(keys, hash, |positions, hashes| {
                let views = several.iter().map(Layer::view);
                layers::contains_each(views, hashes, &mut answers[positions]);
            }),
        }
    }

    fn stats(&self) -> Stats {
        let of_layer =
            |(layer, plan): (&Layer, _)| Stats::of_words(plan, layer.words.as_chunks::<8>().0);
        let layers: Vec<_> = self.layers.iter().zip(&self.plans).map(of_layer).collect();
        Stats::of_layers(&layers, self.target_rate)
    }
}

fn any_contains(layers: &[Layer<'_>], hash: u64) -> bool {
    layers::contains(layers.iter().rev().map(Layer::view), hash)
}

impl fmt::Debug for Frozen<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Frozen").field(&self.plans).finish()
    }
}
