//! Packing, placing and routing with nextpnr.

use std::collections::HashMap;

use serde::Deserialize;

use super::multiplier_timing::find_critical_path;
use super::netlist::Netlist;
use super::tool::{Tool, Workspace};
use super::yosys::NETLIST;
use super::{CriticalPath, Placement};
use crate::design::{Device, Family};
use crate::support::error::ToolError;
use crate::training::Progress;
use crate::{Error, Result};

#[derive(Deserialize)]
struct PackReport {
    utilization: HashMap<String, Usage>,
}

#[derive(Deserialize)]
struct Usage {
    used: u64,
}

#[derive(Deserialize)]
struct RouteReport {
    fmax: HashMap<String, Clock>,
    critical_paths: Vec<Path>,
}

#[derive(Deserialize)]
struct Clock {
    achieved: f64,
}

#[derive(Deserialize)]
struct Path {
    from: String,
    to: String,
    path: Vec<Segment>,
}

#[derive(Deserialize)]
struct Segment {
    delay: f64,
    to: Pin,
    #[serde(rename = "type")]
    kind: String,
}

#[derive(Deserialize)]
struct Pin {
    cell: String,
}

pub struct Nextpnr {
    pub tool: Tool,
    family: Family,
    part: Vec<String>,
    logic_cell: &'static str,
}

impl Nextpnr {
    /// The nextpnr for a device, or `None` if it is only synthesized.
    pub fn find(device: Device, speed_grade: Option<u8>) -> Result<Option<Self>> {
        let (name, logic_cell) = match device.get_family() {
            Family::Ecp5 => ("nextpnr-ecp5", "TRELLIS_COMB"),
            Family::Ice40 => ("nextpnr-ice40", "ICESTORM_LC"),
            Family::Xc7 => return Ok(None),
        };
        Ok(Some(Self {
            tool: Tool::find_program(name, "RELM_NEXTPNR")?,
            family: device.get_family(),
            part: device.list_nextpnr_options(None, speed_grade),
            logic_cell,
        }))
    }

    fn build_arguments<'a>(&'a self, extra: &[&'a str]) -> Vec<&'a str> {
        self.part.iter().map(String::as_str).chain(["--json", NETLIST]).chain(extra.iter().copied()).collect()
    }

    /// Packs the netlist, and counts the cells that hold its logic.
    pub fn pack_netlist(&self, workspace: &Workspace, progress: &mut dyn FnMut(Progress)) -> Result<u64> {
        progress(Progress { stage: "packing", completed_count: 0, total_count: None });
        let arguments =
            self.build_arguments(&["--pack-only", "--report", "pack.json", "--write", "packed.json"]);
        self.tool.run_with_log(&arguments, workspace, "pack.log", &mut |_| {})?;
        let PackReport { utilization } = workspace.read_json("pack.json")?;
        let usage =
            utilization.get(self.logic_cell).ok_or_else(|| self.make_missing_error(self.logic_cell))?;
        Ok(usage.used)
    }

    /// Places and routes the netlist for a clock of `mhz`.
    pub fn place_and_route(
        &self,
        mhz: f64,
        seed: u32,
        workspace: &Workspace,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Placement> {
        let (mhz, seed_text) = (mhz.to_string(), seed.to_string());
        let [report, log, sdf] = ["json", "log", "sdf"].map(|extension| format!("route-{seed}.{extension}"));
        let mut arguments = self.build_arguments(&[
            "--freq",
            &mhz,
            "--seed",
            &seed_text,
            "--timing-allow-fail",
            "--report",
            &report,
        ]);
        // On an ECP5 the default placer gives a lower clock, and congestion that stalls the router on a large core.
        if self.family == Family::Ecp5 && self.tool.query_option("--help")?.contains(" static") {
            arguments.extend(["--placer", "static"]);
        }
        if self.family == Family::Ice40 {
            arguments.extend(["--sdf", &sdf]);
        }
        let mut stage_progress = Progress { stage: "placing", completed_count: 0, total_count: None };
        self.tool.run_with_log(&arguments, workspace, &log, &mut |line| {
            if line.starts_with("Info: Routing") {
                stage_progress = Progress { stage: "routing", completed_count: 0, ..stage_progress };
            }
            stage_progress.completed_count += 1;
            progress(stage_progress);
        })?;
        let netlist = workspace.read_json("packed.json")?;
        let placement = read_placement(seed, &workspace.read_json(&report)?, &netlist)
            .ok_or_else(|| self.make_missing_error("timing for the clock"))?;
        if self.family != Family::Ice40 {
            return Ok(placement);
        }
        let critical_path = find_critical_path(&workspace.read_text(&sdf)?, &netlist)
            .ok_or_else(|| self.make_missing_error("delays in its SDF file"))?;
        let fmax_mhz = 1e3 / (critical_path.logic_ns + critical_path.routing_ns);
        Ok(if fmax_mhz < placement.fmax_mhz {
            Placement { seed, fmax_mhz, critical_path }
        } else {
            placement
        })
    }

    fn make_missing_error(&self, item: &'static str) -> Error {
        ToolError::IncompleteReport { program: self.tool.name, item }.into()
    }
}

/// The core's one clock, and its slowest path between registers.
fn read_placement(seed: u32, report: &RouteReport, netlist: &Netlist) -> Option<Placement> {
    let (clock, Clock { achieved }) =
        report.fmax.iter().min_by(|a, b| a.1.achieved.total_cmp(&b.1.achieved))?;
    let clocked = |path: &&Path| path.from.ends_with(clock) && path.to.ends_with(clock);
    let segments = &report.critical_paths.iter().find(clocked)?.path;
    let delay = |routing: bool| {
        segments.iter().filter(|segment| (segment.kind == "routing") == routing).map(|s| s.delay).sum()
    };
    let launch = segments.iter().find(|segment| segment.kind == "clk-to-q")?;
    let critical_path = CriticalPath {
        start: netlist.get_rtl_name(&launch.to.cell),
        end: netlist.get_rtl_name(&segments.last()?.to.cell),
        logic_ns: delay(false),
        routing_ns: delay(true),
    };
    Some(Placement { seed, fmax_mhz: *achieved, critical_path })
}
