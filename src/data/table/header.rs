//! Distinguishes titles from the header, and the header from data.

use std::collections::HashSet;

use super::body::{Body, is_numeric_field};
use super::file::DataFile;
use super::sample::{Sample, SampleRow};
use crate::Result;
use crate::data::cell::{Cell, diagnose_non_numeric};
use crate::data::target_names::is_target_name;
use crate::data::{DataOptions, Schema, Separator};
use crate::support::error::TableError;

/// Fewer rows give no range to compare a first row of numbers with.
const MIN_COMPARISON_ROWS: usize = 5;

/// The index of the table's first row in the sample, and whether that row is a header.
pub(super) fn locate_table(
    file: &DataFile,
    sample: &Sample,
    body: &Body,
    options: &DataOptions,
    schema: Option<&Schema>,
) -> Result<(usize, bool)> {
    let may_have_titles = options.skip_lines.is_none();
    if options.header != Some(false) {
        let candidates = &sample.rows[..=if may_have_titles { body.start_index } else { 0 }];
        let stored_index =
            schema.and_then(|schema| candidates.iter().rposition(|row| has_stored_names(row, schema)));
        if let Some(index) = stored_index.or_else(|| body.find_header().filter(|_| may_have_titles)) {
            return Ok((index, true));
        }
    }
    let width = sample.measure_width(0);
    let index = if may_have_titles { count_titles(sample, width) } else { 0 };
    Ok((index, options.header.map_or_else(|| has_header(file, &sample.rows[index..], width), Ok)?))
}

fn has_stored_names(row: &SampleRow, schema: &Schema) -> bool {
    let cells: HashSet<_> = row.cells.iter().map(|cell| cell.to_lowercase()).collect();
    let fields = &schema.0;
    // A series of targets alone has no input column.
    let columns =
        if fields.input_columns.is_empty() { &fields.target_columns } else { &fields.input_columns };
    fields.named && columns.iter().all(|column| cells.contains(&column.name.to_lowercase()))
}

/// How many of the sample's rows stand above a table of `width` columns.
fn count_titles(sample: &Sample, width: usize) -> usize {
    let rows = &sample.rows;
    let max_filled =
        sample.iter_regular_rows(0).map(|row| row.iter_nonempty_cells().count()).max().unwrap_or(0);
    let is_full =
        |row: &SampleRow| row.measure_extent() == width && 2 * row.iter_nonempty_cells().count() > max_filled;
    let is_data = |row: &SampleRow| row.count_numbers() > 1 || !row.starts_with_text();
    let first_index = rows.iter().position(|row| is_full(row) || is_data(row)).unwrap_or(0);
    // Between spaces, a title may have as many words as the table has columns.
    if sample.separator == Separator::Space
        && let Some(data_index) = rows.iter().position(|row| is_full(row) && is_data(row))
        && data_index > first_index + 1
        && is_full(&rows[data_index - 1])
        && rows[first_index..data_index].iter().all(|row| !is_data(row))
        && rows[data_index - 1].count_numbers() == 0
    {
        return data_index - 1;
    }
    first_index
}

/// Whether the first of the table's rows names its columns.
fn has_header(file: &DataFile, rows: &[SampleRow], width: usize) -> Result<bool> {
    let first = &rows[0];
    let below = exclude_copies(&rows[1..], first);
    if below.is_empty() {
        return Ok(first.count_numbers() == 0 && rows.len() == 1);
    }
    // Copies of a row of text are repeated headers, and copies of any other row may be data.
    let voting_rows = if first.count_numbers() == 0 { below.clone() } else { rows[1..].iter().collect() };
    let is_numeric = |field: usize| is_numeric_field(voting_rows.iter().copied(), field);
    let text_fields: Vec<_> = (0..width).filter(|&field| first.get_cell(field) == Cell::Text).collect();
    let recurs = |field: usize| below.iter().any(|row| row.get_text(field) == first.get_text(field));
    let has_recurring_text = text_fields.iter().any(|&field| recurs(field));
    let text_above_numbers = text_fields.iter().copied().find(|&field| is_numeric(field));
    if first.count_numbers() == 0 {
        let is_all_text = !(0..width).any(is_numeric);
        return Ok(
            text_above_numbers.is_some() || (is_all_text && !text_fields.is_empty() && !has_recurring_text)
        );
    }

    // The row holds numbers, but columns can be named 0, 1, 2 or by year or wavelength.
    let is_target = |&field: &usize| is_target_name(first.get_text(field)) && !recurs(field);

    match text_above_numbers {
        _ if text_fields.iter().any(is_target) => Ok(true),
        Some(field) => {
            let cell = diagnose_non_numeric(first.get_text(field));
            Err(file.make_field_error(first.line, field, TableError::MixedFirstRow { cell }))
        }
        None if !has_recurring_text && resembles_numeric_header(first, &below) => {
            Err(file.make_line_error(first.line, TableError::AmbiguousNumericHeader))
        }
        None => Ok(false),
    }
}

