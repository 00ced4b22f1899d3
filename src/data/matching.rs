//! Finds a schema's columns in a file.

use std::collections::{HashMap, HashSet};

use super::cell::Cell;
use super::column::Column;
use super::levels::Levels;
use super::table::Table;
use super::{Schema, Task};
use crate::Result;
use crate::support::error::ColumnError;
use crate::support::text::{format_names, quote_text};

pub(super) struct Matching {
    /// The position of each input column, and then of each target if present. A sparse file may omit a column of zeros.
    pub positions: Vec<Option<usize>>,
    /// The position of the `--group` column, if the file has it.
    pub group: Option<usize>,
    pub notes: Vec<String>,
}

impl Matching {
    /// For a training or test file, which must have its targets unless they are anomaly labels. The columns in
    /// `reported` get no note.
    pub fn with_targets(table: &Table, schema: &Schema, reported: &[usize]) -> Result<Self> {
        let positions = locate_columns(table, schema, true)?;
        if positions.len() == schema.0.input_columns.len() && schema.task() != Task::Anomaly {
            return Err(table.make_error(ColumnError::AbsentTargets { names: schema.list_target_names() }));
        }
        Ok(Self::new(table, schema, positions, reported))
    }

    /// For a file to predict on, which needs its target columns only if they are inputs too.
    pub fn for_prediction(table: &Table, schema: &Schema) -> Result<Self> {
        if schema.window().target_lags > 0 {
            return Self::with_targets(table, schema, &[]);
        }
        Ok(Self::new(table, schema, locate_columns(table, schema, false)?, &[]))
    }

    fn new(table: &Table, schema: &Schema, positions: Vec<Option<usize>>, reported: &[usize]) -> Self {
        let mut notes = Vec::new();
        let group = schema.0.group.as_ref().and_then(|group| {
            let position = locate_group(table, schema, group, &positions);
            if position.is_none() {
                notes.push(format!("no column {}, so the rows are one group", quote_text(&group.name)));
            }
            position
        });
        let used: HashSet<_> = positions.iter().flatten().chain(reported).chain(&group).collect();
        let columns = table.columns.iter().enumerate();
        let unused: Vec<_> = columns
            .filter(|(position, _)| !used.contains(position))
            .map(|(_, column)| &column.name)
            .collect();
        if !unused.is_empty() {
            notes.push(format!("ignored {}", format_names(unused)));
        }
        Self { positions, group, notes }
    }
}

/// The position of the `--group` column, given those of the inputs and targets.
fn locate_group(
    table: &Table,
    schema: &Schema,
    group: &Column,
    positions: &[Option<usize>],
) -> Option<usize> {
    let fields = &schema.0;
    let targets = || fields.target_columns.iter().map(|target| target.position);
    if let Some(index) = targets().position(|position| position == group.position) {
        return *positions.get(fields.input_columns.len() + index)?;
    }
    if is_matched_by_name(table, schema) {
        return table.columns.iter().position(|column| column.name.eq_ignore_ascii_case(&group.name));
    }
    let has_targets = positions.len() > fields.input_columns.len();
    let absent_targets: Vec<_> = targets().filter(|_| !has_targets).collect();
    let shift = absent_targets.iter().filter(|&&position| position < group.position).count();
    (table.columns.len() + absent_targets.len() == fields.width).then(|| group.position - shift)
}

fn is_matched_by_name(table: &Table, schema: &Schema) -> bool {
    (table.named && schema.0.named) || table.is_sparse()
}

fn locate_columns(table: &Table, schema: &Schema, needs_targets: bool) -> Result<Vec<Option<usize>>> {
    if is_matched_by_name(table, schema) {
        locate_by_name(table, schema)
    } else {
        locate_by_position(table, schema, needs_targets)
    }
}

