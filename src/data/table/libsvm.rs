//! LIBSVM's sparse text: a label, then `index:value` pairs.

use csv::StringRecord;

use super::file::DataFile;
use super::records::Records;
use super::{Cells, Column, Format, Row, Table, Visit};
use crate::Result;
use crate::data::{MAX_INPUTS, Schema};
use crate::support::error::TableError;

/// Rows of zeros have no pairs, so the first line alone may not show the format.
const DETECTION_LINE_COUNT: usize = 32;

pub(super) struct Layout {
    /// 1 as LIBSVM writes it, or 0 as scikit-learn does.
    first_index: usize,
}

/// A line's label, which is empty if there is none, and its pairs.
fn split_line(record: &StringRecord) -> (&str, impl Iterator<Item = &str>) {
    let text = record.as_slice().split('#').next().unwrap_or_default();
    let mut tokens = text.split_ascii_whitespace().filter(|token| !token.starts_with("qid:")).peekable();
    (tokens.next_if(|token| !token.contains(':')).unwrap_or_default(), tokens)
}

fn parse_pair(pair: &str) -> Option<(usize, f64)> {
    let (index, value) = pair.split_once(':')?;
    let is_integer = !index.is_empty() && index.bytes().all(|byte| byte.is_ascii_digit());
    is_integer.then_some((index.parse().unwrap_or(usize::MAX), value.parse().ok()?))
}

pub(super) fn is_libsvm(file: &DataFile) -> Result<bool> {
    let mut lines = Records::from_lines(file, b'#');
    let mut record = StringRecord::new();
    for _ in 0..DETECTION_LINE_COUNT {
        if lines.read_nonempty(&mut record)?.is_none() {
            break;
        }
        let (label, pairs) = split_line(&record);
        let (valid, invalid): (Vec<_>, Vec<_>) = pairs.partition(|pair| parse_pair(pair).is_some());
        if label.contains([',', ';']) || invalid.iter().any(|token| !token.contains(':')) {
            break;
        } else if !valid.is_empty() {
            return Ok(true);
        }
    }
    Ok(false)
}

fn for_each_line(
    file: &DataFile,
    mut visit: impl FnMut(u64, &str, &[(usize, f64)]) -> Result<()>,
) -> Result<()> {
    let mut lines = Records::from_lines(file, b'#');
    let mut record = StringRecord::new();
    let mut entries = Vec::new();
    while let Some(line) = lines.read_nonempty(&mut record)? {
        let (label, pairs) = split_line(&record);
        entries.clear();
        for pair in pairs {
            let Some((index, value)) = parse_pair(pair) else {
                return Err(file.make_line_error(line, TableError::LibsvmInvalidPair { pair: pair.into() }));
            };
            if index > MAX_INPUTS {
                let kind = TableError::LibsvmIndexTooLarge { pair: pair.into(), limit: MAX_INPUTS };
                return Err(file.make_line_error(line, kind));
            } else if value.is_infinite() {
                return Err(file.make_line_error(line, TableError::LibsvmInfiniteValue { pair: pair.into() }));
            }
            entries.push((index, value));
        }
        entries.sort_unstable_by_key(|&(index, _)| index);
        if let Some(&[(index, _), _]) = entries.array_windows().find(|[a, b]| a.0 == b.0) {
            return Err(file.make_line_error(line, TableError::LibsvmDuplicateIndex { index }));
        } else if label.contains(',') {
            return Err(file.make_line_error(line, TableError::LibsvmMultipleLabels { label: label.into() }));
        } else if !label.is_empty() || !entries.is_empty() {
            visit(line, label, &entries)?;
        }
    }
    Ok(())
}

/// Columns are named by their indices, and the label comes last.
pub(super) fn open_table(file: DataFile, schema: Option<&Schema>) -> Result<Table> {
    let (mut first_index, mut last_index) = (1, 0);
    for_each_line(&file, |_, _, entries| {
        for &(index, _) in entries {
            (first_index, last_index) = (first_index.min(index), last_index.max(index));
        }
        Ok(())
    })?;
    if let Some(schema) = schema {
        check_index_base(&file, first_index, last_index, schema)?;
    }
    let names = (first_index..=last_index).map(|index| index.to_string()).chain(["target".to_owned()]);
    let columns = names.enumerate().map(|(field, name)| Column::new(Some(&name), field)).collect();
    Ok(Table::new(file, Format::Libsvm(Layout { first_index }), columns, true))
}

/// Omitted columns count as zeros, so indices from another base would shift every column without an error.
fn check_index_base(file: &DataFile, first_index: usize, last_index: usize, schema: &Schema) -> Result<()> {
    let column = schema.0.input_columns.first();
    let stored_base =
        column.and_then(|column| column.name.parse::<usize>().ok()?.checked_sub(column.position));
    let is_shifted = match (stored_base, first_index) {
        (Some(1), 0) => true,
        // The target is the last of the stored columns.
        (Some(0), 1) => last_index + 1 >= schema.0.width,
        _ => false,
    };
    if is_shifted {
        Err(file.make_error(TableError::LibsvmIndexBaseMismatch { base: first_index }))
    } else {
        Ok(())
    }
}

impl Layout {
    pub fn for_each_row(&self, table: &Table, visit: Visit) -> Result<()> {
        let mut numbers = vec![0.0; table.columns.len() - 1];
        for_each_line(&table.file, |line, label, entries| {
            numbers.fill(0.0);
            for &(index, value) in entries {
                // Only a file that has changed holds other indices, and that is reported after the pass.
                if let Some(number) = numbers.get_mut(index.wrapping_sub(self.first_index)) {
                    *number = value;
                }
            }
            visit(&Row { table, line, cells: Cells::Labeled(&numbers, label) })
        })
    }
}
