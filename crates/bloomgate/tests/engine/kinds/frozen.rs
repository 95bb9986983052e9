#![allow(unsafe_code)]

use std::path::Path;

use bloomgate::{
    DeletableFilter, Error, Filter, FrozenFilter, GrowingFilter, Layout, Seed, SnapshotError,
};

use super::{answers, assert_holds, assert_meets, keys, snapshot};

fn map(path: &Path) -> Result<FrozenFilter<'static, u64>, Error> {
    // SAFETY: the tests only ever replace or delete a file that they have mapped.
    unsafe { FrozenFilter::map(path) }
}

#[test]
fn it_answers_as_the_filter_did_at_any_alignment() {
    let queries = keys(0..20_000);
    for layout in [Layout::Blocked, Layout::Classic] {
        for rate in [0.1, 0.01, 1e-3, 1e-5, 1e-9] {
            let builder = Filter::builder().layout(layout).capacity(1_001).rate(rate);
            let filter = builder.seed(Seed::new(3)).label("a").build().unwrap();
            filter.insert_batch(&keys(0..1_001));
            let expected = answers(&filter, &queries);
            for offset in [0, 1, 12] {
                let buffer = [vec![0; offset], snapshot(&filter)].concat();
                let frozen = FrozenFilter::from_bytes(&buffer[offset..]).unwrap();
                assert!(std::ptr::eq(frozen.as_bytes(), &buffer[offset..]));
                assert_eq!(answers(&frozen, &queries), expected);
                let each = queries.iter().map(|key| frozen.contains(key));
                assert_eq!(each.collect::<Vec<_>>(), expected);
                assert_eq!((frozen.stats(), frozen.label()), (filter.stats(), "a"));
            }
        }
    }
}

#[test]
fn it_answers_as_a_growing_filter_did() {
    for layout in [Layout::Blocked, Layout::Classic] {
        let filter = GrowingFilter::builder().layout(layout).build().unwrap();
        filter.insert_batch(&keys(0..10_000));
        let queries = keys(0..30_000);
        let (expected, stats, plans) = (answers(&filter, &queries), filter.stats(), filter.plans());
        let frozen = filter.freeze().unwrap();
        assert_eq!(answers(&frozen, &queries), expected);
        assert!(queries.iter().map(|key| frozen.contains(key)).eq(expected));
        assert_eq!((frozen.stats(), frozen.plans()), (stats, &plans[..]));
    }
}

#[test]
fn a_mapped_filter_outlives_a_save_over_its_file_and_its_deletion() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("keys.bloom");
    let save = |keys: &[u64]| FrozenFilter::<u64>::from_keys(keys, 0.01)?.save(&path);
    save(&keys(0..50_000)).unwrap();
    let mapped = map(&path).unwrap().clone();
    assert_holds(&Filter::load(&path).unwrap(), 0..50_000);
    save(&[]).unwrap();
    assert!(!FrozenFilter::<u64>::load(&path).unwrap().contains(&1));
    folder.close().unwrap();
    assert_holds(&mapped, 0..50_000);
    // The salt is random, so the bound must be loose.
    assert_meets(&mapped, 0.0125, |key| key);
}

#[test]
fn what_is_not_a_filter_file_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let error = map(folder.path()).unwrap_err();
    assert_eq!(error.to_string(), "only a regular file can be mapped");
    let path = folder.path().join("empty");
    assert!(matches!(map(&path), Err(Error::Io(_))));
    std::fs::write(&path, "").unwrap();
    for opened in [map(&path), FrozenFilter::load(&path)] {
        assert!(matches!(
            opened,
            Err(Error::Snapshot(SnapshotError::NotASnapshot))
        ));
    }
}

#[test]
fn another_key_type_or_filter_type_is_refused() {
    let text = FrozenFilter::<str>::from_keys(&["7"], 0.01).unwrap();
    let error = FrozenFilter::<u64>::from_bytes(text.as_bytes()).unwrap_err();
    assert!(matches!(
        error,
        Error::Mismatch {
            field: "key type",
            ..
        }
    ));
    assert!(
        FrozenFilter::<[u8]>::from_bytes(text.as_bytes())
            .unwrap()
            .contains(b"7")
    );

    let deletable = snapshot(&DeletableFilter::new(1, 0.01).unwrap());
    let error = FrozenFilter::<u64>::from_bytes_unverified(deletable).unwrap_err();
    assert!(
        error
            .to_string()
            .ends_with("expected fixed or growing, found deletable")
    );
}

#[test]
fn only_the_unverified_calls_let_a_damaged_body_through() {
    let mut bytes = snapshot(&Filter::new(100, 0.01).unwrap());
    let in_body = bytes.len() - 20;
    bytes[in_body] ^= 1;
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, &bytes).unwrap();
    for opened in [map(file.path()), FrozenFilter::load(&file)] {
        assert!(matches!(
            opened,
            Err(Error::Snapshot(SnapshotError::Checksum("body")))
        ));
    }
    // SAFETY: nothing writes to the file again.
    assert!(unsafe { FrozenFilter::<u64>::map_unverified(&file) }.is_ok());
    assert!(FrozenFilter::<u64>::from_bytes_unverified(&bytes).is_ok());
    assert!(FrozenFilter::<u64>::from_bytes_unverified(&bytes[..in_body]).is_err());
}

#[cfg(unix)]
#[test]
fn a_save_writes_through_a_link() {
    let folder = tempfile::tempdir().unwrap();
    let [target, link] = ["target", "link"].map(|name| folder.path().join(name));
    std::fs::write(&target, "").unwrap();
    std::os::unix::fs::symlink(&target, &link).unwrap();
    FrozenFilter::<u64>::from_keys(&[7], 0.01)
        .unwrap()
        .save(&link)
        .unwrap();
    assert!(link.is_symlink() && map(&target).unwrap().contains(&7));
}
