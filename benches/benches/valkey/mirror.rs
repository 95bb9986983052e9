//! A mirror's speed, and how seldom it says "unknown".

use std::hint::black_box;
use std::thread;
use std::time::{Duration, Instant};

use bloomgate::guard::Answer;
use bloomgate_benches::{Race, Target, heading, keys, per_item, row};
use bloomgate_valkey::{RemoteFilter, Settings};

use crate::{BATCH, Bench, KEYS, RATE};

const WATCH: Duration = Duration::from_secs(8);

pub fn run(bench: &Bench) {
    speed(bench);
    println!();
    unknown_share(bench, "plain filter", &bench.remote);
    let sliding = bench.runtime.block_on(async {
        let settings = Settings::new(KEYS as u64, RATE).window(Duration::from_secs(2));
        let sliding = RemoteFilter::create(&bench.server, "recent", &settings)
            .await
            .unwrap();
        sliding.declare_complete().await.unwrap();
        sliding
    });
    unknown_share(bench, "sliding filter that rotates every 2 s", &sliding);
}

fn speed(bench: &Bench) {
    let Bench {
        runtime,
        remote,
        local,
        ..
    } = bench;
    let mirror = &runtime.block_on(remote.mirror()).unwrap();
    let queries = &keys::queries(2_000_000, KEYS, 0.2, keys::random);
    let mut race = Race::new("mirror");
    race.add("round trip", || {
        let each = async {
            for key in &queries[..2000] {
                remote.contains(key).await.unwrap();
            }
        };
        per_item(2000, || runtime.block_on(each))
    });
    race.add("single", || {
        per_item(queries.len(), || {
            queries
                .iter()
                .filter(|key| mirror.contains(key) == Answer::Maybe)
                .count()
        })
    });
    let sizes = [
        (BATCH, "mirror 100", "local 100"),
        (4096, "mirror 4096", "local 4096"),
    ];
    for (size, ours, theirs) in sizes {
        let (mut answers, mut maybe) = (vec![Answer::Unknown; size], vec![false; size]);
        race.add(ours, move || {
            let batches = queries.chunks_exact(size);
            per_item(queries.len(), || {
                batches.for_each(|keys| mirror.contains_batch(keys, black_box(&mut answers)))
            })
        });
        race.add(theirs, move || {
            let batches = queries.chunks_exact(size);
            per_item(queries.len(), || {
                batches.for_each(|keys| local.contains_batch(keys, black_box(&mut maybe)))
            })
        });
    }
    let times = race.run(15);
    assert!(mirror.is_ready(), "{:?}", mirror.problem());
    heading("Mirror, per key");
    row(
        "Single query",
        times["single"],
        "remote query",
        times["round trip"],
        Target::Faster(100.0),
    );
    for (size, ours, theirs) in sizes {
        row(
            &format!("Batches of {size}"),
            times[ours],
            "local `Filter`",
            times[theirs],
            Target::Within(1.3),
        );
    }
}

/// One thread queries as fast as it can, while another inserts 50,000 keys a second.
fn unknown_share(bench: &Bench, what: &str, remote: &RemoteFilter<u64>) {
    let mirror = bench.runtime.block_on(remote.mirror()).unwrap();
    let writer = remote.clone().without_mirror_wait();
    let end = Instant::now() + WATCH;
    let reader = thread::spawn(move || {
        let (mut asked, mut unknown) = (0, 0);
        // Each query takes the same time, so that quick "unknown" answers do not count for more.
        let mut due = Instant::now();
        while due < end {
            unknown += u64::from(mirror.contains(&keys::random(asked)) == Answer::Unknown);
            asked += 1;
            due += Duration::from_micros(1);
            while Instant::now() < due {}
        }
        (asked, unknown)
    });
    bench.runtime.block_on(async {
        let mut ticks = tokio::time::interval(Duration::from_millis(2));
        for first in (KEYS as u64..)
            .step_by(BATCH)
            .take_while(|_| Instant::now() < end)
        {
            let keys = Vec::from_iter((first..first + BATCH as u64).map(keys::random));
            writer.insert_batch(&keys).await.unwrap();
            ticks.tick().await;
        }
    });
    let (asked, unknown) = reader.join().unwrap();
    println!(
        "A mirror of a {what} said \"unknown\" to {unknown} of {asked} queries (target: under 0.1%)."
    );
}
