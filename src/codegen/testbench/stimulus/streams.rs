//! The actions of online and anomaly cores.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::StimulusGenerator;
use crate::codegen::testbench::{Host, Recorder};
use crate::design::registers::{Command, Config, Register, Status};
use crate::design::widths::{RIDGE_FRACTION, SCORE_FRACTION};
use crate::design::{CALIBRATION_RANK, SolveSettings};
use crate::model::OnlineTiming;

/// Keeps the updates short.
const ITERATION_LIMIT: u32 = 60;

impl<R: Recorder> StimulusGenerator<R> {
    /// Stops the updates of an online core, so that the other actions keep to their budgets.
    pub(super) fn pause_updates(&mut self) {
        if self.design.is_online() {
            self.host.write_register(Register::UpdateInterval, 0);
        }
    }

    /// Streams `count` samples through running updates, with transfers and aborts among them if `has_commands`.
    pub(super) fn stream_online(&mut self, count: usize, has_commands: bool) {
        if !self.design.is_online() {
            return;
        }
        let (timing, window) = (OnlineTiming::new(&self.program), self.design.spec().window);
        let random = &mut self.host.random;
        let settings = [
            (Register::Ridge, 1 << (RIDGE_FRACTION - 2)),
            (Register::Tolerance, SolveSettings::new(&self.design).tolerance),
            (Register::IterationLimit, ITERATION_LIMIT),
            (Register::ForgetShift, *[0, 1, 2, 3, 14, 15].choose(random).expect("not empty")),
            (Register::UpdateInterval, random.random_range(1..=count.div_ceil(3) as u32)),
        ];
        let max_gap = *[0, 1, 3].choose(random).expect("not empty") * timing.sample_period;
        self.host.run_command(Command::Train, 0);
        for (register, value) in settings {
            self.host.write_register(register, value);
        }

        let deadline = self.host.cycles + self.get_action_budget();
        for _ in 0..window.count_leading_rows() + window.horizon + count * window.stride {
            let has_target = self.host.random.random_ratio(7, 8);
            let (row, gap) = (self.generate_sample(has_target), self.host.random.random_range(0..=max_gap));
            self.host.queue_packet(&row, true);
            match self.host.random.random_range(0..30 * window.stride) {
                _ if self.host.cycles > deadline => break,
                0 if has_commands => self.read_during_samples(),
                1 if has_commands => self.host.write_command(Command::Abort, 0),
                2 => drop(self.host.read_register(Register::Status)),
                _ => {}
            }
            self.host.wait_until(u64::MAX, Host::is_queue_empty);
            self.host.wait_cycles(gap);
        }
        self.host.wait_until(u64::MAX, Host::is_queue_empty);
        self.host.wait_cycles(timing.latency);
        self.pause_updates();
        while self.host.read_status_flag(Status::Updating) {
            if self.host.cycles > deadline {
                self.host.write_command(Command::Abort, 0);
            }
            self.host.wait_cycles(200);
        }
        for register in [Register::Updates, Register::MergedUpdates, Register::Samples] {
            self.host.read_register(register);
        }
    }

    fn read_during_samples(&mut self) {
        for _ in 0..6 {
            let row = self.generate_sample(true);
            self.host.queue_packet(&row, true);
        }
        let command =
            *[Command::ReadSums, Command::ReadWeights].choose(&mut self.host.random).expect("not empty");
        self.run_transfer(command, 0, &[]);
        self.host.wait_idle();
    }

    /// Calibrates an anomaly core on site, and then flags samples against that threshold and against a written one.
    pub(super) fn calibrate_monitor(&mut self, count: usize) {
        if !self.design.is_anomaly_detector() {
            return;
        }
        let mode = if self.design.is_online() { Command::Train } else { Command::Predict };
        let random = &mut self.host.random;
        let calibration_count = count + if random.random() { CALIBRATION_RANK as usize } else { 0 };
        let settings = [
            (Register::Config, if random.random() { Config::LearnFlagged.mask() } else { 0 }),
            (Register::WarmUp, random.random_range(0..3)),
            (Register::Calibration, calibration_count as u32),
        ];
        let threshold = random.random_range(0..8 << SCORE_FRACTION);
        for (register, value) in settings {
            self.host.write_register(register, value);
        }
        self.stream_samples(mode, calibration_count + 4);
        self.host.read_register(Register::Threshold);
        self.host.write_register(Register::Threshold, threshold);
        self.stream_samples(mode, 2);
        self.host.run_command(mode, 0);
        self.host.write_register(Register::Config, 0);
    }
}
