//! The description of a filter that each of its parts stores.

use std::time::Duration;

use bloomgate::raw::Line;
use bloomgate::{Layout, Plan};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

pub(crate) const FORMAT: u32 = 1;
/// How many parts a name can have. Part 0 always exists, and decides each change.
pub(crate) const MAX_PARTS: u8 = 64;
/// One line short of 256 KiB, so that a chunk and its header fill one allocation of that size.
const CHUNK_LINES: u64 = 4095;
pub(crate) const LINE_BYTES: usize = 64;

/// One version of a filter's description.
///
/// No part is ever more than one version from another. So that either may be used, whatever a
/// version reads is written by the versions before and after it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub format: u32,
    /// Random, and new after every loss of data.
    pub incarnation: u64,
    pub version: u64,
    pub key_type: String,
    pub seed: u64,
    pub window_ms: Option<u64>,
    pub lease_ms: u64,
    pub write_deadline_ms: u64,
    pub label: String,
    /// The size of each generation to come.
    #[serde(with = "stored_plan")]
    pub plan: Plan,
    pub parts: Vec<u8>,
    /// When every part had joined this incarnation, by the server's clock.
    pub born_ms: Option<u64>,
    /// When `current` took over.
    pub promoted_ms: Option<u64>,
    pub current: Option<Generation>,
    pub stage: Stage,
}

/// What is going on beside the current generation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Stage {
    /// Parts are joining a new incarnation.
    Resetting(Generation),
    /// The next generation's chunks are being made. Nothing writes to them.
    Preparing(Generation),
    /// The next generation takes every insert.
    Filling(Generation),
    /// The former generation still takes every insert, for readers one version behind.
    Retiring(Generation),
    Steady,
}

/// One table of bits.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Generation {
    pub id: u64,
    /// Which of two sets of key names its chunks have.
    pub bank: u8,
    #[serde(with = "stored_plan")]
    pub plan: Plan,
    pub origin: Origin,
    /// Since when it has taken every insert.
    pub since_ms: Option<u64>,
    pub distrusted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Origin {
    /// The first of a name that showed no sign of an earlier filter.
    Creation,
    /// Begun by a rotation or a recovery.
    Renewal,
    /// It gets bits that are in no log.
    Upload,
}

/// Where one chunk of a generation is kept.
#[derive(Clone, Copy)]
pub(crate) struct Chunk {
    /// Its part's position in [`Manifest::parts`].
    pub member: usize,
    /// Its number within that part.
    pub number: u64,
    pub first_word: usize,
    pub bytes: usize,
}

/// Where one key's bits are kept.
pub(crate) struct Place {
    pub member: usize,
    pub chunk_number: u64,
    pub offset: usize,
    pub masks: [u64; 8],
}

