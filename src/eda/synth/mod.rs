//! Synthesis, and place and route, with Yosys and nextpnr.
//!
//! ```no_run
//! use relm_hw::design::{Design, DesignOptions};
//! use relm_hw::eda::synth::{SynthesisOptions, run_synthesis};
//!
//! let options = DesignOptions { inputs: Some(36), outputs: Some(6), pes: Some(8), ..Default::default() };
//! let report = run_synthesis(&Design::new(&options)?, &SynthesisOptions::default(), &mut |_| {})?;
//! println!("{} at {:?} MHz", report.used, report.fmax_mhz);
//! # Ok::<(), relm_hw::Error>(())
//! ```

mod fit;
mod multiplier_timing;
mod netlist;
mod nextpnr;
mod report;
mod tool;
mod wrapper;
mod yosys;

use std::num::NonZeroU16;
use std::path::PathBuf;

pub use report::{CriticalPath, Milliseconds, Placement, SynthesisReport};

use crate::Result;
use crate::codegen::rtl;
use crate::design::{Design, Device, Family};
use crate::estimate;
use crate::support::error::ToolError;
use crate::training::{DesignSummary, Progress};
use nextpnr::Nextpnr;
use tool::Workspace;
use wrapper::Wrapper;
use yosys::Yosys;

/// The target device and the stages of the flow.
#[derive(Clone, Debug, Default)]
pub struct SynthesisOptions {
    /// The FPGA.
    pub device: Device,
    /// `None` selects the slowest grade.
    pub speed_grade: Option<u8>,
    /// Whether to stop after packing.
    pub no_route: bool,
    /// The required clock in MHz. `None` targets the device's typical clock, and requires none.
    pub freq: Option<f64>,
    /// The seed of the first placement.
    pub placer_seed: u16,
    /// The maximum number of placements.
    pub tries: Option<NonZeroU16>,
    /// A new or empty directory for the sources, scripts, netlist and logs.
    pub keep: Option<PathBuf>,
    /// Whether to synthesize a core that does not fit by the estimate.
    pub force: bool,
}

impl SynthesisOptions {
    fn get_target_mhz(&self) -> f64 {
        self.freq.unwrap_or(self.device.get_typical_mhz())
    }

    /// Routes with one seed after another, until one reaches the target or `tries` is exhausted.
    fn route_until_target(&self, mut route: impl FnMut(u32) -> Result<Placement>) -> Result<Vec<Placement>> {
        // The clock differs by a tenth or more between seeds, so a required clock gets several.
        let tries = self.tries.map_or(if self.freq.is_some() { 3 } else { 1 }, NonZeroU16::get);
        let mut placements: Vec<Placement> = Vec::new();
        for seed in (self.placer_seed.into()..).take(tries.into()) {
            if placements.last().is_none_or(|last| last.fmax_mhz < self.get_target_mhz()) {
                placements.push(route(seed)?);
            }
        }
        Ok(placements)
    }

    /// xc7 names a whole family, so a core that exceeds the assumed part is not an error.
    fn requires_fit(&self) -> bool {
        self.device.get_family() != Family::Xc7
    }

    /// Rejects an invalid setting, or a design that clearly does not fit.
    pub(crate) fn check_feasible(&self, design: &Design) -> Result<()> {
        if let Some(mhz) = self.freq.filter(|mhz| !(1.0..=1000.0).contains(mhz)) {
            return Err(ToolError::FrequencyOutOfRange { mhz }.into());
        }
        self.device.resolve_speed_grade(self.speed_grade)?;
        if self.requires_fit() && !self.force { fit::check_estimate(design, self.device) } else { Ok(()) }
    }

