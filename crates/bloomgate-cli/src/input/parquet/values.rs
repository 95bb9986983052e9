//! The values of a Parquet column, and how each is spelled in CSV.

use std::io::Write;
use std::iter;

use anyhow::{Context, Result, bail};
use parquet::basic::{ConvertedType, LogicalType, Type as Physical};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::file::reader::RowGroupReader;
use parquet::record::Field;
use parquet::schema::types::{Type, TypePtr};

/// One value for each row.
pub type Values<'a> = Box<dyn Iterator<Item = Result<Field>> + 'a>;

/// The values of the top-level `field`.
pub fn read<'a>(group: &'a dyn RowGroupReader, field: &TypePtr) -> Result<Values<'a>> {
    let schema = group.metadata().schema_descr();
    let is_flat = |&at: &usize| {
        let column = schema.column(at);
        column.path().parts() == [field.name()] && column.max_rep_level() == 0
    };
    // Integers and strings skip the library's row reader, which allocates for every value.
    if let Some(at) = (0..schema.num_columns()).find(is_flat) {
        let column = schema.column(at);
        match group.get_column_reader(at)? {
            ColumnReader::Int32ColumnReader(reader) => {
                return Ok(flat(reader, move |value| {
                    Field::convert_int32(&column, value)
                }));
            }
            ColumnReader::Int64ColumnReader(reader) => {
                return Ok(flat(reader, move |value| {
                    Field::convert_int64(&column, value)
                }));
            }
            ColumnReader::ByteArrayColumnReader(reader)
                if column.converted_type() != ConvertedType::DECIMAL =>
            {
                return Ok(flat(reader, Field::Bytes));
            }
            _ => {}
        }
    }
    let projection = Type::group_type_builder(schema.name()).with_fields(vec![field.clone()]);
    let rows = group.get_row_iter(Some(projection.build()?))?;
    Ok(Box::new(rows.map(|row| {
        Ok(row?.into_columns().pop().context("an empty row")?.1)
    })))
}

fn flat<T: DataType>(
    mut reader: ColumnReaderImpl<T>,
    convert: impl Fn(T::T) -> Field + 'static,
) -> Values<'static> {
    const ROWS: usize = 256;
    let (mut values, mut levels) = (Vec::new().into_iter(), Vec::new());
    let (mut row, mut rows) = (0, 0);
    Box::new(iter::from_fn(move || {
        if row == rows {
            let mut batch = Vec::with_capacity(ROWS);
            levels.clear();
            match reader.read_records(ROWS, Some(&mut levels), None, &mut batch) {
                Ok((0, ..)) => return None,
                Ok((count, ..)) => (row, rows, values) = (0, count, batch.into_iter()),
                Err(error) => return Some(Err(error.into())),
            }
        }
        // A required column has no levels.
        let is_null = levels.get(row) == Some(&0);
        row += 1;
        Some(Ok(if is_null {
            Field::Null
        } else {
            convert(values.next()?)
        }))
    }))
}

/// Whether the column holds bytes that are not text. Refuses one with no single spelling.
pub fn is_binary_key(field: &Type) -> Result<bool> {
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

pub fn write_value(out: &mut Vec<u8>, value: &Field, field: &Type) -> Result<()> {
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
        Field::Int(number) => out.extend(itoa::Buffer::new().format(*number).as_bytes()),
        Field::Long(number) => out.extend(itoa::Buffer::new().format(*number).as_bytes()),
        Field::Decimal(_) => write!(out, "{}", value.to_string().trim_end_matches('.'))?,
        _ => write_field(out, value.to_string().as_bytes()),
    }
    Ok(())
}

pub fn write_field(out: &mut Vec<u8>, value: &[u8]) {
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
