//! Directed and random stimulus for every function of a core, on samples generated for its shape.

mod commands;
mod samples;
mod streams;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::{Host, Recorder, Stalls};
use crate::design::registers::{Command, MAX_FORGET_SHIFT};
use crate::design::widths::{RIDGE_FRACTION, TOLERANCE_FRACTION};
use crate::design::{Design, SolveSettings};
use crate::microcode::Program;

/// One step of a stimulus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Reads every address, and writes some that are read-only or unmapped.
    Registers,
    /// Writes every bit of every setting as 0 and as 1, and reads it back.
    Settings,
    /// Writes the table of a core with raw inputs.
    Scale,
    /// Sends this many training samples.
    Train(usize),
    /// Sends samples whose words are all at their limits.
    TrainFullScale,
    /// Sends samples that are too short, too long or have an invalid class, and one that ABORT cuts off.
    Misframe,
    /// Sends several samples in one packet.
    Burst,
    /// Trains and predicts through the registers alone.
    Lite,
    /// Stalls a result on the stream, and flushes it with LITE_RESULTS and ABORT.
    FlushResult,
    /// Solves with a ridge of 1/4, which needs few iterations.
    Solve(Command),
    /// Solves with the design's default ridge and tolerance.
    SolveDefaultSettings,
    /// Solves with a tolerance, and then a ridge, below the design's minimum.
    SolveBelowMinimum,
    /// Solves with a small ridge and the minimum tolerance, which rescales often and may reach the iteration limit.
    SolveToLimit,
    /// Solves with random settings, which may be below the minimum.
    SolveRandomSettings,
    /// Predicts for this many samples.
    Predict(usize),
    /// Runs FORGET with this shift.
    Forget(u32),
    /// Reads the sums, and merges them back in.
    MergeSums,
    /// Merges in one sample less than the free capacity of the sums, shifted right by this amount.
    FillSums(u32),
    /// Reads the weights.
    ReadWeights,
    /// Writes random weights.
    WriteWeights,
    /// Starts a command while samples still flow, and then aborts it or resets the core.
    Interrupt,
    /// Streams this many samples through the updates of an online core.
    Stream(usize),
    /// The same, with transfers and aborts among the samples.
    StreamWithCommands(usize),
    /// Calibrates an anomaly core on this many samples or more, and flags some more.
    Calibrate(usize),
    /// Clears the sums.
    Clear,
}

/// Runs actions within a cycle budget. A solve or transfer that would exceed it is aborted.
pub struct StimulusGenerator<R> {
    /// The host.
    pub host: Host<R>,
    design: Design,
    program: Program,
    /// The cycle count at which the job should end.
    budget: u64,
    /// The maximum cycles of one action.
    action_budget: u64,
}

impl<R: Recorder> StimulusGenerator<R> {
    /// Returns a generator for a core that has just been reset.
    pub fn new(design: &Design, recorder: R, seed: u64, budget: u64) -> Self {
        let mut generator = Self {
            host: Host::new(design, recorder, seed),
            design: design.clone(),
            program: Program::new(design),
            budget,
            action_budget: budget / 3,
        };
        generator.host.enable_done_interrupt();
        generator.host.wait_idle();
        generator.pause_updates();
        generator
    }

    /// Runs the generated testbench's job: every action, in an order that meets each one's preconditions.
    pub fn run_self_test(design: &Design, recorder: R) -> R {
        use Action::*;
        // An event-driven simulator's time for a cycle grows with the PE count.
        let budget = 6_000_000 / (design.spec().pes + 25) as u64;
        let mut generator = Self::new(design, recorder, 1, budget);
        let stalled = Stalls { samples: 0.3, results: 0.6, registers: 0.2 };
        let script = [
            (
                Stalls::default(),
                &[
                    Registers,
                    Scale,
                    Train(13),
                    Solve(Command::Solve),
                    Predict(3),
                    FlushResult,
                    Calibrate(2),
                    Stream(12),
                ][..],
            ),
            (
                stalled,
                &[
                    Misframe,
                    Burst,
                    TrainFullScale,
                    Lite,
                    Train(3),
                    Solve(Command::Refine),
                    Predict(2),
                    Registers,
                ],
            ),
            (
                Stalls::default(),
                &[
                    ReadWeights,
                    MergeSums,
                    Forget(1),
                    MergeSums,
                    WriteWeights,
                    Predict(2),
                    Solve(Command::Refine),
                ],
            ),
            (
                stalled,
                &[
                    Interrupt,
                    Interrupt,
                    Interrupt,
                    Clear,
                    SolveRandomSettings,
                    Train(2),
                    SolveRandomSettings,
                    Registers,
                ],
            ),
        ];
        for (stalls, actions) in script {
            generator.host.stalls = stalls;
            actions.iter().for_each(|&action| generator.run_action(action));
        }
        // These reach the high bits of the sums and of the solver, if the budget allows.
        let optional_actions = [
            // Two samples leave rows of very unequal size, which the solver must equilibrate.
            &[Settings, Clear, Train(2), SolveBelowMinimum, Solve(Command::Solve), ReadWeights][..],
            &[Train(40), SolveDefaultSettings, ReadWeights, Predict(12)],
            &[FillSums(9), Solve(Command::Refine), ReadWeights, FillSums(0), Train(3), MergeSums, Registers],
            &[SolveDefaultSettings, ReadWeights, Forget(3), Forget(14), TrainFullScale, MergeSums],
            &[WriteWeights, Predict(8), ReadWeights, StreamWithCommands(60), Calibrate(17)],
            &[Clear, Train(3), SolveToLimit, ReadWeights],
        ];
        generator.host.stalls = Stalls::default();
        for action in optional_actions.concat() {
            if generator.host.cycles < budget * 2 / 3 {
                generator.run_action(action);
            }
        }
        generator.host.recorder
    }

