//! The protocol, on hashes. `docs/valkey-protocol.md` says why it is safe.

mod change;
mod former;
mod health;
mod manifest;
mod part;
mod pending;
mod read;
mod reset;
mod room;
mod transfer;
mod window;
mod write;

use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;
use redis::{Cmd, FromRedisValue, Pipeline, Value, from_redis_value};

pub use former::FormerPrimary;
use manifest::MAX_PARTS;
pub(crate) use manifest::{FORMAT, Generation, Manifest, Origin, Stage, check_layout, random_id};
use part::{Inspection, Part, Status};
pub(crate) use read::Entries;
pub(crate) use reset::delete;

use crate::Server;
use crate::error::{Damage, Error, Result};

/// The keys that one round of requests carries.
pub(crate) const ROUND_KEYS: usize = 1024;
/// The rounds of one call that are in flight together.
const ROUNDS_IN_FLIGHT: usize = 4;
const MAX_NAME_BYTES: usize = 512;

/// A filter on a server, with the newest manifest that this client has seen.
pub(crate) struct Store {
    /// Every part that the name can have, by index.
    parts: Vec<Part>,
    manifest: ArcSwap<Manifest>,
}

impl Store {
    /// Opens the filter even if it is damaged, so that it can be recovered.
    pub async fn open(server: &Server, name: &str) -> Result<Self> {
        let parts = possible_parts(server, name)?;
        let manifest = manifest_of(&parts[0], parts[0].inspect().await?)?;
        Ok(Self::new(parts, manifest))
    }

    fn new(parts: Vec<Part>, manifest: Manifest) -> Self {
        Self {
            parts,
            manifest: ArcSwap::from_pointee(manifest),
        }
    }

    /// The same filter over connections of its own.
    pub fn detached(&self) -> Result<Self> {
        let parts = possible_parts(&self.server().detached(), self.name())?;
        Ok(Self::new(parts, Manifest::clone(&self.manifest())))
    }

    pub fn name(&self) -> &str {
        &self.root().name
    }

    pub fn server(&self) -> &Server {
        &self.root().server
    }

    pub fn manifest(&self) -> Arc<Manifest> {
        self.manifest.load_full()
    }

    /// Reads the manifest anew, and the server's clock. Fails if part 0 cannot be trusted.
    pub async fn refresh(&self) -> Result<(Arc<Manifest>, u64)> {
        let found = self.root().inspect().await?;
        let (status, now_ms) = (found.status, found.now_ms);
        self.adopt_incarnation(manifest_of(self.root(), found)?)?;
        self.root().unless_ok(status)?;
        Ok((self.manifest(), now_ms))
    }

    /// Returns when no mirror can still answer from what it knew before the call.
    pub async fn outlast_leases(&self) {
        outlast(self.manifest().lease()).await;
    }

    fn root(&self) -> &Part {
        &self.parts[0]
    }

    fn member(&self, manifest: &Manifest, member: usize) -> &Part {
        &self.parts[usize::from(manifest.parts[member])]
    }

