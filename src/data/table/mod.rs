//! Files of every format, as named columns and rows of cells.

mod archive;
mod arff;
mod arff_tokens;
mod body;
mod chunks;
mod decimal;
mod delimited;
mod file;
mod header;
mod libsvm;
mod npy;
mod npz;
mod parallel;
mod plain_rows;
mod preamble;
mod record_source;
mod records;
mod sample;
mod short_decimal;
mod side_settings;
mod spill;
#[cfg(test)]
mod tests;
mod text;
mod wav;
mod workbook;

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::path::Path;

use self::decimal::NumberFormat;
use self::file::DataFile;
pub(crate) use self::npz::NpzArray;
pub(super) use self::spill::RowSpill;
use super::cell::Cell;
use super::levels::Levels;
use super::{DataOptions, DecimalMark, MAX_COLUMNS, Schema, Separator};
use crate::support::error::{
    ColumnError, ColumnLabel, FileError, FileErrorKind, Location, RowLabel, TableError,
};
use crate::support::text::quote_text;
use crate::{Error, Result};

type Visit<'a> = &'a mut dyn FnMut(&Row) -> Result<()>;
type VisitOrEmpty<'a> = &'a mut dyn FnMut(Option<&Row>) -> Result<()>;

pub(super) struct Table {
    file: DataFile,
    format: Format,
    pub columns: Vec<Column>,
    /// Whether the file itself names its columns.
    pub named: bool,
    /// The note that names the worksheet that was read.
    worksheet_note: Option<String>,
}

enum Format {
    Delimited(delimited::Layout),
    Arff(arff::Layout),
    Libsvm(libsvm::Layout),
    Npy(npy::Layout),
    Wav,
}

pub(super) struct Column {
    pub name: String,
    /// Its index in the file from 0, counting the empty columns that are otherwise left out.
    field: usize,
    pub declared: DeclaredType,
    /// A first column without a name under a header, as pandas and R write their row labels.
    pub is_row_label: bool,
}

impl Column {
    fn new(name: Option<&str>, field: usize) -> Self {
        let name = name.map_or_else(|| format!("column {}", field + 1), str::to_owned);
        Self { name, field, declared: DeclaredType::Unspecified, is_row_label: false }
    }
}

/// The column type that the file declares.
pub(super) enum DeclaredType {
    Unspecified,
    Numeric,
    Nominal(Levels),
}

impl DeclaredType {
    pub fn is_numeric(&self) -> bool {
        matches!(self, Self::Numeric)
    }
}

impl Table {
    fn new(file: DataFile, format: Format, columns: Vec<Column>, named: bool) -> Self {
        Self { file, format, columns, named, worksheet_note: None }
    }

    /// Recognizes the format by content, not by file name. `labels` is an array of further columns.
    pub fn open(path: &Path, labels: Option<&Path>, options: &DataOptions) -> Result<Self> {
        Self::open_with_schema(None, path, labels, options)
    }

    /// As [`Table::open`], for a file that must match `schema`: a row of its column names is the header.
    pub fn open_with_schema(
        schema: Option<&Schema>,
        path: &Path,
        labels: Option<&Path>,
        options: &DataOptions,
    ) -> Result<Self> {
        let file = archive::open_decompressed(path)?;
        let mut table = if npy::is_npy(&file)? {
            npy::open_table(file, labels)?
        } else if labels.is_some() {
            return Err(file.make_error(TableError::LabelFileUnsupported));
        } else if wav::is_wav(&file)? {
            wav::open_table(file)?
        } else if workbook::is_workbook(&file)? {
            let (csv_file, worksheet_note) = workbook::convert_to_csv(&file, options.decimal)?;
            let options = DataOptions { separator: Some(Separator::Comma), ..options.clone() };
            Table { worksheet_note, ..delimited::open_table(csv_file, &options, schema)? }
        } else {
            Self::open_text(file, options, schema)?
        };
        check_width(&table.file, table.columns.len())?;
        let mut name_counts = HashMap::new();
        for column in &mut table.columns {
            let count: &mut usize = name_counts.entry(column.name.clone()).or_default();
            *count += 1;
            if *count > 1 {
                column.name = format!("{} (repeat {})", column.name, *count - 1);
            }
        }
        Ok(table)
    }

    fn open_text(mut file: DataFile, options: &DataOptions, schema: Option<&Schema>) -> Result<Self> {
        file.encoding = text::detect_encoding(&file)?;
        if arff::is_arff(&file)? {
            arff::open_table(file)
        } else if options.separator.is_none() && libsvm::is_libsvm(&file)? {
            libsvm::open_table(file, schema)
        } else {
            delimited::open_table(file, options, schema)
        }
    }

