//! Anomaly detection.

mod benchmarks;
mod calibration;
mod commands;
mod solver;

use std::fs;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

/// A working directory for the `relm-hw` binary.
struct Workspace(TempDir);

impl Workspace {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn write_lines(&self, name: &str, header: &str, lines: impl IntoIterator<Item = String>) {
        let text = lines.into_iter().fold(format!("{header}\n"), |text, line| text + &line + "\n");
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn read_file(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// Returns the standard output of a command that must succeed.
    #[track_caller]
    fn run_command(&self, line: &str) -> String {
        let mut command = Command::new(env!("CARGO_BIN_EXE_relm-hw"));
        let Output { status, stdout, stderr } =
            command.args(line.split_whitespace()).current_dir(&self.0).output().unwrap();
        assert!(status.success(), "{line}\n{}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    #[track_caller]
    fn run_json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run_command(&format!("{line} --json"))).unwrap()
    }
}

/// Parses the `SCORE,FLAG` lines of a predictions file.
fn parse_results(text: &str) -> Vec<(f64, u8)> {
    let lines = text.lines().filter(|line| !line.is_empty()).map(|line| line.split_once(',').unwrap());
    lines.map(|(score, flag)| (score.parse().unwrap(), flag.parse().unwrap())).collect()
}
