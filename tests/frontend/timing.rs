//! The stated cycle counts of the front end, against the clocked model.

use proptest::prelude::*;
use relm_hw::codegen::testbench::Host;
use relm_hw::design::registers::{Command, Register};
use relm_hw::design::{Design, DesignOptions, Window};
use relm_hw::model::{StreamCounter, count_ingest_cycles};

use super::{draw_design, draw_row, start_core};
use crate::support::{make_seeded_config, parse_design};

const MONITOR: &str = "inputs=3 task='anomaly' window=1024 stride=512 spectrum=16 update_interval=16";

/// Returns whether no word waits when a row starts every `period` cycles.
fn sustains_period(design: &Design, period: usize) -> bool {
    let (mut host, window) = (start_core(design, Command::Train), design.spec().window);
    (0..window.count_leading_rows() + window.horizon + 4 * window.stride).all(|_| {
        let row = draw_row(&mut host);
        host.queue_packet(&row, true);
        host.wait_cycles(row.len() as u64);
        let is_accepted = host.is_queue_empty();
        host.wait_cycles((period - row.len()) as u64);
        is_accepted
    })
}

/// Returns the cycles from the last word of a first sample until its result.
fn measure_latency(design: &Design) -> u64 {
    let mut host = start_core(design, Command::Predict);
    for _ in 0..=design.spec().window.count_leading_rows() {
        host.send_word(&vec![0; design.count_row_words(true)]);
    }
    let first_cycle = host.cycles;
    assert!(host.wait_until(1 << 20, |host: &Host<()>| host.outputs().m_axis_tvalid));
    host.cycles - first_cycle
}

#[test]
fn the_minimum_row_period_is_sustained_and_no_shorter_one() {
    for window in [
        "inputs=2 window=12",
        "inputs=3 window=8 stride=3 horizon=2",
        "inputs=0 target_lags=9",
        "inputs=1 window=64 stride=20 spectrum=4",
        "inputs=3 window=64 stride=64 spectrum=5 target_lags=2 horizon=1",
    ] {
        let design = parse_design(&format!("{window} outputs=2 pes=8 hidden=2"));
        let period = design.get_window_schedule().count_min_row_period();
        assert!(sustains_period(&design, period) && !sustains_period(&design, period - 1), "{window}");
    }
}

#[test]
fn three_axes_of_1024_points_sustain_600_000_rows_a_second_at_100_mhz() {
    assert!(parse_design(MONITOR).get_window_schedule().count_min_row_period() <= 100_000_000 / 600_000);
}

#[test]
fn a_long_stream_is_counted_without_simulating_it() {
    let design = parse_design("inputs=3 outputs=2 window=1024 stride=512 spectrum=16");
    let count_cycles = |sample_count: u64| count_ingest_cycles(&design, sample_count);
    let period = count_cycles(2000) - count_cycles(1000);
    assert_eq!(count_cycles(1_000_001_000) - count_cycles(1000), 1_000_000 * period);
}

proptest! {
    #![proptest_config(make_seeded_config(48))]

    #[test]
    fn the_added_latency_is_as_stated(seed in any::<u64>()) {
        let design = draw_design(seed, false);
        let options = DesignOptions { inputs: Some(design.spec().inputs), ..design.to_options() };
        let plain_design = Design::new(&Window::default().apply_to(options)).unwrap();
        // The stated latency is that of a packet with targets.
        let expected = design.get_window_schedule().count_latency_cycles() - design.schedule().target_word_count;
        prop_assert_eq!(measure_latency(&design) - measure_latency(&plain_design), expected as u64);
    }

    /// Groups may be too short for a sample, and may end within a stride.
    #[test]
    fn group_cycles_equal_the_counter_registers(
        seed in any::<u64>(),
        is_predicting in any::<bool>(),
        group_sizes in prop::collection::vec(0.0..1.0, 1..5),
    ) {
        let design = draw_design(seed, false);
        let (mode, register) = match is_predicting {
            true => (Command::Predict, Register::PredictCycles),
            false => (Command::Train, Register::IngestCycles),
        };
        let (mut host, mut counter) = (start_core(&design, mode), StreamCounter::new(&design, is_predicting));
        let window = design.spec().window;
        let max_row_count = window.count_leading_rows() + window.stride * if window.has_spectrum() { 8 } else { 60 };
        for size in group_sizes {
            let row_count = 1 + (size * size * max_row_count as f64) as u64;
            counter.add_group(row_count);
            host.write_command(Command::Restart, 0);
            for _ in 0..row_count {
                host.send_word(&vec![0; design.count_row_words(is_predicting)]);
            }
        }
        host.run_command(Command::Train, 0);
        prop_assert_eq!(u64::from(host.read_register(register)), counter.finish());
    }
}
