//! Turns the rows of a table into numbers, according to a schema.

use super::cell::{Cell, diagnose_non_numeric};
use super::groups::GroupTracker;
use super::levels::Levels;
use super::matching::Matching;
use super::missing::{MissingMarkers, keeps_row, make_missing_cell_error};
use super::stored_schema::add_mismatch_remedy;
use super::table::{Row, RowSpill, Table};
use super::{MissingPolicy, Schema, Task};
use crate::Result;
use crate::support::error::ColumnError;
use crate::support::text::{format_count, quote_text};

/// The number of cells with a level that training never saw, and the first of them.
#[derive(Default)]
struct UnseenValueCount {
    count: usize,
    first: String,
}

impl UnseenValueCount {
    fn add(&mut self, row: &Row, position: usize) {
        if self.count == 0 {
            self.first = row.get_spelling(position).into_owned();
        }
        self.count += 1;
    }
}

#[derive(Default)]
struct EncodingStats {
    kept: usize,
    dropped: usize,
    filled: usize,
    unlabeled: usize,
    new_categories: UnseenValueCount,
    new_classes: UnseenValueCount,
}

impl EncodingStats {
    fn format_notes(&self, is_series: bool) -> impl Iterator<Item = String> {
        let unlabeled_effect = if is_series { "and only predicted" } else { "so nothing is scored" };
        let (categories, classes) = (&self.new_categories, &self.new_classes);
        let unseen = |UnseenValueCount { first, .. }: &UnseenValueCount| {
            format!("that training never saw, such as {}", quote_text(first))
        };
        [
            (self.dropped, "row", "dropped for a missing cell".to_owned()),
            (self.unlabeled, "row", format!("without a target, {unlabeled_effect}")),
            (self.filled, "missing cell", "filled with the training mean".to_owned()),
            (categories.count, "cell", format!("with a category {}, coded as all zeros", unseen(categories))),
            (classes.count, "row", format!("of a class {}, counted as wrong", unseen(classes))),
        ]
        .into_iter()
        .filter(|(count, ..)| *count > 0)
        .map(|(count, noun, rest)| format!("{} {rest}", format_count(count, noun)))
    }
}

enum Coding {
    Number,
    OneHot(Levels),
    Class(Levels),
    AnomalyLabel,
}

pub(super) struct Encoder {
    pub table: Table,
    matching: Matching,
    /// One for each of the matching's positions.
    codings: Vec<Coding>,
    input_columns: usize,
    /// The number of values in an encoded row.
    row_width: usize,
    missing: Option<MissingPolicy>,
    markers: MissingMarkers,
    /// Whether a class that the schema lacks is an error. A test row with one counts as wrong.
    rejects_unseen_classes: bool,
    /// Whether each row ends with its group flag and line number.
    is_series: bool,
    keeps_unlabeled_rows: bool,
    spill: RowSpill,
}

impl Encoder {
    pub fn new(table: Table, schema: &Schema, matching: Matching, missing: Option<MissingPolicy>) -> Self {
        let inputs = schema.0.input_columns.iter().map(|column| match column.categories.as_slice() {
            [] => Coding::Number,
            categories => Coding::OneHot(Levels::from_names(categories)),
        });
        let targets = schema.0.target_columns.iter().map(|_| match schema.task() {
            Task::Anomaly => Coding::AnomalyLabel,
            Task::Classify => Coding::Class(Levels::from_names(schema.classes())),
            Task::Regress => Coding::Number,
        });
        let codings = inputs.chain(targets).take(matching.positions.len()).collect();
        let (input_columns, markers) =
            (schema.0.input_columns.len(), MissingMarkers::new(&schema.0.missing_values));
        let row_width = schema.count_row_values();
        Self {
            table,
            matching,
            codings,
            input_columns,
            row_width,
            missing,
            markers,
            rejects_unseen_classes: false,
            is_series: false,
            keeps_unlabeled_rows: false,
            spill: RowSpill::default(),
        }
    }

    /// This encoder, for a time series if `is_series`.
    pub fn with_series(self, is_series: bool, keeps_unlabeled_rows: bool) -> Self {
        Self { is_series, keeps_unlabeled_rows, ..self }
    }

    /// This encoder, for a file to train on.
    pub fn reject_unseen_classes(self) -> Self {
        Self { rejects_unseen_classes: true, ..self }
    }

    pub fn has_targets(&self) -> bool {
        self.codings.len() > self.input_columns
    }

    /// Visits each row as its inputs and then its targets, with NaN for an input to fill or an absent target,
    /// and a row that is empty or dropped as `None`. Returns notes for the user.
    pub fn for_each_row(&self, visit: &mut dyn FnMut(Option<&[f64]>) -> Result<()>) -> Result<Vec<String>> {
        self.spill.for_each_row(&self.table, |visit| self.encode_rows(visit), visit)
    }

