//! Compression, encodings, many inputs and limits.

use std::io::Write;

use crate::layouts::{assert_keys, assert_refused};
use crate::sandbox::{Sandbox, users};

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    zstd::encode_all(bytes.as_ref(), 1).unwrap()
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[test]
fn archives_are_known_by_content_and_read_to_their_last_member() {
    for archive in [
        [gzip("a\nb"), gzip("c\n")].concat(),
        [zstd("a\nb"), zstd("c\n")].concat(),
        gzip(zstd("a\nbc")),
        "a\nbc".into(),
    ] {
        assert_keys("keys.gz", &archive, "", &["a", "bc"]);
        assert_keys("keys", &archive, "", &["a", "bc"]);
    }
    assert_keys("one.csv.gz", gzip("\"a,b\"\n"), "", &["a,b"]);
}

#[test]
fn an_archive_cut_anywhere_is_refused() {
    for (name, archive) in [
        ("k.gz", gzip("alpha\nbeta\n")),
        ("k.zst", zstd("alpha\nbeta\n")),
    ] {
        for len in 0..archive.len() {
            assert_refused(name, &archive[..len], "", &["truncated"]);
        }
    }
    assert_refused(
        "k.gz",
        [gzip("a\n"), b"more keys\nhere\n".into()].concat(),
        "",
        &["damaged"],
    );
    assert_refused("book.xlsx", b"PK\x03\x04\x14\0", "", &["save it as CSV"]);
}

#[test]
fn encodings() {
    let table = "\u{feff}名前\tn\r\n表😀\t1\r\n";
    for file in [
        utf16(table, u16::to_le_bytes),
        gzip(utf16(table, u16::to_be_bytes)),
    ] {
        assert_keys("t.txt", file, "--column 名前", &["表😀"]);
    }
    // The second byte of the first key is a bar in ASCII.
    assert_keys(
        "t",
        b"\x83\x7c\n\x95\x5c\n",
        "--encoding Shift_JIS",
        &["ポ", "表"],
    );
    assert_keys("t", b"caf\xe9\n", "--encoding windows-1252", &["café"]);
}

#[test]
fn undecodable_text_is_refused() {
    assert_refused("t", b"a\ncaf\xe9\n", "", &["line 2", "UTF-8", "--encoding"]);
    assert_refused(
        "t",
        b"caf\xe9,n\n1,2\n",
        "--column café",
        &["line 1", "--encoding"],
    );
    assert_refused(
        "t",
        b"a\n\x83",
        "--encoding Shift_JIS",
        &["line 2", "Shift_JIS"],
    );
    assert_refused(
        "t",
        utf16("ab\ncd\n", u16::to_le_bytes),
        "",
        &["line 1", "UTF-16"],
    );
    assert_refused("t", b"\xff\xfea\0\n\0b", "", &["line 2", "UTF-16LE"]);
}

#[test]
fn many_inputs_each_end_their_last_line() {
    let sandbox = Sandbox::new();
    sandbox.write("1", "a");
    sandbox.write("2", gzip("b"));
    sandbox.write("3", "{\"id\":\"c\"}");
    sandbox.pipe("build -o f.bf 1 2 - 3", "d").ok();
    sandbox.run("build -o g.bf -j 4 1 2 3").ok();
    assert_eq!(
        sandbox.pipe("check f.bf", "a\nb\nab\nc\nd\n").ok(),
        "a\nb\nc\nd\n"
    );
    assert_eq!(
        sandbox.pipe("check g.bf", "a\nb\nab\nc\nd\n").ok(),
        "a\nb\nc\n"
    );
    sandbox.run("build -o h.bf 1 lost").fails_with(&["lost"]);
    sandbox.run("build -o h.bf .").fails_with(&["folder"]);
}

#[test]
fn the_first_fault_is_named_at_any_thread_count() {
    let sandbox = Sandbox::new();
    let keys = users(0..50_000);
    sandbox.write("k", [keys.as_bytes(), b"\xff\n"].concat().repeat(3));
    for threads in [1, 2, 32] {
        sandbox
            .run(&format!("build -o f.bf -j {threads} k"))
            .fails_with(&["k: line 50001:"]);
    }
}

#[test]
fn a_record_may_have_16_mib_and_no_more() {
    let sandbox = Sandbox::new();
    let keys = |len| format!("{}{}\nlast\n", users(0..1000), "x".repeat(len));
    sandbox.write("k", keys(16 << 20));
    assert!(sandbox.run("build -o f.bf k").stderr.contains("1,002 keys"));
    for len in [(16 << 20) + 1, 17 << 20] {
        assert_refused("k", keys(len), "", &["line 1001", "16 MiB"]);
    }
}
