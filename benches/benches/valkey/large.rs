//! A filter above the 512 MB that one string can hold.

use std::time::Instant;

use bloomgate::guard::Answer;
use bloomgate_benches::keys;

use crate::Bench;

const KEYS: usize = 500_000_000;
const SAMPLE: u64 = 1_000_000;

pub fn run() {
    let bench = Bench::start(KEYS);
    let Bench { remote, local, .. } = &bench;
    let sample = |first| Vec::from_iter((0..SAMPLE).map(|i| keys::random(first + i * 499)));
    let (present, absent) = (sample(0), sample(KEYS as u64));
    bench.runtime.block_on(async {
        let started = Instant::now();
        remote.replace(local).await.unwrap();
        println!(
            "\nPublished {} MB in {:.1?}.",
            local.plan().bytes() / 1_000_000,
            started.elapsed()
        );
        let maybe = async |keys: &[u64]| {
            remote
                .contains_batch(keys)
                .await
                .unwrap()
                .into_iter()
                .filter(|&maybe| maybe)
                .count()
        };
        let (found, false_positives) = (maybe(&present).await, maybe(&absent).await);
        println!(
            "Of {SAMPLE} keys each, it found {found} present and {false_positives} absent ones."
        );

        let started = Instant::now();
        let mirror = remote.mirror().await.unwrap();
        println!("A mirror loaded it in {:.1?}.", started.elapsed());
        remote.insert_batch(&absent).await.unwrap();
        assert_eq!(maybe(&absent).await as u64, SAMPLE);
        assert!(
            present
                .iter()
                .chain(&absent)
                .all(|key| mirror.contains(key) != Answer::Absent)
        );
        assert_eq!(
            remote.stats().await.unwrap().table,
            remote.pull().await.unwrap().stats()
        );
    });
    println!("The server holds {}.", bench.node.info("used_memory_human"));
    bench.print_longest_command();
}
