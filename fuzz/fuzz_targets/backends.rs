//! The SIMD backend sets the same bits and gives the same answers as the portable one.
#![no_main]

use bloomgate::raw::{Insert, Store};
use bloomgate::{Backend, Filter};

libfuzzer_sys::fuzz_target!(|input: (u8, u8, Vec<u64>, Vec<u64>)| {
    let (capacity, halvings, inserted, queried) = input;
    let [portable, simd] = [Backend::Portable, Backend::best()].map(|backend| {
        let rate = 0.5f64.powi(i32::from(halvings % 30) + 1);
        let builder = Filter::<u64>::builder()
            .capacity(capacity.into())
            .rate(rate);
        let filter = builder.backend(backend).build().unwrap();
        // Raw hashes let the fuzzer steer every bit that the probes see.
        let table = filter.raw();
        let new: Vec<bool> = inserted
            .iter()
            .map(|&hash| table.insert_hash(hash))
            .collect();
        assert!(inserted.iter().all(|&hash| table.contains_hash(hash)));
        let mut answers = vec![false; queried.len()];
        table.contains_hashes(&queried, |&hash| hash, &mut answers);
        let mut bytes = Vec::new();
        filter.write_to(&mut bytes).unwrap();
        (new, answers, bytes)
    });
    assert_eq!(portable, simd);
});
