//! Boards, the serial link and the bitstream flow. No test touches a real port or programmer.

mod bitstream;
mod descriptions;
#[cfg(unix)]
mod device;
#[cfg(unix)]
mod faults;
#[cfg(unix)]
mod fixture;
mod frames;
#[cfg(unix)]
mod line;

use std::fs;
use std::path::Path;
use std::process::Command;

use assert_cmd::assert::{Assert, OutputAssertExt};

/// A user's board. Its UART has the fewest cycles in a bit, which makes its simulation fast.
const BOARD_FILE: &str = r#"
name = "own-board"
device = "ecp5-45k"
package = "CABGA381"
programmer = "ulx3s"
oscillator_mhz = 12
clock_mhz = 24
baud_rate = 3_000_000

[pins]
oscillator = "G2"
uart_rx = "M1"
uart_tx = "L4"
reset_button = "R1"
leds = ["B2", "C2"]
"#;

/// Returns a command for the binary in `directory`, with `arguments` separated by spaces.
fn make_command(directory: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_relm-hw"));
    command.current_dir(directory).args(arguments.split(' '));
    command
}

/// Runs `make` in the output directory `build` of `directory`.
fn run_make(directory: &Path, arguments: &[&str]) -> Assert {
    Command::new("make").current_dir(directory.join("build")).args(arguments).assert()
}

fn get_stdout(assert: &Assert) -> String {
    String::from_utf8_lossy(&assert.get_output().stdout).into_owned()
}

fn get_stderr(assert: &Assert) -> String {
    String::from_utf8_lossy(&assert.get_output().stderr).into_owned()
}

fn read_text(directory: &Path, path: &str) -> String {
    fs::read_to_string(directory.join(path)).unwrap()
}
