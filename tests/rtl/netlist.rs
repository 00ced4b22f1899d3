//! Yosys's netlists of a core, in the generated testbench.

use std::fs;
use std::path::Path;
use std::process::Command;

use relm_hw::codegen::project::{self, GeneratedFile};
use relm_hw::codegen::testbench;
use relm_hw::design::Design;
use relm_hw::eda::simulation::{CompiledTestbench, Simulator};
use tempfile::TempDir;

use crate::rtl::{assert_exit_status, parse_design};

/// Returns a temporary directory that holds a design's `rtl/`.
pub fn write_rtl(design: &Design) -> TempDir {
    let temp_directory = tempfile::tempdir().unwrap();
    project::write_project(temp_directory.path(), &project::generate_rtl_files(design)).unwrap();
    temp_directory
}

/// Runs a Yosys script in a directory.
pub fn run_yosys(directory: &Path, script: &str) {
    assert_exit_status(0, Command::new("yosys").current_dir(directory).args(["-q", "-p", script]));
}

/// Builds the testbench around a netlist from Yosys, which needs waivers of Verilator's style warnings.
pub fn build_netlist_bench(design: &Design, netlist: &str) -> CompiledTestbench {
    let waivers = ["WIDTH", "UNOPTFLAT", "CASEINCOMPLETE", "CASEOVERLAP", "CMPCONST", "UNSIGNED"]
        .map(|rule| format!("/* verilator lint_off {rule} */\n"));
    let file =
        GeneratedFile { path: "netlist.v".to_owned(), contents: (waivers.concat() + netlist).into_bytes() };
    CompiledTestbench::from_sources(design, vec![file], Simulator::Verilator, false).unwrap()
}

const ICE40_CORE: &str =
    "inputs=4 outputs=3 pes=2 hidden=16 matrix_bits=16 feature_bits=6 input_bits=8 sample_bits=10";

/// All of `synth` but the mapping of memories, which an FPGA keeps in block RAM.
const SYNTHESIS: &str = "read_verilog rtl/*.v; synth -flatten -top relm -run :fine; opt -fast -full; techmap; \
    opt -fast; abc -fast; opt -fast; check -assert; select -assert-none t:$add t:$mul t:$alu t:$macc t:$dff; \
    splitnets; opt_clean -purge; write_verilog -noattr netlist.v";

mod extended {
    use super::*;

    #[test]
    #[ignore = "slow: synthesizes a core to gates, and compiles them"]
    fn the_gates_pass_the_self_test_and_agree_on_negative_words() {
        let design = parse_design(crate::rtl::cases::REGRESSOR);
        let temp_directory = write_rtl(&design);
        run_yosys(temp_directory.path(), SYNTHESIS);
        let bench = build_netlist_bench(
            &design,
            &fs::read_to_string(temp_directory.path().join("netlist.v")).unwrap(),
        );
        for vectors in [testbench::self_test_vectors(&design), crate::rtl::cases::record_negative_job()] {
            println!("{} cycles", bench.replay_vectors(&vectors).unwrap());
        }
    }

    #[test]
    #[ignore = "slow: synthesizes a core for the iCE40, and compiles its cells"]
    fn the_cells_of_an_ice40_core_pass_the_self_test() {
        let design = parse_design(ICE40_CORE);
        let temp_directory = write_rtl(&design);
        let flow = "read_verilog rtl/*.v; synth_ice40 -dsp -top relm; splitnets; opt_clean -purge";
        run_yosys(
            temp_directory.path(),
            &format!("{flow}; write_verilog -noattr netlist.v; write_file cells.v +/ice40/cells_sim.v"),
        );
        let [netlist, cells] = ["netlist.v", "cells.v"]
            .map(|name| fs::read_to_string(temp_directory.path().join(name)).unwrap());
        let settings = "`define NO_ICE40_DEFAULT_ASSIGNMENTS\n/* verilator lint_off PINMISSING */\n";
        let bench = build_netlist_bench(
            &design,
            &format!("{settings}{}{netlist}", cells.replace("`timescale", "//")),
        );
        println!("{} cycles", bench.replay_vectors(&testbench::self_test_vectors(&design)).unwrap());
    }
}
