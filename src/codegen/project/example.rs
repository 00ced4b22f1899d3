//! The example program of the output directory.

use askama::Template;

use crate::data::Schema;
use crate::design::{Design, Task};

/// Without data, each column is like the words of a 12-bit converter.
const COLUMN_STATISTICS: (f64, f64) = (2048.0, 400.0);
/// The mean and a deviation that hold every band word.
const BAND_STATISTICS: (f64, f64) = (0.0, 8192.0);
/// A spectrum takes thousands of cycles for each sample, so the example of a stream stays short.
const MAX_STREAM_SAMPLE_COUNT: u32 = 100;

#[derive(Template)]
#[template(
    escape = "none",
    ext = "c",
    source = "{% if is_table %}{% include \"sw/example.c\" %}{% else %}{% include \"sw/stream_example.c\" %}{% endif %}"
)]
struct Example {
    is_table: bool,
    columns: Vec<String>,
    classifies: bool,
    has_target_values: bool,
    raw_inputs: bool,
    /// The arguments of the scale of every table entry, in a core made without data.
    raw_statistics: String,
    has_data: bool,
    leading_row_count: usize,
    stride: usize,
    training_sample_count: u32,
}

pub(super) fn render_example(design: &Design, schema: Option<&Schema>) -> String {
    let (spec, window) = (design.spec(), design.spec().window);
    let has_target_values = spec.task == Task::Regress;
    let statistics = match schema {
        Some(schema) => {
            let columns = schema.get_row_stats().iter().chain(schema.target_stats());
            columns.map(|stats| (stats.mean, stats.deviation)).collect()
        }
        None => vec![COLUMN_STATISTICS; spec.row_inputs + if has_target_values { spec.outputs } else { 0 }],
    };
    let (mean, deviation) = if window.has_spectrum() { BAND_STATISTICS } else { COLUMN_STATISTICS };
    let example = Example {
        is_table: !design.has_window() && !design.is_online() && !design.is_anomaly_detector(),
        columns: statistics.into_iter().map(|(mean, deviation)| format_pair(mean, deviation)).collect(),
        classifies: design.is_classifier(),
        has_target_values,
        raw_inputs: spec.raw_inputs,
        raw_statistics: format!("{mean:?}, {deviation:?}"),
        has_data: schema.is_some(),
        leading_row_count: window.count_leading_rows() + window.horizon,
        stride: window.stride,
        training_sample_count: MAX_STREAM_SAMPLE_COUNT.min(design.get_max_samples() / 4),
    };
    example.to_string()
}

/// A C initializer from which both numbers round-trip exactly.
pub(super) fn format_pair(first: f64, second: f64) -> String {
    // The gain of a column with almost no variance can overflow.
    let [first, second] = [first, second]
        .map(|value| if value.is_finite() { format!("{value:?}") } else { "1.0 / 0.0".into() });
    format!("{{{first}, {second}}}")
}
