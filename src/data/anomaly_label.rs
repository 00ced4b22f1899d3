//! The optional label of `--task anomaly`, which the training file may lack.

use super::column::Column;
use super::table::Table;
use super::{DataOptions, Schema};
use crate::Result;
use crate::support::error::ColumnError;
use crate::support::text::quote_text;

/// The label of a normal row and of an anomaly.
pub(super) const ANOMALY_CLASSES: [&str; 2] = ["0", "1"];

/// A label that is not in the training file.
pub(super) struct AbsentLabel {
    name: String,
    /// Its index in a file that has it.
    position: usize,
}

impl AbsentLabel {
    /// Returns the label of `options`, unless there is none or `table` has it.
    pub fn find(table: &Table, options: &DataOptions) -> Result<Option<Self>> {
        let selector = match options.label.as_slice() {
            [] => return Ok(None),
            [selector] => selector.trim(),
            _ => return Err(table.make_error(ColumnError::MultipleAnomalyLabels)),
        };
        let (width, number) = (table.columns.len(), selector.parse::<usize>().ok());
        let selected = table.select_columns("--label", &options.label);
        if selected.is_ok() && number.is_none() {
            return Ok(None);
        }
        let Some(test_path) = &options.test else {
            if selected.is_ok() || number.is_some_and(|number| number != width + 1) {
                return selected.map(|_| None);
            }
            let name = number.map_or(selector.to_owned(), |number| format!("column {number}"));
            return Ok(Some(Self { name, position: width }));
        };
        let test = Table::open(test_path, options.test_labels.as_deref(), options)?;
        // A number counts the columns of the test file if that file has one more.
        if selected.is_ok() && test.columns.len() != width + 1 {
            return Ok(None);
        }
        let position = test.select_columns("--label", &options.label)?[0];
        let name = test.columns[position].name.clone();
        if table.named && test.named && table.columns.iter().any(|column| column.name == name) {
            return selected.map(|_| None);
        }
        Ok(Some(Self { name, position: position.min(width) }))
    }

    /// Inserts the label into the columns of `schema`, and returns a note for the user.
    pub fn insert_into(self, schema: &mut Schema) -> String {
        let fields = &mut schema.0;
        for column in fields
            .input_columns
            .iter_mut()
            .chain(&mut fields.group)
            .filter(|column| column.position >= self.position)
        {
            column.position += 1;
        }
        fields.width += 1;
        let note = format!("--data has no column {}, so all of its rows are normal", quote_text(&self.name));
        fields.target_columns.push(Column::new(self.name, self.position));
        note
    }
}