    fn encode_rows(&self, visit: &mut dyn FnMut(Option<&[f64]>) -> Result<()>) -> Result<Vec<String>> {
        let positions = &self.matching.positions;
        let mut cells = vec![Cell::Number(0.0); positions.len()];
        let mut numbers = Vec::new();
        let (mut stats, mut groups) = (EncodingStats::default(), GroupTracker::default());
        let required_count = if self.keeps_unlabeled_rows { self.input_columns } else { cells.len() };
        let inputs = self.codings.iter().zip(&positions[..self.input_columns]);
        let numeric_positions =
            inputs.map_while(|(coding, &position)| position.filter(|_| matches!(coding, Coding::Number)));
        let numeric_fields = self.markers.list_unmarked_fields(&self.table, numeric_positions);
        let mut notes = self.table.for_each_row_or_empty(&mut |row| {
            let Some(row) = row else { return visit(None) };
            row.copy_leading_numbers(&numeric_fields, &mut numbers);
            let first = numbers.len();
            for (cell, position) in cells[first..].iter_mut().zip(&positions[first..]) {
                if let Some(position) = *position {
                    *cell = self.markers.read_cell(row, position);
                }
            }
            let position = |index: usize| positions[index].unwrap_or_default();
            let is_kept = keeps_row(&cells[first..required_count], self.input_columns - first, self.missing);
            if !is_kept.map_err(|index| make_missing_cell_error(row, position(first + index)))? {
                stats.dropped += 1;
                return visit(None);
            }
            stats.kept += 1;
            let is_unlabeled = cells[required_count..].contains(&Cell::Missing);
            stats.unlabeled += usize::from(is_unlabeled);
            let present_cells = if is_unlabeled { &cells[..required_count] } else { &cells };
            for (index, (coding, &cell)) in self.codings.iter().zip(present_cells).enumerate().skip(first) {
                encode_cell(coding, cell, row, position(index), &mut numbers, &mut stats)?;
            }
            if self.rejects_unseen_classes && stats.new_classes.count > 0 {
                let kind = ColumnError::UnknownClass { name: stats.new_classes.first.clone() };
                return Err(add_mismatch_remedy(row.make_error(position(self.input_columns), kind)));
            }
            numbers.resize(self.row_width, f64::NAN);
            if self.is_series {
                let starts_group =
                    self.matching.group.is_some_and(|position| groups.starts_group(row, position));
                numbers.extend([f64::from(starts_group), row.line as f64]);
            }
            visit(Some(&numbers))
        })?;
        self.table.check_row_counts(stats.kept + stats.dropped, stats.kept)?;
        notes.extend(self.matching.notes.iter().cloned().chain(stats.format_notes(self.is_series)));
        Ok(notes.iter().map(|note| format!("{}: {note}", self.table.display_path())).collect())
    }
}

#[inline]
fn encode_cell(
    coding: &Coding,
    cell: Cell,
    row: &Row,
    position: usize,
    out: &mut Vec<f64>,
    stats: &mut EncodingStats,
) -> Result<()> {
    match (coding, cell) {
        (Coding::Number, Cell::Number(number)) => out.push(number),
        (Coding::Number, Cell::Text) => {
            return Err(row.make_error(
                position,
                ColumnError::NonNumeric { cell: diagnose_non_numeric(&row.get_spelling(position)) },
            ));
        }
        (Coding::AnomalyLabel, _) => out.push(f64::from(is_anomaly(cell, row, position)?)),
        (_, Cell::Missing) => {
            let width = if let Coding::OneHot(levels) = coding { levels.names().len() } else { 1 };
            out.extend(std::iter::repeat_n(f64::NAN, width));
            stats.filled += 1;
        }
        (Coding::OneHot(levels), _) => {
            let level = find_level(levels, cell, row, position, &mut stats.new_categories)?;
            out.extend((0..levels.names().len()).map(|index| f64::from(index == level)));
        }
        (Coding::Class(levels), _) => {
            out.push(find_level(levels, cell, row, position, &mut stats.new_classes)? as f64)
        }
    }
    Ok(())
}

/// Reads an anomaly label.
pub(super) fn is_anomaly(cell: Cell, row: &Row, position: usize) -> Result<bool> {
    match cell {
        Cell::Number(0.0) => Ok(false),
        Cell::Number(1.0) => Ok(true),
        _ => {
            let text = row.get_spelling(position).into_owned();
            Err(row.make_error(position, ColumnError::InvalidAnomalyLabel { text }))
        }
    }
}

/// The index of a cell's level, or one past the end for a new one.
fn find_level(
    levels: &Levels,
    cell: Cell,
    row: &Row,
    position: usize,
    unseen: &mut UnseenValueCount,
) -> Result<usize> {
    let text = row.get_text(position);
    if let Some(level) = levels.find(cell, text) {
        return Ok(level);
    }

    if let Some(known) = levels.find_similar(text).filter(|_| cell == Cell::Text) {
        return Err(row.make_error(
            position,
            ColumnError::MisspelledLevel { text: text.to_owned(), expected: known.to_owned() },
        ));
    }
    unseen.add(row, position);
    Ok(levels.names().len())
}