    /// Runs random actions under random stalls for `cycles` more cycles, and returns the recorder.
    pub fn run_random(mut self, cycles: u64) -> R {
        use Action::*;
        self.budget = self.host.cycles + cycles;
        self.action_budget = cycles / 3;
        while self.host.cycles < self.budget {
            let random = &mut self.host.random;
            let mut draw_probability = || *[0.0, 0.0, 0.2, 0.8].choose(random).expect("not empty");
            self.host.stalls = Stalls {
                samples: draw_probability(),
                results: draw_probability(),
                registers: draw_probability() / 2.0,
            };
            let count = self.host.random.random_range(1..12);
            let shift = self.host.random.random_range(1..=MAX_FORGET_SHIFT);
            let actions = [
                Registers,
                Settings,
                Scale,
                Train(count),
                Train(3 * count),
                TrainFullScale,
                Misframe,
                Burst,
                Lite,
                FlushResult,
                Solve(Command::Solve),
                Solve(Command::Refine),
                SolveDefaultSettings,
                SolveBelowMinimum,
                SolveRandomSettings,
                Predict(count),
                Forget(shift),
                MergeSums,
                FillSums(2 * (count as u32 - 1)),
                ReadWeights,
                WriteWeights,
                Interrupt,
                Interrupt,
                Clear,
            ];
            let online = [Stream(3 * count), StreamWithCommands(5 * count)]
                .repeat(2 * usize::from(self.design.is_online()));
            let anomaly = [Calibrate(count)].repeat(2 * usize::from(self.design.is_anomaly_detector()));
            let action =
                *[&actions[..], &online, &anomaly].concat().choose(&mut self.host.random).expect("not empty");
            self.run_action(action);
        }
        self.run_action(Registers);
        self.host.recorder
    }

    /// Runs one action, and leaves the core idle.
    pub fn run_action(&mut self, action: Action) {
        match action {
            Action::Registers => self.access_registers(),
            Action::Settings => self.toggle_settings(),
            Action::Scale => self.write_scales(),
            Action::Train(count) => self.stream_samples(Command::Train, count),
            Action::TrainFullScale => self.train_full_scale(),
            Action::Misframe => self.send_bad_packets(),
            Action::Burst => self.send_burst(),
            Action::Lite => self.use_lite_mode(),
            Action::FlushResult => self.flush_result(),
            Action::Solve(command) => {
                self.solve(command, 1 << (RIDGE_FRACTION - 2), SolveSettings::new(&self.design).tolerance)
            }
            Action::SolveDefaultSettings => {
                let SolveSettings { ridge, tolerance, .. } = SolveSettings::new(&self.design);
                self.solve(Command::Solve, ridge, tolerance);
            }
            Action::SolveBelowMinimum => {
                let SolveSettings { ridge, tolerance, .. } = SolveSettings::new(&self.design);
                self.solve(Command::Solve, ridge, 1);
                self.solve(Command::Solve, 1, tolerance);
            }
            Action::SolveToLimit => {
                let SolveSettings { ridge, tolerance, .. } = SolveSettings::get_minimum(&self.design);
                self.solve_with_limit(Command::Solve, 4 * ridge, tolerance, 140);
            }
            Action::SolveRandomSettings => {
                let random = &mut self.host.random;
                let ridge = random.random::<u32>() >> random.random_range(0..22);
                let tolerance = random.random_range(0..1 << TOLERANCE_FRACTION) >> random.random_range(0..14);
                let command = if random.random() { Command::Solve } else { Command::Refine };
                self.solve(command, ridge, tolerance);
            }
            Action::Predict(count) => self.stream_samples(Command::Predict, count),
            Action::Forget(shift) => self.forget(shift),
            Action::MergeSums => self.merge_sums(),
            Action::FillSums(shift) => self.fill_sums(shift),
            Action::ReadWeights => drop(self.run_transfer(Command::ReadWeights, 0, &[])),
            Action::WriteWeights => self.write_weights(),
            Action::Interrupt => self.interrupt_command(),
            Action::Stream(count) => self.stream_online(count, false),
            Action::StreamWithCommands(count) => self.stream_online(count, true),
            Action::Calibrate(count) => self.calibrate_monitor(count),
            Action::Clear => drop(self.host.run_command(Command::Clear, 0)),
        }
        self.host.finish_command();
    }

    /// Returns the cycles that the next action may take.
    fn get_action_budget(&self) -> u64 {
        self.budget.saturating_sub(self.host.cycles).min(self.action_budget)
    }
}
