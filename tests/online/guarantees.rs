//! The sample period, the latency and the update time of the datasheet.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use relm_hw::codegen::testbench::Vectors;
use relm_hw::design::registers::{Command, Event, Register};
use relm_hw::design::{Design, Window};
use relm_hw::microcode::Program;
use relm_hw::model::{Host, Inputs, OnlineTiming, Outputs, PacedSource, Recorder};

use super::generate_rows;
use crate::rtl::quick_build::replay_in_verilator;
use crate::support::parse_design;

const LARGE_CORE: &str = "pes=64 hidden=128 inputs=16 outputs=2 update_interval=32 forget_shift=6";
const SMALL_CORE: &str = "pes=4 hidden=32 inputs=16 outputs=2 update_interval=32 forget_shift=6";

fn get_timing(design: &Design) -> OnlineTiming {
    OnlineTiming::new(&Program::new(design))
}

/// Observes the streams at the ports, and passes every cycle on.
struct StreamProbe<R> {
    inner: R,
    cycle: u64,
    stall_count: u64,
    result_cycles: Vec<u64>,
}

impl<R: Recorder> Recorder for StreamProbe<R> {
    fn record(&mut self, inputs: &Inputs, outputs: &Outputs) {
        self.stall_count += u64::from(inputs.s_axis_tvalid && !outputs.s_axis_tready);
        self.result_cycles.extend((outputs.m_axis_tvalid && outputs.m_axis_tlast).then_some(self.cycle));
        self.cycle += 1;
        self.inner.record(inputs, outputs);
    }
}

fn create_host<R: Recorder>(design: &Design, inner: R) -> Host<StreamProbe<R>> {
    Host::new(design, StreamProbe { inner, cycle: 0, stall_count: 0, result_cycles: Vec::new() }, 0)
}

/// Streams rows at the stated period, delaying one in `jitter_interval`, and holds the core to its guarantees.
fn check_guarantees<R: Recorder>(
    host: &mut Host<StreamProbe<R>>,
    sample_count: usize,
    jitter_interval: u32,
) -> u64 {
    let design = host.design().clone();
    let (timing, window) = (get_timing(&design), design.spec().window);
    let mut source = PacedSource::new(host, Some(timing.sample_period));
    let mut starts = Vec::new();
    for row in generate_rows(&design, window.count_leading_rows() + sample_count * window.stride, 1) {
        if host.random.random_ratio(1, jitter_interval) {
            let delay = host.random.random_range(0..3 * timing.sample_period);
            host.wait_cycles(delay);
        }
        starts.push(source.send_row(host, &row, false));
    }
    source.finish(host);

    let (probe, options) = (&host.recorder, design.to_options());
    assert_eq!((probe.stall_count, probe.result_cycles.len()), (0, sample_count), "{timing:?} {options:?}");
    let sample_starts = starts.iter().skip(window.count_leading_rows()).step_by(window.stride);
    let latency = sample_starts.zip(&probe.result_cycles).map(|(start, end)| end - start + 1).max().unwrap();
    assert!(latency <= timing.latency, "latency {latency}: {timing:?} {options:?}");
    latency
}

#[test]
fn the_reference_cores_sustain_a_period_of_256_cycles() {
    for (core, max_latency) in [(LARGE_CORE, 1500), (SMALL_CORE, 1000)] {
        for variant in ["feature_bits=5", "feature_bits=8", "feature_bits=8 task='regress'"] {
            let design = parse_design(&format!("{core} {variant}"));
            let (timing, mut host) = (get_timing(&design), create_host(&design, ()));
            let latency = check_guarantees(&mut host, 3000, 200);
            println!(
                "{core} {variant}: {timing:?}, observed latency {latency}, {:?}",
                host.core().get_update_counts()
            );
            assert!(
                timing.sample_period <= 256 && timing.latency <= max_latency,
                "{core} {variant}: {timing:?}"
            );
            assert!(host.core().get_update_counts().converged >= 2);
        }
    }
}

