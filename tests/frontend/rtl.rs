//! The front end's Verilog, against the clocked model in every cycle.

use std::ops::Range;

use rand::RngExt;
use rayon::prelude::*;
use relm_hw::Result;
use relm_hw::codegen::project;
use relm_hw::codegen::testbench::{Action, Host, Stalls, StimulusGenerator, Vectors};
use relm_hw::design::Design;
use relm_hw::design::registers::{Command, Config, Event, Register, Status};
use relm_hw::eda::simulation::{CompiledTestbench, Simulator};
use relm_hw::model::RawScale;
use relm_hw::support::process;

use super::{draw_design, draw_row};
use crate::rtl::quick_build::replay_in_verilator;
use crate::support::parse_design;

type RecordingHost = Host<Vectors<Vec<u8>>>;

/// Sends rows with and without targets. Now and then it adds a fault, a RESTART, an ABORT or a change of framing.
fn send_disturbed_rows(host: &mut RecordingHost, row_count: usize) {
    let (input_count, window) = (host.design().spec().row_inputs, host.design().spec().window);
    let disturbance_interval = 5 * (window.count_leading_rows() + window.horizon + window.stride + 2);
    let is_predicting = host.read_status_flag(Status::Predicting);
    for _ in 0..row_count {
        let mut row = draw_row(host);
        if input_count > 0 && (is_predicting || host.design().is_online()) && host.random.random_ratio(1, 3) {
            row.truncate(input_count);
        }
        let disturbance = host.random.random_range(0..disturbance_interval);
        match disturbance {
            0 => row.push(0),
            1 => drop(row.pop()),
            2 => *row.last_mut().unwrap() = -1,
            _ => {}
        }
        let is_cut_off = host.random.random_ratio(1, 12);
        let word_count = if is_cut_off { host.random.random_range(0..row.len().max(1)) } else { row.len() };
        host.queue_packet(&row[..word_count], !is_cut_off);
        if disturbance == 3 {
            host.write_command(Command::Restart, 0);
        } else if disturbance == 4 {
            let config = host.read_register(Register::Config);
            host.write_register(Register::Config, config ^ Config::Burst.mask());
        }
        host.wait_until(u64::MAX, Host::is_queue_empty);
        if is_cut_off {
            host.write_command(Command::Abort, 0);
        }
        if host.random.random_ratio(1, 4) {
            let events = host.read_register(Register::Events);
            host.write_register(Register::Events, events);
        }
    }
    host.write_command(Command::Abort, 0);
    host.write_register(Register::Config, 0);
}

/// Trains and predicts on disturbed rows for about `sample_count` samples each, and then runs random actions.
fn record_job(design: &Design, seed: u64, sample_count: usize, random_cycles: u64) -> Vec<u8> {
    let mut generator =
        StimulusGenerator::new(design, Vectors::new(design, Vec::new()), seed, u32::MAX.into());
    let window = design.spec().window;
    // With this scale, one LSB of a band word changes a wide input.
    for input in (0..design.spec().inputs as u64).filter(|_| window.has_spectrum()) {
        let scale = RawScale { offset: 10_000, ..RawScale::UNITY };
        generator.host.write_data_registers(input << 32 | u64::from(scale.to_register()));
        generator.host.run_command(Command::SetScale, 0);
    }
    generator.run_action(Action::WriteWeights);
    for (mode, stall_probability) in
        [(Command::Train, 0.2), (Command::Predict, 0.0), (Command::Predict, 0.95)]
    {
        let host = &mut generator.host;
        host.stalls = Stalls { samples: stall_probability / 2.0, results: stall_probability, registers: 0.0 };
        host.run_command(mode, 0);
        let events = [Event::NoSample, Event::Framing, Event::BadLabel];
        host.write_register(Register::IrqEnable, events.iter().map(|event| event.mask()).sum());
        send_disturbed_rows(
            host,
            window.count_leading_rows() + window.horizon + sample_count * window.stride,
        );
    }
    generator.host.stalls = Stalls::default();
    generator.host.enable_done_interrupt();
    generator.run_action(Action::Predict(2));
    generator.run_action(Action::MergeSums);
    generator.run_random(random_cycles).finish().unwrap()
}

fn check_design(design: &Design, seed: u64) -> Result<u64> {
    let (temp_directory, files) = (tempfile::tempdir().unwrap(), project::generate_rtl_files(design));
    project::write_project(temp_directory.path(), &files)?;
    let mut command = std::process::Command::new("verilator");
    command.current_dir(&temp_directory).args(["--lint-only", "-Wall", "--top-module", &design.spec().name]);
    command.args(files.iter().map(|file| &file.path));
    process::capture_output(command)?;
    let sample_count = if design.spec().window.has_spectrum() { 6 } else { 60 };
    replay_in_verilator(design, &record_job(design, seed, sample_count, 10_000))
}

fn check_random_designs(seeds: Range<u64>) {
    let find_failure = |seed| {
        let design = draw_design(seed, seed % 2 == 1);
        let error = check_design(&design, seed).err()?;
        Some(format!(
            "seed {seed}, {} columns, {:?}: {error}\n",
            design.spec().row_inputs,
            design.spec().window
        ))
    };
    let failures: String = seeds.into_par_iter().filter_map(find_failure).collect();
    assert!(failures.is_empty(), "{failures}");
}

#[test]
#[ignore = "slow: builds several cores"]
fn random_windows_equal_the_model() {
    check_random_designs(2..5);
}

#[test]
#[ignore = "slow: simulates many transforms"]
fn a_spectrum_with_every_option_equals_the_model() {
    let window = "inputs=3 window=64 stride=20 spectrum=5 target_lags=2 horizon=20";
    let core =
        "outputs=2 task='regress' features='external' feature_bits=12 pes=2 ridge=0.1 update_interval=4";
    check_design(&parse_design(&format!("{window} {core}")), 0).unwrap();
}

#[test]
#[ignore = "slow: runs Icarus"]
fn no_unwritten_word_reaches_an_output() {
    for window in ["inputs=2 window=3 target_lags=2 horizon=1", "inputs=1 window=64 stride=8 spectrum=2"] {
        let design = parse_design(&format!("{window} outputs=2 pes=1 hidden=2"));
        let testbench = CompiledTestbench::new(&design, Simulator::Icarus, false).unwrap();
        testbench.replay_vectors(&record_job(&design, 1, 2, 0)).unwrap();
    }
}

mod extended {
    use super::*;

    #[test]
    #[ignore = "builds 16 simulators"]
    fn more_random_windows_equal_the_model() {
        check_random_designs(5..21);
    }

    #[test]
    #[ignore = "simulates long transforms"]
    fn the_longest_spectrum_and_the_narrowest_bands_equal_the_model() {
        for window in
            ["inputs=2 window=2048 stride=300 spectrum=1", "inputs=1 window=64 stride=1 spectrum=32"]
        {
            let design =
                parse_design(&format!("{window} outputs=2 pes=2 hidden=3 input_bits=16 feature_bits=12"));
            check_design(&design, 0).unwrap();
        }
    }
}
