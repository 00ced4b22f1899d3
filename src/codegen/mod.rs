//! Generates the RTL, the testbench and the output directory.

mod board;
pub mod project;
pub mod rtl;
pub mod testbench;