#[test]
#[ignore = "slow: simulates many cores"]
fn random_cores_keep_their_period_and_latency() {
    (0..200).into_par_iter().for_each(|seed| {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut draw = |choices: &[&'static str]| *choices.choose(&mut random).unwrap();
        let task =
            draw(&["outputs=1", "outputs=2", "outputs=9", "outputs=3 task='regress'", "task='anomaly'"]);
        let lines = [
            task,
            draw(&[
                "pes=1 hidden=4",
                "pes=2 hidden=16",
                "pes=5 hidden=13",
                "pes=16 hidden=16",
                "pes=8 hidden=40",
                "pes=40 hidden=9",
            ]),
            draw(&["inputs=1", "inputs=5", "inputs=30"]),
            draw(&["feature_bits=5", "feature_bits=8", "matrix_bits=22", "compact=true"]),
            draw(&["update_interval=1", "update_interval=5", "update_interval=32"]),
            draw(&["forget_shift=0", "forget_shift=3", "forget_shift=14"]),
            "ridge=0.1",
        ];
        let mut options = parse_design(&lines.join(" ")).to_options();
        if seed % 3 == 0 {
            options = Window::draw_random(&mut random, !task.contains("anomaly")).apply_to(options);
            (options.raw_inputs, options.inputs) = (None, options.inputs.min(Some(5)));
        }
        let jitter_interval = if seed % 2 == 0 { 3 } else { 50 };
        check_guarantees(&mut create_host(&Design::new(&options).unwrap(), ()), 300, jitter_interval);
    });
}

#[test]
fn an_update_without_samples_keeps_to_its_stated_cycles() {
    for core in [SMALL_CORE, "pes=3 hidden=8 inputs=2 task='anomaly' update_interval=7"] {
        let design = parse_design(core);
        let mut host = create_host(&design, ());
        let (mut source, mut update_count) = (PacedSource::new(&mut host, None), 0);
        for row in generate_rows(&design, 70, 1) {
            source.send_row(&mut host, &row, false);
            if host.wait_until(get_timing(&design).latency, |host| host.core().is_updating()) {
                let start = host.cycles;
                host.wait_until(u64::MAX, |host| !host.core().is_updating());
                let overhead = host.cycles - start - u64::from(host.read_register(Register::SolveCycles));
                assert!(overhead <= get_timing(&design).update_overhead, "{core}: {overhead} cycles");
                update_count += 1;
            }
        }
        assert_eq!(update_count, 70 / design.spec().online.unwrap().update_interval);
    }
}

#[test]
fn a_stream_without_pauses_loses_no_sample_and_still_gets_updates() {
    let design = parse_design(&SMALL_CORE.replace("forget_shift=6", "forget_shift=0"));
    let mut host = create_host(&design, ());
    let mut source = PacedSource::new(&mut host, Some(1));
    generate_rows(&design, 3200, 1).iter().for_each(|row| _ = source.send_row(&mut host, row, false));
    source.finish(&mut host);
    let [updates, merged] =
        [Register::Updates, Register::MergedUpdates].map(|register| host.read_register(register));
    assert_eq!((host.recorder.result_cycles.len(), updates + merged), (3200, 100));
    assert!(updates >= 10 && merged > 0, "{updates} updates, {merged} merged");
    assert_eq!(host.run_command(Command::Train, 0) & Event::SumsFull.mask(), 0);
    assert_eq!(host.read_register(Register::Samples), 3200);
}

/// The testbench compares every port in every cycle, so the RTL keeps what the model's ports keep.
fn check_rtl(core: &str, sample_count: usize) {
    let design = parse_design(core);
    let mut host = create_host(&design, Vectors::new(&design, Vec::new()));
    check_guarantees(&mut host, sample_count, 50);
    let counts = host.core().get_update_counts();
    assert!(counts.converged >= 2, "{counts:?}");
    replay_in_verilator(&design, &host.recorder.inner.finish().unwrap()).unwrap();
}

#[test]
fn the_rtl_keeps_the_guarantees_from_reset_without_a_bus_access() {
    check_rtl(SMALL_CORE, 200);
}

mod extended {
    #[test]
    #[ignore = "simulates 64 PEs for half a million cycles"]
    fn the_large_rtl_keeps_the_guarantees() {
        super::check_rtl(super::LARGE_CORE, 1200);
    }
}
