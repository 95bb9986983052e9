//! Damaged and forged snapshots, through every way to open one.

use bloomgate::{DeletableFilter, Error, Filter, FrozenFilter, GrowingFilter};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{keys, snapshot};

/// Opens a snapshot and, if that works, uses the filter.
type Open = fn(&[u8]) -> Result<(), Error>;

fn use_frozen(filter: FrozenFilter<'_, u64>) {
    let _ = (filter.contains(&1), filter.stats());
}

const FROZEN: Open = |bytes| FrozenFilter::from_bytes(bytes).map(use_frozen);
const FROZEN_STREAM: Open = |bytes| FrozenFilter::read_from(bytes).map(use_frozen);

const GROWING: Open = |bytes| {
    let filter = GrowingFilter::<u64>::read_from(bytes)?;
    filter.insert_batch(&keys(0..4_000));
    assert!(filter.contains(&3_999) && !filter.stats().estimated_rate.is_nan());
    Ok(())
};

const DELETABLE: Open = |bytes| {
    let filter = DeletableFilter::<u64>::read_from(bytes)?;
    assert!(filter.insert(&1).is_err() || filter.remove(&1));
    assert!(!filter.stats().estimated_rate.is_nan());
    Ok(())
};

fn cases() -> Vec<(Vec<u8>, Open)> {
    let (fixed, growing) = (
        Filter::new(20, 0.01).unwrap(),
        GrowingFilter::new(0, 0.9).unwrap(),
    );
    let deletable = DeletableFilter::new(20, 0.001).unwrap();
    fixed.insert_batch(&keys(0..20));
    growing.insert_batch(&keys(0..1_500));
    assert_eq!(growing.plans().len(), 2);
    deletable.insert_batch(&keys(0..20)).unwrap();
    vec![
        (snapshot(&fixed), FROZEN),
        (snapshot(&fixed), FROZEN_STREAM),
        (snapshot(&growing), FROZEN),
        (snapshot(&growing), GROWING),
        (snapshot(&deletable), DELETABLE),
    ]
}

#[test]
fn a_cut_at_any_length_or_a_flip_in_any_byte_is_refused() {
    for (mut bytes, open) in cases() {
        open(&bytes).unwrap();
        for at in 0..bytes.len() {
            assert!(open(&bytes[..at]).is_err(), "cut at {at}");
            bytes[at] ^= 1 << (at % 8);
            assert!(open(&bytes).is_err(), "flip at {at}");
            bytes[at] ^= 1 << (at % 8);
        }
    }
}

/// Where in a header its fields start.
const FIELDS: usize = 28;

/// Makes both checksums right again.
fn reseal(bytes: &mut [u8]) {
    let header_bytes = u32::from_le_bytes(bytes[12..16].try_into().unwrap()) as usize;
    let (header, body) = bytes.split_at_mut(header_bytes);
    let (header, header_checksum) = header.split_last_chunk_mut().unwrap();
    let (body, body_checksum) = body.split_last_chunk_mut().unwrap();
    *header_checksum = xxh3_64(header).to_le_bytes();
    *body_checksum = xxh3_64_with_seed(body, xxh3_64(header)).to_le_bytes();
}

#[test]
fn any_field_may_be_forged_without_a_panic() {
    for (bytes, open) in cases() {
        let mut refused = 0;
        for field in 0..bytes[FIELDS - 4] as usize {
            for value in [
                0,
                1,
                7,
                1 << 37,
                f64::NAN.to_bits(),
                0.999f64.to_bits(),
                u64::MAX,
            ] {
                let mut forged = bytes.clone();
                forged[FIELDS + 8 * field..][..8].copy_from_slice(&value.to_le_bytes());
                reseal(&mut forged);
                if let Err(error) = open(&forged) {
                    assert!(!error.to_string().contains("checksum"));
                    refused += 1;
                }
            }
        }
        assert!(refused > 10);
    }
}

#[test]
fn a_forged_rate_does_not_buy_a_huge_layer() {
    let builder = GrowingFilter::<u64>::builder().rate(0.9).expansion(1024);
    let honest = snapshot(&builder.build().unwrap());
    let mut forged = honest.clone();
    forged[FIELDS..][..8].copy_from_slice(&1e-9f64.to_le_bytes());
    reseal(&mut forged);
    for (bytes, layers) in [(honest, 2), (forged, 1)] {
        let filter = GrowingFilter::<u64>::read_from(&bytes[..]).unwrap();
        filter.insert_batch(&keys(0..2_000));
        assert_eq!(filter.plans().len(), layers);
        assert!((0..2_000).all(|key| filter.contains(&key)));
    }
}

#[test]
fn a_snapshot_opens_only_as_its_own_type() {
    let [fixed, _, _, growing, deletable] = cases().try_into().unwrap();
    for (bytes, open) in [
        (&fixed.0, GROWING),
        (&growing.0, DELETABLE),
        (&deletable.0, GROWING),
    ] {
        assert!(matches!(
            open(bytes),
            Err(Error::Mismatch {
                field: "filter type",
                ..
            })
        ));
    }
    let text = GrowingFilter::<str>::read_from(&growing.0[..]).map(drop);
    for opened in [
        text,
        DeletableFilter::<str>::read_from(&deletable.0[..]).map(drop),
    ] {
        assert!(matches!(
            opened,
            Err(Error::Mismatch {
                field: "key type",
                ..
            })
        ));
    }
}
