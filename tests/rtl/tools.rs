//! Lint of the Verilog library, other tools on the default core, and cleanup after an interrupted simulator.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, iter};

use relm_hw::codegen::project;
use relm_hw::support::process;
use tempfile::TempDir;

use crate::rtl::{assert_exit_status, make_command, parse_design};

fn prepend_to_path(first: &Path) -> OsString {
    let others = env::var_os("PATH").unwrap();
    env::join_paths(iter::once(first.to_owned()).chain(env::split_paths(&others))).unwrap()
}

/// Copies each file of `hdl/` into a temporary directory, under its module's name. Also returns the file names.
pub fn copy_library() -> (TempDir, Vec<String>) {
    let temp_directory = tempfile::tempdir().unwrap();
    let list_directory =
        |directory: PathBuf| fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let copy_file = |path: PathBuf| {
        let file_name = format!("relm_{}", path.file_name().unwrap().display());
        fs::copy(path, temp_directory.path().join(&file_name)).unwrap();
        file_name
    };
    let library = Path::new(env!("CARGO_MANIFEST_DIR")).join("hdl");
    let file_names = list_directory(library).flat_map(list_directory).map(copy_file).collect();
    (temp_directory, file_names)
}

#[test]
#[ignore = "slow: runs Verilator on every file"]
fn each_library_file_lints_as_a_top_module_with_its_default_parameters() {
    let (temp_directory, file_names) = copy_library();
    assert!(file_names.iter().any(|file_name| file_name == "relm_pe.v"));
    let find_warnings = |file_name: &String| {
        let mut command = Command::new("verilator");
        command.current_dir(&temp_directory).args(["--lint-only", "-Wall", "-y", ".", file_name]);
        process::capture_output(command).err().map(|error| format!("{file_name}: {error}\n"))
    };
    let warnings: String = file_names.iter().filter_map(find_warnings).collect();
    assert!(warnings.is_empty(), "{warnings}");
}

const SLANG: &str = "
import sys, pyslang
driver = pyslang.driver.Driver()
driver.addStandardArgs()
parsed = driver.parseCommandLine(' '.join(sys.argv)) and driver.processOptions() and driver.parseAllSources()
sys.exit(0 if parsed and driver.runFullCompilation() else 1)
";

#[test]
fn pyslang_accepts_the_default_core_a_small_one_with_every_option_and_their_testbenches() {
    for options in [
        "inputs=21 outputs=3 pes=64",
        "inputs=4 outputs=3 task='regress' pes=2 features='external' feature_bits=4 matrix_bits=25 raw_inputs=true",
    ] {
        let (design, temp_directory) = (parse_design(options), tempfile::tempdir().unwrap());
        let files =
            [project::generate_rtl_files(&design), vec![project::generate_testbench_file(&design)]].concat();
        project::write_project(temp_directory.path(), &files).unwrap();
        let run_slang = |status, arguments: &str| {
            let mut command = Command::new("python3");
            assert_exit_status(
                status,
                command.current_dir(&temp_directory).args(["-c", SLANG, "rtl/*.v", arguments]),
            )
        };
        assert!(run_slang(0, "--top relm").contains(" 0 errors"));
        // Verilog-2005 has no strings, so the testbench keeps a file's name in a register.
        assert!(run_slang(0, "--top relm_tb tb/*.v --relax-string-conversions").contains(" 0 errors"));

        std::fs::remove_file(temp_directory.path().join("rtl/relm_pe.v")).unwrap();
        assert!(run_slang(1, "--top relm").contains("unknown module 'relm_pe'"));
    }
}

mod extended {
    use super::*;

    #[test]
    #[ignore = "needs newer tools: set RELM_NEW_TOOLS"]
    fn the_default_core_lints_and_passes_in_newer_tools() {
        let tools =
            env::var_os("RELM_NEW_TOOLS").expect("set RELM_NEW_TOOLS to a directory of newer simulators");
        let tools = Path::new(&tools);
        for program in ["verilator", "iverilog", "vvp"] {
            assert!(tools.join(program).exists(), "{} holds no {program}", tools.display());
        }
        let temp_directory = tempfile::tempdir().unwrap();
        assert_exit_status(0, make_command("gen --pes 64 -o").arg(temp_directory.path()));
        let mut make = Command::new("make");
        make.current_dir(&temp_directory)
            .args(["lint", "verilator", "icarus"])
            .env("PATH", prepend_to_path(tools));
        assert_eq!(assert_exit_status(0, &mut make).matches("PASS").count(), 2);
    }
}

#[test]
#[cfg(unix)]
fn an_interrupted_sim_leaves_no_simulator_and_the_earlier_output() {
    use std::os::unix::fs::PermissionsExt;
    use std::process::Stdio;
    use std::sync::mpsc;
    use std::time::Duration;

    use rustix::process::{Pid, Signal, kill_process};

    let temp_directory = tempfile::tempdir().unwrap();
    let [simulator, alive, model] =
        ["vvp", "alive", "model.json"].map(|name| temp_directory.path().join(name));
    // This simulator does not end with its input, and holds a pipe open for as long as it or its child lives.
    fs::write(&simulator, "#!/bin/sh\nexec 3> alive\nsleep 300 &\nwait\n").unwrap();
    fs::set_permissions(&simulator, fs::Permissions::from_mode(0o755)).unwrap();
    assert_exit_status(0, Command::new("mkfifo").arg(&alive));
    fs::write(&model, "earlier").unwrap();

    for signal in [Signal::INT, Signal::TERM] {
        let mut command = make_command("sim --simulator icarus --pes 2 --hidden 4 --save model.json");
        command
            .current_dir(&temp_directory)
            .env("PATH", prepend_to_path(temp_directory.path()))
            .stdout(Stdio::null());
        let mut sim = command.stderr(Stdio::null()).spawn().unwrap();
        let ((sender, receiver), alive) = (mpsc::channel(), alive.clone());
        std::thread::spawn(move || {
            let pipe = fs::File::open(alive).unwrap();
            sender.send(()).unwrap();
            std::io::read_to_string(pipe).unwrap();
            sender.send(()).unwrap();
        });
        receiver.recv_timeout(Duration::from_secs(120)).expect("the simulator should start");
        kill_process(Pid::from_child(&sim), signal).unwrap();
        receiver.recv_timeout(Duration::from_secs(60)).expect("the simulator should end");
        assert_eq!(sim.wait().unwrap().code(), Some(1));
        assert_eq!(fs::read_to_string(&model).unwrap(), "earlier");
        assert_eq!(fs::read_dir(&temp_directory).unwrap().count(), 3, "a temporary file remains");
    }
}
