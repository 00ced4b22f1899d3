//! Reading users' files.

mod benchmarks;
mod columns;
mod formats;
mod fuzz;
mod large_files;
mod layouts;
mod limits;
mod matching;
mod memory;
mod numbers;
mod ordering;
mod splitting;

use hound::{SampleFormat, WavSpec, WavWriter};
use relm_hw::Result;
use relm_hw::data::{DataOptions, Dataset, Schema, Split, Targets};

use crate::support::{assert_contains, make_seeded_config, parse_arguments, write_temp_file};

fn parse_options(flags: &str) -> DataOptions {
    parse_arguments(flags.split_whitespace())
}

/// Opens one file, which is split.
fn open_file(content: impl AsRef<[u8]>, flags: &str) -> Result<Dataset> {
    let data = write_temp_file(content);
    Dataset::open(&DataOptions { data: Some(data.path().into()), ..parse_options(flags) })
}

fn open_pair(train: impl AsRef<[u8]>, test: impl AsRef<[u8]>, flags: &str) -> Result<Dataset> {
    let (train, test) = (write_temp_file(train), write_temp_file(test));
    Dataset::open(&DataOptions {
        data: Some(train.path().into()),
        test: Some(test.path().into()),
        ..parse_options(flags)
    })
}

/// Opens a file as both splits, so that each holds all its rows.
fn open_whole(content: impl AsRef<[u8]>, flags: &str) -> Result<Dataset> {
    open_pair(&content, &content, flags)
}

fn open_for_prediction(schema: &Schema, content: &str, flags: &str) -> Result<Dataset> {
    Dataset::open_for_prediction(schema, write_temp_file(content), &parse_options(flags))
}

/// A split's inputs and targets, with classes as their indices.
fn collect_rows(data: &Dataset, split: Split) -> (Vec<f64>, Vec<f64>) {
    let (mut inputs, mut targets) = (Vec::new(), Vec::new());
    data.scan_batches(split, |batch| {
        assert_eq!(batch.inputs.len(), batch.row_count * data.schema().count_inputs());
        inputs.extend(&batch.inputs);
        match &batch.targets {
            Targets::Classes(classes) => targets.extend(classes.iter().map(|&class| f64::from(class))),
            Targets::Values(values) => targets.extend(values),
            Targets::Absent => {}
        }
        Ok(())
    })
    .unwrap();
    assert_eq!(inputs.len(), data.get_row_count(split) * data.schema().count_inputs());
    (inputs, targets)
}

#[track_caller]
fn assert_rejected(outcome: Result<Dataset>, fragments: &[&str]) {
    let error = outcome.map(|data| data.to_string()).unwrap_err();
    assert_eq!(error.exit_status(), 2);
    assert_contains(error, fragments);
}

/// A WAV file with these interleaved samples.
fn build_wav<S: hound::Sample + Copy>(
    channels: u16,
    bits: u16,
    format: SampleFormat,
    samples: &[S],
) -> Vec<u8> {
    let spec = WavSpec { channels, sample_rate: 48_000, bits_per_sample: bits, sample_format: format };
    let mut bytes = std::io::Cursor::new(Vec::new());
    let mut writer = WavWriter::new(&mut bytes, spec).unwrap();
    samples.iter().for_each(|&sample| writer.write_sample(sample).unwrap());
    writer.finalize().unwrap();
    bytes.into_inner()
}

/// A version 1 `.npy` file.
fn build_npy(descr: &str, fortran: bool, shape: &str, data: impl IntoIterator<Item = u8>) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let header = format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': {shape}, }}\n");
    let start = [b"\x93NUMPY\x01\x00".as_slice(), &(header.len() as u16).to_le_bytes(), header.as_bytes()];
    start.concat().into_iter().chain(data).collect()
}
