//! Learning in the field, through the driver.

use relm_hw::design::registers::{Command, Register, SAMPLE_LAST_BIT};
use relm_hw::design::{Design, DesignOptions, SolveSettings};

use crate::soc::firmware::{BOTH, Firmware, Link, split_packets, to_numbers};
use crate::soc::fixture::{CLASSES, RAW};

#[test]
fn training_and_prediction_equal_the_model_on_both_links() {
    for fixture in [&*CLASSES, &*RAW] {
        for link in [Link::Lite, Link::Streams] {
            Firmware::trained(fixture, link, 0..91).assert_matches_model();
        }
    }
}

#[test]
fn any_batching_gives_the_same_sums() {
    for link in [Link::Lite, Link::Streams] {
        let mut firmware = Firmware::new(&CLASSES, link);
        let samples = firmware.get_rows(0..90).1;
        let packets = split_packets(&samples, 90);
        for batch in [0..1, 1..1, 1..38, 38..90] {
            firmware.call_ok("train_words", &to_numbers(&packets[batch].concat()));
            // A command ends the batch of samples.
            firmware.call_for_bytes("save", BOTH);
        }
        firmware.model.ingest_samples(&samples).unwrap();
        firmware.solve("solve");
        firmware.assert_matches_model();
    }
}

#[test]
fn without_dma_a_sample_takes_one_poll_and_a_write_for_each_word() {
    let mut firmware = Firmware::new(&CLASSES, Link::Lite);
    // The input buffer holds at least four samples, so none of these waits.
    let packets = split_packets(&firmware.get_rows(0..4).1, 4);
    let mut accesses = |packets: &[Vec<i16>]| {
        let before = firmware.call_ok("accesses", &[])[0];
        firmware.call_ok("train_words", &to_numbers(&packets.concat()));
        (firmware.call_ok("accesses", &[])[0] - before) as usize
    };
    let (one, three) = (accesses(&packets[..1]), accesses(&packets[1..]));
    // Each call also reads SAMPLES, IDENTITY and EVENTS. A batch reads STATUS once more.
    assert_eq!((one, three), (1 + packets[0].len() + 3, 3 * (1 + packets[0].len()) + 4));
}

#[test]
fn a_core_predicts_between_batches_and_refines() {
    let mut firmware = Firmware::trained(&CLASSES, Link::Lite, 0..81);
    firmware.assert_predictions_match();
    firmware.train(81..89);
    firmware.assert_matches_model();
    let iteration_count = firmware.solve("refine");
    firmware.assert_matches_model();
    assert_eq!(iteration_count, firmware.solve("solve"));
}

#[test]
fn changed_settings_solve_the_existing_sums() {
    let mut firmware = Firmware::trained(&CLASSES, Link::Streams, 0..90);
    let previous_weights = firmware.model.weights.clone();
    let options = DesignOptions { ridge: Some(0.3), tolerance: Some(0.004), ..CLASSES.design().to_options() };
    firmware.model.settings = SolveSettings::new(&Design::new(&options).unwrap());
    firmware.call_ok("ridge", &[0.3]);
    firmware.call_ok("tolerance", &[0.004]);
    assert_eq!(firmware.read(Register::Ridge), firmware.model.settings.ridge);
    assert_eq!(firmware.read(Register::Tolerance), firmware.model.settings.tolerance);
    firmware.solve("solve");
    assert_ne!(firmware.model.weights, previous_weights);
    firmware.assert_matches_model();
}

#[test]
fn failed_and_aborted_solves_keep_the_last_weights() {
    let mut firmware = Firmware::trained(&CLASSES, Link::Lite, 0..30);
    firmware.train(30..90);
    firmware.call_ok("start", &[]);
    for (request, arguments) in [
        ("ridge", &[0.1][..]),
        ("train_words", &[0.0; 4]),
        ("solve", &[]),
        ("predict", &[0.0; 3]),
        ("save", &[3.0]),
    ] {
        firmware.assert_error(request, arguments, "BUSY");
    }
    firmware.call_ok("abort", &[]);
    firmware.assert_error("finish", &[], "ABORTED");
    firmware.assert_matches_model();

    firmware.call_ok("limit", &[2.0]);
    firmware.assert_error("solve", &[], "ITERATION_LIMIT");
    firmware.assert_matches_model();

    firmware.write(Register::Ridge, 1);
    firmware.assert_error("refine", &[], "PRECISION");
    firmware.assert_matches_model();

    firmware.call_ok("ridge", &[0.01]);
    firmware.call_ok("clear", &[]);
    assert_eq!(firmware.read(Register::Samples), 0);
    firmware.assert_error("solve", &[], "NO_SAMPLES");
    firmware.assert_predictions_match();
}

