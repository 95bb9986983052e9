//! The options that describe a new filter.

use anyhow::Result;
use bloomgate::raw::Build;
use bloomgate::{Builder, Layout, Seed};

use crate::keys::KeyType;
use crate::units;

#[derive(Clone, Copy, clap::Args)]
pub struct Size {
    /// The number of distinct keys to hold, such as 10M
    #[arg(short = 'n', long, value_name = "KEYS", value_parser = units::count)]
    pub capacity: Option<u64>,

    /// The false-positive rate, such as 0.1% or 1e-6 [default: 1%]
    #[arg(short = 'p', long, value_parser = units::rate)]
    pub rate: Option<f64>,

    /// The most memory to use, such as 1GiB; it settles whichever of -n and -p is left out
    #[arg(long, value_name = "SIZE", value_parser = units::size)]
    pub memory: Option<u64>,
}

impl Size {
    pub fn apply<K: ?Sized, S: Build>(self, mut builder: Builder<K, S>) -> Builder<K, S> {
        if let Some(capacity) = self.capacity {
            builder = builder.capacity(capacity);
        }
        if let Some(rate) = self.rate {
            builder = builder.rate(rate);
        }
        if let Some(memory) = self.memory {
            builder = builder.memory(memory);
        }
        builder
    }
}

#[derive(clap::Args)]
pub struct Settings {
    /// What the keys are: bytes (text), u64, or the pair u64,u32
    #[arg(long, value_name = "TYPE", default_value = "bytes", value_parser = KeyType::from_stored)]
    pub key_type: KeyType,

    /// blocked (one cache line per key) or classic (the least memory)
    #[arg(long, default_value = "blocked", value_parser = layout)]
    layout: Layout,

    /// A number, or `random`; only filters of one seed can be merged
    #[arg(long, default_value = "0", value_parser = seed)]
    pub seed: Seed,

    /// A number, or `random`; filters of different salts do not share false positives, or merge
    #[arg(long, default_value = "0", value_parser = seed)]
    salt: Seed,

    /// Which data the filter holds, and as of when
    #[arg(long, value_name = "TEXT")]
    label: Option<String>,
}

impl Settings {
    pub fn apply<K: ?Sized, S: Build>(&self, builder: Builder<K, S>) -> Builder<K, S> {
        let label = self.label.clone().unwrap_or_default();
        builder
            .layout(self.layout)
            .seed(self.seed)
            .salt(self.salt.value())
            .label(label)
    }
}

pub fn layout(name: &str) -> Result<Layout, &'static str> {
    match name {
        "blocked" => Ok(Layout::Blocked),
        "classic" => Ok(Layout::Classic),
        _ => Err("expected `blocked` or `classic`"),
    }
}

fn seed(text: &str) -> Result<Seed, &'static str> {
    match text {
        "random" => Ok(Seed::random()),
        _ => text
            .parse()
            .map(Seed::new)
            .map_err(|_| "expected a number or `random`"),
    }
}
