//! Applies the data options to the schema of a design file.

use super::column::Column;
use super::table::Table;
use super::{DataOptions, Schema, Task};
use crate::support::error::{ColumnError, DataError};
use crate::{Error, Result};

/// Appends the remedy for a file or an option that does not match the stored schema.
pub(super) fn add_mismatch_remedy(error: Error) -> Error {
    DataError::StoredSchemaMismatch(Box::new(error)).into()
}

/// Makes the `--group` column of `options`, if any, that of `schema`. `positions` is as for [`apply_options`].
pub(super) fn apply_group(
    schema: &mut Schema,
    table: &Table,
    positions: &[Option<usize>],
    options: &DataOptions,
) -> Result<()> {
    let Some(position) = table.select_columns("--group", options.group.as_slice())?.pop() else {
        return Ok(());
    };
    let fields = &mut schema.0;
    let group = match positions.iter().position(|&found| found == Some(position)) {
        Some(index) if index < fields.input_columns.len() => {
            return Err(table.make_error(ColumnError::GroupIsInput { column: table.label_column(position) }));
        }
        Some(index) => Column::new(
            table.columns[position].name.clone(),
            fields.target_columns[index - fields.input_columns.len()].position,
        ),
        None => {
            // A column that the training file lacked goes after its others.
            let is_used = |column: &Column| column.position == position;
            let is_new = position >= fields.width
                || fields.input_columns.iter().chain(&fields.target_columns).any(is_used);
            let group = Column::new(
                table.columns[position].name.clone(),
                if is_new { fields.width } else { position },
            );
            fields.width += usize::from(is_new);
            group
        }
    };
    fields.group = Some(group);
    Ok(())
}

/// Checks that the options agree with `stored`, and applies those that may override it. `positions` holds the
/// position in `table` of each stored input column and then of each target.
pub(super) fn apply_options(
    stored: &Schema,
    table: &Table,
    positions: &[Option<usize>],
    options: &DataOptions,
) -> Result<Schema> {
    let fields = &stored.0;
    let input_count = fields.input_columns.len();
    let find_index = |position: usize| positions.iter().position(|&found| found == Some(position));
    let is_input = |index: Option<usize>| index.is_some_and(|index| index < input_count);
    let is_one_hot =
        |index: usize| fields.input_columns.get(index).is_some_and(|column| !column.categories.is_empty());
    let check = |option: &'static str, selectors: &[String], is_allowed: &dyn Fn(Option<usize>) -> bool| {
        let conflict = table
            .select_columns(option, selectors)?
            .into_iter()
            .find(|&position| !is_allowed(find_index(position)));
        conflict.map_or(Ok(()), |position| {
            let (column, targets) = (table.label_column(position), stored.list_target_names());
            Err(add_mismatch_remedy(table.make_error(ColumnError::RoleMismatch { option, column, targets })))
        })
    };
    let lacks_stored_label = positions.len() == input_count && !fields.target_columns.is_empty();
    if !lacks_stored_label {
        check("--label", &options.label, &|index| index.is_some_and(|index| index >= input_count))?;
    }
    check("--drop", &options.drop, &|index| index.is_none())?;
    check("--keep-column", &options.keep_column, &is_input)?;
    check("--categorical", &options.categorical, &|index| {
        index.is_none_or(|index| is_one_hot(index) || index >= input_count)
    })?;
    if options.task.is_some_and(|task| task != stored.task()) {
        return Err(add_mismatch_remedy(table.make_error(ColumnError::TaskMismatch)));
    }

    let mut schema = stored.with_missing_values(&options.missing_value);
    if let Some(window) = options.window {
        schema = schema.with_window(window);
    }
    apply_group(&mut schema, table, positions, options)?;
    schema.0.split = options.split.or(fields.split);
    for range in &options.range {
        let position = table.select_columns("--range", std::slice::from_ref(&range.column))?[0];
        let is_numeric =
            |&index: &usize| !is_one_hot(index) && (index < input_count || stored.task() == Task::Regress);
        let index = find_index(position)
            .filter(is_numeric)
            .ok_or_else(|| table.make_column_error(position, ColumnError::RangeNotApplicable))?;
        // The range that the schema was made with leaves its scale as it is.
        let mut columns = fields.input_columns.iter().chain(&fields.target_columns);
        if columns.nth(index).is_some_and(|column| column.range != Some(range.limits)) {
            schema.override_range(index, range.limits);
        }
    }
    Ok(schema)
}
