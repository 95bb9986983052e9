//! A valkeyprob filter on a server.

use std::time::Duration;

use redis::{Cmd, FromRedisValue, Value, from_redis_value};

use super::{Bitmap, Shape};
use crate::error::{Damage, Error, Result};
use crate::server::{Script, Server, slot_of};
use crate::store::random_id;

static SCRIPT: Script = Script::new(include_str!("filter.lua"));

/// Keeps a call near a millisecond, and under the argument limits of managed services.
const OFFSETS_PER_CALL: usize = 1400;
const PIECE_BYTES: usize = 128 << 10;
/// An upload that its client abandons is removed after this long.
const UPLOAD_SECONDS: u32 = 600;

/// A plain or sliding filter that Go services use through valkeyprob.
///
/// Where a Go client would answer from a missing bitmap, or make a new one, this fails.
#[derive(Clone, Debug)]
pub struct Filter {
    server: Server,
    name: String,
    shape: Shape,
    /// Zero for a handle that leaves rotation to others.
    half_window_ms: u64,
    keys: [String; 5],
}

/// What a server holds under a valkeyprob name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The length of the bitmap that is queried.
    pub bytes: usize,
    /// valkeyprob's count: the inserts that changed a bit.
    pub count: u64,
    /// Whether it is a sliding filter.
    pub sliding: bool,
}

impl Filter {
    /// A handle that never rotates. It sends nothing.
    ///
    /// If the name holds a sliding filter, inserts go to both of its bitmaps.
    pub fn plain(server: &Server, name: &str, shape: Shape) -> Result<Self> {
        if name.is_empty() {
            return Err(Error::InvalidSetting(
                "a filter's name cannot be empty".into(),
            ));
        }
        let keys = ["", ":c", ":n", ":nc", ":lr"].map(|suffix| format!("{{{name}}}{suffix}"));
        Ok(Self {
            server: server.clone(),
            name: name.into(),
            shape,
            half_window_ms: 0,
            keys,
        })
    }

    /// A handle whose inserts and queries rotate the filter when due. It sends nothing.
    ///
    /// `window` is the value that the Go services pass. Keys are sure to last for half of it.
    pub fn sliding(server: &Server, name: &str, shape: Shape, window: Duration) -> Result<Self> {
        // The upper end is that of Go's `time.Duration`.
        if !(Duration::from_secs(1)..=Duration::from_nanos(i64::MAX as u64)).contains(&window) {
            let problem = "a valkeyprob window must be between 1 second and 292 years";
            return Err(Error::InvalidSetting(problem.into()));
        }
        let half_window_ms = window.as_millis() as u64 / 2;
        Ok(Self {
            half_window_ms,
            ..Self::plain(server, name, shape)?
        })
    }

    /// The number of bits and of hashes.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// Makes an empty filter, unless any of its keys exists.
    pub async fn create(&self) -> Result<()> {
        self.run::<Value>(self.call("create", &[])).await.map(drop)
    }

    /// Adds a key, and returns whether it was certainly new.
    pub async fn insert(&self, key: impl AsRef<[u8]>) -> Result<bool> {
        Ok(self.insert_batch(&[key.as_ref()]).await? == 1)
    }

    /// Adds any number of keys, and returns how many were certainly new.
    pub async fn insert_batch(&self, keys: &[impl AsRef<[u8]>]) -> Result<u64> {
        let mut new = 0;
        for keys in keys.chunks(self.keys_per_call()) {
            new += self
                .run::<u64>(self.call_with_offsets("insert", keys))
                .await?
                .1;
        }
        Ok(new)
    }

    /// Whether the key may be present.
    pub async fn contains(&self, key: impl AsRef<[u8]>) -> Result<bool> {
        Ok(self.contains_batch(&[key.as_ref()]).await? != [false])
    }

    /// Whether each key may be present, in order.
    pub async fn contains_batch(&self, keys: &[impl AsRef<[u8]>]) -> Result<Vec<bool>> {
        let mut answers = Vec::with_capacity(keys.len());
        for keys in keys.chunks(self.keys_per_call()) {
            let (_, digits) = self
                .run::<String>(self.call_with_offsets("query", keys))
                .await?;
            answers.extend(digits.bytes().map(|digit| digit != b'0'));
        }
        Ok(answers)
    }

    /// What the server holds. It does not rotate.
    pub async fn stats(&self) -> Result<Stats> {
        Ok(self.run::<Value>(self.call("describe", &[])).await?.0)
    }

