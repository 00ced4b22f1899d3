//! The actions that work through registers and commands.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::StimulusGenerator;
use crate::codegen::testbench::{Host, Recorder};
use crate::design::registers::{ADDRESS_BITS, Command, Register, Status};
use crate::microcode::Routine;
use crate::model::{AffineScale, RawScale};

/// The maximum estimated cycles of a solve that may exceed the budget.
const MAX_SOLVE_CYCLES: u64 = 4_000_000;

impl<R: Recorder> StimulusGenerator<R> {
    pub(super) fn access_registers(&mut self) {
        for address in (0..1 << ADDRESS_BITS).step_by(4).map(|address: u32| address as u8) {
            self.host.read_address(address);
            self.host.write_address(address, u32::MAX, 0b0111);
        }
        for address in [
            Register::Hash.get_address() as u8,
            Register::Samples.get_address() as u8,
            4 * Register::ALL.len() as u8,
        ] {
            self.host.write_address(address, 1, 0xf);
        }
        self.host.run_command(Command::Next, 0);
        self.host.write_register(Register::Sample, 0);
        self.host.write_register(Register::Command, Command::ALL.len() as u32);
    }

    pub(super) fn write_scales(&mut self) {
        let spec = self.design.spec();
        let (inputs, unit) = (if spec.raw_inputs { spec.inputs } else { 0 }, f64::from(1 << spec.input_bits));
        // The last index is out of range, and is refused.
        for input in 0..=inputs {
            let random = &mut self.host.random;
            let line = AffineScale {
                offset: random.random_range(-999.0..999.0),
                gain: unit / random.random_range(4e3..2e4),
            };
            let entry = if random.random_ratio(1, 8) {
                random.random()
            } else {
                RawScale::from_affine_scale(line).to_register()
            };
            self.host.write_data_registers((input as u64) << 32 | u64::from(entry));
            self.host.run_command(Command::SetScale, 0);
        }
    }

    pub(super) fn solve(&mut self, command: Command, ridge: u32, tolerance: u32) {
        self.solve_with_limit(command, ridge, tolerance, 1000);
    }

    pub(super) fn solve_with_limit(
        &mut self,
        command: Command,
        ridge: u32,
        tolerance: u32,
        max_iterations: u64,
    ) {
        let timing = self.program.estimate_solve_timing();
        // The first solve runs to its end, because predictions need weights. A later one that exceeds the
        // budget is aborted.
        let may_exceed_budget =
            self.host.cycles < self.budget / 2 && timing.count_cycles(30) <= MAX_SOLVE_CYCLES;
        let is_first = !self.host.read_status_flag(Status::WeightsValid) && may_exceed_budget;
        let iteration_count = self.get_action_budget().saturating_sub(timing.setup) / timing.iteration.max(1);
        self.host.write_register(Register::Ridge, ridge);
        self.host.write_register(Register::Tolerance, tolerance);
        self.host.write_register(
            Register::IterationLimit,
            iteration_count.max(if is_first { 200 } else { 1 }).min(max_iterations) as u32,
        );
        self.host.write_command(command, 0);
        if iteration_count == 0 && !is_first {
            self.host.wait_cycles(20);
            self.host.write_command(Command::Abort, 0);
        }
        self.host.wait_idle();
        self.host.read_register(Register::Iterations);
        self.host.read_register(Register::SolveCycles);
    }

    pub(super) fn forget(&mut self, shift: u32) {
        self.host.run_command(Command::Forget, 0);
        self.host.run_command(Command::Forget, 15);
        if self.program.count_routine_cycles(Routine::Forget, shift) <= self.get_action_budget() {
            self.host.run_command(Command::Forget, shift);
            self.host.read_register(Register::Samples);
        }
    }

