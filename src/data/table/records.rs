//! Text as records of cells, with true line numbers and a limit on their length.

use std::io::Read;

use csv::StringRecord;

use super::chunks::Chunk;
use super::file::DataFile;
use super::record_source::{MAX_RECORD_READ_BYTES, RecordSource};
use super::text::{BUFFER_BYTES, TextReader};
use crate::data::cell::Cell;
use crate::data::{MAX_LINE_BYTES, Separator};
use crate::support::error::TableError;
use crate::{Error, Result};

/// A byte that never occurs in UTF-8.
const NO_DELIMITER: u8 = 0xff;

/// A cell without the padding around it, nor the quotes that padding hides from the CSV parser.
#[inline]
pub(super) fn trim_cell(cell: &str) -> &str {
    let is_plain = |byte: &u8| byte.is_ascii_graphic() && *byte != b'"';
    if cell.as_bytes().first().is_some_and(is_plain) && cell.as_bytes().last().is_some_and(is_plain) {
        return cell;
    }
    let cell = cell.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}' || c == '\u{200b}');
    cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).map_or(cell, str::trim)
}

pub(super) fn is_empty_record(record: &StringRecord) -> bool {
    record.iter().all(|cell| trim_cell(cell).is_empty())
}

pub(super) fn get_delimiter(separator: Separator) -> u8 {
    match separator {
        Separator::Tab => b'\t',
        Separator::Semicolon => b';',
        Separator::Bar => b'|',
        Separator::Comma => b',',
        Separator::Space => b' ',
    }
}

pub(super) fn open_text(file: &DataFile, separator: Separator) -> TextReader<'_> {
    TextReader::new(file, separator == Separator::Space)
}

pub(super) struct Records<'a> {
    file: &'a DataFile,
    reader: csv::Reader<RecordSource<'a>>,
    delimiter: u8,
    /// Holds a record with the empty cells that runs of spaces make.
    padded_record: Option<StringRecord>,
    /// Added to the parser's line numbers.
    line_offset: i64,
    /// The line on which the last record starts.
    pub first_line: u64,
    /// Whether the last record is a comment. `#N/A`, `#ff0000`, `"# 1"` and a column named `#` are not.
    pub is_comment: bool,
}

impl<'a> Records<'a> {
    /// Cells that may be quoted.
    pub fn from_cells(file: &'a DataFile, separator: Separator) -> Self {
        let (delimiter, text) = (get_delimiter(separator), open_text(file, separator));
        Self::new(file, RecordSource::new(text), &mut csv::ReaderBuilder::new(), delimiter)
    }

    /// As [`Records::from_cells`], for one chunk of the file.
    pub fn from_chunk(file: &'a DataFile, separator: Separator, chunk: &'a Chunk) -> Self {
        // The parser drops a byte-order mark at the start of its input, but not after a blank line.
        let source = RecordSource::new(b"\n".chain(&chunk.text[..]));
        let records = Self::new(file, source, &mut csv::ReaderBuilder::new(), get_delimiter(separator));
        Self { line_offset: chunk.line_offset as i64 - 1, ..records }
    }

    /// Each line as one cell, except those that start with `comment_prefix`.
    pub fn from_lines(file: &'a DataFile, comment_prefix: u8) -> Self {
        let source = RecordSource::new(TextReader::new(file, false));
        Self::new(
            file,
            source,
            csv::ReaderBuilder::new().quoting(false).comment(Some(comment_prefix)),
            NO_DELIMITER,
        )
    }

    fn new(
        file: &'a DataFile,
        source: RecordSource<'a>,
        builder: &mut csv::ReaderBuilder,
        delimiter: u8,
    ) -> Self {
        builder.delimiter(delimiter).has_headers(false).flexible(true).buffer_capacity(BUFFER_BYTES);
        let (reader, padded_record) =
            (builder.from_reader(source), (delimiter == b' ').then(StringRecord::new));
        Self { file, reader, delimiter, padded_record, line_offset: 0, first_line: 0, is_comment: false }
    }

