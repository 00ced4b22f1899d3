//! The registers whose values are held outside the bus unit.

use super::control::Control;
use super::monitor::Monitor;
use super::result_port::ResultPort;
use crate::design::registers::Register;

/// What the rest of the core shows to a read.
pub(super) struct View<'a> {
    pub control: &'a Control,
    pub monitor: &'a Monitor,
    pub status: u32,
    pub result_port: &'a ResultPort,
}

impl View<'_> {
    /// Returns `None` for a register that the bus unit holds.
    pub fn read_register(&self, register: Register) -> Option<u32> {
        let Self { control, monitor, status, result_port } = *self;
        Some(match register {
            Register::Status => status,
            Register::Iterations => control.iterations,
            Register::Samples => control.samples,
            Register::IngestCycles => control.ingest_cycles,
            Register::SolveCycles => control.solve_cycles,
            Register::PredictCycles => control.predict_cycles,
            Register::Updates => control.update.counts.converged as u32,
            Register::MergedUpdates => control.update.counts.merged as u32,
            Register::Threshold => monitor.threshold,
            Register::WarmUp => monitor.warm_up,
            Register::Calibration => monitor.calibration,
            Register::Result if !result_port.register_valid => 0,
            Register::Result | Register::ResultChecksum => result_port.register_data,
            Register::DataLow => control.get_offered_word().unwrap_or(0) as u32,
            Register::DataHigh => (control.get_offered_word().unwrap_or(0) >> 32) as u32,
            _ => return None,
        })
    }
}
