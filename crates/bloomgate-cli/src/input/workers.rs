//! The workers that parse chunks, and the order in which their results come out.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use anyhow::{Result, anyhow, bail};
use bumpalo::Bump;
use crossbeam_channel::{Receiver, Sender, bounded, select_biased};

use super::Tally;
use super::chunk::{Chunk, RETURNED_BYTES};
use super::readers::Message;
use crate::parse::Batch;

/// The workers' shared state.
pub(super) struct Crew {
    ordered: bool,
    state: Mutex<State>,
    changed: Condvar,
    /// Disconnects at the first failure, which wakes the workers that wait for input.
    stopped: Receiver<()>,
}

struct State {
    /// The chunk whose turn it is.
    next: u64,
    tally: Tally,
    /// The earliest failure, so that a file gives the same message at any thread count.
    failure: Option<(u64, anyhow::Error)>,
    running: Option<Sender<()>>,
}

impl Crew {
    pub fn new(ordered: bool) -> Self {
        let (running, stopped) = bounded(0);
        let state = State {
            next: 0,
            tally: Tally::default(),
            failure: None,
            running: Some(running),
        };
        Self {
            ordered,
            state: Mutex::new(state),
            changed: Condvar::new(),
            stopped,
        }
    }

    pub fn run(
        self,
        threads: usize,
        chunks: &Receiver<Message>,
        each: &(impl Fn(&Batch, &Turn) -> Result<()> + Sync),
    ) -> Result<Tally> {
        thread::scope(|scope| {
            for _ in 1..threads {
                // If the system grants fewer threads, fewer do the work.
                let _ = thread::Builder::new().spawn_scoped(scope, || self.work(chunks, each));
            }
            self.work(chunks, each);
        });
        let mut state = self.lock();
        state
            .failure
            .take()
            .map_or(Ok(state.tally), |(_, error)| Err(error))
    }

    fn work(&self, chunks: &Receiver<Message>, each: &impl Fn(&Batch, &Turn) -> Result<()>) {
        let mut arena = Bump::new();
        loop {
            let message = select_biased! {
                recv(self.stopped) -> _ => return,
                recv(chunks) -> message => message,
            };
            let Ok((number, chunk)) = message else { return };
            let handle = |chunk: Chunk| match chunk.buffer.is_oversized() {
                true => self.handle(
                    number,
                    &chunk,
                    &Bump::with_capacity(2 * RETURNED_BYTES),
                    each,
                ),
                false => self.handle(number, &chunk, &arena, each),
            };
            // A panic must end the turn too, or the other workers would wait for it forever.
            let result = catch_unwind(AssertUnwindSafe(|| chunk.and_then(handle)));
            let result = result.unwrap_or_else(|_| Err(anyhow!("a worker crashed")));
            arena.reset();
            self.finish(number, result);
        }
    }

    fn handle(
        &self,
        number: u64,
        chunk: &Chunk,
        arena: &Bump,
        each: &impl Fn(&Batch, &Turn) -> Result<()>,
    ) -> Result<Tally> {
        let (batch, fault) = chunk.origin.parser.parse(chunk.text(), arena);
        let header = chunk.origin.header.as_deref();
        each(
            &batch,
            &Turn {
                crew: self,
                number,
                header,
            },
        )?;
        match fault {
            Some(fault) => Err(chunk.locate(fault)),
            None => Ok(Tally {
                keys: batch.records().len() as u64,
                empty_keys: batch.empty_keys(),
                respellings: batch.respelled().map_or(0, |(keys, _)| keys.len() as u64),
                title_lines: chunk.title_lines,
            }),
        }
    }

    fn finish(&self, number: u64, result: Result<Tally>) {
        let mut state = self.wait_for(number);
        match result {
            Ok(tally) => state.tally += tally,
            Err(_)
                if state
                    .failure
                    .as_ref()
                    .is_some_and(|(first, _)| *first < number) => {}
            Err(error) => {
                state.failure = Some((number, error));
                state.running = None;
            }
        }
        state.next += 1;
        self.changed.notify_all();
    }

    fn wait_for(&self, number: u64) -> MutexGuard<'_, State> {
        let is_early =
            |state: &mut State| self.ordered && state.next != number && state.failure.is_none();
        self.changed
            .wait_while(self.lock(), is_early)
            .unwrap_or_else(PoisonError::into_inner)
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A batch's place in the input.
pub struct Turn<'a> {
    crew: &'a Crew,
    number: u64,
    /// The header of the table that the batch is from.
    pub header: Option<&'a [u8]>,
}

impl Turn<'_> {
    /// Waits until every earlier batch is done. No later one passes until this one is.
    pub fn wait(&self) -> Result<()> {
        match self.crew.wait_for(self.number).failure {
            Some(_) => bail!("an earlier batch failed"),
            None => Ok(()),
        }
    }
}
