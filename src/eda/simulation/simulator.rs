//! Builds a design's testbench in a simulator, and replays vectors on it.

use std::io::{BufRead, BufReader, Lines, PipeReader};
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, Command, Stdio};
use std::{env, fs};

use serde::Serialize;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::codegen::project::{self, GeneratedFile, VERILATOR_FLAGS};
use crate::design::Design;
use crate::support::error::ToolError;
use crate::support::process::{self, ProcessGuard};
use crate::{Error, Result};

/// A Verilog simulator.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Simulator {
    /// Compiles the design, and starts it from a random state.
    #[default]
    Verilator,
    /// Far slower, but also detects an X.
    Icarus,
}

impl Simulator {
    fn find_program(self, program: &str) -> Result<PathBuf> {
        let (title, apt_packages, brew_package) = match self {
            Self::Verilator => ("Verilator 5", "verilator make g++", "verilator"),
            Self::Icarus => ("Icarus Verilog", "iverilog", "icarus-verilog"),
        };
        process::find_program(
            &[program],
            &format!("Install {title}: `apt install {apt_packages}`, or `brew install {brew_package}`."),
        )
    }

    /// Fails, with advice, unless the simulator is installed.
    pub fn check_installed(self) -> Result<()> {
        let programs = if self == Self::Verilator { ["verilator", "make"] } else { ["iverilog", "vvp"] };
        programs.into_iter().try_for_each(|program| self.find_program(program).map(drop))
    }
}

/// A testbench that is ready to run.
pub struct CompiledTestbench {
    command: Vec<PathBuf>,
    /// The simulator that runs it.
    pub simulator: Simulator,
    /// Whether an earlier build was used.
    pub is_cached: bool,
    _temp_directory: TempDir,
}

/// Where Verilator builds are kept: `$RELM_HW_CACHE`, or the user's cache directory.
fn get_cache_directory() -> Option<PathBuf> {
    let directory = env::var_os("RELM_HW_CACHE")
        .map(PathBuf::from)
        .or_else(|| Some(dirs::cache_dir()?.join("relm-hw")))?;
    fs::create_dir_all(&directory).and_then(|()| fs::canonicalize(directory)).ok()
}

/// Copies a build into the cache, atomically.
fn store_in_cache(built: &Path, cached: &Path) -> Option<()> {
    let temp_file = tempfile::NamedTempFile::new_in(cached.parent()?).ok()?.into_temp_path();
    fs::copy(built, &temp_file).ok()?;
    temp_file.persist(cached).ok()
}

impl CompiledTestbench {
    /// Builds a design's testbench. With `with_trace` it can write waveforms.
    pub fn new(design: &Design, simulator: Simulator, with_trace: bool) -> Result<Self> {
        Self::from_sources(design, project::generate_rtl_files(design), simulator, with_trace)
    }

    /// Builds a design's testbench around other Verilog for its core, such as a netlist.
    pub fn from_sources(
        design: &Design,
        mut sources: Vec<GeneratedFile>,
        simulator: Simulator,
        with_trace: bool,
    ) -> Result<Self> {
        sources.push(project::generate_testbench_file(design));
        let temp_directory = tempfile::tempdir().map_err(Error::map_write_error(&env::temp_dir()))?;
        project::write_project(temp_directory.path(), &sources)?;
        let top = format!("{}_tb", design.spec().name);
        let compile = |program: &Path, options: &[&str]| {
            let mut command = Command::new(program);
            command.current_dir(&temp_directory).args(options).args(sources.iter().map(|file| &file.path));
            process::capture_output(command)
        };
        if simulator == Simulator::Icarus {
            compile(&simulator.find_program("iverilog")?, &["-g2005", "-s", &top, "-o", "built"])?;
            let command =
                vec![simulator.find_program("vvp")?, "-n".into(), temp_directory.path().join("built")];
            return Ok(Self { command, simulator, is_cached: false, _temp_directory: temp_directory });
        }

        let verilator = simulator.find_program("verilator")?;
        let mut options: Vec<&str> = VERILATOR_FLAGS.split(' ').collect();
        // With this optimization, Verilator 5.006 miscompiles a gate-level netlist that Icarus runs correctly.
        options.push("-fno-const-bit-op-tree");
        options.extend(
            ["-j", "0", "-o", "built", "--top-module", &top]
                .into_iter()
                .chain(with_trace.then_some("--trace")),
        );
        let mut version = Command::new(&verilator);
        version.arg("--version");
        let key = Sha256::new_with_prefix(process::capture_output(version)? + &options.join(" "));
        let key = sources.iter().fold(key, |key, file| key.chain_update(&file.contents)).finalize();
        let name: String = key[..16].iter().map(|byte| format!("{byte:02x}")).collect();
        let cached = get_cache_directory().map(|directory| directory.join(format!("verilated-{name}")));
        let reused = cached.clone().filter(|cached| cached.is_file());
        let built = temp_directory.path().join("obj_dir/built");
        if reused.is_none() {
            compile(&verilator, &options)?;
            // Without a cache the next run only has to build again.
            cached.and_then(|cached| store_in_cache(&built, &cached));
        }
        let command = vec![
            reused.clone().unwrap_or(built),
            "+verilator+rand+reset+2".into(),
            "+verilator+seed+1".into(),
        ];
        Ok(Self { command, simulator, is_cached: reused.is_some(), _temp_directory: temp_directory })
    }

