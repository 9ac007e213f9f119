//! Parquet files, read a column at a time.

use std::collections::HashMap;
use std::fs::File;
use std::path::Path;

use base64::prelude::*;
use nuclet::data::table::{Column, ColumnBuilder, Writing};
use nuclet::{Error, Result, Table};
use parquet::basic::{ConvertedType, LogicalType, Repetition, Type};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::file::metadata::FileMetaData;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::schema::types::ColumnDescPtr;
use polars_arrow_format::ipc::planus::ReadAsRoot;
use polars_arrow_format::ipc::{FieldRef, MessageHeaderRef, MessageRef, TypeRef};

use super::ids;

const BATCH: usize = 8192;
/// How pandas starts the name of an index that has none.
const UNNAMED_INDEX: &str = "__index_level_";

fn noted<'a>(file: &'a FileMetaData, key: &str) -> Option<&'a str> {
    file.key_value_metadata()?.iter().find(|entry| entry.key == key)?.value.as_deref()
}

/// The columns that were a pandas frame's index.
fn index(file: &FileMetaData) -> Option<Vec<String>> {
    let frame: serde_json::Value = serde_json::from_str(noted(file, "pandas")?).ok()?;
    // An index that is a range is described, and has no column.
    Some(frame["index_columns"].as_array()?.iter().filter_map(|name| Some(name.as_str()?.trim().to_owned())).collect())
}

/// For each column of durations, which only Arrow's schema tells from numbers: how many of its units make a second.
fn durations(file: &FileMetaData) -> Option<HashMap<String, f64>> {
    let bytes = BASE64_STANDARD.decode(noted(file, "ARROW:schema")?).ok()?;
    // A marker and a length come before the message.
    let MessageHeaderRef::Schema(schema) = MessageRef::read_as_root(bytes.get(8..)?).ok()?.header().ok()?? else {
        return None;
    };
    let duration = |field: FieldRef| match field.type_().ok()?? {
        TypeRef::Duration(kind) => Some((field.name().ok()??.to_owned(), 1000_f64.powi(kind.unit().ok()? as i32))),
        _ => None,
    };
    Some(schema.fields().ok()??.iter().flatten().filter_map(duration).collect())
}

pub(super) fn read(path: &Path) -> Result<Table> {
    let file = File::open(path).map_err(Error::io(path))?;
    // The decoder panics on some damaged pages.
    std::panic::catch_unwind(|| read_file(file))
        .unwrap_or_else(|_| Err(damaged(ParquetError::General("a page is damaged".into()))))
}

fn read_file(file: File) -> Result<Table> {
    let reader = SerializedFileReader::new(file).map_err(damaged)?;
    let schema = reader.metadata().file_metadata().schema_descr();
    for field in schema.root_schema().get_fields() {
        let info = field.get_basic_info();
        if field.is_group()
            || info.repetition() == Repetition::REPEATED
            || info.converted_type() == ConvertedType::INTERVAL
        {
            return Err(Error::Data(format!(
                "column '{}' is nested (a list, a map or a struct): flatten it, or save the table without it",
                field.name()
            )));
        }
    }
    let sizes: Vec<usize> = reader.metadata().row_groups().iter().map(|group| group.num_rows() as usize).collect();
    let rows = sizes.iter().fold(0_usize, |rows, &size| rows.saturating_add(size));
    Table::check_size(rows, schema.num_columns())?;
    let groups =
        (0..sizes.len()).map(|group| reader.get_row_group(group)).collect::<Result<Vec<_>, _>>().map_err(damaged)?;

    let durations = durations(reader.metadata().file_metadata()).unwrap_or_default();
    let read_column = |(position, column): (usize, &ColumnDescPtr)| {
        let mut builder = match is_text(column) || column.physical_type() == Type::BOOLEAN {
            true => ColumnBuilder::for_texts(),
            false => ids::builder(column.name()).unwrap_or_else(|| ColumnBuilder::for_numbers(0)),
        };
        let per_second = durations.get(column.name());
        for (group, &rows) in groups.iter().zip(&sizes) {
            let mut chunk = Chunk { column, builder: &mut builder, rows };
            match group.get_column_reader(position)? {
                ColumnReader::BoolColumnReader(values) => chunk.read(values, |value| Ok(Field::Bool(value))),
                ColumnReader::Int32ColumnReader(values) => {
                    chunk.read(values, |value| Ok(Field::convert_int32(column, value)))
                }
                ColumnReader::Int64ColumnReader(values) => chunk.read(values, |value| {
                    Ok(per_second.map_or_else(|| long(column, value), |ticks| Field::Double(value as f64 / ticks)))
                }),
                ColumnReader::Int96ColumnReader(values) => {
                    chunk.read(values, |value| Ok(Field::convert_int96(column, value)))
                }
                ColumnReader::FloatColumnReader(values) => chunk.read(values, |value| Ok(Field::Float(value))),
                ColumnReader::DoubleColumnReader(values) => chunk.read(values, |value| Ok(Field::Double(value))),
                ColumnReader::ByteArrayColumnReader(values) => {
                    chunk.read(values, |value| Field::convert_byte_array(column, value))
                }
                ColumnReader::FixedLenByteArrayColumnReader(values) => {
                    chunk.read(values, |value| Field::convert_byte_array(column, value.into()))
                }
            }?;
        }
        Ok((column.name().to_owned(), builder.finish()))
    };
    let columns = schema.columns().iter().enumerate().filter(|(_, column)| !column.name().starts_with(UNNAMED_INDEX));
    let table = Table::new(columns.map(read_column).collect::<Result<Vec<(String, Column)>, _>>().map_err(damaged)?)?;
    let index = index(reader.metadata().file_metadata()).unwrap_or_default();
    let texts = schema.columns().iter().filter(|column| is_text(column)).map(|column| column.name().trim().to_owned());
    Ok(table.with_writing(Writing { decimal_comma: false, index, texts: texts.collect() }))
}

