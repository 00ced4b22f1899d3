//! Synthesis with Yosys.

use std::collections::HashMap;

use serde::Deserialize;

use super::tool::{Tool, Workspace};
use crate::Result;
use crate::codegen::rtl::Module;
use crate::design::Family;
use crate::design::Resources;
use crate::training::Progress;

/// The netlist's file in the work directory.
pub const NETLIST: &str = "netlist.json";

#[derive(Deserialize)]
struct Statistics {
    design: Totals,
}

#[derive(Deserialize)]
struct Totals {
    num_cells_by_type: HashMap<String, u64>,
}

pub struct Yosys(pub Tool);

impl Yosys {
    pub fn find() -> Result<Self> {
        Tool::find_program("yosys", "RELM_YOSYS").map(Self)
    }

    /// Synthesizes the modules, of which the first is the top one, and counts the cells.
    pub fn synthesize_modules(
        &self,
        modules: &[Module],
        family: Family,
        workspace: &Workspace,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Resources> {
        let mut script = String::new();
        for module in modules {
            workspace.write_text(&module.get_file_name(), &module.text)?;
            script += &format!("read_verilog {}\n", module.get_file_name());
        }
        let flow = family.get_yosys_flow();
        let top = &modules[0].name;
        // Old releases of nextpnr treat the $scopeinfo entries of new Yosys releases as cells.
        script += &format!(
            "{flow} -top {top}\ndelete t:$scopeinfo\nwrite_json {NETLIST}\ntee -o cells.json stat -json\n"
        );
        workspace.write_text("synth.ys", &script)?;

        let mut done = 0;
        self.0.run_with_log(&["-s", "synth.ys"], workspace, "yosys.log", &mut |line| {
            if line.contains(". Executing ") {
                done += 1;
                progress(Progress { stage: "synthesis", completed_count: done, total_count: None });
            }
        })?;
        let statistics: Statistics = workspace.read_json("cells.json")?;
        Ok(count_resources(&statistics.design.num_cells_by_type))
    }
}

/// The resources in a netlist. Its LUTs are those of xc7: the other families' are known only after packing.
fn count_resources(cells: &HashMap<String, u64>) -> Resources {
    let total = |prefixes: &[&str]| -> u64 {
        let named = cells.iter().filter(|(cell, _)| prefixes.iter().any(|prefix| cell.starts_with(prefix)));
        named.map(|(_, count)| count).sum()
    };
    Resources {
        luts: total(&["LUT", "INV", "SRL"]),
        ffs: total(&["TRELLIS_FF", "SB_DFF", "FD"]),
        multipliers: total(&["MULT18X18D", "SB_MAC16", "DSP48"]),
        block_rams: total(&["DP16KD", "PDPW16KD", "SB_RAM40", "RAMB18"]) + 2 * total(&["RAMB36"]),
    }
}
