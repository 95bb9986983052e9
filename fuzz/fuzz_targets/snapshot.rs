//! No bytes make a snapshot reader panic, and whatever one accepts works as a filter.
//!
//! Seed it with `crates/bloomgate/tests/engine/stored/v1`.
#![no_main]

use std::time::Duration;

use bloomgate::raw::{Insert, Store};
use bloomgate::{DeletableFilter, Filter, FrozenFilter, GrowingFilter, Keyed, SlidingFilter};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// Mends both checksums, which would otherwise stop every mutation at the door.
fn with_checksums(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = bytes.to_vec();
    let header_bytes = u32::from_le_bytes(bytes.get(12..16)?.try_into().ok()?);
    let (header, body) = bytes.split_at_mut_checked(header_bytes as usize)?;
    let (header, header_checksum) = header.split_last_chunk_mut()?;
    let (body, body_checksum) = body.split_last_chunk_mut()?;
    *header_checksum = xxh3_64(header).to_le_bytes();
    *body_checksum = xxh3_64_with_seed(body, xxh3_64(header)).to_le_bytes();
    Some(bytes)
}

fn query(filter: &Keyed<u64, impl Store>) {
    let mut answers = [false; 3];
    filter.contains_batch(&[0, 1, u64::MAX], &mut answers);
    assert_eq!(answers[1], filter.contains(&1));
    assert!(!filter.stats().estimated_rate.is_nan());
}

fn insert(filter: &Keyed<u64, impl Insert>) {
    filter.insert(&7);
    assert!(filter.contains(&7));
    query(filter);
}

fn open(bytes: &[u8]) {
    let _ = Filter::read_from(bytes).inspect(insert);
    let _ = GrowingFilter::read_from(bytes).inspect(query);
    let _ = FrozenFilter::from_bytes(bytes).inspect(query);
    let restore = SlidingFilter::restore()
        .manual()
        .aged_by(Duration::from_secs(1));
    let _ = restore.read_from(bytes).inspect(insert);
    if let Ok(filter) = DeletableFilter::<u64>::read_from(bytes) {
        assert!(filter.insert(&7).is_err() || filter.remove(&7));
        query(&filter);
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    open(bytes);
    if let Some(mended) = with_checksums(bytes) {
        open(&mended);
    }
});
