//! A core on one device: whether it fits, and its times at the device's typical clock.

mod board_sizes;

use std::fmt;

use itertools::Itertools;
use serde::Serialize;

pub(crate) use board_sizes::fit_board;

use crate::design::{Board, Design, DesignOptions, Device, Family, Resources};
use crate::microcode::Program;
use crate::model::{OnlineTiming, count_predict_cycles};
use crate::support::error::BoardError;
use crate::{Result, estimate};

/// Estimates for a core on one device. Nothing here is synthesized.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Deployment {
    /// The FPGA.
    pub device: Device,
    /// The core's estimated resources, with its serial bridge if it has a board.
    pub estimate: Resources,
    /// Whether the device has that many.
    pub fits: bool,
    /// The core's cycle counts as times.
    pub time: Times,
}

/// Times for streams that never pause.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Times {
    /// The assumed clock.
    pub mhz: f64,
    /// From the first input beat until the weights are ready. `None` unless a solve converged.
    pub train_ms: Option<f64>,
    /// From the first word of a single sample to the last word of its result.
    pub prediction_latency_us: f64,
}

/// Returns `design` with the memory style that fits `device`, unless `options` or a board have set it.
pub(crate) fn adapt_design(design: &Design, options: &DesignOptions, device: Device) -> Design {
    let memory_style =
        if device.get_family() == Family::Ice40 { options.spram } else { options.distributed_ram };
    if memory_style.is_none() && design.spec().board.is_none() {
        estimate::adapt_to_device(design, device)
    } else {
        design.clone()
    }
}

/// Returns the cycles from the first word of a single sample to the last word of its result, inclusive.
pub(crate) fn count_latency_cycles(design: &Design) -> u64 {
    if design.is_online() {
        OnlineTiming::new(&Program::new(design)).latency
    } else {
        count_predict_cycles(design, 1) + 1
    }
}

impl Deployment {
    /// `train_cycles` are those of the ingest and of a solve that converged. A board's FPGA and clock replace `device`.
    pub(crate) fn new(design: &Design, device: Device, train_cycles: Option<u64>) -> Self {
        let board = design.spec().board.as_ref();
        let device = board.map_or(device, Board::get_device);
        let estimate = board_sizes::estimate_with_bridge(design, device);
        let mhz = board.map_or(device.get_typical_mhz(), |board| board.description().clock_mhz);
        let time = Times {
            mhz,
            train_ms: train_cycles.map(|cycles| cycles as f64 / (1e3 * mhz)),
            prediction_latency_us: count_latency_cycles(design) as f64 / mhz,
        };
        Self { device, estimate, fits: device.fits(&estimate), time }
    }

    /// Returns whether `design` leaves room for the bridge on its board, if it has one, and on an ECP5 for routing.
    pub fn has_board_margin(design: &Design) -> bool {
        design.spec().board.as_ref().map(Board::get_device).is_none_or(|device| match device.get_family() {
            Family::Ecp5 => board_sizes::has_routing_margin(design, device),
            _ => Self::check_board_capacity(design).is_ok(),
        })
    }

    /// Fails if `design` has a board that it does not fit.
    pub(crate) fn check_board_capacity(design: &Design) -> Result<()> {
        let spec = design.spec();
        let Some(board) = &spec.board else { return Ok(()) };
        let device = board.get_device();
        let shortages = device.list_shortages(&board_sizes::estimate_with_bridge(design, device));
        if shortages.is_empty() {
            return Ok(());
        }
        let board = board.description().name.clone();
        Err(BoardError::ExceedsCapacity { board, shortages, pes: spec.pes, node_count: spec.nodes }.into())
    }
}

/// Formats a time in µs or ms, with at least three significant digits.
fn format_time(microseconds: f64) -> String {
    let (value, unit) = if microseconds < 1e3 { (microseconds, "µs") } else { (microseconds / 1e3, "ms") };
    let decimals = (2.0 - value.log10().floor()).clamp(0.0, 3.0) as usize;
    format!("{value:.decimals$} {unit}")
}

impl fmt::Display for Deployment {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { device, estimate, fits, time: Times { mhz, train_ms, prediction_latency_us } } = self;
        if let Some(milliseconds) = train_ms {
            writeln!(out, "training time: {} at an assumed {mhz} MHz", format_time(1e3 * milliseconds))?;
        }
        writeln!(out, "prediction latency: {} at an assumed {mhz} MHz", format_time(*prediction_latency_us))?;
        if *fits {
            write!(out, "device: fits the {device}, with an estimated {estimate}")
        } else {
            let shortages = device.list_shortages(estimate).into_iter().join(", ");
            write!(out, "device: does not fit the {device}, with an estimated {shortages}")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_has_three_significant_digits_in_its_unit() {
        let formatted = [0.256, 4.321, 87.65001, 640.4, 3210.0, 2_500_000.0].map(format_time);
        assert_eq!(formatted, ["0.256 µs", "4.32 µs", "87.7 µs", "640 µs", "3.21 ms", "2500 ms"]);
    }
}
