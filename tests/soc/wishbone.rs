//! A core with `--bus wishbone`, in the generated directory's own targets.

use std::fs;

use relm_hw::codegen::testbench::{Host, Vectors};
use relm_hw::design::Design;
use relm_hw::design::registers::{ADDRESS_BITS, Command};

use crate::soc::fixture::{create_make_command, generate_directory, run_command, try_command};
use crate::support::parse_design;

const OPTIONS: &str = "inputs=2 outputs=2 pes=1 features='external' sample_bits=8 bus='wishbone'";

/// Reads and writes every address, with and without stalls and partial writes, and then runs a transfer.
/// The self-test is too long for Icarus.
fn record_register_accesses(design: &Design) -> Vec<u8> {
    let mut host = Host::new(design, Vectors::new(design, Vec::new()), 0);
    for (stall_probability, strobes) in [(0.0, 0xf), (0.5, 0xf), (0.5, 0x7)] {
        host.stalls.registers = stall_probability;
        for address in (0..1 << ADDRESS_BITS).step_by(4) {
            host.write_address(address, u32::from(address) << 4, strobes);
            host.read_address(address);
        }
    }
    host.wait_idle();
    let words: Vec<i64> = (1..=design.spec().nodes * design.spec().outputs).map(|word| word as i64).collect();
    host.run_transfer(Command::WriteWeights, 0, &words);
    assert_eq!(host.run_transfer(Command::ReadWeights, 0, &[]), words);
    host.recorder.finish().unwrap()
}

#[test]
fn a_wishbone_core_lints_and_equals_the_model_and_a_wrong_response_fails() {
    let design = parse_design(OPTIONS);
    let directory = generate_directory("wishbone", &design);
    fs::write(directory.join("tb/vectors.hex"), record_register_accesses(&design)).unwrap();
    let output_text = run_command(create_make_command(&directory).args(["lint", "icarus"]));
    assert!(output_text.contains("PASS"), "{output_text}");
    for entry in fs::read_dir(directory.join("rtl")).unwrap().map(Result::unwrap) {
        let text = fs::read_to_string(entry.path()).unwrap();
        assert!(!text.contains("axi_lite") && !text.contains("s_axi_"), "{:?}", entry.file_name());
    }

    let path = directory.join("rtl/relm_wishbone.v");
    let original = fs::read_to_string(&path).unwrap();
    for (expression, mutant) in [
        ("responds && is_okay", "responds"),
        ("responds && !is_okay", "1'b0"),
        (" && !ack && !err", ""),
        (" && &sel", ""),
    ] {
        fs::write(&path, original.replace(expression, mutant)).unwrap();
        let (passed, output_text) = try_command(create_make_command(&directory).args(["-B", "icarus"]));
        assert!(
            !passed && output_text.contains("FAIL: in cycle"),
            "`{expression}` as `{mutant}`: {output_text}"
        );
    }
}

mod extended {
    use super::*;

    #[test]
    #[ignore = "slow: two Verilator builds, and a whole self-test in Icarus"]
    fn the_testbench_and_the_example_pass() {
        let directory = generate_directory("wishbone_verilator", &parse_design(OPTIONS));
        let output_text =
            run_command(create_make_command(&directory).args(["verilator", "icarus", "example"]));
        assert_eq!(output_text.matches("PASS").count(), 3, "{output_text}");
    }
}
