//! The `relm-hw` binary, and the files that it writes.

mod columns;
mod files;
mod links;
mod options;
mod rare_classes;
mod scaling;
mod scores;
mod stored;
mod train;
mod trained;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use serde_json::Value;
use tempfile::TempDir;

use crate::support::assert_contains;

/// A working directory that holds `plants.csv`, in which two inputs determine one of three classes.
struct TestDirectory(TempDir);

/// The classes of `plants.csv`, as CSV spells them.
const CLASS_NAMES: [&str; 3] = ["fern", "\"moss, \"\"wet\"\"\"", "Ähre"];

impl TestDirectory {
    fn new() -> Self {
        let directory = Self(tempfile::tempdir().unwrap());
        directory.write_table("plants.csv", "height,width,kind", |row| {
            format!("{}.{},{},{}", row % 3 * 4, row % 7, row % 5, CLASS_NAMES[row % 3])
        });
        directory
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        fs::write(self.path(name), text).unwrap();
    }

    /// Writes a header and 60 rows.
    fn write_table(&self, name: &str, header: &str, row: impl Fn(usize) -> String) {
        self.write(name, (0..60).fold(format!("{header}\n"), |text, index| text + &row(index) + "\n"));
    }

    /// Writes a header and `row_count` rows, each from its index and a seeded source of normal deviates.
    fn write_random_table(
        &self,
        name: &str,
        header: &str,
        row_count: usize,
        mut format_row: impl FnMut(usize, &mut dyn FnMut() -> f64) -> String,
    ) {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let rows = (0..row_count).map(|row| format_row(row, &mut || random.sample(StandardNormal)) + "\n");
        self.write(name, format!("{header}\n{}", rows.collect::<String>()));
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn list_files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn create_command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_relm-hw"));
        command.args(line.split_whitespace()).current_dir(self.0.path());
        command
    }

    /// Standard output and standard error of a command that must end with this status.
    #[track_caller]
    fn run(&self, line: &str, expected: i32) -> (String, String) {
        let Output { status, stdout, stderr } = self.create_command(line).output().unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(status.code(), Some(expected), "{line}\n{stdout}\n{stderr}");
        assert!(!stdout.contains('\x1b') && !stderr.contains('\x1b'), "color in a pipe");
        (stdout, stderr)
    }

    #[track_caller]
    fn run_json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json"), 0).0).unwrap()
    }

    #[track_caller]
    fn assert_refuses(&self, line: &str, words: &[&str]) {
        assert_contains(&self.run(line, 2).1, words);
    }
}

#[track_caller]
fn get_number(report: &Value, pointer: &str) -> f64 {
    report.pointer(pointer).and_then(Value::as_f64).expect(pointer)
}

/// The `word_count` arguments that a message suggests from `flag` on, as a shell would pass them.
#[track_caller]
fn extract_remedy(message: &str, flag: &str, word_count: usize) -> String {
    let words = message[message.find(flag).expect(flag)..].split_whitespace();
    words.take(word_count).collect::<Vec<_>>().join(" ").replace('"', "")
}