fn locate_by_name(table: &Table, schema: &Schema) -> Result<Vec<Option<usize>>> {
    let (inputs, targets) = (&schema.0.input_columns, &schema.0.target_columns);
    let expected_names: HashSet<_> =
        inputs.iter().chain(targets).map(|column| column.name.as_str()).collect();
    let names = table.columns.iter().map(|column| column.name.as_str()).zip(0..);
    let exact: HashMap<_, usize> = names.clone().collect();
    let caseless: HashMap<_, usize> = names
        .filter(|(name, _)| !expected_names.contains(name))
        .map(|(name, position)| (name.to_lowercase(), position))
        .collect();
    let find = |column: &Column| {
        exact.get(column.name.as_str()).or_else(|| caseless.get(&column.name.to_lowercase())).copied()
    };
    let omitted = |column: &Column| table.is_sparse() && column.name.parse::<u64>().is_ok();

    let has_targets = targets.iter().any(|target| find(target).is_some());
    let columns = inputs.iter().chain(targets.iter().filter(|_| has_targets));
    let absent: Vec<_> =
        columns.clone().filter(|column| find(column).is_none() && !omitted(column)).collect();
    if absent.is_empty() {
        return Ok(columns.map(find).collect());
    }
    Err(table.make_error(ColumnError::AbsentColumns {
        absent: absent.iter().map(|column| column.name.clone()).collect(),
        present: table.list_names(),
    }))
}

/// A positional layout of a file: the position of each input column, and then of any targets.
struct ColumnLayout {
    width: usize,
    positions: Vec<usize>,
}

/// The training file's columns with and without its ignored columns, and with and without its targets.
fn list_layouts(schema: &Schema) -> [ColumnLayout; 4] {
    let (inputs, targets) = (&schema.0.input_columns, &schema.0.target_columns);
    let used: Vec<_> = inputs.iter().chain(targets).map(|column| column.position).collect();
    let (input_positions, target_positions) = used.split_at(inputs.len());
    let ignored: Vec<_> = (0..schema.0.width).filter(|position| !used.contains(position)).collect();
    let create_layout = |present: &[usize], absent: &[usize]| {
        let shift = |&position: &usize| position - absent.iter().filter(|&&other| other < position).count();
        ColumnLayout { width: schema.0.width - absent.len(), positions: present.iter().map(shift).collect() }
    };
    [
        create_layout(&used, &[]),
        create_layout(input_positions, target_positions),
        create_layout(&used, &ignored),
        create_layout(input_positions, &[&ignored, target_positions].concat()),
    ]
}

/// Whether the column at `position` holds only the schema's classes. Always true for regression.
fn can_be_target(table: &Table, schema: &Schema, position: usize) -> Result<bool> {
    let (classes, mut has_only_classes) = (Levels::from_names(schema.classes()), true);
    if !schema.classes().is_empty() {
        table.for_each_row(&mut |row| {
            let cell = row.get_cell(position);
            has_only_classes &= cell == Cell::Missing || classes.find(cell, row.get_text(position)).is_some();
            Ok(())
        })?;
    }
    Ok(has_only_classes)
}

fn locate_by_position(table: &Table, schema: &Schema, needs_targets: bool) -> Result<Vec<Option<usize>>> {
    let (input_count, found) = (schema.0.input_columns.len(), table.columns.len());
    let [all, without_targets, without_ignored, inputs_only] = list_layouts(schema);
    let (width, unlabeled_width) = (all.width, without_targets.width);
    let has_target_columns = !schema.0.target_columns.is_empty();
    let chosen = if has_target_columns && found == without_ignored.width && found == without_targets.width {
        let has_same_inputs = without_ignored.positions[..input_count] == without_targets.positions;
        let has_targets = can_be_target(table, schema, without_ignored.positions[input_count])?;
        if has_targets && !has_same_inputs {
            return Err(table.make_error(ColumnError::AmbiguousColumns {
                column_count: found,
                training_count: width,
                has_stored_names: schema.0.named,
            }));
        }
        // For regression nothing shows that the extra column is the target, so it is scored only where one is required.
        let is_labeled = has_targets && (needs_targets || !schema.classes().is_empty());
        Some(if is_labeled { without_ignored } else { without_targets })
    } else {
        [all, without_targets, without_ignored, inputs_only].into_iter().find(|layout| layout.width == found)
    };
    chosen.map(|layout| layout.positions.into_iter().map(Some).collect()).ok_or_else(|| {
        table.make_error(ColumnError::ColumnCountMismatch {
            column_count: found,
            training_count: width,
            unlabeled_count: unlabeled_width,
        })
    })
}
