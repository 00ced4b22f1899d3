//! The result stream through ABORT and changes of LITE_RESULTS.

use relm_hw::design::registers::{CHECKSUM_ROTATION, Config, FILL_WORD, Status};

use super::*;

/// Queues two predictions, and stalls the sink at `beat_index` of the first. Returns the beats of both.
fn stall_at_beat(host: &mut Host, core: &BatchCore, beat_index: usize) -> Vec<(u32, bool)> {
    let beats = queue_predictions(host, core, &generate_samples(core.design(), 2));
    host.wait_until(u64::MAX, |host| host.results.len() == beat_index && host.outputs().m_axis_tvalid);
    host.stalls.results = 1.0;
    host.wait_until(u64::MAX, Host::is_queue_empty);
    host.wait_cycles(20);
    beats
}

/// Asserts that the RESULT register yields the words of `beats`.
fn assert_register_result(host: &mut Host, beats: &[(u32, bool)]) {
    for &(expected, _) in beats {
        while !host.read_status_flag(Status::ResultReady) {}
        assert_eq!(host.read_register(Register::Result), expected);
    }
}

#[test]
fn a_result_keeps_its_destination_when_lite_results_changes() {
    check_job(CLASSIFIER, ICARUS, |host| {
        let core = train_core(host, &generate_samples(host.design(), 9));
        for beat_index in 0..3 {
            let beats = stall_at_beat(host, &core, beat_index);
            host.write_register(Register::Config, Config::LiteResults.mask());
            host.stalls.results = 0.0;
            while !host.read_status_flag(Status::ResultReady) {}
            host.write_register(Register::Config, 0);
            assert_register_result(host, &beats[3..]);
            assert_results(host, &beats[..3]);
        }
    });
}

#[test]
fn abort_alone_leaves_stalled_results_intact() {
    check_job(CLASSIFIER, ICARUS, |host| {
        let core = train_core(host, &generate_samples(host.design(), 9));
        let beats = stall_at_beat(host, &core, 1);
        host.run_command(Command::Abort, 0);
        host.stalls.results = 0.0;
        assert_results(host, &beats);
        let checksum =
            beats[3..].iter().fold(0u32, |sum, (word, _)| sum.rotate_left(CHECKSUM_ROTATION) ^ word);
        assert_eq!(host.read_register(Register::ResultChecksum), checksum);
    });
}

#[test]
fn abort_with_lite_results_frees_the_core_and_completes_the_stalled_packet() {
    check_job(CLASSIFIER, BOTH, |host| {
        let core = train_core(host, &generate_samples(host.design(), 9));
        for beat_index in 0..3 {
            let mut beats = stall_at_beat(host, &core, beat_index);
            host.write_register(Register::Config, Config::LiteResults.mask());
            host.run_command(Command::Abort, 0);
            assert_register_result(host, &beats[3..]);
            host.run_command(Command::Predict, 0);
            host.write_register(Register::Config, 0);
            host.stalls.results = 0.0;
            beats[beat_index + 1..].iter_mut().for_each(|(word, _)| *word = FILL_WORD);
            assert_results(host, &beats[..3]);
        }
    });
}
