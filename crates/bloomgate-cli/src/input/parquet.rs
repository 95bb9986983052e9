//! Parquet, written out as chunks of CSV so that one parser and one set of rules serve all tables.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::{Arc, Once};
use std::{panic, thread};

use anyhow::{Context, Result, anyhow, bail};
use parquet::basic::{ConvertedType, LogicalType, Type as Physical};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::schema::types::{Type, TypePtr};

use super::Purpose;
use super::chunk::{Chunk, Origin};
use super::readers::Reader;
use crate::parse::{Charset, Dialect, Layout, Parser, Table, choose_columns};

const THREAD: &str = "parquet";
const DAMAGED: &str = "the Parquet file is truncated or damaged";

/// Decodes row groups on `reader.lanes` threads. A copy has had its bytes counted as progress.
pub fn read(reader: &Reader, path: &Path, name: &str, is_original: bool) -> Result<()> {
    // The library panics on some damaged files. Here that is an error like any other.
    static QUIET: Once = Once::new();
    QUIET.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if thread::current().name() != Some(THREAD) {
                report(panic);
            }
        }));
    });
    thread::scope(|scope| {
        let spawn = |lane| {
            let builder = thread::Builder::new().name(THREAD.to_owned());
            builder.spawn_scoped(scope, move || {
                read_lane(reader, path, name, lane, is_original)
            })
        };
        let lanes: Vec<_> = (0..reader.lanes).map(spawn).collect();
        let join = |lane: std::io::Result<thread::ScopedJoinHandle<Result<()>>>| {
            lane?
                .join()
                .map_err(|_| anyhow!("{DAMAGED}, or has a type that cannot be read"))?
        };
        // Every lane is joined, since the scope would pass an unjoined panic on.
        lanes
            .into_iter()
            .map(join)
            .collect::<Vec<_>>()
            .into_iter()
            .collect()
    })
}

fn read_lane(
    reader: &Reader,
    path: &Path,
    name: &str,
    lane: usize,
    is_original: bool,
) -> Result<()> {
    // A handle of its own, because the library seeks.
    let file = SerializedFileReader::new(File::open(path)?).context(DAMAGED)?;
    let schema = file.metadata().file_metadata().schema();
    let (origin, fields) = plan(reader, schema, name)?;
    let projection = Type::group_type_builder(schema.name())
        .with_fields(fields.clone())
        .build()?;
    let empty = |place| {
        let mut buffer = reader.pool.lend();
        buffer.bytes.clear();
        Chunk {
            origin: origin.clone(),
            buffer,
            range: 0..0,
            place,
            title_lines: 0,
        }
    };
    let send = |mut chunk: Chunk| {
        chunk.range.end = chunk.buffer.bytes.len();
        chunk.buffer.admit(chunk.range.end)?;
        reader.send(chunk)
    };
    send(empty(1))?;

    let mut next_group_starts = 1_u64;
    for (index, group) in file.metadata().row_groups().iter().enumerate() {
        let mut row_number = next_group_starts;
        next_group_starts = row_number.saturating_add(group.num_rows().unsigned_abs());
        if index % reader.lanes != lane {
            continue;
        }
        let size = group.compressed_size().unsigned_abs();
        let group = file.get_row_group(index).context(DAMAGED)?;
        let mut chunk = empty(row_number);
        for row in group
            .get_row_iter(Some(projection.clone()))
            .context(DAMAGED)?
        {
            let row = row.with_context(|| format!("row {row_number}: {DAMAGED}"))?;
            let out = &mut chunk.buffer.bytes;
            for ((_, value), field) in row.get_column_iter().zip(&fields) {
                write_value(out, value, field)?;
                out.push(b',');
            }
            out.pop();
            out.push(b'\n');
            row_number += 1;
            if out.len() >= reader.pool.size {
                send(std::mem::replace(&mut chunk, empty(row_number)))?;
            }
        }
        send(chunk)?;
        reader.progress.inc(if is_original { size } else { 0 });
    }
    Ok(())
}

