//! The registers of `hdl/bus/anomaly_monitor.v`. The result stage holds its state machine.

use crate::design::registers::Register;
use crate::design::{CALIBRATION_RANK, Design, MAX_SCORE};
use crate::model::result_stage::MonitorState;

/// The cycles that a calibration pass spends on each entry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Step {
    #[default]
    Read,
    Load,
    Test,
    Swap,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Monitor {
    pub threshold: u32,
    pub warm_up: u32,
    pub calibration: u32,
    pub alarm: bool,
    pub score: u32,
    is_above: bool,
    is_warming_up: bool,
    is_calibrating: bool,
    is_restarting: bool,
    /// The largest scores so far, in descending order.
    entries: Vec<u32>,
    index: usize,
    step: Step,
}

impl Monitor {
    pub fn new(design: &Design) -> Self {
        let [threshold, warm_up, calibration] =
            [Register::Threshold, Register::WarmUp, Register::Calibration]
                .map(|register| register.get_reset_value(design));
        Self { threshold, warm_up, calibration, is_restarting: true, ..Self::default() }
    }

    /// Returns the flag, in the state `Decide`.
    pub fn is_flagged(&self) -> bool {
        (self.is_above || self.score == MAX_SCORE as u32) && !self.is_warming_up && !self.is_calibrating
    }

    /// Takes the state in this cycle, the next one without calibration, and the host's write. Returns the next state.
    pub fn tick(
        &mut self,
        state: MonitorState,
        next_state: MonitorState,
        write: Option<(Register, u32)>,
    ) -> MonitorState {
        let (is_above, mut next_state) = (self.score > self.threshold, next_state);
        match state {
            MonitorState::Compare => {
                (self.is_warming_up, self.is_calibrating) =
                    (self.warm_up > 0, self.warm_up == 0 && self.calibration > 0);
                if std::mem::take(&mut self.is_restarting) {
                    self.entries.clear();
                }
            }
            MonitorState::Decide => {
                self.alarm = self.is_flagged();
                self.warm_up = self.warm_up.saturating_sub(self.is_warming_up.into());
            }
            MonitorState::Flag if next_state == MonitorState::Idle && self.is_calibrating => {
                (self.index, next_state) = (0, MonitorState::Calibrate);
            }
            MonitorState::Calibrate if self.tick_pass() => {
                self.calibration -= u32::from(!self.is_restarting);
                next_state = MonitorState::Idle;
            }
            _ => {}
        }
        self.is_above = is_above;
        match write {
            Some((Register::Threshold, value)) => self.threshold = value,
            Some((Register::WarmUp, value)) => self.warm_up = value,
            Some((Register::Calibration, value)) => (self.calibration, self.is_restarting) = (value, true),
            _ => {}
        }
        next_state
    }

    /// Returns whether the pass ends.
    fn tick_pass(&mut self) -> bool {
        let (step, is_new_entry) = (self.step, self.index == self.entries.len());
        self.step = [Step::Load, Step::Test, Step::Swap, Step::Read][step as usize];
        if step == Step::Load {
            self.threshold = self.entries.get(self.index).copied().unwrap_or(0);
        }
        if step != Step::Swap {
            return false;
        }
        if self.is_above || is_new_entry {
            self.entries.resize(self.entries.len() + usize::from(is_new_entry), 0);
            self.entries[self.index] = self.score;
            std::mem::swap(&mut self.score, &mut self.threshold);
        }
        self.index += 1;
        is_new_entry || self.index == CALIBRATION_RANK as usize
    }
}