    /// Fails, naming the remedy, if the design did not fit or was routed slower than a stated clock.
    pub fn check_report(&self, design: &Design, report: &SynthesisReport) -> Result<()> {
        if self.requires_fit() && !report.fits {
            return Err(ToolError::ExceedsCapacity(fit::make_capacity_error(
                design,
                self.device,
                &report.used,
            ))
            .into());
        }
        match report.fmax_mhz.zip(self.freq) {
            Some((achieved_mhz, required_mhz)) if achieved_mhz < required_mhz => {
                Err(ToolError::TimingNotMet { achieved_mhz, required_mhz }.into())
            }
            _ => Ok(()),
        }
    }
}

/// Measures a design. One that does not fit is not routed: [`SynthesisOptions::check_report`] reports the remedies.
pub fn run_synthesis(
    design: &Design,
    settings: &SynthesisOptions,
    progress: &mut dyn FnMut(Progress),
) -> Result<SynthesisReport> {
    settings.check_feasible(design)?;
    let (device, speed_grade) = (settings.device, settings.device.resolve_speed_grade(settings.speed_grade)?);
    let (yosys, nextpnr) = (Yosys::find()?, Nextpnr::find(device, speed_grade)?);
    let workspace = Workspace::new(settings.keep.as_deref())?;

    let mut modules = rtl::generate_modules(design);
    let mut wrapper_cells = 0;
    if device.get_family() == Family::Ice40 {
        let wrapper = Wrapper::new(&modules[0]);
        wrapper_cells = wrapper.count_cells();
        modules.insert(0, wrapper.generate_module());
    }
    progress(Progress { stage: "synthesis", completed_count: 0, total_count: None });
    let mut tools = vec![yosys.0.get_version()?];
    let mut used = yosys.synthesize_modules(&modules, device.get_family(), &workspace, progress)?;
    let mut placements = Vec::new();
    if let Some(nextpnr) = nextpnr {
        tools.push(nextpnr.tool.get_version()?);
        used.luts = nextpnr.pack_netlist(&workspace, progress)?;
        if device.fits(&used) && !settings.no_route {
            let mhz = settings.get_target_mhz();
            placements = settings
                .route_until_target(|seed| nextpnr.place_and_route(mhz, seed, &workspace, progress))?;
        }
    }
    let best = placements.iter().max_by(|a, b| a.fmax_mhz.total_cmp(&b.fmax_mhz));
    let (fmax_mhz, critical_path) = best.map(|best| (best.fmax_mhz, best.critical_path.clone())).unzip();
    Ok(SynthesisReport {
        device,
        speed_grade,
        design: DesignSummary::new(design),
        tools,
        used,
        estimate: estimate::estimate_resources(design, device),
        capacity: device.get_capacity(),
        fits: device.fits(&used),
        wrapper_cells,
        target_mhz: settings.get_target_mhz(),
        fmax_mhz,
        critical_path,
        placements,
        cycles: None,
        milliseconds: None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The seeds that are tried, if each gives a clock of 100 MHz more than itself.
    fn get_tried_seeds(freq: Option<f64>, placer_seed: u16, tries: u16) -> Vec<u32> {
        let route = |seed| {
            let (start, end) = Default::default();
            let critical_path = CriticalPath { start, end, logic_ns: 0.0, routing_ns: 0.0 };
            Ok(Placement { seed, fmax_mhz: 100.0 + f64::from(seed), critical_path })
        };
        let settings =
            SynthesisOptions { freq, placer_seed, tries: NonZeroU16::new(tries), ..Default::default() };
        settings.route_until_target(route).unwrap().iter().map(|placement| placement.seed).collect()
    }

    #[test]
    fn seeds_are_tried_until_one_reaches_the_clock() {
        assert_eq!(get_tried_seeds(None, 0, 0), [0]);
        assert_eq!(get_tried_seeds(None, 23, 9), [23, 24, 25]);
        assert_eq!(get_tried_seeds(Some(101.0), 0, 0), [0, 1]);
        assert_eq!(get_tried_seeds(Some(150.0), 7, 0), [7, 8, 9]);
        assert_eq!(get_tried_seeds(Some(150.0), 7, 1), [7]);
    }
}