#[test]
fn forgetting_frees_capacity_in_full_sums() {
    let mut firmware = Firmware::new(&CLASSES, Link::Streams);
    for _ in 0..3 {
        firmware.train(0..85);
    }
    let row = firmware.get_rows(0..1).0.remove(0);
    firmware.assert_error("train", &row, "FULL");
    firmware.assert_error("train_words", &[0.0; 4], "FULL");
    firmware.assert_matches_model();
    for shift in [1, 14, 2, 1] {
        firmware.call_ok("forget", &[shift.into()]);
        firmware.model.sums.forget(shift);
    }
    firmware.train(0..90);
    firmware.solve("refine");
    firmware.assert_matches_model();
    let saved = firmware.call_for_bytes("save", BOTH);
    assert_eq!(firmware.load("restore", BOTH, &saved), "OK");
}

#[test]
fn bad_arguments_change_nothing() {
    let mut firmware = Firmware::new(&CLASSES, Link::Lite);
    firmware.assert_error("predict", &[0.0; 3], "NO_WEIGHTS");
    firmware.assert_error("predict_words", &[0.0; 3], "NO_WEIGHTS");
    firmware.assert_error("save", &[2.0], "NO_WEIGHTS");
    let bad: [(&str, &[f64]); 15] = [
        ("train_words", &[0.0, 0.0, 0.0, 3.0]),
        ("train", &[0.0, 0.0, 0.0, 3.0]),
        ("train", &[f64::NAN, 0.0, 0.0, 0.0]),
        ("train", &[0.0, f64::INFINITY, 0.0, 0.0]),
        ("train_words", &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, -1.0]),
        ("ridge", &[1e-9]),
        ("ridge", &[-1.0]),
        ("ridge", &[16.0]),
        ("ridge", &[f64::NAN]),
        ("tolerance", &[0.0]),
        ("tolerance", &[1.0]),
        ("limit", &[0.0]),
        ("limit", &[1_048_576.0]),
        ("forget", &[0.0]),
        ("forget", &[15.0]),
    ];
    for (request, arguments) in bad {
        firmware.assert_error(request, arguments, "ARGUMENT");
    }
    assert_eq!(
        firmware.call_for_bytes("error_text", 1),
        b"an argument is out of range, or not a finite number"
    );
    firmware.train(0..40);
    firmware.solve("solve");
    firmware.assert_matches_model();
}

#[test]
fn init_discards_partial_operations_of_earlier_firmware() {
    let mut firmware = Firmware::trained(&CLASSES, Link::Lite, 0..90);
    firmware.write(Register::Command, Command::Predict as u32);
    for word in [5, 6, 7 | 1 << SAMPLE_LAST_BIT, 8] {
        firmware.write(Register::Sample, word);
    }
    firmware.call_ok("init", &[]);
    firmware.assert_predictions_match();
    firmware.write(Register::Command, Command::ReadSums as u32);
    firmware.call_ok("init", &[]);
    firmware.assert_matches_model();
}

#[test]
fn a_failed_bus_times_out() {
    let requests: [(&str, &[f64]); 8] = [
        ("train_words", &[0.0, 0.0, 0.0, 1.0]),
        ("train", &[100.0, 0.0, 0.0, 1.0]),
        ("solve", &[]),
        ("forget", &[1.0]),
        ("clear", &[]),
        ("save", &[3.0]),
        ("ridge", &[0.1]),
        ("abort", &[]),
    ];
    for failure_value in [0, u32::MAX] {
        let mut firmware = Firmware::trained(&CLASSES, Link::Lite, 0..20);
        firmware.call_ok("fail_bus", &[0.0, failure_value.into()]);
        for (request, arguments) in requests {
            firmware.assert_error(request, arguments, "TIMEOUT");
        }
        firmware.assert_error("init", &[], "NO_CORE");

        // The bus fails at each read of a prediction in turn, and recovers.
        let last = (0..).find(|&reads| {
            firmware.call_ok("fail_bus", &[-1.0, 0.0]);
            firmware.call_ok("init", &[]);
            firmware.call_ok("fail_bus", &[reads.into(), failure_value.into()]);
            firmware.call("predict", &[100.0, 0.0, 0.0]).0 == "OK"
        });
        assert!(last > Some(20));
        firmware.call_ok("fail_bus", &[-1.0, 0.0]);
        firmware.call_ok("init", &[]);
        firmware.assert_matches_model();
    }
}

#[test]
fn a_core_of_another_design_is_refused() {
    let mut firmware = Firmware::new(&CLASSES, Link::Lite);
    firmware.call_ok("fail_bus", &[1.0, RAW.design().compute_hash().into()]);
    firmware.assert_error("init", &[], "OTHER_DESIGN");
}