    /// Copies a plain filter into local memory, with every key added before the call.
    pub async fn load(&self) -> Result<Bitmap> {
        let mut bitmap = Bitmap::new(self.shape);
        let mut longest = 0;
        loop {
            let mut call = self.call("read", &[]);
            call.arg(bitmap.bytes.len())
                .arg(bitmap.bytes.len() + PIECE_BYTES - 1);
            let (stats, piece) = self.run::<Vec<u8>>(call).await?;
            if stats.sliding {
                return Err(self.not_for_sliding());
            }
            // A bitmap only grows, unless it was reset or lost.
            if stats.bytes < longest {
                return Err(Error::damaged(&self.name, Damage::KeyLost));
            }
            longest = stats.bytes;
            bitmap.bytes.extend(piece);
            if bitmap.bytes.len() >= stats.bytes {
                bitmap.count = stats.count;
                return Ok(bitmap);
            }
        }
    }

    /// Adds every key of a local bitmap to an existing filter, beside other writers.
    pub async fn union(&self, bitmap: &Bitmap) -> Result<()> {
        Error::unless_equal("shape", self.shape, bitmap.shape())?;
        self.stats().await?;
        let scratch = [self.scratch_key(), self.scratch_key()];
        for (index, piece) in bitmap.bytes.chunks(PIECE_BYTES).enumerate() {
            let mut call = self.call("merge", &scratch);
            call.arg(index * PIECE_BYTES).arg(piece);
            self.run::<Value>(call).await?;
        }
        let mut call = self.call("raise_count", &[]);
        call.arg(bitmap.count);
        self.run::<Value>(call).await.map(drop)
    }

    /// Creates or atomically replaces a plain filter. Keys that only the old one had are lost.
    pub async fn replace(&self, bitmap: &Bitmap) -> Result<()> {
        Error::unless_equal("shape", self.shape, bitmap.shape())?;
        if self.half_window_ms != 0 {
            return Err(self.not_for_sliding());
        }
        let upload = self.scratch_key();
        let mut commands = redis::pipe();
        commands.set_ex(&upload, "", UPLOAD_SECONDS.into());
        self.server.run(self.slot(), &commands, None).await?;
        for piece in bitmap.bytes.chunks(PIECE_BYTES) {
            commands.clear();
            // A piece that is lost or appended twice shows in the length, which `swap` checks.
            commands
                .append(&upload, piece)
                .expire(&upload, UPLOAD_SECONDS.into());
            self.server.run(self.slot(), &commands, None).await?;
        }
        let mut call = self.call("swap", &[upload]);
        call.arg(bitmap.bytes.len()).arg(bitmap.count);
        self.run::<Value>(call).await.map(drop)
    }

    /// Removes the filter's keys.
    pub async fn delete(&self) -> Result<()> {
        self.server
            .query(self.slot(), Cmd::unlink(&self.keys), None)
            .await
    }

    fn slot(&self) -> u16 {
        slot_of(&self.keys[0])
    }

    fn scratch_key(&self) -> String {
        format!("{}:bloomgate-{:x}", self.keys[0], random_id())
    }

    fn keys_per_call(&self) -> usize {
        OFFSETS_PER_CALL / self.shape.hashes() as usize
    }

    fn call(&self, operation: &str, scratch: &[String]) -> Cmd {
        let keys: Vec<_> = self.keys.iter().chain(scratch).collect();
        let mut call = SCRIPT.call(&keys);
        call.arg(operation)
            .arg(self.shape.bytes())
            .arg(self.half_window_ms);
        call
    }

    fn call_with_offsets(&self, operation: &str, keys: &[impl AsRef<[u8]>]) -> Cmd {
        let mut call = self.call(operation, &[]);
        call.arg(self.shape.hashes());
        for offset in keys.iter().flat_map(|key| self.shape.offsets(key.as_ref())) {
            call.arg(offset);
        }
        call
    }

    async fn run<T: FromRedisValue>(&self, call: Cmd) -> Result<(Stats, T)> {
        let (status, bytes, count, sliding, result): (String, usize, u64, _, Value) =
            self.server.query(self.slot(), call, Some(&SCRIPT)).await?;
        let name = &self.name;
        match status.as_str() {
            "ok" => Ok((
                Stats {
                    bytes,
                    count,
                    sliding,
                },
                from_redis_value(result)?,
            )),
            "misfit" => Err(Error::InvalidSetting(format!(
                "`{name}` holds {count} items in {bytes} bytes, which does not fit {} ({} bytes): \
                 its writers use another size or rate, or its bitmap was lost",
                self.shape,
                self.shape.bytes()
            ))),
            "missing" => Err(Error::NotFound(name.clone())),
            "sliding" => Err(self.not_for_sliding()),
            "plain" => Err(Error::InvalidSetting(format!(
                "`{name}` is not a sliding filter"
            ))),
            _ => Err(Error::damaged(name, Damage::KeyLost)),
        }
    }

    fn not_for_sliding(&self) -> Error {
        let name = &self.name;
        Error::InvalidSetting(format!(
            "`{name}` is a sliding filter, and this needs a plain one"
        ))
    }
}
