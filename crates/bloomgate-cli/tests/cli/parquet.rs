use std::sync::Arc;

use parquet::basic::Compression;
use parquet::column::writer::ColumnWriter;
use parquet::data_type::{ByteArray, FixedLenByteArray};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use crate::input::gzip;
use crate::layouts::{assert_keys, assert_refused};
use crate::sandbox::Sandbox;

const SCHEMA: &str = "message export {
    required int64 id (INTEGER(64, false));
    optional binary name (STRING);
    required double score;
    required fixed_len_byte_array(16) guid (UUID);
    required fixed_len_byte_array(16) number (DECIMAL(38, 0));
}";

/// Two row groups of two rows. The second name of each is null.
fn export(compression: Compression) -> Vec<u8> {
    let schema = Arc::new(parse_message_type(SCHEMA).unwrap());
    let properties = Arc::new(
        WriterProperties::builder()
            .set_compression(compression)
            .build(),
    );
    let mut file = SerializedFileWriter::new(Vec::new(), schema, properties).unwrap();
    for (ids, name) in [([1, 2], "a,\"b\"\nc"), ([3, -1], "1.5E+20")] {
        let wide =
            ids.map(|id: i64| FixedLenByteArray::from(i128::from(id).to_be_bytes().to_vec()));
        let mut group = file.next_row_group().unwrap();
        while let Some(mut column) = group.next_column().unwrap() {
            match column.untyped() {
                ColumnWriter::Int64ColumnWriter(to) => to.write_batch(&ids, None, None),
                ColumnWriter::ByteArrayColumnWriter(to) => {
                    to.write_batch(&[ByteArray::from(name)], Some(&[1, 0]), None)
                }
                ColumnWriter::DoubleColumnWriter(to) => to.write_batch(&[0.5, 1.5], None, None),
                ColumnWriter::FixedLenByteArrayColumnWriter(to) => {
                    to.write_batch(&wide, None, None)
                }
                _ => unreachable!(),
            }
            .unwrap();
            column.close().unwrap();
        }
        group.close().unwrap();
    }
    file.into_inner().unwrap()
}

#[test]
fn keys_are_spelled_as_a_service_would() {
    let keys = ["1:1", "2:2", "3:3", "-1:18446744073709551615"];
    for compression in [
        Compression::SNAPPY,
        Compression::LZ4_RAW,
        Compression::ZSTD(Default::default()),
        Compression::GZIP(Default::default()),
        Compression::BROTLI(Default::default()),
    ] {
        assert_keys("export", export(compression), "--column number,ID", &keys);
    }
    let guid = |last| format!("00000000-0000-0000-0000-00000000000{last}");
    let guids = [
        guid(1),
        guid(2),
        guid(3),
        "ffffffff-ffff-ffff-ffff-ffffffffffff".to_owned(),
    ];
    assert_keys(
        "export.parquet.gz",
        gzip(export(Compression::SNAPPY)),
        "--column guid",
        &guids,
    );
}

#[test]
fn check_prints_rows_as_csv_even_from_a_pipe() {
    let sandbox = Sandbox::new();
    sandbox.pipe("build -o f.bf --key-type u64", "1\n").ok();
    assert_eq!(
        sandbox
            .pipe("check f.bf --column id", export(Compression::SNAPPY))
            .ok(),
        "id,name,score,guid,number\n1,\"a,\"\"b\"\"\nc\",0.5,00000000-0000-0000-0000-000000000001,1\n"
    );
}

#[test]
fn faults_name_the_column_or_the_row() {
    let file = export(Compression::SNAPPY);
    assert_refused(
        "e.parquet",
        &file,
        "",
        &["`id`, `name`, `score`", "--column"],
    );
    assert_refused("e.parquet", &file, "--column user", &["no column `user`"]);
    assert_refused(
        "e.parquet",
        &file,
        "--column score",
        &["`score`", "strings or integers"],
    );
    assert_refused(
        "e.parquet",
        &file,
        "--column number --key-type u64",
        &["row 4", "`-1`"],
    );
    assert_refused(
        "e.parquet",
        &file,
        "--column name",
        &["row 3", "spreadsheet"],
    );
    assert_refused("e", &file[..file.len() - 1], "--column id", &["truncated"]);
}

#[test]
fn damage_never_shows_as_a_crash() {
    let (sandbox, file) = (Sandbox::new(), export(Compression::UNCOMPRESSED));
    sandbox.run("build -o f.bf").ok();
    for at in (5..file.len()).step_by(13) {
        let mut damaged = file.clone();
        damaged[at] ^= 0x55;
        sandbox.write("e.parquet", damaged);
        let outcome = sandbox.run("check f.bf --column id e.parquet");
        assert!(
            outcome.code <= 2 && !outcome.stderr.contains("panicked"),
            "byte {at}: {outcome:?}"
        );
    }
}
