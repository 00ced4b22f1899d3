//! Predictions as text.

use crate::data::{Schema, Targets, Task};

/// One CSV line for each row: the class as the data spells it, the values with every digit, or `SCORE,FLAG`.
///
/// Each entry of `skipped`, in ascending order, inserts an empty line after that many rows.
pub fn format_predictions(schema: &Schema, predicted: &Targets, skipped: &[usize]) -> Vec<u8> {
    let mut lines = Vec::new();
    let mut first_row = 0;
    for &end_row in skipped {
        write_rows(&mut lines, schema, predicted, first_row, end_row - first_row);
        lines.push(b'\n');
        first_row = end_row;
    }
    write_rows(&mut lines, schema, predicted, first_row, usize::MAX);
    lines
}

fn write_rows(
    lines: &mut Vec<u8>,
    schema: &Schema,
    predicted: &Targets,
    first_row: usize,
    max_row_count: usize,
) {
    let mut writer = csv::Writer::from_writer(lines);
    let written = match predicted {
        Targets::Classes(classes) => classes[first_row..]
            .iter()
            .take(max_row_count)
            .try_for_each(|&class| writer.write_record([&schema.classes()[class as usize]])),
        Targets::Values(values) if schema.task() == Task::Anomaly => {
            let rows = values.as_chunks().0.iter().skip(first_row);
            rows.take(max_row_count).try_for_each(|&[score, flag]| writer.serialize((score, flag as u8)))
        }
        Targets::Values(values) => {
            let rows = values.chunks(schema.count_outputs()).skip(first_row);
            rows.take(max_row_count).try_for_each(|row| writer.serialize(row))
        }
        Targets::Absent => Ok(()),
    };
    written.and_then(|()| Ok(writer.flush()?)).expect("rows of one length can be written to memory");
}
