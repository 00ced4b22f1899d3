//! Text whose cells are separated by commas, semicolons, tabs, bars or spaces.

use std::io;

use csv::StringRecord;
use itertools::Itertools;

use super::body::Body;
use super::chunks::{Chunk, Chunks};
use super::decimal::{DecimalPointCheck, NumberFormat};
use super::file::DataFile;
use super::parallel::map_in_order;
use super::plain_rows::{CellBuffer, PlainRows, PlainSyntax};
use super::preamble::Preamble;
use super::records::{Records, get_delimiter, is_empty_record, open_text, trim_cell};
use super::sample::{Sample, SampleRow};
use super::side_settings::remove_side_settings;
use super::{Cells, Column, Format, Row, Table, VisitOrEmpty};
use crate::data::{DataOptions, Schema, Separator};
use crate::support::error::TableError;
use crate::support::text::format_count;
use crate::{Error, Result};

/// LabVIEW writes this name even when it omits the column's values.
const LABVIEW_TIME_NAME: &str = "X_Value";
/// A chunk and its parsed cells fit in the cache of one core.
const CHUNK_BYTES: usize = 1 << 17;

pub(super) struct Layout {
    separator: Separator,
    number_format: NumberFormat,
    preamble: Preamble,
    /// Fields before the last column that belong to no column.
    gap_fields: Vec<usize>,
    numeric_fields: Vec<usize>,
    /// Up to this line, fields outside the columns hold an instrument's settings.
    last_settings_line: Option<u64>,
}

pub(super) fn open_table(file: DataFile, options: &DataOptions, schema: Option<&Schema>) -> Result<Table> {
    let mut sample = Sample::read(&file, options)?;
    let last_settings_line = remove_side_settings(&mut sample);
    let body = Body::find(&sample);
    let mut preamble = Preamble::infer(&file, &sample, &body, options, schema)?;
    preamble.notes.extend(
        last_settings_line.map(|line| format!("skipped the settings beside the rows up to line {line}")),
    );
    let data = &sample.rows[preamble.data_index..];

    let names = preamble.names.take();
    let get_name = |field: usize| names.as_ref().map(|names| names[field].as_str());
    let is_empty = |field: usize| {
        matches!(get_name(field), None | Some("" | LABVIEW_TIME_NAME))
            && data
                .iter()
                .all(|row| row.get_text(field).is_empty() || row.get_text(field) == LABVIEW_TIME_NAME)
    };
    let margin = (0..preamble.width).take_while(|&field| is_empty(field)).count();
    let may_have_gaps = names.is_some() || last_settings_line.is_some();
    let (gap_fields, fields): (Vec<_>, Vec<_>) =
        (0..preamble.width).partition(|&field| field < margin || (may_have_gaps && is_empty(field)));
    let make_column = |field: usize| {
        let name = get_name(field);
        let is_row_label = field == margin && matches!(name, Some("" | "Unnamed: 0"));
        Column { is_row_label, ..Column::new(name.filter(|name| !name.is_empty()), field) }
    };
    let layout = Layout {
        separator: sample.separator,
        number_format: NumberFormat::infer(data, sample.separator, options),
        preamble,
        gap_fields,
        numeric_fields: body.numeric_fields,
        last_settings_line,
    };
    Ok(Table::new(
        file,
        Format::Delimited(layout),
        fields.into_iter().map(make_column).collect(),
        names.is_some(),
    ))
}

impl Layout {
    pub fn for_each_row(&self, table: &Table, visit: VisitOrEmpty) -> Result<Vec<String>> {
        let is_large = table.file.len() > CHUNK_BYTES as u64;
        self.scan_rows(table, is_large.then_some(CHUNK_BYTES), visit)
    }

    /// With `chunk_bytes`, parses chunks of that size in parallel. The result is the same.
    pub fn scan_rows(
        &self,
        table: &Table,
        chunk_bytes: Option<usize>,
        visit: VisitOrEmpty,
    ) -> Result<Vec<String>> {
        let file = &table.file;
        let mut scan = Scan {
            layout: self,
            table,
            visit,
            decimal_check: DecimalPointCheck::new(self.number_format),
            comment_count: 0,
            repeat_count: 0,
            previous_line: self.preamble.last_line,
        };
        if let Some(chunk_bytes) = chunk_bytes {
            let chunks =
                Chunks::new(open_text(file, self.separator), get_delimiter(self.separator), chunk_bytes);
            // Memory is allocated on the thread that frees it, so that the allocator reuses it at once.
            let jobs = chunks.map_ok(|chunk| (CellBuffer::new(&chunk, self.preamble.width), chunk));
            let parse = |job: io::Result<_>| job.map(|(cells, chunk)| self.parse_plain_rows(chunk, cells));
            map_in_order(jobs, parse, |parsed| match parsed.map_err(Error::map_read_error(&file.path))? {
                Ok(rows) => scan.visit_plain_rows(&rows),
                Err(chunk) => scan.visit_records(Records::from_chunk(file, self.separator, &chunk)),
            })?;
        } else {
            scan.visit_records(Records::from_cells(file, self.separator))?;
        }
        scan.decimal_check.finish(file)?;
        let counts = [(scan.comment_count, "comment line"), (scan.repeat_count, "repeated header line")];
        let skipped = counts.into_iter().filter(|&(count, _)| count > 0);
        let notes = skipped.map(|(count, noun)| format!("skipped {}", format_count(count, noun)));
        Ok(self.preamble.notes.iter().cloned().chain(notes).collect())
    }

