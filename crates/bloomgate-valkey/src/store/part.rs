//! One part of a filter: the keys that share a cluster slot, and the script that guards them.

use std::net::SocketAddr;

use redis::{Cmd, FromRedisValue, Pipeline, Value, from_redis_value};

use super::Manifest;
use crate::error::{Damage, Error, Result};
use crate::server::{Script, Server, slot_of};

pub(super) static SCRIPT: Script = Script::new(concat!(
    include_str!("lua/admit.lua"),
    include_str!("lua/access.lua"),
    include_str!("lua/manage.lua"),
));

pub(crate) struct Part {
    pub server: Server,
    pub name: String,
    pub slot: u16,
    prefix: String,
    pub state_key: String,
    pub log_key: String,
}

/// The script's verdict on a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Ok,
    /// The part has no state, or that of another incarnation.
    Missing,
    /// The part is at a version that the operation does not admit.
    OtherVersion,
    /// The part is no longer as it was inspected.
    Changed,
    Damaged(Damage),
}

pub(crate) struct Reply {
    pub status: Status,
    pub manifest: Option<Manifest>,
    pub result: Value,
}

/// A part as it was found, whatever its condition.
pub(crate) struct Inspection {
    pub status: Status,
    pub manifest: Option<Manifest>,
    pub incarnation: String,
    pub replid: String,
    /// Tells the server process from any other.
    pub process: String,
    /// Whether that process got the part from another by replication.
    pub took_over: bool,
    /// Where the primary that was last trusted with the part listened.
    pub addresses: Vec<SocketAddr>,
    /// Whether any key shows that the part existed.
    pub remains: bool,
    pub now_ms: u64,
}

impl Part {
    /// The name comes last in every key and is no part of the hash tag, so it may be any text.
    pub fn new(server: &Server, name: &str, index: u8) -> Self {
        let (hash, _) = mur3::murmurhash3_x64_128(name.as_bytes(), index.into());
        let prefix = format!("bloomgate:{{{:04x}-{index}}}:", hash as u16);
        Self {
            server: server.clone(),
            name: name.to_owned(),
            slot: slot_of(&prefix),
            state_key: format!("{prefix}state:{name}"),
            log_key: format!("{prefix}log:{name}"),
            prefix,
        }
    }

    pub fn chunk_key(&self, bank: u8, number: u64) -> String {
        let (mut bank_digits, mut digits) = (itoa::Buffer::new(), itoa::Buffer::new());
        let (bank, number) = (bank_digits.format(bank), digits.format(number));
        [&self.prefix, "bits", bank, ":", number, ":", &self.name].concat()
    }

    pub fn scratch_key(&self) -> String {
        format!("{}scratch:{}", self.prefix, self.name)
    }

    /// A call on the state and further `keys`, to which the caller adds the operands.
    pub fn call(&self, operation: &str, manifest: Option<&Manifest>, keys: &[String]) -> Cmd {
        let keys: Vec<_> = [&self.state_key].into_iter().chain(keys).collect();
        let mut call = SCRIPT.call(&keys);
        call.arg(operation);
        match manifest {
            Some(manifest) => call.arg(manifest.incarnation).arg(manifest.version),
            None => call.arg("").arg(0),
        };
        call
    }

    pub async fn run(&self, commands: &Pipeline) -> Result<Vec<Value>> {
        self.server.run(self.slot, commands, Some(&SCRIPT)).await
    }

    pub async fn send(&self, call: Cmd) -> Result<Reply> {
        self.decode(self.server.query(self.slot, call, Some(&SCRIPT)).await?)
    }

    /// Sends a call that names no version, and fails unless it was carried out.
    pub async fn insist<T: FromRedisValue>(&self, call: Cmd) -> Result<T> {
        let reply = self.send(call).await?;
        self.unless_ok(reply.status)?;
        Ok(from_redis_value(reply.result)?)
    }

    pub fn unless_ok(&self, status: Status) -> Result<()> {
        match status {
            Status::Ok => Ok(()),
            Status::Missing => Err(Error::damaged(&self.name, Damage::KeyLost)),
            Status::OtherVersion | Status::Changed => Err(Error::Busy(self.name.clone())),
            Status::Damaged(damage) => Err(Error::damaged(&self.name, damage)),
        }
    }

    pub fn decode(&self, reply: Value) -> Result<Reply> {
        let (status, manifest, result): (String, String, Value) = from_redis_value(reply)?;
        let status = match status.as_str() {
            "ok" => Status::Ok,
            "missing" => Status::Missing,
            "version" => Status::OtherVersion,
            "changed" => Status::Changed,
            "history" => Status::Damaged(Damage::HistoryChanged),
            "replica" => Status::Damaged(Damage::Replica),
            "deposed" => Status::Damaged(Damage::Deposed),
            _ => Status::Damaged(Damage::KeyLost),
        };
        if matches!(status, Status::Damaged(Damage::Replica | Damage::Deposed)) {
            self.server.look_for_new_primary();
        }
        let manifest = Some(manifest).filter(|text| !text.is_empty());
        let manifest = manifest
            .map(|text| Manifest::parse(&self.name, &text))
            .transpose()?;
        Ok(Reply {
            status,
            manifest,
            result,
        })
    }

    pub async fn inspect(&self) -> Result<Inspection> {
        let mut traces = vec![self.log_key.clone()];
        traces.extend([0, 1].map(|bank| self.chunk_key(bank, 0)));
        let Reply {
            status,
            manifest,
            result,
        } = self.send(self.call("inspect", None, &traces)).await?;
        let (incarnation, replid, process, took_over, addresses, remains, now_ms) =
            from_redis_value::<(_, _, _, _, String, u8, _)>(result)?;
        Ok(Inspection {
            status,
            manifest,
            incarnation,
            replid,
            process,
            took_over,
            addresses: addresses
                .split(' ')
                .filter_map(|address| address.parse().ok())
                .collect(),
            remains: remains > 0,
            now_ms,
        })
    }

    /// Removes a bank's chunks from number `first` on. With no manifest, the part must be erased.
    pub async fn release(
        &self,
        manifest: Option<&Manifest>,
        bank: u8,
        first: u64,
    ) -> Result<Status> {
        const BATCH: u64 = 16;
        let batch = |start: u64| -> Vec<_> {
            (start..start + BATCH)
                .map(|number| self.chunk_key(bank, number))
                .collect()
        };
        let mut end = first;
        while self
            .server
            .query::<u64>(self.slot, Cmd::exists(batch(end)), None)
            .await?
            > 0
        {
            end += BATCH;
        }
        // From the end, so that the next search finds what an interrupted one left.
        while end > first {
            end -= BATCH;
            let status = self
                .send(self.call("release", manifest, &batch(end)))
                .await?
                .status;
            if status != Status::Ok {
                return Ok(status);
            }
        }
        Ok(Status::Ok)
    }
}
