//! The anomaly task trains on normal rows only, with or without a label.

use relm_hw::Result;
use relm_hw::data::{DataOptions, Dataset, Split};
use relm_hw::design::Window;

use super::{collect_samples, format_table, open_for_prediction, parse_job_options, write_temp_file};
use crate::support::assert_contains;

const TRAINING_ROWS: &str = "a,b\n0.5,1.5\n2.5,0.5\n1.5,3.5\n";
const TEST_ROWS: &str = "a,anomaly,b\n0.5,0,1.5\n90.5,1,0.5\n";

fn open_files(train: &str, test: Option<&str>, flags: &str, window: Window) -> Result<Dataset> {
    let (train, test) = (write_temp_file(train), test.map(write_temp_file));
    Dataset::open(&DataOptions {
        data: Some(train.path().into()),
        test: test.as_ref().map(|file| file.path().into()),
        window: Some(window),
        ..parse_job_options(&format!("--task anomaly {flags}")).data
    })
}

#[test]
fn the_label_may_be_in_the_test_file_only() {
    let remove_header = |text: &'static str| text.split_once('\n').unwrap().1;
    for (train, test, flags) in [
        (TRAINING_ROWS, TEST_ROWS, "--label anomaly"),
        (TRAINING_ROWS, TEST_ROWS, "--label 2"),
        (remove_header(TRAINING_ROWS), remove_header(TEST_ROWS), "--label 2"),
    ] {
        let data = open_files(train, Some(test), flags, Window::default()).unwrap();
        assert_eq!(collect_samples(&data, Split::Train), [[0.5, 1.5], [2.5, 0.5], [1.5, 3.5]]);
        assert_eq!(collect_samples(&data, Split::Test), [[0.5, 1.5, 0.0], [90.5, 0.5, 1.0]]);
        assert_eq!(data.schema().count_outputs(), 1);
    }
    let data = open_files(TRAINING_ROWS, Some(TEST_ROWS), "", Window::default()).unwrap();
    assert_eq!(collect_samples(&data, Split::Test), [[0.5, 1.5], [90.5, 0.5]]);
    let faults = open_for_prediction(data.schema(), "a,b\n900,1\n950,1\n990,1\n").unwrap();
    assert_eq!(faults.get_row_count(Split::Test), 3);
}

#[test]
fn labeled_anomalies_are_tested_and_never_trained_on() {
    let text =
        format_table(
            "x,bad",
            21,
            |index| if index == 5 { "500.5,1".to_owned() } else { format!("{index}.5,0") },
        );
    let data = open_files(&text, None, "--label bad", Window::default()).unwrap();
    assert_eq!(data.get_row_count(Split::Train), 14);
    assert!(data.schema().input_stats()[0].max < 21.0);
    assert!(collect_samples(&data, Split::Test).contains(&vec![500.5, 1.0]));
    assert_eq!(data.merge_split().unwrap().unwrap().get_row_count(Split::Train), 20);

    let data = open_files(&text, None, "--label bad", Window { length: 2, ..Window::default() }).unwrap();
    assert!(collect_samples(&data, Split::Train).concat().iter().all(|&value| value < 15.0));
    assert_eq!(collect_samples(&data, Split::Test)[..2], [[500.5, 4.5, 1.0], [15.5, 14.5, 0.0]]);
}

#[test]
fn invalid_labels_are_refused() {
    for (train, test, flags, fragment) in [
        ("x,bad\n0.5,0\n1.5,-1\n", None, "--label bad", "\"-1\" is not an anomaly label"),
        ("x,bad\n0.5,1\n1.5,1\n", None, "--label bad", "every row is labeled as an anomaly"),
        (TRAINING_ROWS, Some(TEST_ROWS), "--label fault", "--label \"fault\" names none"),
        (TRAINING_ROWS, None, "--label a --label b", "only one --label"),
    ] {
        assert_contains(open_files(train, test, flags, Window::default()).unwrap_err(), &[fragment]);
    }
}