    /// Returns the chunk instead if [`Scan::visit_records`] might skip or reject one of its lines.
    fn parse_plain_rows(&self, chunk: Chunk, cells: CellBuffer) -> Result<PlainRows, Chunk> {
        if chunk.line_offset < self.preamble.last_line || self.number_format.needs_point_check(&chunk.text) {
            return Err(chunk);
        }
        let (delimiter, width) = (get_delimiter(self.separator), self.preamble.width);
        PlainRows::parse(
            chunk,
            cells,
            PlainSyntax { delimiter, width, number_format: self.number_format },
            |row| {
                let is_copy =
                    |other: &SampleRow| (0..width).all(|field| row.get_text(field) == other.get_text(field));
                !row.get_text(0).starts_with('#')
                    && !row.numbers.iter().all(|number| number.is_nan())
                    && !self.preamble.repeatable_rows.iter().any(is_copy)
                    && self.gap_fields.iter().all(|&field| row.get_text(field).is_empty())
            },
        )
    }

    /// A spreadsheet saves the category `# 1` without quotes, and that row must not be lost as a comment.
    fn check_comment(&self, file: &DataFile, line: u64, record: &StringRecord) -> Result<()> {
        let is_number = |&field: &usize| {
            record.get(field).is_some_and(|cell| self.number_format.parse_cell(trim_cell(cell)).is_number())
        };
        let is_row = self.separator != Separator::Space
            && record.len() >= self.preamble.width
            && !self.numeric_fields.is_empty()
            && self.numeric_fields.iter().all(is_number);
        if !is_row {
            return Ok(());
        }
        Err(file.make_line_error(line, TableError::AmbiguousComment { text: record[0].to_owned() }))
    }

    #[inline]
    fn check_fields(&self, file: &DataFile, line: u64, record: &StringRecord) -> Result<()> {
        let width = self.preamble.width;
        let is_filled = |&field: &usize| {
            !trim_cell(&record[field]).is_empty() && self.last_settings_line.is_none_or(|last| line > last)
        };
        let mut extra_fields = width + usize::from(self.preamble.has_comment_field)..record.len();
        if record.len() < width || extra_fields.any(|field| is_filled(&field)) {
            return Err(file.make_line_error(
                line,
                TableError::RowWidthMismatch { cell_count: record.len(), column_count: width },
            ));
        }
        let Some(field) = self.gap_fields.iter().copied().find(is_filled) else { return Ok(()) };
        Err(file.make_field_error(
            line,
            field,
            TableError::CellInEmptyColumn { text: record[field].to_owned() },
        ))
    }
}

/// One pass over the rows.
struct Scan<'a> {
    layout: &'a Layout,
    table: &'a Table,
    visit: VisitOrEmpty<'a>,
    decimal_check: DecimalPointCheck,
    comment_count: usize,
    repeat_count: usize,
    /// The last line that is not blank.
    previous_line: u64,
}

impl Scan<'_> {
    fn visit_records(&mut self, mut records: Records) -> Result<()> {
        let (layout, table, mut record) = (self.layout, self.table, StringRecord::new());
        while let Some(line) = records.read_record(&mut record)? {
            let is_empty = is_empty_record(&record);
            // A line of white space is blank, but `""` is a row.
            let is_blank = is_empty && record.len() <= 1 && record.get(0) != Some("");
            if line <= layout.preamble.last_line || is_blank {
                continue;
            }
            if records.is_comment {
                layout.check_comment(&table.file, line, &record)?;
                self.comment_count += 1;
            } else if layout.preamble.repeatable_rows.iter().any(|row| is_copy(&record, row)) {
                self.repeat_count += 1;
            } else if is_empty {
                self.visit_blank_lines(records.first_line)?;
                (self.visit)(None)?;
            } else {
                self.visit_blank_lines(records.first_line)?;
                layout.check_fields(&table.file, line, &record)?;
                self.decimal_check.add_record(line, &record);
                (self.visit)(Some(&Row { table, line, cells: Cells::Text(&record, layout.number_format) }))?;
            }
            self.previous_line = line;
        }
        Ok(())
    }

    fn visit_plain_rows(&mut self, rows: &PlainRows) -> Result<()> {
        for (line, row) in rows.iter_rows() {
            self.visit_blank_lines(line)?;
            (self.visit)(Some(&Row { table: self.table, line, cells: Cells::Plain(row) }))?;
            self.previous_line = line;
        }
        Ok(())
    }

    #[inline]
    fn visit_blank_lines(&mut self, next_line: u64) -> Result<()> {
        (self.previous_line + 1..next_line).try_for_each(|_| (self.visit)(None))
    }
}

#[inline]
fn is_copy(record: &StringRecord, row: &SampleRow) -> bool {
    record.iter().enumerate().all(|(field, cell)| trim_cell(cell) == row.get_text(field))
        && record.len() >= row.measure_extent()
}
