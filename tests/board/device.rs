//! `relm-hw device` and the bridge, against `make board-sim`.

use std::time::Duration;

use assert_cmd::assert::OutputAssertExt;
use rand::RngExt;
use relm_hw::design::registers::{Register, Status};
use relm_hw::eda::serial::{Bridge, PortOptions};
use serde_json::Value;

use super::fixture::{CLASSIFIER, JOB, Project, SimulatedBoard, TEST_ROW_COUNT, TRAINING_ROW_COUNT};
use super::line::{Direction, Line};
use super::{get_stderr, run_make};
use crate::support::assert_contains;

fn open_bridge(port: &str, timeout_seconds: u64) -> Bridge {
    let timeout = Duration::from_secs(timeout_seconds);
    Bridge::open(&PortOptions { path: port.to_owned(), baud_rate: 3_000_000, timeout }).unwrap()
}

fn count_samples(board: &SimulatedBoard) -> usize {
    open_bridge(&board.port, 30).read_register(Register::Samples).unwrap() as usize
}

/// Trains and saves on one board, restores and predicts on another, and compares the files with those of `train`.
/// Returns the report of the first run.
fn assert_board_equals_model(project: &Project, job: &str) -> Value {
    let board = project.start_board();
    let report =
        board.run_device(&board.port, &format!("{job} --checkpoint board.bin --predictions board.txt"));
    board
        .run_command(&format!("train {job} --checkpoint model.bin --predictions model.txt --save model.json"))
        .success();
    assert!(board.read_file("board.bin") == board.read_file("model.bin"));
    assert!(board.read_file("board.txt") == board.read_file("model.txt"));

    let other = project.start_board();
    let restored =
        board.run_device(&other.port, "--restore board.bin --data test.csv --predictions restored.txt");
    super::make_command(
        board.directory.path(),
        "predict --model model.json --data test.csv --predictions new.txt",
    )
    .assert()
    .success();
    assert!(board.read_file("restored.txt") == board.read_file("new.txt"));
    assert!(restored["results"].as_u64() > Some(0));
    assert_eq!(count_samples(&other), count_samples(&board));
    report
}

#[test]
fn the_board_top_lints() {
    run_make(&CLASSIFIER.0, &["board-lint"]).success();
}

#[test]
fn a_classifier_trains_predicts_saves_and_restores() {
    let report = assert_board_equals_model(&CLASSIFIER, JOB);
    assert_eq!(report["retries"], 0);
    assert!(report["sample_share"].as_f64() >= Some(0.8), "{report}");
}

#[test]
fn without_a_test_file_the_saved_state_is_that_of_all_rows() {
    let board = CLASSIFIER.start_board();
    board.run_device(&board.port, "--data train.csv --checkpoint state.bin");
    assert_eq!(count_samples(&board), TRAINING_ROW_COUNT);
    board.run_device(&board.port, "--restore state.bin");
}

#[test]
fn a_core_of_another_design_is_refused_and_keeps_its_sums() {
    let board = CLASSIFIER.start_board();
    assert_eq!(board.run_device(&board.port, JOB)["results"], TEST_ROW_COUNT);
    for (option, register) in [("--seed 2", "HASH"), ("--pes 3", "ARRAY")] {
        let assert = board.run_command(&format!("device --port {} {JOB} {option}", board.port));
        assert_contains(get_stderr(&assert.code(2)), &["another design", register]);
    }
    assert_eq!(count_samples(&board), TRAINING_ROW_COUNT);
}

#[test]
fn a_difference_that_no_register_shows_is_a_mismatch() {
    let board = CLASSIFIER.start_board();
    let assert = board
        .run_command(&format!("device --port {} --timeout 30 {JOB} --preconditioner-rank 1", board.port));
    assert_contains(get_stderr(&assert.code(1)), &["the board differs from the model"]);
}

