//! How much load to send, how fast, and from how many threads.

use std::time::Duration;

use super::args::Args;
use crate::cores;

const DEFAULT_REQUESTS: u64 = 1_000_000;
const DEFAULT_PACED_TIME: Duration = Duration::from_secs(5);
/// PostgreSQL's clients spend most of their time waiting for it.
const CONNECTIONS_PER_CORE: u64 = 4;

#[derive(Clone, Copy)]
pub enum Length {
    Requests(u64),
    Time(Duration),
}

#[derive(Clone, Copy)]
pub struct Load {
    pub length: Length,
    /// An open loop sends at this rate. A closed one sends as fast as answers come.
    pub rps: Option<u64>,
    pub threads: u64,
    pub pin: bool,
}

impl Load {
    /// `replayed` is the number of keys in the file to replay.
    pub fn new(args: &Args, replayed: Option<u64>) -> Self {
        let cores = cores::count() as u64;
        let per_core = args.database.as_ref().map_or(1, |_| CONNECTIONS_PER_CORE);
        Self {
            length: match (args.duration, args.requests.or(replayed), args.rps) {
                (Some(time), _, _) => Length::Time(time),
                (None, Some(requests), _) => Length::Requests(requests),
                (None, None, Some(_)) => Length::Time(DEFAULT_PACED_TIME),
                (None, None, None) => Length::Requests(DEFAULT_REQUESTS),
            },
            rps: args.rps,
            // PostgreSQL allows 100 connections unless told otherwise.
            threads: args.threads.unwrap_or((cores * per_core).min(64)),
            pin: args.pin,
        }
    }

    /// How many requests there are to send, unless only the clock will tell.
    pub fn requests(&self) -> Option<u64> {
        match self.length {
            Length::Requests(requests) => Some(requests),
            Length::Time(time) => Some((time.as_secs_f64() * self.rps? as f64).ceil() as u64),
        }
    }

    /// In an open loop, when the request with this number is due.
    pub fn due(&self, request: u64) -> Option<Duration> {
        Some(Duration::from_secs_f64(request as f64 / self.rps? as f64))
    }
}