/// Chooses the columns to decode, and says how their CSV is to be parsed.
fn plan(reader: &Reader, schema: &Type, name: &str) -> Result<(Arc<Origin>, Vec<TypePtr>)> {
    let all = schema.get_fields();
    let names: Vec<_> = all.iter().map(|field| field.name()).collect();
    let keys = choose_columns(&names, &reader.input.columns).map_err(anyhow::Error::msg)?;
    let mut rules = reader.rules.clone();
    for &key in &keys {
        rules.exact |= is_binary_key(&all[key])?;
    }
    let is_read = |column: &usize| reader.purpose == Purpose::Records || keys.contains(column);
    let read: Vec<_> = (0..all.len()).filter(is_read).collect();

    let mut header = Vec::new();
    for &column in &read {
        write_field(&mut header, names[column].as_bytes());
        header.push(b',');
    }
    header.pop();
    let layout = Layout::Table(Table {
        dialect: Dialect {
            delimiter: b',',
            quotes: true,
        },
        columns: keys
            .iter()
            .map(|key| read.partition_point(|column| column < key))
            .collect(),
        min_fields: read.len(),
        max_fields: read.len(),
    });
    let origin = Origin {
        name: name.to_owned(),
        parser: Parser {
            layout,
            rules,
            charset: Charset::Raw,
        },
        header: Some(header),
        is_parquet: true,
    };
    Ok((
        Arc::new(origin),
        read.iter().map(|&column| all[column].clone()).collect(),
    ))
}

/// Whether the column holds bytes that are not text. Refuses one with no single spelling.
fn is_binary_key(field: &Type) -> Result<bool> {
    use ConvertedType as C;
    let info = field.get_basic_info();
    if field.is_primitive() {
        match (
            field.get_physical_type(),
            info.converted_type(),
            info.logical_type_ref(),
        ) {
            (_, C::NONE, Some(LogicalType::Uuid)) => return Ok(false),
            (Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY, C::NONE, None) => {
                return Ok(true);
            }
            (Physical::BOOLEAN | Physical::INT32 | Physical::INT64, C::NONE, None)
            | (_, C::UTF8 | C::ENUM | C::DATE, _)
            | (_, C::INT_8 | C::INT_16 | C::INT_32 | C::INT_64, _)
            | (_, C::UINT_8 | C::UINT_16 | C::UINT_32 | C::UINT_64, _) => return Ok(false),
            (_, C::DECIMAL, _) if field.get_scale() == 0 => return Ok(false),
            _ => {}
        }
    }
    bail!(
        "the values of column `{}` have no one spelling as keys; export them as strings or integers",
        field.name()
    )
}

fn write_value(out: &mut Vec<u8>, value: &Field, field: &Type) -> Result<()> {
    let is_uuid = || field.get_basic_info().logical_type_ref() == Some(&LogicalType::Uuid);
    match value {
        Field::Null => {}
        Field::Str(text) => write_field(out, text.as_bytes()),
        Field::Bytes(bytes) if is_uuid() => {
            for (at, byte) in bytes.data().iter().enumerate() {
                let dash = if matches!(at, 4 | 6 | 8 | 10) {
                    "-"
                } else {
                    ""
                };
                write!(out, "{dash}{byte:02x}")?;
            }
        }
        Field::Bytes(bytes) => write_field(out, bytes.data()),
        Field::Long(number) => write!(out, "{number}")?,
        Field::Decimal(_) => write!(out, "{}", value.to_string().trim_end_matches('.'))?,
        _ => write_field(out, value.to_string().as_bytes()),
    }
    Ok(())
}

fn write_field(out: &mut Vec<u8>, value: &[u8]) {
    if !value
        .iter()
        .any(|byte| matches!(byte, b',' | b'"' | b'\r' | b'\n'))
    {
        return out.extend_from_slice(value);
    }
    out.push(b'"');
    for &byte in value {
        out.extend(std::iter::repeat_n(byte, 1 + usize::from(byte == b'"')));
    }
    out.push(b'"');
}