    /// Reads the file from its start. Returns notes on what was skipped.
    pub fn for_each_row(&self, visit: Visit) -> Result<Vec<String>> {
        self.for_each_row_or_empty(&mut |row| row.map_or(Ok(()), &mut *visit))
    }

    /// Visits the first `max_row_count` rows, and reads no further.
    pub fn for_each_leading_row(&self, max_row_count: usize, mut visit: impl FnMut(&Row)) -> Result<()> {
        let mut row_count = 0;
        let result = self.for_each_row(&mut |row| {
            visit(row);
            row_count += 1;
            // An error is the only way to end a pass early. This one is discarded.
            if row_count < max_row_count {
                Ok(())
            } else {
                Err(Error::map_read_error(&self.file.path)(std::io::ErrorKind::Interrupted.into()))
            }
        });
        if row_count < max_row_count { result.map(drop) } else { Ok(()) }
    }

    /// As [`Table::for_each_row`], and visits each empty row as `None`. Blank lines that end the file are not rows.
    pub fn for_each_row_or_empty(&self, visit_or_empty: VisitOrEmpty) -> Result<Vec<String>> {
        let visit: Visit = &mut |row| visit_or_empty(Some(row));
        let notes = match &self.format {
            Format::Delimited(layout) => layout.for_each_row(self, visit_or_empty)?,
            Format::Arff(layout) => layout.for_each_row(self, visit).map(|()| Vec::new())?,
            Format::Libsvm(layout) => layout.for_each_row(self, visit).map(|()| Vec::new())?,
            Format::Npy(layout) => layout.for_each_row(self, visit).map(|()| Vec::new())?,
            Format::Wav => wav::for_each_row(self, visit).map(|()| Vec::new())?,
        };
        self.file.check_unchanged()?;
        Ok(self.worksheet_note.iter().cloned().chain(notes).collect())
    }

    /// Whether the file leaves out columns that hold only zeros.
    pub fn is_sparse(&self) -> bool {
        matches!(self.format, Format::Libsvm(_))
    }

    /// How many of the last columns are targets without `--label`.
    pub fn count_default_targets(&self) -> usize {
        match &self.format {
            Format::Npy(layout) => layout.count_label_columns().unwrap_or(1),
            _ => 1,
        }
    }

    /// The positions of the columns that `option` selects. A name takes precedence over a number.
    pub fn select_columns(&self, option: &'static str, selectors: &[String]) -> Result<Vec<usize>> {
        let find = |selector: &String| {
            let by = |matches: &dyn Fn(&Column) -> bool| self.columns.iter().position(matches);
            by(&|column| column.name == selector.trim())
                .or_else(|| by(&|column| selector.parse() == Ok(column.field + 1)))
                .or_else(|| by(&|column| column.name.eq_ignore_ascii_case(selector.trim())))
                .ok_or_else(|| {
                    self.make_error(ColumnError::UnknownColumn {
                        option,
                        selector: selector.clone(),
                        column_count: self.columns.len(),
                        names: self.named.then(|| self.list_names()),
                    })
                })
        };
        let mut positions = selectors.iter().map(find).collect::<Result<Vec<_>>>()?;
        let mut seen = HashSet::new();
        positions.retain(|&position| seen.insert(position));
        Ok(positions)
    }

    /// The fields of the columns at `positions`, for [`Row::copy_leading_numbers`].
    pub fn list_fields(&self, positions: impl Iterator<Item = usize>) -> Vec<usize> {
        positions.map(|position| self.columns[position].field).collect()
    }

    /// The option value that selects the column at `position`.
    pub fn format_selector(&self, position: usize) -> String {
        let number = (self.columns[position].field + 1).to_string();
        let is_a_name = self.columns.iter().any(|column| column.name == number);
        if is_a_name { quote_text(&self.columns[position].name) } else { number }
    }

    pub fn check_row_counts(&self, read: usize, kept: usize) -> Result<()> {
        match (read, kept) {
            (0, _) => Err(self.make_error(TableError::NoRows)),
            (_, 0) => Err(self.make_error(ColumnError::AllRowsDropped)),
            _ => Ok(()),
        }
    }

    pub fn display_path(&self) -> impl Display {
        self.file.path.display()
    }

    pub fn list_names(&self) -> Vec<String> {
        self.columns.iter().map(|column| column.name.clone()).collect()
    }