fn exclude_copies<'a>(rows: &'a [SampleRow], original: &SampleRow) -> Vec<&'a SampleRow> {
    rows.iter().filter(|row| row.cells != original.cells).collect()
}

/// The fields of a row that hold numbers, and those numbers.
fn parse_numbers(row: &SampleRow) -> (Vec<usize>, Vec<f64>) {
    (0..row.cells.len()).filter_map(|field| Some((field, row.get_cell(field).as_number()?))).unzip()
}

/// Whether `value` is farther from the values of `field` than their range.
fn is_outlier(value: f64, field: usize, rows: &[&SampleRow]) -> bool {
    let values = rows.iter().filter_map(|row| row.get_cell(field).as_number());
    let (min, max) =
        values.fold((f64::INFINITY, f64::NEG_INFINITY), |(min, max), x| (min.min(x), max.max(x)));
    min < max && (value < 2.0 * min - max || value > 2.0 * max - min)
}

fn is_arithmetic_progression(values: &[f64]) -> bool {
    values.array_windows().all(|[a, b, c]| a != b && ((c - b) - (b - a)).abs() <= 1e-6 * (b - a).abs())
}

/// Whether the numbers of `first` are distinct, and unlike the rows below in size, form or order.
fn resembles_numeric_header(first: &SampleRow, below: &[&SampleRow]) -> bool {
    let (fields, values) = parse_numbers(first);
    if values.len() >= 3
        && fields.iter().enumerate().all(|(index, &field)| first.get_text(field) == index.to_string())
    {
        return true;
    }
    let distinct_count = values.iter().map(|value| value.to_bits()).collect::<HashSet<_>>().len();
    if below.len() < MIN_COMPARISON_ROWS || distinct_count < values.len().max(2) {
        return false;
    }
    let has_fraction = |row: &SampleRow, field: usize| row.get_text(field).contains(['.', ',']);
    let is_only_integer = |field: usize| {
        !has_fraction(first, field)
            && 4 * below.iter().filter(|row| has_fraction(row, field)).count() > 3 * below.len()
    };
    let is_sorted = values.len() >= 3 && (values.is_sorted() || values.iter().rev().is_sorted());
    let is_atypical = |&(&field, &value): &(&usize, &f64)| {
        is_outlier(value, field, below) || (is_sorted && is_only_integer(field))
    };
    let atypical_count = fields.iter().zip(&values).filter(is_atypical).count();
    // Three small integers are evenly spaced by chance, unlike three years or wavelengths.
    let is_only_progression = (values.len() > 3 || (values.len() == 3 && values[0] >= 100.0))
        && is_arithmetic_progression(&values)
        && !below.iter().any(|row| is_arithmetic_progression(&parse_numbers(row).1));
    is_only_progression || (atypical_count >= 2 && 2 * atypical_count >= values.len())
}

/// Whether a row equal to `header` could be data, as `0,1,2` is among small integers.
pub(super) fn may_equal_data(header: &SampleRow, data: &[SampleRow]) -> bool {
    let (fields, values) = parse_numbers(header);
    let data = exclude_copies(data, header);
    fields.len() == header.iter_nonempty_cells().count()
        && !fields.iter().zip(values).any(|(&field, value)| is_outlier(value, field, &data))
}

/// The names in a comment just above the data, which is where `numpy.savetxt` puts its header.
pub(super) fn find_commented_header(sample: &Sample, data_line: u64, width: usize) -> Option<SampleRow> {
    let comment = sample.comments.iter().find(|comment| comment.line + 1 == data_line)?;
    let mut cells = comment.cells.clone();
    cells[0] = cells[0].trim_start_matches(['#', ' ']).to_owned();
    cells.retain(|cell| !cell.is_empty());
    let header = SampleRow { line: comment.line, cells };
    (width > 1 && header.cells.len() == width && header.count_numbers() == 0).then_some(header)
}