impl Manifest {
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        let unreadable = |why: String| Error::Format(format!("`{name}` cannot be read: {why}"));
        let invalid = |error: serde_json::Error| unreadable(error.to_string());
        let Header { format } = serde_json::from_str(text).map_err(invalid)?;
        if format != FORMAT {
            return Err(unreadable(format!(
                "it has format {format}, and this release reads {FORMAT}"
            )));
        }
        let manifest: Self = serde_json::from_str(text).map_err(invalid)?;
        if manifest.parts.first() != Some(&0)
            || manifest.parts.iter().any(|&part| part >= MAX_PARTS)
        {
            return Err(unreadable("its list of parts is invalid".into()));
        }
        Ok(manifest)
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a manifest has only text and numbers")
    }

    /// Fails, naming the field, unless a client of this filter can use the other.
    pub fn check_same_keys(&self, other: &Self) -> Result<()> {
        let window = |manifest: &Self| {
            manifest
                .window()
                .map_or("none".into(), |w| format!("{w:?}"))
        };
        Error::unless_equal("key type", &self.key_type, &other.key_type)?;
        Error::unless_equal("seed", self.seed, other.seed)?;
        Error::unless_equal("window", window(self), window(other))
    }

    /// Fails, naming the field, unless the two were made from the same settings.
    pub fn check_same_settings(&self, other: &Self) -> Result<()> {
        self.check_same_keys(other)?;
        Error::unless_equal("capacity", self.plan.capacity(), other.plan.capacity())?;
        Error::unless_equal("rate", self.plan.rate(), other.plan.rate())?;
        Error::unless_equal("salt", self.plan.salt(), other.plan.salt())?;
        Error::unless_equal("lease in ms", self.lease_ms, other.lease_ms)?;
        Error::unless_equal(
            "write deadline in ms",
            self.write_deadline_ms,
            other.write_deadline_ms,
        )
    }

    /// The generation that queries read, if the filter can answer.
    pub fn readable(&self) -> Option<Generation> {
        self.current.filter(|current| !current.distrusted)
    }

    /// The generation that is being filled to take over.
    pub fn next(&self) -> Option<Generation> {
        match self.stage {
            Stage::Filling(next) => Some(next),
            _ => None,
        }
    }

    /// The first generation of a new filter, while it may yet be declared complete.
    pub fn first(&self) -> Option<Generation> {
        self.next()
            .filter(|next| next.origin == Origin::Creation && !next.distrusted)
    }

    /// The generations that every insert must reach, the current one first.
    pub fn written(&self) -> impl Iterator<Item = Generation> + use<> {
        let other = match self.stage {
            Stage::Filling(other) | Stage::Retiring(other) => Some(other),
            _ => None,
        };
        self.current.into_iter().chain(other)
    }

    pub fn writes(&self, generation: &Generation) -> bool {
        self.written().any(|written| written.id == generation.id)
    }

    /// The bank that the current generation does not use.
    pub fn spare_bank(&self) -> u8 {
        self.current.map_or(0, |current| current.bank ^ 1)
    }

    pub fn lease(&self) -> Duration {
        Duration::from_millis(self.lease_ms)
    }

    pub fn window(&self) -> Option<Duration> {
        self.window_ms.map(Duration::from_millis)
    }

    /// Chunks are dealt to the parts in turn.
    pub fn chunk(&self, generation: &Generation, index: u64) -> Chunk {
        let first_line = index * CHUNK_LINES;
        let parts = self.parts.len() as u64;
        Chunk {
            member: (index % parts) as usize,
            number: index / parts,
            first_word: first_line as usize * (LINE_BYTES / 8),
            bytes: (generation.lines() - first_line).min(CHUNK_LINES) as usize * LINE_BYTES,
        }
    }

    /// The chunks that one part holds, in order.
    pub fn chunks_in(&self, generation: &Generation, member: usize) -> Vec<Chunk> {
        let indexes = (member as u64..generation.chunks()).step_by(self.parts.len());
        indexes.map(|index| self.chunk(generation, index)).collect()
    }

    pub fn place(&self, generation: &Generation, hash: u64) -> Place {
        let line = Line::of(&generation.plan, hash).expect("only blocked plans are admitted");
        let chunk = self.chunk(generation, line.index / CHUNK_LINES);
        Place {
            member: chunk.member,
            chunk_number: chunk.number,
            offset: (line.index % CHUNK_LINES) as usize * LINE_BYTES,
            masks: line.masks,
        }
    }
}

impl Generation {
    pub fn new(bank: u8, plan: Plan, origin: Origin) -> Self {
        Self {
            id: random_id(),
            bank,
            plan,
            origin,
            since_ms: None,
            distrusted: false,
        }
    }

    pub fn chunks(&self) -> u64 {
        self.lines().div_ceil(CHUNK_LINES)
    }

    fn lines(&self) -> u64 {
        self.plan.bytes() / LINE_BYTES as u64
    }
}

/// A number that no other client will pick.
pub(crate) fn random_id() -> u64 {
    bloomgate::Seed::random().value()
}

/// Refuses a plan whose keys do not each fall in one line.
pub(crate) fn check_layout(plan: &Plan) -> Result<()> {
    Error::unless_equal("layout", Layout::Blocked, plan.layout())
}

mod stored_plan {
    use bloomgate::Plan;
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(plan: &Plan, serializer: S) -> Result<S::Ok, S::Error> {
        plan.to_fields().serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Plan, D::Error> {
        let plan =
            Plan::from_fields(Deserialize::deserialize(deserializer)?).map_err(Error::custom)?;
        super::check_layout(&plan).map_err(Error::custom)?;
        Ok(plan)
    }
}
