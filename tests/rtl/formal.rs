//! Proves the properties in `sim/formal` with Yosys and z3.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::rtl::assert_exit_status;
use crate::rtl::netlist::run_yosys;
use crate::rtl::tools::copy_library;

/// The base case, the induction step, and a trace to each cover.
const RUNS: [&[&str]; 3] = [&["--presat", "-t", "4"], &["-i", "-t", "4"], &["-c", "-t", "16"]];

/// A module of `hdl/`, and the registers of it that the properties need as ports.
type Block<'a> = (&'a str, &'a [&'a str]);

/// Proves the properties that are named after the first of `blocks`. `parameters` apply to every module that
/// declares them.
fn prove_properties(blocks: &[Block], parameters: &[(&str, u32)]) {
    let (name, (temp_directory, _)) = (blocks[0].0, copy_library());
    let directory = temp_directory.path();
    let properties = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("sim/formal/{name}.v"));
    fs::copy(properties, directory.join(format!("{name}_check.v"))).unwrap();
    let read_module = |module: &str, flags: &str| {
        let text = fs::read_to_string(directory.join(format!("{module}.v"))).unwrap();
        let declared = parameters.iter().filter(|(name, _)| text.contains(&format!("parameter {name} ")));
        let settings: String = declared.map(|(name, value)| format!("-set {name} {value} ")).collect();
        format!("read_verilog {flags} {module}.v; chparam {settings}{module}; ")
    };
    let mut script = "read_verilog relm_saturate.v relm_delay.v; ".to_owned();
    for (block, registers) in blocks {
        script += &read_module(&format!("relm_{block}"), "");
        script.extend(registers.iter().map(|register| format!("proc; expose relm_{block}/w:{register}; ")));
    }
    script += &read_module(&format!("{name}_check"), "-sv -formal");
    script += &format!("prep -flatten -top {name}_check; async2sync; dffunmap; ");
    script += "select -assert-min 1 t:$assert; select -assert-min 1 t:$cover; write_smt2 check.smt2";
    run_yosys(directory, &script);
    for run in RUNS {
        let mut command = Command::new("yosys-smtbmc");
        command.current_dir(directory).args(["-s", "z3", "--unroll", "--noprogress"]).args(run);
        let output = assert_exit_status(0, command.arg("check.smt2"));
        assert!(output.contains("Status: PASSED"), "{name} {parameters:?} {run:?}");
    }
}

#[test]
fn axi_lite_answers_each_transfer_once() {
    prove_properties(&[("axi_lite", &[])], &[]);
}

#[test]
fn wishbone_answers_each_transfer_once() {
    prove_properties(&[("wishbone", &[])], &[]);
}

#[test]
fn the_result_port_holds_tvalid_and_ends_every_packet_with_tlast() {
    prove_properties(
        &[("result_port", &["in_packet", "to_register", "discarding", "filling", "fill_count"])],
        &[],
    );
}

#[test]
#[ignore = "slow: runs a deep proof"]
fn the_receiver_and_the_scheduler_never_overwrite_or_lose_a_sample() {
    let blocks: [Block; 3] = [
        ("sample_receiver", &["is_in_sample", "is_skipping", "is_deciding"]),
        ("batch_scheduler", &["buffered_count", "pending_count", "next_size", "size", "slot", "used_banks"]),
        ("hidden_counter", &[]),
    ];
    for (inputs, batch_size, slot_bits, cycles) in [(2, 2, 4, 2), (1, 4, 5, 3)] {
        let parameters =
            [("INPUTS", inputs), ("BATCH_SIZE", batch_size), ("SLOT_BITS", slot_bits), ("CYCLES", cycles)];
        prove_properties(&blocks, &parameters);
    }
}

#[test]
fn round_saturate_rounds_ties_upwards_and_never_wraps() {
    for (in_bits, dropped_bits, out_bits) in [(4, 1, 2), (13, 1, 10), (16, 4, 12), (75, 12, 32)] {
        let parameters = [("IN_BITS", in_bits), ("DROP", dropped_bits), ("OUT_BITS", out_bits)];
        prove_properties(&[("round_saturate", &[])], &parameters);
    }
}

#[test]
fn shifts_are_arithmetic_and_report_overflow() {
    for (in_bits, out_bits, amount_bits) in [(9, 5, 4), (32, 11, 5), (58, 19, 6)] {
        let parameters = [("IN_BITS", in_bits), ("OUT_BITS", out_bits), ("AMOUNT_BITS", amount_bits)];
        prove_properties(&[("shift_right", &[])], &parameters);
    }
}
