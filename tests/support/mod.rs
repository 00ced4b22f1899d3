//! What the tests of every subject share.

pub mod fuzz;

use std::path::PathBuf;

use clap::Args;
use proptest::test_runner::{Config, RngSeed};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use relm_hw::Result;
use relm_hw::data::{DataOptions, Dataset, Targets};
use relm_hw::design::{Design, DesignOptions};
use relm_hw::training::{JobOptions, TrainingJob, TrainingResult};
use tempfile::NamedTempFile;

/// The benchmark sets that the cycle and area targets are stated for.
pub const REFERENCE_JOBS: [&str; 4] = ["satimage", "pendigits", "optdigits", "letter"];

/// Parses the lines of a design file, separated by commas or spaces.
pub fn parse_design_options(lines: &str) -> DesignOptions {
    toml::from_str(&lines.replace(" = ", "=").replace([',', ' '], "\n")).unwrap()
}

pub fn parse_design(lines: &str) -> Design {
    Design::new(&parse_design_options(lines)).unwrap()
}

pub fn make_seeded_config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() }
}

pub fn get_benchmark_path(file_name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("RELM_DATA").expect("RELM_DATA names the benchmark directory"))
        .join(file_name)
}

/// Returns the paths of a benchmark set's training and test files.
pub fn get_benchmark_paths(name: &str) -> [PathBuf; 2] {
    ["train", "test"].map(|split| get_benchmark_path(&format!("{name}.{split}.csv")))
}

pub fn open_benchmark(name: &str) -> Dataset {
    let [data, test] = get_benchmark_paths(name).map(Some);
    Dataset::open(&DataOptions { data, test, ..Default::default() }).unwrap()
}

#[track_caller]
pub fn assert_contains(text: impl ToString, fragments: &[&str]) {
    let text = text.to_string();
    assert!(
        fragments.iter().all(|fragment| text.contains(fragment)),
        "{fragments:?} are not all in:\n{text}"
    );
}

/// Parses command-line arguments into a group of options.
pub fn parse_arguments<'a, Options: Args>(arguments: impl IntoIterator<Item = &'a str>) -> Options {
    let command = Options::augment_args(clap::Command::default().no_binary_name(true));
    Options::from_arg_matches(&command.try_get_matches_from(arguments).unwrap()).unwrap()
}

pub fn parse_job_options(flags: &str) -> JobOptions {
    parse_arguments(flags.split_whitespace())
}

pub fn write_temp_file(contents: impl AsRef<[u8]>) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, contents).unwrap();
    file
}

/// Builds a job with a small core on the rows of `text`.
pub fn build_job(text: &str, flags: &str) -> Result<TrainingJob> {
    let (file, mut options) =
        (write_temp_file(text), parse_job_options(&format!("--hidden 4 --pes 2 {flags}")));
    options.data.data = Some(file.path().into());
    options.build_job()
}

pub fn format_table(header: &str, row_count: usize, format_row: impl FnMut(usize) -> String) -> String {
    std::iter::once(header.to_owned()).chain((0..row_count).map(format_row)).map(|line| line + "\n").collect()
}

pub fn generate_noise(count: usize, seed: u64) -> Vec<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    (0..count).map(|_| random.random_range(-1.0..1.0)).collect()
}

pub fn list_targets(targets: &Targets) -> Vec<f64> {
    match targets {
        Targets::Classes(classes) => classes.iter().map(|&class| class.into()).collect(),
        Targets::Values(values) => values.clone(),
        Targets::Absent => Vec::new(),
    }
}

/// Returns a table of a filter's input and output.
pub fn format_filter_table(row_count: usize) -> String {
    let noise = generate_noise(row_count + 1, 5);
    format_table("u,y", row_count, |index| {
        format!("{},{}", noise[index + 1], noise[index + 1] + 0.5 * noise[index].tanh())
    })
}

pub fn collect_predictions(job: &TrainingJob, training: &TrainingResult) -> Vec<f64> {
    let mut predictions = Vec::new();
    let collect = |_: &_, predicted: &_| {
        predictions.extend(list_targets(predicted));
        Ok(())
    };
    training.create_predictor().unwrap().evaluate_test_rows(&job.data, collect).unwrap();
    predictions
}