#[test]
fn invalid_arguments_are_refused() {
    let board = CLASSIFIER.start_board();
    std::fs::write(board.directory.path().join("short.bin"), "RLCP").unwrap();
    for (options, cause) in [
        (format!("--port missing {JOB}"), "cannot open --port missing"),
        (format!("--port train.csv {JOB}"), "cannot open --port train.csv"),
        (format!("--port {} --timeout 0", board.port), "positive number of seconds"),
        (format!("--port {} --restore short.bin", board.port), "4 bytes"),
    ] {
        assert_contains(get_stderr(&board.run_command(&format!("device {options}")).code(2)), &[cause]);
    }
}

#[test]
fn a_blocked_operation_is_a_timeout_and_a_new_connection_cancels_it() {
    let board = CLASSIFIER.start_board();
    let mut bridge = open_bridge(&board.port, 2);
    bridge.queue_wait(Status::WordReady, true).unwrap();
    // These overflow the bridge's queue.
    (0..300).for_each(|_| bridge.queue_write(Register::DataLow, 0).unwrap());
    assert_contains(bridge.read_register(Register::Status).unwrap_err(), &["made no progress"]);
    drop(bridge);
    assert_eq!(count_samples(&board), 0);
}

#[test]
fn the_host_fills_the_line_while_a_usb_adapter_holds_the_responses() {
    // 16 ms at 3 Mbaud.
    const HELD_BYTES: usize = 4800;
    let board = CLASSIFIER.start_board();
    let (mut data_count, mut held) = (0, Vec::new());
    let line = Line::new(&board.port, move |direction, bytes| {
        if direction == Direction::ToBoard {
            // A poll's frame has 9 bytes between its delimiters.
            data_count +=
                bytes.split(|&byte| byte == 0).map(<[u8]>::len).filter(|&length| length > 9).sum::<usize>();
            return Some(bytes.to_vec());
        }
        held.extend(bytes);
        Some(if (1..HELD_BYTES).contains(&data_count) { vec![] } else { std::mem::take(&mut held) })
    });
    let mut bridge = open_bridge(&line.port, 30);
    (0..2000).for_each(|value| bridge.queue_write(Register::IterationLimit, value).unwrap());
    assert_eq!(bridge.read_register(Register::IterationLimit).unwrap(), 1999);
    assert_eq!(bridge.get_counts().retries, 0);
}

mod extended {
    use super::*;

    #[test]
    #[ignore = "builds another simulator"]
    fn a_windowed_regressor_trains_predicts_saves_and_restores() {
        let options = format!("{JOB} --window 3 --stride 2 --target-lags 2 --horizon 1");
        let project = Project::build("window", &options, |row, random| {
            let phase = row as f64 / 5.0;
            format!("{:.3},{:.3},{:.3}", phase.cos(), random.random_range(0.0..1.0), phase.sin())
        });
        assert_board_equals_model(&project, JOB);
    }

    #[test]
    #[ignore = "builds another simulator"]
    fn an_online_classifier_gives_the_model_s_result_for_every_row() {
        let project = Project::build(
            "online",
            &format!("{JOB} --update-interval 64 --forget-shift 3"),
            |row, random| {
                format!(
                    "{:.3},{},class{}",
                    (row % 2) as f64 + random.random_range(-0.7..0.7),
                    row % 5,
                    row % 2
                )
            },
        );
        let report = assert_board_equals_model(&project, JOB);
        assert_eq!(report["results"], TRAINING_ROW_COUNT + TEST_ROW_COUNT);
    }

    #[test]
    #[ignore = "builds another simulator"]
    fn an_anomaly_detector_trains_predicts_saves_and_restores() {
        let project = Project::build("anomaly", &format!("{JOB} --task anomaly"), |_, random| {
            let value: f64 = random.random_range(-1.0..1.0);
            format!("{value:.3},{:.3},{:.3}", value * value, random.random_range(0.0..1.0))
        });
        run_make(&project.0, &["board-lint"]).success();
        assert_board_equals_model(&project, JOB);
    }
}