    pub fn label_row(&self, line: u64) -> RowLabel {
        if matches!(self.format, Format::Npy(_) | Format::Wav) {
            RowLabel::ArrayRow(line)
        } else {
            RowLabel::Line(line)
        }
    }

    pub fn label_column(&self, position: usize) -> ColumnLabel {
        let Column { name, field, .. } = &self.columns[position];
        ColumnLabel { number: field + 1, name: self.named.then(|| name.clone()) }
    }

    pub fn locate_file(&self) -> Location {
        self.file.locate(None, None)
    }

    /// The location of the column at `position`, or of its cell in `line`.
    pub fn locate(&self, line: Option<u64>, position: usize) -> Location {
        self.file.locate(line.map(|line| self.label_row(line)), Some(self.label_column(position)))
    }

    pub fn make_error(&self, kind: impl Into<FileErrorKind>) -> Error {
        FileError::new(self.locate_file(), kind).into()
    }

    pub fn make_column_error(&self, position: usize, kind: ColumnError) -> Error {
        FileError::new(self.locate(None, position), kind).into()
    }

    pub fn make_cell_error(&self, line: u64, position: usize, kind: impl Into<FileErrorKind>) -> Error {
        FileError::new(self.locate(Some(line), position), kind).into()
    }
}

fn check_width(file: &DataFile, columns: usize) -> Result<()> {
    if columns > MAX_COLUMNS {
        return Err(file.make_error(TableError::TooManyColumns { count: columns, limit: MAX_COLUMNS }));
    }
    Ok(())
}

/// Visits a row of a binary format.
fn visit_numbers(table: &Table, line: u64, numbers: &[f64], visit: Visit) -> Result<()> {
    if let Some(position) = numbers.iter().position(|number| number.is_infinite()) {
        return Err(table.make_cell_error(line, position, TableError::InfiniteValue));
    }
    visit(&Row { table, line, cells: Cells::Numbers(numbers) })
}

pub(super) struct Row<'a> {
    table: &'a Table,
    pub line: u64,
    cells: Cells<'a>,
}

enum Cells<'a> {
    Text(&'a csv::StringRecord, NumberFormat),
    Plain(plain_rows::PlainRow<'a>),
    Arff(&'a arff::Instance),
    Numbers(&'a [f64]),
    /// Numbers, and then the label as it is spelled.
    Labeled(&'a [f64], &'a str),
}

impl Row<'_> {
    #[inline]
    pub fn get_cell(&self, position: usize) -> Cell {
        match self.cells {
            Cells::Text(_, format) => format.parse_cell(self.get_text(position)),
            Cells::Plain(row) => Cell::from_number(row.numbers[self.table.columns[position].field]),
            Cells::Arff(instance) => instance.get_cell(&self.table.columns[position]),
            Cells::Numbers(numbers) => Cell::from_number(numbers[position]),
            Cells::Labeled(numbers, label) => numbers
                .get(position)
                .map_or_else(|| Cell::parse(label, DecimalMark::Point), |&number| Cell::from_number(number)),
        }
    }

    /// Replaces `numbers` by the cells in a prefix of `fields` that holds only numbers. The prefix may be empty.
    #[inline]
    pub fn copy_leading_numbers(&self, fields: &[usize], numbers: &mut Vec<f64>) {
        numbers.clear();
        if let Cells::Plain(plain_rows::PlainRow { numbers: cells, .. }) | Cells::Numbers(cells) = self.cells
        {
            numbers.extend(fields.iter().map(|&field| cells[field]));
            numbers.truncate(numbers.iter().take_while(|number| number.is_finite()).count());
        }
    }

    /// A cell's text, which is empty where the file holds a bare number.
    #[inline]
    pub fn get_text(&self, position: usize) -> &str {
        match self.cells {
            Cells::Text(record, _) => records::trim_cell(&record[self.table.columns[position].field]),
            Cells::Plain(row) => row.get_text(self.table.columns[position].field),
            Cells::Arff(instance) => instance.get_text(position),
            Cells::Labeled(numbers, label) if position == numbers.len() => label,
            _ => "",
        }
    }

    /// A cell's text, or its number formatted in decimal.
    pub fn get_spelling(&self, position: usize) -> Cow<'_, str> {
        match self.cells {
            Cells::Numbers(numbers) | Cells::Labeled(numbers, _) if position < numbers.len() => {
                numbers[position].to_string().into()
            }
            _ => self.get_text(position).into(),
        }
    }

    pub fn make_error(&self, position: usize, kind: ColumnError) -> Error {
        self.table.make_cell_error(self.line, position, kind)
    }
}
