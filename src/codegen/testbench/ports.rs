//! The top module's ports. The model has those of an AXI4-Lite core, whatever the design's bus.

use crate::design::registers::ADDRESS_BITS;
use crate::design::{Bus, Design};
use crate::model::{Inputs, Outputs, Port};

const AXI_LITE_PREFIX: &str = "s_axi_";
const WISHBONE_INPUTS: &[Port] = &[
    Port { name: "s_wb_cyc", bits: 1 },
    Port { name: "s_wb_stb", bits: 1 },
    Port { name: "s_wb_we", bits: 1 },
    Port { name: "s_wb_adr", bits: ADDRESS_BITS },
    Port { name: "s_wb_sel", bits: 4 },
    Port { name: "s_wb_dat_w", bits: 32 },
];
const WISHBONE_OUTPUTS: &[Port] = &[
    Port { name: "s_wb_dat_r", bits: 32 },
    Port { name: "s_wb_ack", bits: 1 },
    Port { name: "s_wb_err", bits: 1 },
];

/// Returns the top module's inputs, apart from the clock, and its outputs.
pub(crate) fn list_top_ports(design: &Design) -> [Vec<Port>; 2] {
    let select_ports = |model_ports: &[Port], wishbone_ports: &[Port]| match design.spec().bus {
        Bus::Axi => model_ports.to_vec(),
        Bus::Wishbone => {
            let others = model_ports.iter().filter(|port| !port.name.starts_with(AXI_LITE_PREFIX));
            others.chain(wishbone_ports).copied().collect()
        }
    };
    [
        select_ports(Inputs::PORTS, WISHBONE_INPUTS),
        select_ports(Outputs::list_ports(design), WISHBONE_OUTPUTS),
    ]
}