fn is_text(column: &ColumnDescPtr) -> bool {
    column.physical_type() == Type::BYTE_ARRAY && column.converted_type() != ConvertedType::DECIMAL
}

/// One column of one row group.
struct Chunk<'a> {
    column: &'a ColumnDescPtr,
    builder: &'a mut ColumnBuilder,
    rows: usize,
}

impl Chunk<'_> {
    fn read<T: DataType>(
        &mut self,
        mut reader: ColumnReaderImpl<T>,
        field: impl Fn(T::T) -> Result<Field, ParquetError>,
    ) -> Result<(), ParquetError> {
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        while self.rows > 0 {
            levels.clear();
            let (rows, ..) = reader.read_records(BATCH.min(self.rows), Some(&mut levels), None, &mut values)?;
            if rows == 0 {
                return Err(ParquetError::EOF(format!("column '{}' is too short", self.column.name())));
            }
            self.rows -= rows;
            let mut values = values.drain(..);
            for row in 0..rows {
                let value = if levels.get(row) == Some(&0) { None } else { values.next() };
                push(self.builder, value.map_or(Ok(Field::Null), &field)?);
            }
        }
        Ok(())
    }
}

fn long(column: &ColumnDescPtr, value: i64) -> Field {
    match column.logical_type_ref() {
        // Only nanoseconds have no converted type.
        Some(LogicalType::Timestamp { .. }) if column.converted_type() == ConvertedType::NONE => {
            Field::TimestampMicros(value / 1000)
        }
        Some(LogicalType::Time { .. }) if column.converted_type() == ConvertedType::NONE => {
            Field::TimeMicros(value / 1000)
        }
        _ => Field::convert_int64(column, value),
    }
}

#[inline]
fn push(builder: &mut ColumnBuilder, field: Field) {
    match field {
        Field::Null => builder.push_number(f64::NAN),
        Field::Float(value) => builder.push_number(value.into()),
        Field::Double(value) => builder.push_number(value),
        Field::Byte(value) => builder.push_number(value.into()),
        Field::Int(value) => builder.push_number(value.into()),
        Field::Long(value) if value.unsigned_abs() < 1 << f64::MANTISSA_DIGITS => builder.push_number(value as f64),
        Field::Float16(value) => builder.push_number(value.to_f64()),
        Field::Str(text) => builder.push_text(&text),
        Field::Bytes(bytes) => match bytes.as_utf8() {
            Ok(text) => builder.push_text(text),
            Err(_) => builder.push_text(&bytes.data().escape_ascii().to_string()),
        },
        // Booleans, dates, decimals and the rarer integers, as a CSV file would hold them.
        other => builder.push_text(&other.to_string()),
    }
}

fn damaged(cause: ParquetError) -> Error {
    Error::Data(format!("this is not a readable Parquet file: {cause}"))
}
