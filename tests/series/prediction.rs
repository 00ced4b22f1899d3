//! A saved model forms its own windows, and writes one line for each row.

use relm_hw::formats::{AtomicOutputFile, Model};
use relm_hw::training::Predictor;

use super::{build_job, format_table, generate_noise, open_for_prediction};
use crate::support::assert_contains;

fn train_model(text: &str, flags: &str) -> Model {
    let result = build_job(text, flags).unwrap().train_fixed_point(&mut |_| {}).unwrap();
    Model::from_json(&result.create_model().unwrap().to_json()).unwrap()
}

/// One character for each line of the predictions: `x`, or `.` if it is empty.
fn summarize_predictions(model: &Model, text: &str) -> String {
    let directory = tempfile::tempdir().unwrap();
    let (data, path) = (open_for_prediction(model.schema(), text).unwrap(), directory.path().join("out"));
    Predictor::new(model).write_predictions(&data, &AtomicOutputFile::new(&path, &[]).unwrap()).unwrap();
    std::fs::read_to_string(path)
        .unwrap()
        .lines()
        .map(|line| if line.is_empty() { '.' } else { 'x' })
        .collect()
}

#[test]
fn a_series_of_targets_alone_predicts_every_full_window() {
    let text = format_table("level", 200, |index| (0.3 * index as f64).sin().to_string());
    let model = train_model(&text, "--target-lags 2 --horizon 2");
    assert_eq!(model.schema().count_row_inputs(), 0);
    assert_eq!(summarize_predictions(&model, "level\n0.1\n0.2\n0.3\n0.4\n0.5\n"), "..xxx");
    assert_eq!(summarize_predictions(&model, "level\n?\n0.2\n0.3\n0.4\n?\n0.6\n0.7\n"), "...xxxx");
}

#[test]
fn a_group_or_an_empty_row_restarts_the_window() {
    let noise = generate_noise(100, 3);
    let text =
        format_table("run,u,y", 100, |index| format!("r{},{},{}", index / 10, noise[index], -noise[index]));
    let model = train_model(&text, "--window 2 --stride 2 --group run");
    let rows = "a,0.1\na,0.2\na,0.3\nb,0.4\nb,0.5\nb,0.6\n,\nb,0.7\nb,0.8\n";
    assert_eq!(summarize_predictions(&model, &format!("run,u\n{rows}")), ".x..x...x");
    assert_eq!(summarize_predictions(&model, "u\n0.1\n0.2\n0.3\n0.4\n"), ".x.x");

    let model = train_model(&text, "--target-lags 1 --drop run");
    let error = open_for_prediction(model.schema(), "u\n0.1\n0.2\n").unwrap_err();
    assert_contains(error, &["the target \"y\" is absent"]);
}
