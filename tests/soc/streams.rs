//! The driver of cores with a window, online operation or anomaly scores.

use std::fs::{self, File};

use relm_hw::codegen::project;
use relm_hw::formats::checkpoint;

use crate::soc::fixture::{create_make_command, create_scratch_directory, generate_directory, run_command};
use crate::support::{assert_contains, build_job, collect_predictions, format_filter_table, parse_design};

#[test]
fn online_firmware_gets_the_predictions_of_train_and_a_consistent_checkpoint() {
    // The last row ends an interval.
    let text = format_filter_table(6 * 16 + 1);
    let job = build_job(&text, "--window 2 --target-lags 1 --update-interval 16 --forget-shift 2").unwrap();
    let training = job.train(&mut |_| {}).unwrap();
    let (directory, schema) = (create_scratch_directory("online"), job.data.schema());
    project::write_project(&directory, &project::generate_project(&job.design, Some(schema))).unwrap();
    fs::write(directory.join("online.c"), include_str!("online.c")).unwrap();
    fs::write(directory.join("rows.csv"), text).unwrap();

    let rows = File::open(directory.join("rows.csv")).unwrap();
    let output_text =
        run_command(create_make_command(&directory).args(["example", "EXAMPLE=online.c"]).stdin(rows));
    let actual: Vec<f64> = output_text.lines().filter_map(|line| line.parse().ok()).collect();
    let expected = collect_predictions(&job, &training);
    assert_eq!(actual.len(), expected.len());
    assert!(
        actual.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-12),
        "{actual:?} against {expected:?}"
    );

    let mut core = job.create_core();
    checkpoint::restore_core(&mut core, schema, &fs::read(directory.join("checkpoint")).unwrap()).unwrap();
    let expected = training.core;
    assert_eq!((core.sums.words(), core.sums.samples), (expected.sums.words(), expected.sums.samples));
    assert_eq!(core.weights, expected.weights);
}

fn assert_example_passes(name: &str, options: &str) {
    let directory = generate_directory(name, &parse_design(&format!("pes = 2, hidden = 6, {options}")));
    assert_contains(run_command(create_make_command(&directory).arg("example")), &["PASS"]);
}

#[test]
fn the_example_of_an_anomaly_core_restores_its_checkpoint() {
    assert_example_passes("anomaly_example", "inputs = 2, task = 'anomaly'");
}

mod extended {
    use super::*;

    #[test]
    #[ignore = "slow: a Verilator build for each core"]
    fn the_example_of_each_kind_of_stream_core_passes() {
        for options in [
            "inputs = 0, outputs = 1, task = 'regress', target_lags = 3",
            "inputs = 2, outputs = 3, window = 3, target_lags = 1, horizon = 2, update_interval = 8",
            "inputs = 1, task = 'anomaly', window = 64, stride = 16, spectrum = 4, update_interval = 16",
            "inputs = 2, outputs = 2, task = 'regress', update_interval = 16",
        ] {
            assert_example_passes("stream_example", options);
        }
    }
}
