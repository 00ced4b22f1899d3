//! The core as a part of a system: the C driver on the Verilated core, the datasheet, the guide,
//! and other projects' processors, buses and tools.

mod buses;
mod checkpoints;
mod clipping;
mod datasheet;
mod driver;
mod firmware;
mod fixture;
mod fuzz;
mod guide;
mod litex;
mod picorv32;
mod programs;
mod recovery;
mod scaling;
mod small_targets;
mod streams;
mod svd;
mod timeouts;
mod vendor_flows;
mod wishbone;