    /// Returns the words read, or `None` if the transfer exceeded the budget and was aborted.
    pub(super) fn run_transfer(&mut self, command: Command, samples: u32, words: &[i64]) -> Option<Vec<i64>> {
        let deadline = self.host.cycles + self.get_action_budget().max(400);
        self.host.begin_transfer(command, samples);
        let mut words_read = Vec::new();
        while let Some(word) = self.host.exchange_word(words.get(words_read.len()).copied()) {
            words_read.push(word);
            if self.host.cycles > deadline {
                self.host.run_command(Command::Abort, 0);
                return None;
            }
        }
        Some(words_read)
    }

    pub(super) fn merge_sums(&mut self) {
        let Some(words) = self.run_transfer(Command::ReadSums, 0, &[]) else { return };
        let samples = self.host.read_register(Register::Samples);
        self.host.write_data_registers(u64::from(!self.design.compute_hash()));
        self.host.run_command(Command::MergeSums, 0);
        self.run_transfer(Command::MergeSums, self.design.get_max_samples() - samples + 1, &[]);
        self.host.finish_command();
        self.run_transfer(Command::MergeSums, samples, &words);
    }

    pub(super) fn write_weights(&mut self) {
        let (spec, random) = (self.design.spec(), &mut self.host.random);
        let shift = 64 - spec.state_bits + *[0, 6, 10].choose(random).expect("not empty");
        let words: Vec<i64> =
            (0..spec.nodes * spec.outputs).map(|_| random.random::<i64>() >> shift).collect();
        self.run_transfer(Command::WriteWeights, 0, &words);
    }

    pub(super) fn interrupt_command(&mut self) {
        let is_training = !self.host.read_status_flag(Status::Predicting);
        let samples = [
            self.generate_sample(is_training),
            self.generate_sample(is_training),
            self.generate_sample(is_training),
        ];
        samples.iter().for_each(|sample| self.host.queue_packet(sample, true));
        let max_delay =
            self.program.estimate_solve_timing().count_cycles(30).min(self.get_action_budget()).max(2);
        let random = &mut self.host.random;
        let commands =
            [Command::Solve, Command::Refine, Command::ReadSums, Command::MergeSums, Command::WriteWeights];
        let command = *commands.choose(random).expect("not empty");
        let (start_delay, stop_delay) =
            (random.random_range(0..20), random.random_range(0..max_delay) >> random.random_range(0..8));
        let resets = random.random_ratio(1, 3);
        self.host.wait_cycles(start_delay);
        self.host.begin_transfer(command, 0);
        self.host.wait_cycles(stop_delay);
        self.host.write_command(Command::Train, 0);
        if resets {
            self.host.apply_reset();
            self.host.enable_done_interrupt();
            self.pause_updates();
        } else {
            self.host.write_command(Command::Abort, 0);
        }
        self.host.wait_until(u64::MAX, Host::is_queue_empty);
    }

    pub(super) fn toggle_settings(&mut self) {
        // A refused command leaves an event for the interrupt enables to act on.
        self.host.write_command(Command::Next, 0);
        for register in [Register::Ridge, Register::Tolerance, Register::IterationLimit, Register::IrqEnable]
        {
            let (original, pattern) = (self.host.read_register(register), self.host.random.random::<u32>());
            for value in [pattern, !pattern, original] {
                self.host.write_register(register, value);
                self.host.read_register(register);
            }
        }
    }

    /// Merges in multiples of the sums, which reaches high bits that would take millions of samples.
    pub(super) fn fill_sums(&mut self, shift: u32) {
        let Some(words) = self.run_transfer(Command::ReadSums, 0, &[]) else { return };
        let samples = self.host.read_register(Register::Samples);
        let sample_count = (self.design.get_max_samples() - samples).saturating_sub(1) >> shift;
        let copies = i64::from(sample_count.checked_div(samples).unwrap_or(0));
        let words: Vec<i64> = words.iter().map(|word| word * copies).collect();
        self.run_transfer(Command::MergeSums, sample_count, &words);
    }
}
