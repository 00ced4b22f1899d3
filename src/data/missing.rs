//! Missing cells: the user's markers, and the policy for the rows that have them.

use super::MissingPolicy;
use super::cell::Cell;
use super::table::{Row, Table};
use crate::support::error::{ColumnError, MissingCell};
use crate::{Error, Result};

/// Reads cells with the markers of `--missing-value` as missing. A numeric marker matches by value.
pub(super) struct MissingMarkers {
    numbers: Vec<f64>,
    texts: Vec<String>,
}

impl MissingMarkers {
    pub fn new(markers: &[String]) -> Self {
        let parse = |marker: &String| match Cell::parse_either(marker.trim()) {
            Cell::Number(number) => Some(number),
            _ => None,
        };
        let texts = markers.iter().map(|marker| marker.trim().to_owned()).collect();
        Self { numbers: markers.iter().filter_map(parse).collect(), texts }
    }

    /// The fields of `positions`, or none if a number in them might be a marker.
    pub fn list_unmarked_fields(&self, table: &Table, positions: impl Iterator<Item = usize>) -> Vec<usize> {
        table.list_fields(positions.filter(|_| self.numbers.is_empty()))
    }

    #[inline]
    pub fn read_cell(&self, row: &Row, position: usize) -> Cell {
        let cell = row.get_cell(position);
        let is_marker = match cell {
            Cell::Number(number) => self.numbers.contains(&number),
            _ => self.texts.iter().any(|text| text.eq_ignore_ascii_case(row.get_text(position))),
        };
        if is_marker { Cell::Missing } else { cell }
    }
}

/// Whether a row is kept, given its `input_count` input cells and then its target cells. Without a policy, the
/// error is the index of the first missing cell.
pub(super) fn keeps_row(
    cells: &[Cell],
    input_count: usize,
    policy: Option<MissingPolicy>,
) -> Result<bool, usize> {
    let Some(first_index) = cells.iter().position(|&cell| cell == Cell::Missing) else { return Ok(true) };
    match policy {
        Some(MissingPolicy::Drop) => Ok(false),
        Some(MissingPolicy::Fill) => Ok(!cells[input_count..].contains(&Cell::Missing)),
        None => Err(first_index),
    }
}

fn classify_missing_cell(row: &Row, position: usize) -> MissingCell {
    match row.get_spelling(position).as_ref() {
        "" => MissingCell::Empty,
        marker => MissingCell::Marked { marker: marker.to_owned() },
    }
}

pub(super) fn make_missing_cell_error(row: &Row, position: usize) -> Error {
    row.make_error(position, ColumnError::MissingCell { cell: classify_missing_cell(row, position) })
}

/// As [`make_missing_cell_error`], but suggests `--drop` if most of the column is missing.
pub(super) fn make_missing_column_error(
    table: &Table,
    markers: &MissingMarkers,
    row: &Row,
    position: usize,
) -> Error {
    let (mut row_count, mut missing_count) = (0, 0);
    let outcome = table.for_each_row(&mut |row| {
        row_count += 1;
        missing_count += usize::from(markers.read_cell(row, position) == Cell::Missing);
        Ok(())
    });
    if outcome.is_err() || 2 * missing_count <= row_count {
        return make_missing_cell_error(row, position);
    }
    let (cell, selector) = (classify_missing_cell(row, position), table.format_selector(position));
    row.make_error(position, ColumnError::MostCellsMissing { cell, missing_count, row_count, selector })
}
