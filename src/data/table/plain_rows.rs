//! Splits a chunk into cells and parses its numbers in one step, if each of its lines is an ordinary row.
//! Any other chunk is left to the general parser, which also reports every error.

use memchr::{memchr, memchr2};

use super::chunks::Chunk;
use super::decimal::NumberFormat;
use super::records::trim_cell;
use crate::data::MAX_LINE_BYTES;
use crate::data::cell::Cell;

/// The memory for the cells of a chunk.
pub(super) struct CellBuffer {
    /// As [`Cell::to_number`] encodes them.
    numbers: Vec<f64>,
    /// The index at which each cell starts, and after each row that at which it ends, plus one.
    offsets: Vec<u32>,
}

impl CellBuffer {
    pub fn new(chunk: &Chunk, width: usize) -> Self {
        let cell_count = (chunk.line_count * width).min(chunk.text.len());
        Self {
            numbers: Vec::with_capacity(cell_count),
            offsets: Vec::with_capacity(cell_count + chunk.line_count),
        }
    }
}

pub(super) struct PlainRows {
    text: String,
    cells: CellBuffer,
    width: usize,
    line_offset: u64,
}

#[derive(Clone, Copy)]
pub(super) struct PlainRow<'a> {
    text: &'a str,
    pub numbers: &'a [f64],
    offsets: &'a [u32],
}

impl<'a> PlainRow<'a> {
    #[inline]
    pub fn get_text(self, field: usize) -> &'a str {
        trim_cell(&self.text[self.offsets[field] as usize..self.offsets[field + 1] as usize - 1])
    }
}

#[derive(Clone, Copy)]
pub(super) struct PlainSyntax {
    pub delimiter: u8,
    pub width: usize,
    pub number_format: NumberFormat,
}

impl PlainRows {
    /// Returns the chunk instead if a line is not a row of the syntax, or fails `is_ordinary`.
    pub fn parse(
        chunk: Chunk,
        mut cells: CellBuffer,
        syntax: PlainSyntax,
        is_ordinary: impl Fn(PlainRow) -> bool,
    ) -> Result<Self, Chunk> {
        if chunk.text.len() > MAX_LINE_BYTES
            || !chunk.text.ends_with(b"\n")
            || memchr(0, &chunk.text).is_some()
        {
            return Err(chunk);
        }
        let Chunk { text, line_offset, line_count } = chunk;
        let restore_chunk = |text| Chunk { text, line_offset, line_count };
        let text = String::from_utf8(text).map_err(|error| restore_chunk(error.into_bytes()))?;
        let is_split =
            (0..line_count).try_fold(0, |start, _| syntax.parse_line(&text, start, &mut cells)).is_some();
        let rows = Self { text, cells, width: syntax.width, line_offset };
        if is_split && rows.iter_rows().all(|(_, row)| is_ordinary(row)) {
            return Ok(rows);
        }
        Err(restore_chunk(rows.text.into_bytes()))
    }

    /// Each row with its line number.
    pub fn iter_rows(&self) -> impl Iterator<Item = (u64, PlainRow<'_>)> {
        let rows =
            self.cells.numbers.chunks_exact(self.width).zip(self.cells.offsets.chunks_exact(self.width + 1));
        (self.line_offset + 1..).zip(rows.map(|(numbers, offsets)| PlainRow {
            text: &self.text,
            numbers,
            offsets,
        }))
    }
}

impl PlainSyntax {
    /// Appends the cells of the line at `index`, and returns the index of the next line.
    #[inline]
    fn parse_line(self, text: &str, mut index: usize, cells: &mut CellBuffer) -> Option<usize> {
        let bytes = text.as_bytes();
        let skip_delimiters =
            |index: usize| index + bytes[index..].iter().take_while(|&&byte| byte == self.delimiter).count();
        for field in 0..self.width {
            if field > 0 {
                (bytes[index] == self.delimiter).then_some(())?;
                index += 1;
            }
            if self.delimiter == b' ' {
                index = skip_delimiters(index);
            }
            cells.offsets.push(index as u32);
            let (number, length) = match self.number_format.parse_prefix(&bytes[index..]) {
                Some((number, length)) if self.ends_cell(bytes[index + length]) => (number, length),
                _ => self.parse_cell(&text[index..]).map(|(cell, length)| (cell.to_number(), length))?,
            };
            cells.numbers.push(number);
            index += length;
        }
        cells.offsets.push(index as u32 + 1);
        index = skip_delimiters(index);
        (bytes[index] == b'\n').then_some(index + 1)
    }

    #[inline]
    fn ends_cell(self, byte: u8) -> bool {
        (byte == self.delimiter) | (byte == b'\n')
    }

    /// The cell at the start of `text`, and its length. `None` if [`trim_cell`] cannot remove its quotes.
    fn parse_cell(self, text: &str) -> Option<(Cell, usize)> {
        let (content, length) = match text.strip_prefix('"') {
            Some(rest) => {
                let content = &rest[..memchr2(b'"', b'\n', rest.as_bytes())?];
                let quoted = text.get(..content.len() + 2).filter(|quoted| quoted.ends_with('"'))?;
                let is_closed = self.ends_cell(text.as_bytes()[quoted.len()]);
                (is_closed && trim_cell(quoted) == trim_cell(content)).then_some((content, quoted.len()))?
            }
            None => {
                text.bytes().position(|byte| self.ends_cell(byte)).map(|length| (&text[..length], length))?
            }
        };
        // Between spaces, an empty cell is only padding.
        (self.delimiter != b' ' || !content.is_empty())
            .then(|| (self.number_format.parse_cell(trim_cell(content)), length))
    }
}
