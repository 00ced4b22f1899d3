//! Estimates of a core's FPGA resources, without synthesis.
//!
//! Each module's adder bits, gates and registers are counted from the design's widths. Only the constant flip-flop
//! counts and parts of `LogicCosts` are fitted, to Yosys's results.
//!
//! ```
//! use relm_hw::design::{Design, DesignOptions, Device};
//! use relm_hw::estimate;
//!
//! let options = DesignOptions { inputs: Some(36), outputs: Some(6), pes: Some(8), ..Default::default() };
//! let resources = estimate::estimate_resources(&Design::new(&options)?, Device::Ecp5_85k);
//! assert_eq!(resources.multipliers, 9);
//! assert!(Device::Ecp5_85k.fits(&resources) && !Device::Ice40Up5k.fits(&resources));
//! # Ok::<(), relm_hw::Error>(())
//! ```

mod frontend;
mod logic;
mod memories;
mod multipliers;
mod parts;

pub use memories::{Memory, count_zero_output_bits, is_block_rom};
pub use multipliers::count_multipliers;

use crate::design::{Design, DesignOptions, Device, Family, Resources};
use crate::microcode::Program;

/// Flip-flops of the control logic and the scalar pipeline's delay lines, which hardly depend on the design.
const CONTROL_FFS: f64 = 1800.0;
/// Those of them that a compact core lacks: the instruction registers, and the delay lines of fields and features.
const PIPELINE_FFS: f64 = 800.0;

/// The LUTs that logic takes in one family, besides one for each bit of an adder.
struct LogicCosts {
    /// To enter and leave a carry chain.
    carry_chain: f64,
    /// For a flip-flop with no logic: a whole cell on iCE40, and a fitted share of a shift register on xc7.
    unpaired_ff: f64,
    /// For a gate. This field and the following ones are fitted: docs/performance.md has the method.
    gate: f64,
    /// For the control logic.
    control: f64,
    /// The share of the flip-flops that do not move into multipliers and shift registers.
    ff_share: f64,
}

impl LogicCosts {
    fn new(family: Family) -> Self {
        match family {
            Family::Ecp5 => {
                Self { carry_chain: 4.0, unpaired_ff: 0.0, gate: 1.05, control: 1780.0, ff_share: 1.0 }
            }
            Family::Ice40 => {
                Self { carry_chain: 1.0, unpaired_ff: 1.0, gate: 1.0, control: 2800.0, ff_share: 1.0 }
            }
            Family::Xc7 => {
                Self { carry_chain: 0.0, unpaired_ff: 0.08, gate: 0.9, control: 850.0, ff_share: 0.68 }
            }
        }
    }
}

/// Returns every memory of a design.
pub fn list_memories(design: &Design) -> Vec<Memory> {
    [memories::list_memories(design), frontend::list_row_memories(design)].concat()
}

/// Returns the resources that `design` takes on `device`.
pub fn estimate_resources(design: &Design, device: Device) -> Resources {
    let (family, memories) = (device.get_family(), list_memories(design));
    let mut logic = parts::count_core(design)
        + frontend::count_row_front_end(design)
        + memories.iter().map(|memory| memory.count_logic(family)).sum();
    logic.unpaired_ffs -= if design.spec().compact { PIPELINE_FFS } else { 0.0 };
    let costs = LogicCosts::new(family);
    let luts = costs.control
        + logic.carry_bits
        + costs.carry_chain * logic.carry_chains
        + costs.gate * logic.gates
        + costs.unpaired_ff * logic.unpaired_ffs;
    Resources {
        luts: luts as u64,
        ffs: (costs.ff_share * (CONTROL_FFS + logic.paired_ffs + logic.unpaired_ffs)) as u64,
        multipliers: count_multipliers(design, family) as u64,
        block_rams: memories.iter().map(|memory| memory.count_block_rams(family)).sum(),
    }
}

/// Returns the LUTs that `design` takes on an ECP5.
pub fn estimate_luts(design: &Design) -> u64 {
    estimate_resources(design, Device::Ecp5_85k).luts
}

/// Returns `design` with another style of memories, if the device has enough block RAMs only then. The cycle
/// counts stay the same.
pub fn adapt_to_device(design: &Design, device: Device) -> Design {
    // An iCE40 has no distributed RAM.
    let alternative = if device.get_family() == Family::Ice40 {
        move_to_spram(design)
    } else {
        Some(design.with_distributed_ram())
    };
    let fits = |design: &Design| device.fits(&estimate_resources(design, device));
    alternative.filter(|alternative| !fits(design) && fits(alternative)).unwrap_or_else(|| design.clone())
}

/// Returns `design` with its PE's memory in the UP5K's four SPRAMs, if two banks fit there.
fn move_to_spram(design: &Design) -> Option<Design> {
    let has_room = memories::fits_spram(&Program::new(design).layout);
    has_room.then(|| Design::new(&DesignOptions { spram: Some(true), ..design.to_options() }).ok())?
}
