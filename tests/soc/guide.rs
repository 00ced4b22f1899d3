//! Runs the commands of docs/guide.md and docs/streams.md.

use std::path::Path;
use std::{env, fs};

use crate::soc::fixture::{create_scratch_directory, find_tool, run_command};

pub const GUIDE: &str = include_str!("../../docs/guide.md");
const STREAMS_GUIDE: &str = include_str!("../../docs/streams.md");

/// The text of each fenced block in a language.
pub fn extract_blocks(document: &'static str, language: &str) -> Vec<&'static str> {
    let fenced = document.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

/// Runs a shell script in `directory`, with `relm-hw` on the PATH. Returns its output.
pub fn run_script(directory: &Path, script: &str) -> String {
    let binary = Path::new(env!("CARGO_BIN_EXE_relm-hw")).parent().unwrap().to_owned();
    let path =
        env::join_paths([binary].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
    run_command(
        find_tool("sh").args(["-ec", script]).current_dir(directory).env("PATH", path).env("CXXFLAGS", "-O0"),
    )
}

/// Runs a document's commands beside its first C program, and requires each output that it shows.
fn run_document(directory: &Path, document: &'static str, program_name: &str) {
    fs::write(directory.join(program_name), extract_blocks(document, "c")[0]).unwrap();
    let output_text = run_script(directory, &extract_blocks(document, "sh").concat());
    for output in extract_blocks(document, "text") {
        assert!(
            output_text.contains(output),
            "the guide shows\n{output}but its commands print\n{output_text}"
        );
    }
}

#[test]
#[ignore = "slow: builds two cores"]
fn the_streams_guide_runs_an_equalizer_and_an_alarm_on_the_rtl() {
    let directory = create_scratch_directory("streams_guide");
    run_document(&directory, STREAMS_GUIDE, "alarm.c");
    let page = fs::read_to_string(directory.join("channel.html")).unwrap();
    assert!(
        page.contains(include_str!("../../docs/img/equalizer.svg").trim_end()),
        "the plot is out of date"
    );
}

#[test]
#[ignore = "slow: runs Icarus, and builds a core"]
fn the_guides_commands_build_firmware_from_a_csv_file() {
    let directory = create_scratch_directory("guide");
    run_document(&directory, GUIDE, "firmware.c");

    let scaling_source = fs::read_to_string(directory.join("core/sw/pump_data.c")).unwrap();
    let (_, input_names) = scaling_source.split_once("pump_input_names").unwrap();
    let input_names: Vec<&str> = input_names.split('"').skip(1).step_by(2).collect();
    assert_eq!(input_names, ["vibration", "current", "temperature"]);

    // The bus for a board cannot run here, but it must compile.
    fs::write(directory.join("board.c"), extract_blocks(GUIDE, "c")[1]).unwrap();
    run_command(
        find_tool("cc")
            .args("-std=c99 -Wall -Wextra -pedantic -Werror -Icore/sw -c board.c".split(' '))
            .current_dir(&directory),
    );
}
