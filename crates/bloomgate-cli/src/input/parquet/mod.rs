//! Parquet, written out as chunks of CSV so that one parser and one set of rules serve all tables.

mod values;

use std::fs::File;
use std::path::Path;
use std::sync::{Arc, Once};
use std::{panic, thread};

use anyhow::{Context, Result, anyhow};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::{Type, TypePtr};

use self::values::{is_binary_key, write_field, write_value};
use super::Purpose;
use super::chunk::{Chunk, Origin};
use super::readers::Reader;
use super::source;
use crate::parse::{Charset, Dialect, Layout, Parser, Table, choose_columns};

const THREAD: &str = "parquet";
const DAMAGED: &str = "the Parquet file is truncated or damaged";

/// Decodes the row groups of the file at `path` on several threads, or those of its `copy` on one.
pub fn read(reader: &Reader, path: &Path, copy: Option<&File>) -> Result<()> {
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
    // The library seeks, so lanes cannot share a handle, and a nameless copy has only one.
    let lanes = if copy.is_some() { 1 } else { reader.lanes };
    let read_lane = |lane| {
        let file = copy.map_or_else(|| File::open(path), File::try_clone)?;
        // A copy's bytes were counted as it was made.
        let advance = |bytes| reader.progress.inc(if copy.is_some() { 0 } else { bytes });
        read_groups(
            reader,
            file,
            &source::name(path),
            |group| group % lanes == lane,
            advance,
        )
    };
    thread::scope(|scope| {
        let spawn = |lane| {
            let builder = thread::Builder::new().name(THREAD.to_owned());
            builder.spawn_scoped(scope, move || read_lane(lane))
        };
        let lanes: Vec<_> = (0..lanes).map(spawn).collect();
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

fn read_groups(
    reader: &Reader,
    file: File,
    name: &str,
    is_mine: impl Fn(usize) -> bool,
    advance: impl Fn(u64),
) -> Result<()> {
    let file = SerializedFileReader::new(file).context(DAMAGED)?;
    let schema = file.metadata().file_metadata().schema();
    let (origin, fields) = plan(reader, schema, name)?;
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
        if !is_mine(index) {
            continue;
        }
        let size = group.compressed_size().unsigned_abs();
        let group = file.get_row_group(index).context(DAMAGED)?;
        let mut chunk = empty(row_number);
        let columns = fields.iter().map(|field| values::read(&*group, field));
        let mut columns = columns.collect::<Result<Vec<_>>>().context(DAMAGED)?;
        while row_number < next_group_starts {
            let out = &mut chunk.buffer.bytes;
            for (column, field) in columns.iter_mut().zip(&fields) {
                let value = column
                    .next()
                    .unwrap_or_else(|| Err(anyhow!("a column ends early")));
                write_value(
                    out,
                    &value.with_context(|| format!("row {row_number}: {DAMAGED}"))?,
                    field,
                )?;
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
        advance(size);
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
            doubts_quotes: false,
        },
        columns: keys
            .iter()
            .map(|key| read.partition_point(|column| column < key))
            .collect(),
        min_fields: read.len(),
        names: Vec::new(),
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
