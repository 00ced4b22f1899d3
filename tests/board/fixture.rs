//! A generated board directory, and its `make board-sim`.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use assert_cmd::assert::{Assert, OutputAssertExt};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use relm_hw::support::process::ProcessGuard;
use serde_json::Value;
use tempfile::TempDir;

use super::{BOARD_FILE, get_stdout, make_command, run_make};

pub const TRAINING_ROW_COUNT: usize = 600;
pub const TEST_ROW_COUNT: usize = 150;
/// The options of the classifier's job.
pub const JOB: &str = "--data train.csv --test test.csv";

/// A classifier with raw inputs, whose table the host must write.
pub static CLASSIFIER: LazyLock<Project> = LazyLock::new(|| {
    Project::build("classifier", &format!("{JOB} --raw-inputs"), |row, random| {
        let inputs = [0, 1].map(|input| f64::from(row % 3 == input) + random.random_range(-0.7..0.7));
        format!("{:.3},{:.3},class{}", inputs[0], inputs[1], row % 3)
    })
});

/// A directory with train.csv, test.csv, and a core for them in `build`.
pub struct Project(pub PathBuf);

/// A running `make board-sim`, and a directory with the project's data and design file.
pub struct SimulatedBoard {
    pub port: String,
    pub directory: TempDir,
    pub process: ProcessGuard,
}

impl Project {
    /// Each file has three columns, whose cells `format_row` gives.
    pub fn build(name: &str, options: &str, format_row: impl Fn(usize, &mut ChaCha8Rng) -> String) -> Self {
        // The name shows that the Makefile treats its directory as text.
        let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("board's {name} $(x)"));
        fs::create_dir_all(&directory).unwrap();
        let mut random = ChaCha8Rng::seed_from_u64(1);
        for (file_name, row_count) in [("train.csv", TRAINING_ROW_COUNT), ("test.csv", TEST_ROW_COUNT)] {
            let rows: String = (0..row_count).map(|row| format_row(row, &mut random) + "\n").collect();
            fs::write(directory.join(file_name), format!("a,b,y\n{rows}")).unwrap();
        }
        fs::write(directory.join("board.toml"), BOARD_FILE).unwrap();
        let arguments = format!("gen --board board.toml --name own --pes 2 --hidden 8 {options}");
        make_command(&directory, &arguments).assert().success();
        run_make(&directory, &["out/board-sim"]).success();
        Self(directory)
    }

    pub fn start_board(&self) -> SimulatedBoard {
        let mut command = Command::new("make");
        command.current_dir(self.0.join("build")).arg("board-sim");
        self.start_program(&mut command)
    }

    /// Starts a program that prints the path of a port.
    pub fn start_program(&self, command: &mut Command) -> SimulatedBoard {
        let mut process = ProcessGuard::spawn(command.stdout(Stdio::piped())).unwrap();
        let port = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let directory = tempfile::tempdir().unwrap();
        for path in ["train.csv", "test.csv", "build/design.toml"].map(Path::new) {
            fs::copy(self.0.join(path), directory.path().join(path.file_name().unwrap())).unwrap();
        }
        SimulatedBoard { port, directory, process }
    }
}

impl SimulatedBoard {
    /// Runs the binary with the design file.
    pub fn run_command(&self, arguments: &str) -> Assert {
        make_command(self.directory.path(), &format!("{arguments} --config design.toml")).assert()
    }

    /// Runs `relm-hw device` on `port`, which must succeed, and returns its report on the board.
    #[track_caller]
    pub fn run_device(&self, port: &str, options: &str) -> Value {
        let assert =
            self.run_command(&format!("device --port {port} --timeout 30 --json {options}")).success();
        serde_json::from_str::<Value>(&get_stdout(&assert)).unwrap()["board"].take()
    }

    pub fn read_file(&self, file_name: &str) -> Vec<u8> {
        fs::read(self.directory.path().join(file_name)).unwrap()
    }
}
