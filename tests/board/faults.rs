//! `relm-hw device` on a faulty line. A job compares every sum, so its success shows that each sample was learned once.

use std::process::Command;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rustix::process::{Pid, Signal, kill_process};

use super::fixture::{CLASSIFIER, JOB, SimulatedBoard, TEST_ROW_COUNT};
use super::get_stderr;
use super::line::{Direction, Line};
use crate::support::assert_contains;

/// A point in the training samples, as a count of bytes to the board.
const MID_JOB_BYTES: usize = 2000;

/// Runs the job on a line that applies `damage` to one byte in 700, in both directions.
fn assert_job_survives(damage: fn(u8, &mut ChaCha8Rng) -> Vec<u8>) {
    let (board, mut random) = (CLASSIFIER.start_board(), ChaCha8Rng::seed_from_u64(1));
    let line = Line::new(&board.port, move |_, bytes| {
        let mut pass_byte =
            |&byte| if random.random_ratio(1, 700) { damage(byte, &mut random) } else { vec![byte] };
        Some(bytes.iter().flat_map(&mut pass_byte).collect())
    });
    let report = board.run_device(&line.port, JOB);
    assert_eq!(report["results"], TEST_ROW_COUNT);
    assert!(report["retries"].as_u64() > Some(0), "{report}");
}

/// Runs the job on a line that calls `fail` on all bytes from the middle of training on. The job must fail with
/// `cause` and write nothing, and the next one must succeed.
fn assert_job_fails(
    board: &SimulatedBoard,
    cause: &str,
    mut fail: impl FnMut(Direction, &[u8]) -> Option<Vec<u8>> + Send + 'static,
) {
    let mut byte_count = 0;
    let line = Line::new(&board.port, move |direction, bytes| {
        byte_count += if direction == Direction::ToBoard { bytes.len() } else { 0 };
        if byte_count < MID_JOB_BYTES { Some(bytes.to_vec()) } else { fail(direction, bytes) }
    });
    let assert =
        board.run_command(&format!("device --port {} --timeout 2 --checkpoint state.bin {JOB}", line.port));
    assert_contains(get_stderr(&assert.code(1)), &[cause]);
    assert!(!board.directory.path().join("state.bin").exists());
    drop(line);
    assert_eq!(board.run_device(&board.port, JOB)["results"], TEST_ROW_COUNT);
}

#[test]
fn lost_bytes_are_sent_again() {
    assert_job_survives(|_, _| vec![]);
}

#[test]
fn repeated_bytes_are_detected() {
    assert_job_survives(|byte, _| vec![byte; 2]);
}

#[test]
fn corrupted_bytes_are_detected() {
    assert_job_survives(|byte, random| vec![byte ^ random.random_range(1..=255)]);
}

#[test]
fn frames_that_arrive_twice_run_once() {
    let (board, mut frames) = (CLASSIFIER.start_board(), [Vec::new(), Vec::new()]);
    let line = Line::new(&board.port, move |direction, bytes| {
        let (frame, mut output) = (&mut frames[direction as usize], Vec::new());
        for &byte in bytes {
            frame.push(byte);
            if byte == [0, 0xc0][direction as usize] {
                output.extend(std::mem::take(frame).repeat(2));
            }
        }
        Some(output)
    });
    assert_eq!(board.run_device(&line.port, JOB)["results"], TEST_ROW_COUNT);
}

#[test]
fn a_disconnect_in_mid_job_is_an_error() {
    assert_job_fails(&CLASSIFIER.start_board(), "was disconnected", |_, _| None);
}

#[test]
fn silence_in_mid_job_is_a_timeout() {
    let drop_responses =
        |direction, bytes: &[u8]| Some(if direction == Direction::ToBoard { bytes.to_vec() } else { vec![] });
    assert_job_fails(&CLASSIFIER.start_board(), "within the timeout of 2s", drop_responses);
}

#[test]
fn a_board_reset_in_mid_job_is_an_error() {
    let board = CLASSIFIER.start_program(&mut Command::new(CLASSIFIER.0.join("build/out/board-sim")));
    let mut simulator = Some(Pid::from_child(&board.process));
    assert_job_fails(&board, "was reset during the job", move |_, bytes| {
        simulator.take().inspect(|&pid| kill_process(pid, Signal::USR1).unwrap());
        Some(bytes.to_vec())
    });
}

#[test]
fn a_silent_port_and_one_that_sends_only_noise_are_timeouts() {
    let board = CLASSIFIER.start_board();
    for noise in [&b""[..], b"login: \xc0"] {
        let line = Line::new(&board.port, move |direction, _| Some(noise.repeat(direction as usize)));
        let assert = board.run_command(&format!("device --port {} --timeout 0.3 {JOB}", line.port));
        assert_contains(get_stderr(&assert.code(1)), &["no valid response from", "300ms", "make flash"]);
    }
}
