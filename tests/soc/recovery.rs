//! No stale result after a failure. The simulated sink prefetches four beats, as AXI DMA does.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use relm_hw::design::registers::Register;

use crate::soc::firmware::{BOTH, Firmware, Link, get_result_words, split_packets, to_numbers};
use crate::soc::fixture::{CLASSES, RAW};

/// The `stream_fault` values of shell.c.
const STREAM_FAULTS: [f64; 4] = [1.0, 2.0, BEFORE_RECEIVE, 4.0];
const BEFORE_RECEIVE: f64 = 3.0;

/// Predicts for a training row, and returns the error's name. A successful result must be the model's.
#[track_caller]
fn predict_row(firmware: &mut Firmware, row: usize) -> String {
    let inputs = firmware.get_rows(row..row + 1).1.inputs;
    let (error, result) = firmware.call("predict_words", &to_numbers(&inputs));
    if error == "OK" {
        let prediction = &firmware.model.predict(&inputs).unwrap()[0];
        assert_eq!(
            result,
            to_numbers(&get_result_words(prediction, firmware.fixture.design().is_classifier()))
        );
    }
    error
}

#[test]
fn every_prediction_is_current_after_any_sequence_of_failed_transfers() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for fixture in [&*CLASSES, &*RAW] {
        let mut firmware = Firmware::trained(fixture, Link::Streams, 0..60);
        for _ in 0..150 {
            // Few rows, so that a stale packet often equals the current one.
            for _ in 0..random.random_range(0..5) {
                firmware.call_ok("fail_stream", &[STREAM_FAULTS[random.random_range(0..4)]]);
                assert_eq!(predict_row(&mut firmware, random.random_range(0..3)), "TIMEOUT");
            }
            if let Some(request) = ["abort", "init"].get(random.random_range(0..4)) {
                firmware.call_ok(request, &[]);
            }
            for _ in 0..2 {
                assert_eq!(predict_row(&mut firmware, random.random_range(0..3)), "OK");
            }
        }
        firmware.assert_matches_model();
    }
}

#[test]
fn a_full_sink_blocks_no_command_and_leaves_no_stale_result_after_a_reset() {
    let mut firmware = Firmware::trained(&CLASSES, Link::Streams, 0..60);
    for row in 0..4 {
        firmware.call_ok("fail_stream", &[BEFORE_RECEIVE]);
        assert_eq!(predict_row(&mut firmware, row), "TIMEOUT");
    }
    firmware.train(60..70);
    firmware.solve("refine");
    let checkpoint = firmware.call_for_bytes("save", BOTH);
    firmware.call_ok("reset", &[]);
    assert_eq!(firmware.load("restore", BOTH, &checkpoint), "OK");
    firmware.assert_matches_model();
}

#[test]
fn a_bus_failure_at_any_read_of_a_prediction_leaves_no_stale_result() {
    for (link, failure_value) in
        [Link::Lite, Link::Streams].into_iter().flat_map(|link| [(link, 0), (link, u32::MAX)])
    {
        let mut firmware = Firmware::trained(&CLASSES, link, 0..60);
        let read_count = (0..).find(|&read_count| {
            firmware.call_ok("fail_bus", &[read_count.into(), failure_value.into()]);
            let error = predict_row(&mut firmware, 0);
            firmware.call_ok("fail_bus", &[-1.0, 0.0]);
            assert_eq!(predict_row(&mut firmware, 1), "OK", "after {read_count} reads");
            error == "OK"
        });
        assert!(read_count > Some(3));
    }
}

#[test]
fn a_bus_failure_at_any_read_of_a_training_sample_is_reported_or_harmless() {
    for failure_value in [0, u32::MAX] {
        let mut firmware = Firmware::new(&CLASSES, Link::Lite);
        let samples = firmware.get_rows(0..1).1;
        let words = to_numbers(&split_packets(&samples, 1)[0]);
        let read_count = (0..).find(|&read_count| {
            firmware.call_ok("fail_bus", &[read_count.into(), failure_value.into()]);
            let error = firmware.call("train_words", &words).0;
            firmware.call_ok("fail_bus", &[-1.0, 0.0]);
            firmware.call_ok("train_words", &words);
            // After an error the sample may have been learned, but only whole.
            let new_count = u64::from(firmware.read(Register::Samples)) - firmware.model.sums.samples;
            assert!(new_count == 2 || (new_count == 1 && error != "OK"), "{error} after {read_count} reads");
            for _ in 0..new_count {
                firmware.model.ingest_samples(&samples).unwrap();
            }
            firmware.assert_matches_model();
            error == "OK"
        });
        assert!(read_count > Some(2));
    }
}

#[test]
fn a_partial_sample_from_outside_the_driver_is_reported() {
    let mut firmware = Firmware::new(&CLASSES, Link::Lite);
    firmware.write(Register::Sample, 0);
    firmware.assert_error("train_words", &[0.0; 4], "REFUSED");
    firmware.train(0..10);
    firmware.assert_matches_model();
}