    /// Starts the testbench with further plusargs. It reads its vectors from the pipe that is returned.
    pub fn start_simulation(&self, arguments: &[String]) -> Result<(ChildStdin, TestbenchOutput)> {
        let make_start_error = |source| ToolError::SimulatorStart { source };
        let (reader, writer) = std::io::pipe().map_err(make_start_error)?;
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).arg("+vectors=/dev/stdin").args(arguments);
        command.stdin(Stdio::piped()).stderr(writer.try_clone().map_err(make_start_error)?).stdout(writer);
        let mut running = ProcessGuard::spawn(&mut command)?;
        let vectors = running.stdin.take().expect("it is piped");
        Ok((
            vectors,
            TestbenchOutput {
                lines: BufReader::new(reader).lines(),
                other_lines: Vec::new(),
                _running: running,
            },
        ))
    }

    /// Replays a vector file. Returns the cycles, or the first difference as an error.
    pub fn replay_vectors(&self, vectors: &[u8]) -> Result<u64> {
        let (mut pipe, output) = self.start_simulation(&[])?;
        std::thread::scope(|scope| {
            // A testbench that fails stops reading, and prints the cause.
            scope.spawn(move || std::io::Write::write_all(&mut pipe, vectors));
            output.wait_for_result()
        })
    }
}

/// A transfer at the RTL's ports, from the testbench's output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PortEvent {
    /// A register read: the byte address, and the value.
    Read(u32, u32),
    /// A word of a result.
    Result(u32),
}

/// The output of a running testbench.
pub struct TestbenchOutput {
    lines: Lines<BufReader<PipeReader>>,
    other_lines: Vec<String>,
    _running: ProcessGuard,
}

impl Iterator for TestbenchOutput {
    type Item = PortEvent;

    fn next(&mut self) -> Option<PortEvent> {
        loop {
            let line = self.lines.next()?.ok()?;
            let parse_pair =
                |rest: &str| rest.split_once(' ').and_then(|(a, b)| a.parse().ok().zip(b.parse().ok()));
            if let Some((address, value)) = line.strip_prefix("read ").and_then(parse_pair) {
                return Some(PortEvent::Read(address, value));
            } else if let Some((_, word)) = line.strip_prefix("result ").and_then(parse_pair) {
                return Some(PortEvent::Result(word));
            }
            self.other_lines.push(line);
        }
    }
}

impl TestbenchOutput {
    /// Waits for the end. Returns the cycles if the testbench passed, and otherwise its output.
    pub fn wait_for_result(mut self) -> Result<u64> {
        self.by_ref().for_each(drop);
        let cycles = self
            .other_lines
            .iter()
            .find_map(|line| line.strip_prefix("PASS: ")?.split(' ').next()?.parse().ok());
        let failure = self.other_lines.iter().find_map(|line| line.strip_prefix("FAIL: "));
        cycles.ok_or_else(|| match failure {
            Some(line) => ToolError::TestbenchFailed { failure_line: line.to_owned() }.into(),
            None => ToolError::TestbenchIncomplete { output_lines: self.other_lines.clone() }.into(),
        })
    }
}