    fn members<'s>(&'s self, manifest: &Manifest) -> Vec<&'s Part> {
        (0..manifest.parts.len())
            .map(|member| self.member(manifest, member))
            .collect()
    }

    fn adopt_version(&self, found: Manifest) {
        let found = Arc::new(found);
        self.manifest.rcu(|known| {
            let newer = known.incarnation == found.incarnation && known.version < found.version;
            Arc::clone(if newer { &found } else { known })
        });
    }

    /// Takes part 0's manifest, unless the name now belongs to a filter of other keys.
    fn adopt_incarnation(&self, found: Manifest) -> Result<()> {
        let known = self.manifest();
        if known.incarnation == found.incarnation {
            self.adopt_version(found);
        } else {
            known.check_same_keys(&found)?;
            self.manifest.compare_and_swap(&known, Arc::new(found));
        }
        Ok(())
    }

    /// Runs `attempt` with the newest manifest for as long as it meets another version.
    async fn retrying<T, F>(&self, mut attempt: impl FnMut(Arc<Manifest>) -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        const PROMPT_ATTEMPTS: u32 = 8;
        let started = Instant::now();
        let mut attempts = 0;
        loop {
            attempts += 1;
            match attempt(self.manifest()).await {
                Err(Error::Busy(_)) if attempts < PROMPT_ATTEMPTS => {}
                Err(Error::Busy(_)) if started.elapsed() < self.server().timeout() => {
                    tokio::time::sleep(Duration::from_millis(2)).await;
                }
                outcome => return outcome,
            }
        }
    }

    /// Makes one call under `manifest`.
    async fn call<T: FromRedisValue>(
        &self,
        manifest: &Manifest,
        part: &Part,
        call: Cmd,
    ) -> Result<T> {
        let reply = part.send(call).await?;
        Ok(from_redis_value(self.accept(manifest, part, reply).await?)?)
    }

    /// Runs plain reads, and returns their replies only if the part then vouches for them.
    async fn checked(
        &self,
        manifest: &Manifest,
        part: &Part,
        mut reads: Pipeline,
    ) -> Result<Vec<Value>> {
        reads.add_command(part.call("check", Some(manifest), &[]));
        let mut replies = part.run(&reads).await?;
        let verdict = part.decode(replies.pop().unwrap_or(Value::Nil))?;
        self.accept(manifest, part, verdict).await?;
        Ok(replies)
    }

    /// A call's result. If the call met another version, this mends that and fails as busy.
    async fn accept(&self, manifest: &Manifest, part: &Part, reply: part::Reply) -> Result<Value> {
        let their_version = reply.manifest.as_ref().map(|theirs| theirs.version);
        if let Some(theirs) = reply.manifest {
            self.adopt_version(theirs);
        }
        match (reply.status, their_version) {
            (Status::OtherVersion, Some(theirs)) if theirs + 1 == manifest.version => {
                part.insist::<Value>(change::install(part, manifest))
                    .await?;
            }
            (Status::OtherVersion, Some(theirs)) if theirs < manifest.version => {
                return Err(self.damaged(Damage::HistoryChanged));
            }
            (Status::Missing, _) if self.refresh().await?.0.incarnation != manifest.incarnation => {
                return Err(self.busy());
            }
            _ => {}
        }
        part.unless_ok(reply.status).map(|()| reply.result)
    }

    /// The generation to query, after a fresh look if the known manifest has none.
    async fn readable(&self, manifest: &Manifest) -> Result<Generation> {
        if let Some(current) = manifest.readable() {
            return Ok(current);
        }
        let (fresh, _) = self.refresh().await?;
        self.check_loaded(&fresh)?;
        Err(self.busy())
    }

    pub fn check_loaded(&self, manifest: &Manifest) -> Result<Generation> {
        match manifest.current {
            None => Err(Error::NotLoaded(self.name().into())),
            Some(current) if current.distrusted => Err(self.damaged(Damage::Distrusted)),
            Some(current) => Ok(current),
        }
    }

    fn busy(&self) -> Error {
        Error::Busy(self.name().into())
    }

    fn superseded(&self) -> Error {
        Error::Superseded(self.name().into())
    }

    pub fn damaged(&self, damage: Damage) -> Error {
        Error::damaged(self.name(), damage)
    }
}

/// A lease with a margin of 2% for clocks that run at different rates.
pub(crate) fn with_margin(lease: Duration) -> Duration {
    lease + lease / 50
}

async fn outlast(lease: Duration) {
    if !lease.is_zero() {
        tokio::time::sleep(with_margin(lease)).await;
    }
}

fn possible_parts(server: &Server, name: &str) -> Result<Vec<Part>> {
    if !(1..=MAX_NAME_BYTES).contains(&name.len()) {
        let problem = format!("a filter's name must have 1 to {MAX_NAME_BYTES} bytes");
        return Err(Error::InvalidSetting(problem));
    }
    Ok((0..MAX_PARTS)
        .map(|index| Part::new(server, name, index))
        .collect())
}

fn manifest_of(root: &Part, found: Inspection) -> Result<Manifest> {
    found.manifest.ok_or_else(|| match found.status {
        Status::Damaged(damage) => Error::damaged(&root.name, damage),
        _ if found.remains => Error::damaged(&root.name, Damage::KeyLost),
        _ => Error::NotFound(root.name.clone()),
    })
}

fn words_in(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes
        .as_chunks()
        .0
        .iter()
        .map(|&hash| u64::from_le_bytes(hash))
}

fn bytes_of(words: impl IntoIterator<Item = u64>) -> Vec<u8> {
    let words: Vec<_> = words.into_iter().map(u64::to_le_bytes).collect();
    words.into_flattened()
}
