//! NumPy arrays of numbers, with one row for each sample.

use std::io::Read;
use std::path::Path;

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use super::archive::open_decompressed;
use super::file::DataFile;
use super::{Column, Format, Table, Visit, check_width, visit_numbers};
use crate::support::error::TableError;
use crate::{Error, Result};

const MAGIC: &[u8] = b"\x93NUMPY";
const MAX_HEADER_BYTES: u64 = 4096;
/// The number of values in one read.
const BLOCK_VALUE_COUNT: usize = 1 << 19;

pub(super) struct Layout {
    array: Array,
    labels: Option<Box<(DataFile, Array)>>,
}

pub(super) struct Array {
    pub rows: u64,
    pub columns: usize,
    is_column_major: bool,
    data_offset: u64,
    item_bytes: usize,
    is_big_endian: bool,
    decode: fn(u64) -> f64,
}

pub(super) fn is_npy(file: &DataFile) -> Result<bool> {
    file.starts_with(MAGIC)
}

pub(super) fn open_table(file: DataFile, labels: Option<&Path>) -> Result<Table> {
    let array = Array::open(&file)?;
    let open_labels = |path| {
        let file = open_decompressed(path)?;
        let labels = Array::open(&file)?;
        if labels.rows != array.rows {
            return Err(file.make_error(TableError::NpyLabelCountMismatch {
                label_count: labels.rows,
                row_count: array.rows,
            }));
        }
        Ok(Box::new((file, labels)))
    };
    let layout = Layout { labels: labels.map(open_labels).transpose()?, array };
    let width = layout.array.columns + layout.count_label_columns().unwrap_or(0);
    let columns = (0..width).map(|field| Column::new(None, field)).collect();
    Ok(Table::new(file, Format::Npy(layout), columns, false))
}

/// Whether the header is short and not nested, and its shape's product fits in 64 bits. `npyz` checks none of these.
fn is_plain_header(head: &[u8]) -> bool {
    let (length, rest) = match head.strip_prefix(MAGIC) {
        Some([1, _, a, b, rest @ ..]) => (u32::from_le_bytes([*a, *b, 0, 0]), rest),
        Some([_, _, a, b, c, d, rest @ ..]) => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
        _ => return false,
    };
    let Some(Ok(text)) = rest.get(..length as usize).map(str::from_utf8) else { return false };
    let mut sizes = text.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty());
    let product =
        sizes.try_fold(1_u64, |product, size| product.checked_mul(size.parse::<u64>().ok()?.max(1)));
    text.matches(['{', '(', '[']).count() == 2 && product.is_some()
}

fn select_decoder(kind: TypeChar, bytes: u64) -> Option<fn(u64) -> f64> {
    Some(match (kind, bytes) {
        (TypeChar::Float, 8) => f64::from_bits,
        (TypeChar::Float, 4) => |bits| f32::from_bits(bits as u32).into(),
        (TypeChar::Float, 2) => |bits| half::f16::from_bits(bits as u16).into(),
        (TypeChar::Int, 8) => |bits| bits as i64 as f64,
        (TypeChar::Int, 4) => |bits| (bits as i32).into(),
        (TypeChar::Int, 2) => |bits| (bits as i16).into(),
        (TypeChar::Int, 1) => |bits| (bits as i8).into(),
        (TypeChar::Uint | TypeChar::Bool, 1 | 2 | 4 | 8) => |bits| bits as f64,
        _ => return None,
    })
}

impl Array {
    pub fn open(file: &DataFile) -> Result<Self> {
        let make_unsupported_error = || file.make_error(TableError::NpyUnsupported);
        let head = file.read_prefix(MAX_HEADER_BYTES)?;
        if !is_plain_header(&head) {
            return Err(make_unsupported_error());
        }
        let mut unread = head.as_slice();
        let header =
            NpyHeader::from_reader(&mut unread).map_err(|_| file.make_error(TableError::NpyInvalidHeader))?;
        let DType::Plain(item) = header.dtype() else { return Err(make_unsupported_error()) };
        let decode =
            select_decoder(item.type_char(), item.size_field()).ok_or_else(make_unsupported_error)?;
        let (rows, columns) = match *header.shape() {
            [rows] => (rows, 1),
            [rows, columns] if columns > 0 => (rows, columns),
            ref shape => {
                return Err(file.make_error(TableError::NpyInvalidShape { shape: shape.to_vec() }));
            }
        };
        check_width(file, usize::try_from(columns).unwrap_or(usize::MAX))?;
        let data_offset = (head.len() - unread.len()) as u64;
        let expected_bytes = rows.saturating_mul(columns * item.size_field());
        let actual_bytes = file.len().saturating_sub(data_offset);
        if expected_bytes != actual_bytes {
            return Err(file.make_error(TableError::NpySizeMismatch {
                rows,
                columns,
                expected_bytes,
                actual_bytes,
            }));
        }
        Ok(Self {
            rows,
            columns: columns as usize,
            is_column_major: header.order() == Order::Fortran,
            data_offset,
            item_bytes: item.size_field() as usize,
            is_big_endian: item.endianness() == Endianness::Big,
            decode,
        })
    }

    /// Reads `rows` rows from `first_row` on into the starts of `block`'s rows, which are `width` apart.
    pub fn read(
        &self,
        file: &DataFile,
        first_row: u64,
        rows: usize,
        block: &mut [f64],
        width: usize,
    ) -> Result<()> {
        let mut bytes = vec![0; rows * self.columns * self.item_bytes];
        let read = |first_item: u64, bytes: &mut [u8]| {
            let offset = self.data_offset + first_item * self.item_bytes as u64;
            file.read_from(offset).read_exact(bytes).map_err(Error::map_read_error(&file.path))
        };
        let (row_step, column_step) = if self.is_column_major {
            let mut runs = bytes.chunks_mut(rows * self.item_bytes).zip(0..);
            runs.try_for_each(|(run, column)| read(column * self.rows + first_row, run))?;
            (1, rows)
        } else {
            read(first_row * self.columns as u64, &mut bytes)?;
            (self.columns, 1)
        };
        let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        for row in 0..rows {
            for column in 0..self.columns {
                let item = bytes[(row * row_step + column * column_step) * self.item_bytes..]
                    [..self.item_bytes]
                    .iter();
                let bits = if self.is_big_endian { item.fold(0, append) } else { item.rfold(0, append) };
                block[row * width + column] = (self.decode)(bits);
            }
        }
        Ok(())
    }
}

impl Layout {
    pub fn count_label_columns(&self) -> Option<usize> {
        self.labels.as_ref().map(|labels| labels.1.columns)
    }

    pub fn for_each_row(&self, table: &Table, visit: Visit) -> Result<()> {
        let width = table.columns.len();
        let block_rows = BLOCK_VALUE_COUNT / width;
        let mut block = Vec::new();
        for first_row in (0..self.array.rows).step_by(block_rows) {
            let rows = (self.array.rows - first_row).min(block_rows as u64) as usize;
            block.resize(rows * width, 0.0);
            self.array.read(&table.file, first_row, rows, &mut block, width)?;
            if let Some((file, labels)) = self.labels.as_deref() {
                labels.read(file, first_row, rows, &mut block[self.array.columns..], width)?;
                file.check_unchanged()?;
            }
            for (numbers, line) in block.chunks(width).zip(first_row + 1..) {
                visit_numbers(table, line, numbers, visit)?;
            }
        }
        Ok(())
    }
}
