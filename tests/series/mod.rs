//! Time series: windows, groups and splits, and the rows of the anomaly task.

mod anomaly_rows;
mod benchmarks;
mod leakage;
mod prediction;
mod splitting;
mod words;

use relm_hw::Result;
use relm_hw::data::{DataOptions, Dataset, Schema, Split};

use crate::support::{
    build_job, format_table, generate_noise, list_targets, parse_job_options, write_temp_file,
};

fn open_for_prediction(schema: &Schema, text: &str) -> Result<Dataset> {
    Dataset::open_for_prediction(schema, write_temp_file(text), &DataOptions::default())
}

/// Each sample's inputs and then its targets, a class as its index.
fn collect_samples(data: &Dataset, split: Split) -> Vec<Vec<f64>> {
    let mut samples = Vec::new();
    data.scan_batches(split, |batch| {
        let targets = list_targets(&batch.targets);
        let width = targets.len() / batch.row_count;
        let rows = batch.inputs.chunks(data.schema().count_inputs()).enumerate();
        samples.extend(rows.map(|(index, inputs)| [inputs, &targets[index * width..][..width]].concat()));
        Ok(())
    })
    .unwrap();
    samples
}
