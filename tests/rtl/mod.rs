//! The generated Verilog, in real simulators. These tests need Verilator, Icarus and Yosys.

mod banks;
mod cases;
mod compact;
mod formal;
mod jobs;
mod mutation;
mod netlist;
mod output_directory;
pub mod quick_build;
mod snapshots;
mod sweep;
mod tools;

use std::process::{Command, Output};

use crate::support::parse_design;

/// Returns a command for the binary, with `arguments` separated by spaces.
fn make_command(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_relm-hw"));
    command.args(arguments.split(' ')).env("RELM_HW_CACHE", env!("CARGO_TARGET_TMPDIR"));
    command
}

fn get_output_text(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned()
}

/// Runs a command that must end with `status`, and returns its output.
#[track_caller]
fn assert_exit_status(status: i32, command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert_eq!(output.status.code(), Some(status), "{command:?} printed:\n{}", get_output_text(&output));
    get_output_text(&output)
}
