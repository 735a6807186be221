//! A flat Parquet file, written a row at a time.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use parquet::basic::{Compression, Encoding, ZstdLevel};
use parquet::column::writer::ColumnWriter;
use parquet::data_type::{ByteArray, FixedLenByteArray};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use tempfile::NamedTempFile;

const GROUP_ROWS: usize = 1 << 20;
/// Enough for every signed and unsigned 64-bit value.
const DECIMAL_BYTES: usize = 9;

#[derive(Clone, Copy)]
pub enum Cell<'a> {
    Null,
    Boolean(bool),
    Integer(i64),
    Decimal(i128),
    Text(&'a str),
}

/// The file takes its name only when it is finished.
pub struct Table {
    path: PathBuf,
    writer: SerializedFileWriter<NamedTempFile>,
    columns: Vec<Column>,
    rows: usize,
}

/// The cells of the row group that is being gathered. One list of values is used.
#[derive(Default)]
struct Column {
    /// Parquet's definition levels: 0 for a null.
    present: Vec<i16>,
    booleans: Vec<bool>,
    integers: Vec<i64>,
    decimals: Vec<FixedLenByteArray>,
    texts: Vec<ByteArray>,
}

impl Table {
    /// The file is named after the schema's message.
    pub fn create(folder: &Path, schema: &str) -> Result<Self> {
        let schema = Arc::new(parse_message_type(schema)?);
        let mut properties =
            WriterProperties::builder().set_compression(Compression::ZSTD(ZstdLevel::default()));
        // The keys ascend, so their differences are small.
        for key in ["run", "predicate"] {
            properties = properties
                .set_column_dictionary_enabled(key.into(), false)
                .set_column_encoding(key.into(), Encoding::DELTA_BINARY_PACKED);
        }
        let file = NamedTempFile::new_in(folder)?;
        Ok(Self {
            path: folder.join(schema.name()).with_extension("parquet"),
            columns: schema.get_fields().iter().map(|_| Column::default()).collect(),
            writer: SerializedFileWriter::new(file, schema, Arc::new(properties.build()))?,
            rows: 0,
        })
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The cells are in the schema's order, and of its types.
    pub fn add(&mut self, row: &[Cell]) -> Result<()> {
        for (column, cell) in self.columns.iter_mut().zip(row) {
            column.present.push((!matches!(cell, Cell::Null)).into());
            match *cell {
                Cell::Null => {}
                Cell::Boolean(value) => column.booleans.push(value),
                Cell::Integer(value) => column.integers.push(value),
                Cell::Text(value) => column.texts.push(value.into()),
                Cell::Decimal(value) => {
                    let bytes = &value.to_be_bytes()[size_of::<i128>() - DECIMAL_BYTES..];
                    column.decimals.push(bytes.to_vec().into());
                }
            }
        }
        self.rows += 1;
        if self.rows.is_multiple_of(GROUP_ROWS) { self.write_group() } else { Ok(()) }
    }

    /// Returns the number of rows.
    pub fn finish(mut self) -> Result<usize> {
        if !self.rows.is_multiple_of(GROUP_ROWS) {
            self.write_group()?;
        }
        self.writer.into_inner()?.persist(self.path)?;
        Ok(self.rows)
    }

    fn write_group(&mut self) -> Result<()> {
        let mut group = self.writer.next_row_group()?;
        for column in self.columns.iter_mut().map(std::mem::take) {
            let mut writer = group.next_column()?.expect("the schema has the column");
            let levels = Some(&column.present[..]);
            match writer.untyped() {
                ColumnWriter::BoolColumnWriter(to) => {
                    to.write_batch(&column.booleans, levels, None)
                }
                ColumnWriter::Int64ColumnWriter(to) => {
                    to.write_batch(&column.integers, levels, None)
                }
                ColumnWriter::ByteArrayColumnWriter(to) => {
                    to.write_batch(&column.texts, levels, None)
                }
                ColumnWriter::FixedLenByteArrayColumnWriter(to) => {
                    to.write_batch(&column.decimals, levels, None)
                }
                _ => unreachable!("no cell has another type"),
            }?;
            writer.close()?;
        }
        group.close()?;
        Ok(())
    }
}
