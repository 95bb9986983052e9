use std::fs;

use bloomgate::{Error, Filter, Kind, Provenance, Seed, SnapshotError, SnapshotInfo};

use super::{bytes_of, every_shape, filled};

#[test]
fn a_file_restores_the_bits_and_what_they_mean() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("keys.bf");
    for builder in every_shape::<(u64, u32)>(1_000) {
        let filter = builder
            .seed(Seed::new(9))
            .salt(3)
            .label("users, 1 März")
            .build()
            .unwrap();
        filter.insert_batch(&Vec::from_iter((0..1_000).map(|user| (user, 7))));
        filter.save(&path).unwrap();

        let loaded = Filter::<(u64, u32)>::load(&path).unwrap();
        assert!((0..1_000).all(|user| loaded.contains(&(user, 7))));
        assert_eq!(
            (loaded.plan(), loaded.label()),
            (filter.plan(), "users, 1 März")
        );
        assert_eq!(bytes_of(&loaded), fs::read(&path).unwrap());
        let info = SnapshotInfo::read(&path).unwrap();
        assert_eq!(
            (info.kind, &*info.key_type, info.seed),
            (Kind::Fixed, "u64,u32", Seed::new(9))
        );
    }
}

#[test]
fn a_position_is_kept_until_keys_are_removed() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let provenance = Provenance {
        label: "orders".into(),
        position: Some("0/16B3748".into()),
    };
    filled(10, 0..10).save_as(&file, &provenance).unwrap();
    let mut loaded = Filter::<u64>::load(&file).unwrap();
    assert_eq!(loaded.provenance(), &provenance);
    loaded.clear();
    assert_eq!(loaded.provenance().position, None);
}

#[test]
fn a_snapshot_cut_at_any_length_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let bytes = bytes_of(&filled(100, 0..100));
    for length in 0..bytes.len() {
        fs::write(&file, &bytes[..length]).unwrap();
        assert!(
            matches!(Filter::<u64>::load(&file), Err(Error::Snapshot(_))),
            "{length}"
        );
        assert!(matches!(
            Filter::<u64>::read_from(&bytes[..length]),
            Err(Error::Snapshot(_))
        ));
    }
}

#[test]
fn a_snapshot_with_any_bit_flipped_is_refused() {
    for builder in every_shape::<u64>(50) {
        let mut bytes = bytes_of(&builder.build().unwrap());
        for bit in 0..bytes.len() * 8 {
            bytes[bit / 8] ^= 1 << (bit % 8);
            assert!(
                matches!(
                    Filter::<u64>::read_from(&bytes[..]),
                    Err(Error::Snapshot(_))
                ),
                "{bit}"
            );
            bytes[bit / 8] ^= 1 << (bit % 8);
        }
    }
}

#[test]
fn a_header_that_claims_a_tebibyte_is_refused_before_allocating() {
    let filter = filled(10_000, 0..100);
    let mut bytes = bytes_of(&filter);
    let words = (filter.plan().bytes() / 8).to_le_bytes();
    let header = u32::from_le_bytes(bytes[12..16].try_into().unwrap()) as usize - 8;
    for at in 0..header {
        if bytes[at..][..8] == words {
            bytes[at..][..8].copy_from_slice(&(1u64 << 37).to_le_bytes());
        }
    }
    let checksum = xxhash_rust::xxh3::xxh3_64(&bytes[..header]);
    bytes[header..][..8].copy_from_slice(&checksum.to_le_bytes());

    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, &bytes).unwrap();
    let error = Filter::<u64>::load(&file).unwrap_err();
    assert!(
        matches!(error, Error::Snapshot(SnapshotError::WrongLength { expected, .. }) if expected > 1 << 40)
    );
    assert!(Filter::<u64>::read_from(&bytes[..]).is_err());
}

#[test]
fn other_bytes_and_later_versions_are_named() {
    let cause = |bytes: &[u8]| Filter::<u64>::read_from(bytes).unwrap_err().to_string();
    assert_eq!(cause(b"apple\npear\n"), "not a bloomgate filter");
    let mut later = bytes_of(&filled(10, 0..10));
    later[8] = 2;
    assert!(cause(&later).contains("format version 2"));
}

#[test]
fn a_label_past_the_limit_is_refused() {
    let builder = Filter::<u64>::builder()
        .capacity(1)
        .label("x".repeat(Provenance::MAX_BYTES + 1));
    assert!(builder.build().unwrap_err().to_string().contains("label"));
}

#[cfg(unix)]
#[test]
fn a_save_goes_through_a_link_and_replaces_only_files() {
    let folder = tempfile::tempdir().unwrap();
    let [file, link, socket] = ["file", "link", "socket"].map(|name| folder.path().join(name));
    filled(10, 0..0).save(&file).unwrap();
    std::os::unix::fs::symlink(&file, &link).unwrap();
    filled(10, 7..8).save(&link).unwrap();
    assert!(link.is_symlink() && Filter::<u64>::load(&file).unwrap().contains(&7));

    let _listener = std::os::unix::net::UnixListener::bind(&socket).unwrap();
    assert!(
        filled(10, 0..0)
            .save(&socket)
            .unwrap_err()
            .to_string()
            .contains("not a regular file")
    );
}

/// Runs itself again under a limit on file size, which kills the child in mid-save or, with the
/// signal ignored, fails its write as a full disk does.
#[cfg(target_os = "linux")]
#[test]
fn a_kill_or_a_full_disk_during_a_save_leaves_the_old_file_whole() {
    if let Some(path) = std::env::var_os("BLOOMGATE_SAVE_TO") {
        return assert!(matches!(
            filled(1_000_000, 0..0).save(path),
            Err(Error::Io(_))
        ));
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("keys.bf");
    filled(100, 0..100).save(&path).unwrap();
    for (trap, survives) in [("trap '' XFSZ", true), ("ulimit -c 0", false)] {
        let child = std::process::Command::new("sh")
            .args(["-c", &format!("{trap}; ulimit -f 100; exec \"$@\""), "sh"])
            .arg(std::env::current_exe().unwrap())
            .arg("a_kill_or_a_full_disk_during_a_save")
            .env("BLOOMGATE_SAVE_TO", &path)
            .output();
        assert_eq!(child.unwrap().status.success(), survives);
        assert_eq!(fs::read(&path).unwrap(), bytes_of(&filled(100, 0..100)));
        assert!(!survives || fs::read_dir(&folder).unwrap().count() == 1);
    }
}
