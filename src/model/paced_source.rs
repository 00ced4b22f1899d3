//! A source that streams rows into an online core at a fixed period, as a sensor does.

use super::{Host, Recorder};
use crate::design::registers::Command;

/// Cycles without activity after which every counter of the arbiter and of the buses has settled.
const SETTLING_CYCLES: u64 = 64;

/// Sends rows through a [`Host`], and uses the register bus only to restart a window.
#[derive(Clone, Debug)]
pub struct PacedSource {
    /// The cycles between the first words of two rows. `None` waits for each result and each update instead.
    period: Option<u64>,
    next_start: u64,
    /// The rows of which a word waited for TREADY.
    pub stalled_row_count: u64,
}

impl PacedSource {
    /// Waits for the end of the core's reset.
    pub fn new<R: Recorder>(host: &mut Host<R>, period: Option<u64>) -> Self {
        host.wait_until(u64::MAX, |host| host.outputs().s_axis_tready);
        Self { period, next_start: host.cycles, stalled_row_count: 0 }
    }

    /// Sends one row, and returns the cycle in which its first word was offered. Cycles in which the core has
    /// nothing to do are left out, so a long period takes no longer to simulate.
    pub fn send_row<R: Recorder>(&mut self, host: &mut Host<R>, words: &[i16], restarts_window: bool) -> u64 {
        if restarts_window && host.design().has_window() {
            host.write_command(Command::Restart, 0);
        }
        let is_quiescent = |host: &Host<R>| host.core().is_quiescent();
        if self.period.is_none() {
            host.wait_until(u64::MAX, is_quiescent);
        } else if host.wait_until(self.next_start.saturating_sub(host.cycles), is_quiescent) {
            host.wait_cycles(self.next_start.saturating_sub(host.cycles).min(SETTLING_CYCLES));
        }
        let start = host.cycles;
        host.send_word(words);
        self.stalled_row_count += u64::from(host.cycles - start > words.len() as u64);
        self.next_start = start.saturating_add(self.period.unwrap_or(0));
        start
    }

    /// Waits for the last result and the last update.
    pub fn finish<R: Recorder>(&self, host: &mut Host<R>) {
        host.wait_until(u64::MAX, |host| host.core().is_quiescent());
    }
}
