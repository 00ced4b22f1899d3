//! The core's commands and transfers on a board, each checked against the model.

use std::fmt::Debug;
use std::thread;
use std::time::{Duration, Instant};

use super::bridge::Bridge;
use crate::Result;
use crate::design::Design;
use crate::design::registers::{Command, Event, OUTCOME_SHIFT, Outcome, Register, RegisterKind, Status};
use crate::model::{BatchCore, SolveResult};
use crate::support::error::SerialError;

const SOLVE_POLL_INTERVAL: Duration = Duration::from_millis(5);
/// The events that show a dropped sample or command.
const FAULT_EVENTS: [Event; 4] = [Event::Framing, Event::BadLabel, Event::SumsFull, Event::Refused];

pub(super) fn check_equal<T: PartialEq + Debug>(item: impl ToString, actual: T, expected: T) -> Result<()> {
    if actual == expected {
        return Ok(());
    }
    let [actual, expected] = [actual, expected].map(|value| format!("{value:?}"));
    Err(SerialError::Mismatch { item: item.to_string(), actual, expected }.into())
}

impl Bridge {
    /// Fails, and changes nothing, unless the board's core is of `design`.
    pub(super) fn check_identity(&mut self, design: &Design) -> Result<()> {
        for &register in Register::ALL {
            let RegisterKind::Constant(expected) = register.get_kind(design) else { continue };
            let actual = self.read_register(register)?;
            if actual != expected {
                return Err(
                    SerialError::OtherDesign { register: register.entry().name, actual, expected }.into()
                );
            }
        }
        Ok(())
    }

    /// Resets the board's core, and gives it the settings and the input table of `core`.
    pub(super) fn initialize_core(&mut self, core: &BatchCore) -> Result<()> {
        self.check_identity(core.design())?;
        self.reset_core()?;
        self.queue_wait(Status::Busy, false)?;
        self.queue_write(Register::Ridge, core.settings.ridge)?;
        self.queue_write(Register::Tolerance, core.settings.tolerance)?;
        self.queue_write(Register::IterationLimit, core.settings.iteration_limit)?;
        if core.design().is_anomaly_detector() {
            self.queue_write(Register::Threshold, core.threshold as u32)?;
        }
        for register in
            [Register::UpdateInterval, Register::ForgetShift, Register::WarmUp, Register::Calibration]
        {
            if register.is_present(core.design()) {
                self.queue_write(register, register.get_reset_value(core.design()))?;
            }
        }
        if core.design().spec().raw_inputs {
            for (input, entry) in core.raw_scales.iter().enumerate() {
                self.queue_data(entry.to_register(), input as u32)?;
                self.queue_command(Command::SetScale)?;
            }
        }
        Ok(())
    }

    /// Queues a command, and a wait for its end.
    pub(super) fn queue_command(&mut self, command: Command) -> Result<()> {
        self.queue_write(Register::Command, command as u32)?;
        self.queue_wait(Status::Busy, false)
    }

    fn queue_data(&mut self, low: u32, high: u32) -> Result<()> {
        self.queue_write(Register::DataLow, low)?;
        self.queue_write(Register::DataHigh, high)
    }

    pub(super) fn check_register(&mut self, register: Register, expected: u32) -> Result<()> {
        check_equal(register.entry().name, self.read_register(register)?, expected)
    }

    /// Fails if the core has dropped a sample or a command since its reset.
    pub(super) fn check_no_fault(&mut self) -> Result<()> {
        let events = self.read_register(Register::Events)?;
        let faults = FAULT_EVENTS.iter().filter(|event| events & event.mask() != 0);
        check_equal("the list of fault events", faults.map(|event| event.entry().name).collect(), Vec::new())
    }

    /// Solves, and checks the outcome and the counters. A solve may exceed the timeout while its cycle count advances
    /// toward the model's, so the limit holds at any clock rate.
    pub(super) fn run_solve(&mut self, expected: &SolveResult) -> Result<()> {
        let expected_cycles = expected.cycles.get_total();
        self.queue_write(Register::Command, Command::Solve as u32)?;
        let (mut cycles, mut progress_time) = (0, Instant::now());
        let status = loop {
            let status = self.read_register(Register::Status)?;
            if status & Status::Busy.mask() == 0 {
                break status;
            }
            let previous_cycles = std::mem::replace(&mut cycles, self.read_register(Register::SolveCycles)?);
            if cycles != previous_cycles && u64::from(cycles) <= expected_cycles {
                progress_time = Instant::now();
            } else if progress_time.elapsed() > self.get_timeout() {
                return Err(SerialError::SolveTimeout { timeout: self.get_timeout(), expected_cycles }.into());
            }
            thread::sleep(SOLVE_POLL_INTERVAL);
        };
        let outcome = Outcome::from_number(status >> OUTCOME_SHIFT & 7);
        check_equal("the solve's outcome", outcome, Some(expected.outcome))?;
        self.check_register(Register::Iterations, expected.iterations)?;
        self.check_register(Register::SolveCycles, expected_cycles as u32)
    }

    /// Reads a transfer, and compares each word. `item` names a word in a message.
    fn check_transfer(&mut self, command: Command, item: &str, expected: &[i64]) -> Result<()> {
        self.queue_write(Register::Command, command as u32)?;
        for _ in expected {
            self.queue_wait(Status::WordReady, true)?;
            self.queue_read(Register::DataLow)?;
            self.queue_read(Register::DataHigh)?;
            self.queue_write(Register::Command, Command::Next as u32)?;
        }
        self.queue_wait(Status::Busy, false)?;
        for (index, &expected) in expected.iter().enumerate() {
            let halves = self.take_words(2)?;
            let actual = i64::from(halves[1]) << 32 | i64::from(halves[0]);
            check_equal(format_args!("{item} {index}"), actual, expected)?;
        }
        Ok(())
    }

    /// Reads the board's sample count and sums, and compares them with those of `core`.
    pub(super) fn check_sums(&mut self, core: &BatchCore) -> Result<()> {
        self.check_no_fault()?;
        self.check_register(Register::Samples, core.sums.samples as u32)?;
        self.check_transfer(Command::ReadSums, "sum", core.sums.words())
    }

    /// Reads the board's weights, and compares them with those of `core`, if it has any.
    pub(super) fn check_weights(&mut self, core: &BatchCore) -> Result<()> {
        core.weights
            .iter()
            .try_for_each(|weights| self.check_transfer(Command::ReadWeights, "weight", &weights.0))
    }

    /// Writes the sums and any weights of `core` to a board whose sums are clear.
    pub(super) fn write_state(&mut self, core: &BatchCore) -> Result<()> {
        let weights = core.weights.as_ref().map(|weights| (Command::WriteWeights, &weights.0[..]));
        for (command, words) in [(Command::MergeSums, core.sums.words())].into_iter().chain(weights) {
            self.queue_data(core.design().compute_hash(), core.sums.samples as u32)?;
            self.queue_write(Register::Command, command as u32)?;
            for &word in words {
                self.queue_wait(Status::WordReady, true)?;
                self.queue_data(word as u32, (word >> 32) as u32)?;
                self.queue_write(Register::Command, Command::Next as u32)?;
            }
            self.queue_wait(Status::Busy, false)?;
        }
        Ok(())
    }
}
