//! `bloomgate bench`.

use std::hint::black_box;
use std::process::ExitCode;
use std::sync::Barrier;
use std::time::{Duration, Instant};
use std::{panic, thread};

use anyhow::{Context, Result, ensure};
use bloomgate::{Filter, Layout};

use crate::report::{self, Report};
use crate::units::{self, show_count, show_share, show_size};
use crate::{cores, stored};

/// Measure throughput on this machine, by thread count and share of reads
///
/// The keys are integers. The filter starts half full, every write is of a new key, and one read
/// in five is of a key that is present. Figures are for all threads together.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  bloomgate bench -n 100M --threads 1,4,16 --reads 100%,90% --pin"
)]
pub struct Args {
    /// The filter's capacity
    #[arg(short = 'n', long, value_name = "KEYS", default_value = "10M", value_parser = units::count)]
    capacity: u64,

    /// The false-positive rate
    #[arg(short = 'p', long, default_value = "1%", value_parser = units::rate)]
    rate: f64,

    /// blocked or classic
    #[arg(long, default_value = "blocked", value_parser = stored::layout)]
    layout: Layout,

    /// The thread counts to try [default: 1, 2, 4 and so on, up to the cores]
    #[arg(short = 'j', long, value_name = "N,...", value_delimiter = ',', value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Vec<u16>,

    /// The shares of reads to try
    #[arg(long, value_name = "SHARE,...", value_delimiter = ',', default_value = "100%,90%,50%,0%", value_parser = units::share)]
    reads: Vec<f64>,

    /// How long to measure each figure
    #[arg(long, default_value = "200ms", value_parser = units::duration)]
    duration: Duration,

    /// Pin each thread to a core
    #[arg(long)]
    pin: bool,

    /// Print a JSON array, with one object per row
    #[arg(long)]
    json: bool,
}

/// Operations come in blocks of this many: the reads, then the writes.
const BLOCK: u64 = 1000;

/// One figure's conditions.
#[derive(Clone, Copy)]
struct Load {
    threads: u64,
    reads_per_block: usize,
    batched: bool,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let counts = self.thread_counts();
        let least = 2 * BLOCK * counts.iter().max().unwrap_or(&1);
        ensure!(
            self.capacity >= least,
            "-n must be at least {least} for that many threads"
        );
        let build = || {
            Filter::<u64>::builder()
                .capacity(self.capacity)
                .rate(self.rate)
                .layout(self.layout)
                .build()
        };
        let (mut half_full, mut filter) = (build()?, build()?);
        for start in (0..self.capacity / 2).step_by(BLOCK as usize) {
            half_full.bulk_load(&(start..start + BLOCK).collect::<Vec<_>>());
        }

        let mut rows = Vec::new();
        for &threads in &counts {
            for &reads in &self.reads {
                let mut row = Report::default();
                row.add_plain("threads", threads);
                row.add("reads", reads, show_share(reads));
                for (name, batched) in [
                    ("single_keys_per_second", false),
                    ("batched_keys_per_second", true),
                ] {
                    let reads_per_block = (reads * BLOCK as f64).round() as usize;
                    let load = Load {
                        threads,
                        reads_per_block,
                        batched,
                    };
                    let speed = self.measure(&mut filter, &half_full, load)?;
                    row.add(name, speed.round(), format_args!("{:.1}M", speed / 1e6));
                }
                rows.push(row);
            }
        }
        report::print_rows(rows, self.json)?;
        let (keys, size) = (show_count(self.capacity), show_size(filter.plan().bytes()));
        let (rate, layout, backend) = (show_share(self.rate), self.layout, filter.backend());
        let pinned = if self.pin { "pinned" } else { "not pinned" };
        report::note(format_args!(
            "{keys} keys at {rate}, {size}, {layout}, {backend}, {pinned}"
        ));
        Ok(ExitCode::SUCCESS)
    }

    fn thread_counts(&self) -> Vec<u64> {
        if !self.threads.is_empty() {
            return self.threads.iter().map(|&count| count.into()).collect();
        }
        let cores = cores::count() as u64;
        (0..)
            .map(|power| 1 << power)
            .take_while(|&count| count < cores)
            .chain([cores])
            .collect()
    }

    /// Keys per second. Each round starts from `half_full` again, so writes never overfill.
    fn measure(
        &self,
        filter: &mut Filter<u64>,
        half_full: &Filter<u64>,
        load: Load,
    ) -> Result<f64> {
        let present = self.capacity / 2;
        let blocks = (present / BLOCK / load.threads).min(10_000);
        let (mut keys, mut spent) = (0, Duration::ZERO);
        while keys == 0 || spent < self.duration {
            filter.clear();
            filter.union(half_full)?;
            let (filter, ready) = (&*filter, &Barrier::new(load.threads as usize));
            let spans = thread::scope(|scope| {
                let spawn = |index: u64| {
                    scope.spawn(move || {
                        // A failure waits until after the barrier, which every thread must reach.
                        let pinned = self.pin.then(|| cores::pin(index as usize)).transpose();
                        ready.wait();
                        let start = Instant::now();
                        drive(filter, load, present, index, blocks);
                        pinned.map(|_| (start, Instant::now()))
                    })
                };
                let threads: Vec<_> = (0..load.threads).map(spawn).collect();
                threads
                    .into_iter()
                    .map(|thread| thread.join().unwrap_or_else(|e| panic::resume_unwind(e)))
                    .collect::<Result<Vec<_>>>()
            });
            let widest =
                |a: (Instant, Instant), b: (Instant, Instant)| (a.0.min(b.0), a.1.max(b.1));
            let span = spans?.into_iter().reduce(widest);
            let (start, end) = span.context("no thread ran")?;
            spent += end - start;
            keys += blocks * BLOCK * load.threads;
        }
        Ok(keys as f64 / spent.as_secs_f64())
    }
}

/// One thread's share of a round. The keys below `present` are in the filter.
fn drive(filter: &Filter<u64>, load: Load, present: u64, thread: u64, blocks: u64) {
    let (mut keys, mut answers) = ([0; BLOCK as usize], [false; BLOCK as usize]);
    for block in thread * blocks..(thread + 1) * blocks {
        for (key, fresh) in keys.iter_mut().zip(present + BLOCK + block * BLOCK..) {
            *key = fresh;
        }
        let (reads, writes) = keys.split_at_mut(load.reads_per_block);
        reads
            .iter_mut()
            .step_by(5)
            .for_each(|key| *key -= present + BLOCK);
        if load.batched {
            filter.contains_batch(reads, &mut answers[..reads.len()]);
            black_box((&answers, filter.insert_batch(writes)));
        } else {
            black_box(reads.iter().filter(|key| filter.contains(key)).count());
            black_box(writes.iter().filter(|key| filter.insert(key)).count());
        }
    }
}