    /// Reads the next record that is not empty, and returns the line on which it ends.
    pub fn read_nonempty(&mut self, record: &mut StringRecord) -> Result<Option<u64>> {
        loop {
            let line = self.read_record(record)?;
            if line.is_none() || !is_empty_record(record) {
                return Ok(line);
            }
        }
    }

    /// Reads the next record, and returns the line on which it ends. The parser skips lines of length 0.
    pub fn read_record(&mut self, record: &mut StringRecord) -> Result<Option<u64>> {
        let previous_line = self.reader.position().line().saturating_add_signed(self.line_offset - 1);
        let Some(line) = self.parse_record(record)? else { return Ok(None) };
        if let Some(padded_record) = &self.padded_record {
            record.clear();
            record.extend(padded_record.iter().filter(|cell| !cell.is_empty()));
        }
        self.first_line = line;
        if line > previous_line + 1 && record.as_slice().contains('\n') {
            self.first_line -= record.as_slice().matches('\n').count() as u64;
            self.check_quotes(record, line)?;
            // A line break in a class name would give its prediction two lines.
            *record = record.iter().map(|cell| cell.replace('\n', " ")).collect();
        }
        let end_offset = self.reader.position().byte();
        self.is_comment = self.reader.get_mut().take_hash_lines(end_offset) && {
            let first = record.get(0).map_or("", trim_cell);
            first.starts_with("# ")
                || first.starts_with("##")
                || (first.starts_with('#') && record.len() == 1)
                || (first == "#" && self.delimiter == b' ')
        };
        Ok(Some(line))
    }

    fn parse_record(&mut self, record: &mut StringRecord) -> Result<Option<u64>> {
        self.reader.get_mut().remaining_bytes = MAX_RECORD_READ_BYTES;
        let record = self.padded_record.as_mut().unwrap_or(record);
        let read_result = self.reader.read_record(record);
        let next_line = self.reader.position().line().saturating_add_signed(self.line_offset);
        let RecordSource { remaining_bytes, has_ended, .. } = *self.reader.get_ref();
        let first_line = || {
            next_line.saturating_sub(record.as_slice().matches('\n').count() as u64 + u64::from(!has_ended))
        };
        if (has_ended && remaining_bytes == 0) || record.as_slice().len() > MAX_LINE_BYTES {
            return Err(self
                .file
                .make_line_error(first_line(), TableError::LineTooLong { limit: MAX_LINE_BYTES }));
        }
        let make_encoding_error = |kind| self.file.make_line_error(next_line.saturating_sub(1).max(1), kind);
        match read_result.map_err(csv::Error::into_kind) {
            Ok(false) => Ok(None),
            Ok(true) if record.as_slice().contains('\0') => Err(make_encoding_error(TableError::NulByte)),
            Ok(true) if has_ended => Err(self.file.make_line_error(first_line(), TableError::UnclosedQuote)),
            Ok(true) => Ok(Some(next_line - 1)),
            Err(csv::ErrorKind::Io(error)) => Err(Error::map_read_error(&self.file.path)(error)),
            Err(_) => Err(make_encoding_error(TableError::InvalidUtf8)),
        }
    }

    /// Rejects a multi-line record whose lines are each a complete row: two stray quotes have joined them.
    fn check_quotes(&self, record: &StringRecord, last_line: u64) -> Result<()> {
        let delimiter = char::from(self.delimiter);
        let is_row = |line: &str| {
            line.split(delimiter).count() == record.len()
                && line.split(delimiter).any(|cell| Cell::parse_either(trim_cell(cell)).is_number())
        };
        if record.iter().collect::<Vec<_>>().join(&delimiter.to_string()).lines().all(is_row) {
            return Err(self
                .file
                .make_line_error(last_line, TableError::QuoteSpansRows { opening_line: self.first_line }));
        }
        Ok(())
    }
}
