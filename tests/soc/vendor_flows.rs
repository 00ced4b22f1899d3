//! The scripts for Vivado and Quartus, in `tclsh` against recording stubs.

use std::fs;
use std::path::{Path, PathBuf};

use relm_hw::codegen::project;

use crate::soc::fixture::{METACHARACTER_TEXT, find_tool, generate_directory, try_command};
use crate::support::{assert_contains, parse_design};

const TOOLS: [&str; 2] = ["vivado", "quartus"];
/// The name is a Tcl command.
const OPTIONS: &str = "name='exit' inputs=2 outputs=2 pes=1 hidden=2 bus='wishbone'";

/// Runs a tool's script in the parent of `directory`. Returns whether it succeeded, and its calls and messages.
fn run_script(
    directory: &Path,
    tool: &str,
    arguments: &[&str],
    [progress, slack]: [&str; 2],
) -> (bool, String) {
    let mut tclsh = find_tool("tclsh");
    tclsh.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/soc/vendor_stubs.tcl")).arg(tool);
    tclsh.arg(directory.join(format!("integration/{tool}.tcl"))).args(arguments);
    try_command(tclsh.current_dir(directory.parent().unwrap()).env("PROGRESS", progress).env("SLACK", slack))
}

/// The last word of each recorded call that starts with `prefix`.
fn list_arguments<'a>(calls: &'a str, prefix: &str) -> Vec<&'a str> {
    calls.lines().filter_map(|line| line.strip_prefix(prefix)).filter(|rest| !rest.contains('\t')).collect()
}

#[test]
fn each_project_has_every_source_and_the_clock_and_keeps_arguments_as_text() {
    let design = parse_design(OPTIONS);
    let directory = generate_directory("vendor_projects", &design).canonicalize().unwrap();
    let rtl = project::generate_rtl_files(&design);
    let sources: Vec<PathBuf> = rtl.iter().map(|file| directory.join(&file.path)).collect();
    let output_name = format!("~{METACHARACTER_TEXT}");
    let output_directory = directory.with_file_name(&output_name);
    let [vivado, quartus] = TOOLS.map(|tool| {
        let (succeeded, calls) =
            run_script(&directory, tool, &[METACHARACTER_TEXT, "62.5", &output_name], ["100%", "0.25"]);
        assert!(succeeded && calls.contains("met at 62.5 MHz: the worst slack is 0.25 ns"), "{calls}");
        calls
    });
    for (calls, prefix, constraints) in [
        (&vivado, "add_files\t-norecurse\t", "exit.xdc"),
        (&quartus, "set_global_assignment\t-name\tVERILOG_FILE\t", "exit.sdc"),
    ] {
        assert_eq!(list_arguments(calls, prefix).into_iter().map(PathBuf::from).collect::<Vec<_>>(), sources);
        let text = fs::read_to_string(output_directory.join(constraints)).unwrap();
        assert!(text.starts_with("create_clock -name aclk -period 16.000 [get_ports aclk]\n"), "{text}");
    }
    let output_path = output_directory.display();
    assert_contains(
        vivado,
        &[
            &format!("create_project\t-force\t-part\t{METACHARACTER_TEXT}\texit\t{output_path}\n"),
            &format!("constrs_1\t{output_path}/exit.xdc\n"),
            "set_property\ttop\texit\t",
            "-mode out_of_context",
        ],
    );
    assert_contains(
        &quartus,
        &[&format!("DEVICE\t{METACHARACTER_TEXT}\n"), "TOP_LEVEL_ENTITY\texit\n", "SDC_FILE\texit.sdc\n"],
    );

    // Every port of the top module but the clock is a virtual pin.
    let virtual_pins = list_arguments(&quartus, "set_instance_assignment\t-name\tVIRTUAL_PIN\tON\t-to\t");
    let top = str::from_utf8(&rtl[0].contents).unwrap();
    assert_eq!(
        virtual_pins.len() + 1,
        top.matches("input  wire").count() + top.matches("output wire").count()
    );
    assert!(virtual_pins.iter().all(|pin| top.contains(&format!(" {}", pin.trim_end_matches("[*]")))));
    assert!(virtual_pins.contains(&"s_wb_adr[*]") && virtual_pins.contains(&"irq"));
}

#[test]
fn a_failed_run_missed_timing_or_a_bad_argument_is_an_error() {
    let directory = generate_directory("vendor_errors", &parse_design(OPTIONS));
    let cases: [(&[&str], _, _); 6] = [
        (&[], ["100%", "-0.01"], "not met at 100 MHz: the worst slack is -0.01 ns"),
        (&[], ["100%", ""], "no slack"),
        (&[], ["50%", "1.0"], "failed"),
        (&["part", "[exit]"], ["100%", "1.0"], "MHZ is \"[exit]\""),
        (&["part", "0"], ["100%", "1.0"], "MHZ is \"0\""),
        (&["part", "1", "two", "words"], ["100%", "1.0"], "got 4 arguments"),
    ];
    for tool in TOOLS {
        for (arguments, results, cause) in cases {
            let (succeeded, output_text) = run_script(&directory, tool, arguments, results);
            assert!(!succeeded && output_text.contains(cause), "{tool} {arguments:?}: {output_text}");
        }
        assert!(directory.join("out").join(tool).is_dir());
    }
}
