//! Verilator builds for short jobs, where compiling takes far longer than simulating.
//!
//! The model is one unoptimized translation unit, and all builds share the runtime and a precompiled header.
//! Clang compiles it in half the time of GCC.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use itertools::Itertools;
use relm_hw::Result;
use relm_hw::codegen::project;
use relm_hw::design::Design;
use relm_hw::error::ToolError;
use relm_hw::support::process;

fn run_in(directory: &Path, program: &str, arguments: &str) -> Result<String> {
    let mut command = Command::new(program);
    command.current_dir(directory).args(arguments.split(' '));
    process::capture_output(command)
}

struct Runtime {
    directory: PathBuf,
    include_directory: PathBuf,
}

static RUNTIME: LazyLock<Runtime> = LazyLock::new(Runtime::build);

impl Runtime {
    fn build() -> Self {
        let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("verilator-runtime");
        fs::create_dir_all(&directory).unwrap();
        let root = run_in(&directory, "verilator", "--getenv VERILATOR_ROOT").unwrap();
        let runtime = Self { directory, include_directory: Path::new(root.trim()).join("include") };
        let directory = &runtime.directory;

        // Test processes share the directory. The first builds it, for each release of the tools.
        let lock_file = fs::File::create(directory.join("lock")).unwrap();
        lock_file.lock().unwrap();
        let versions =
            ["verilator", "clang++"].map(|tool| run_in(directory, tool, "--version").unwrap()).concat();
        if fs::read_to_string(directory.join("versions")).ok().as_ref() != Some(&versions) {
            let write_includes = |file_name, includes: &[&str]| {
                let text = includes.iter().map(|name| format!("#include \"{name}\"\n")).join("");
                fs::write(directory.join(file_name), text).unwrap();
            };
            write_includes("runtime.h", &["verilated.h", "verilated_timing.h"]);
            write_includes(
                "runtime.cpp",
                &["verilated.cpp", "verilated_threads.cpp", "verilated_timing.cpp"],
            );
            for arguments in
                ["-x c++-header -fpch-instantiate-templates runtime.h -o runtime.pch", "-O1 -c runtime.cpp"]
            {
                let mut command = runtime.make_compile_command(directory);
                command.args(arguments.split(' '));
                process::capture_output(command).unwrap();
            }
            fs::write(directory.join("versions"), versions).unwrap();
        }
        runtime
    }

    fn make_compile_command(&self, directory: &Path) -> Command {
        let mut command = Command::new("clang++");
        command.current_dir(directory).args([
            "-O0",
            "-std=gnu++20",
            "-w",
            "-pipe",
            "-pthread",
            "-DVL_TIME_CONTEXT",
        ]);
        command.arg("-I").arg(&self.include_directory).arg("-I").arg(self.include_directory.join("vltstd"));
        command
    }
}

/// Replays `vectors` on a design's testbench in Verilator, from a random initial state. Returns the cycles.
pub fn replay_in_verilator(design: &Design, vectors: &[u8]) -> Result<u64> {
    let temp_directory = tempfile::tempdir().unwrap();
    let directory = temp_directory.path();
    let sources =
        [project::generate_rtl_files(design), vec![project::generate_testbench_file(design)]].concat();
    project::write_project(directory, &sources)?;
    fs::write(directory.join("tb/vectors.hex"), vectors).unwrap();

    let flags = "--cc --exe --main --timing -fno-expand --x-assign unique --x-initial unique --Mdir model --top-module";
    let paths = sources.iter().map(|file| &file.path).join(" ");
    run_in(directory, "verilator", &format!("{flags} {}_tb {paths}", design.spec().name))?;
    let model: String = fs::read_dir(directory.join("model"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "cpp"))
        .map(|path| fs::read_to_string(path).unwrap())
        .collect();
    fs::write(directory.join("model.cpp"), model).unwrap();
    let mut command = RUNTIME.make_compile_command(directory);
    command
        .arg("-include-pch")
        .arg(RUNTIME.directory.join("runtime.pch"))
        .arg(RUNTIME.directory.join("runtime.o"));
    command.args(["-Imodel", "model.cpp", "-o", "built"]);
    command.args(cfg!(target_os = "linux").then_some("-latomic"));
    process::capture_output(command)?;

    let mut command = Command::new(directory.join("built"));
    command.current_dir(directory).args(["+verilator+rand+reset+2", "+verilator+seed+1"]);
    let output = crate::rtl::get_output_text(&command.output().unwrap());
    let cycles = output.lines().find_map(|line| line.strip_prefix("PASS: ")?.split(' ').next()?.parse().ok());
    cycles.ok_or_else(|| {
        let failure_line =
            format!("{output}\nthe core and its vectors are in {}", temp_directory.keep().display());
        ToolError::TestbenchFailed { failure_line }.into()
    })
}
