//! Whole jobs through `relm-hw sim`.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::rtl::{assert_exit_status, get_output_text, make_command};

use crate::support::{REFERENCE_JOBS, get_benchmark_paths};

/// Writes a table whose last column follows from the other two.
fn write_table(directory: &Path, row_count: usize, target: fn(f64, f64) -> String) -> String {
    let mut text = "a,b,y\n".to_owned();
    for row in 0..row_count {
        let (a, b) = ((row as f64 * 0.77).sin(), (row as f64 * 1.31).cos());
        writeln!(text, "{a:.3},{b:.3},{}", target(a, b)).unwrap();
    }
    let path = directory.join("table.csv");
    std::fs::write(&path, text).unwrap();
    path.display().to_string()
}

fn classify_row(a: f64, b: f64) -> String {
    if a > b { "above" } else { "below" }.to_owned()
}

/// Runs a job, checks that the RTL equals the model, and returns the report and the progress messages.
fn run_simulation(command: &mut Command) -> (Value, String) {
    let output = command.arg("--json").output().unwrap();
    assert!(output.status.success(), "{}", get_output_text(&output));
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report["rtl"]["mismatches"], 0);
    assert_eq!(report["rtl"]["cycles"], report["cycles"]);
    assert_eq!(report["rtl"]["score"], report["score"]["fixed"]);
    assert!(report["rtl"]["simulated"].as_u64() > report["cycles"]["solve"].as_u64());
    (report, String::from_utf8(output.stderr).unwrap())
}

#[test]
fn icarus_learns_classes_from_an_odd_number_of_rows_and_writes_waves() {
    let temp_directory = tempfile::tempdir().unwrap();
    let (data, waves) =
        (write_table(temp_directory.path(), 31, classify_row), temp_directory.path().join("the waves.vcd"));
    let mut command = make_command("sim --simulator icarus --pes 3 --hidden 7 --ridge 0.05 --raw-inputs");
    let (report, _) = run_simulation(command.args(["--data", &data, "--test", &data, "--waves"]).arg(&waves));
    assert!(report["rtl"]["score"].as_f64() > Some(0.9));
    assert!(std::fs::read_to_string(waves).unwrap().contains("s_axis_tready"));
}

#[test]
fn icarus_learns_a_regression_on_external_features_with_the_papers_theta() {
    let temp_directory = tempfile::tempdir().unwrap();
    let data = write_table(temp_directory.path(), 40, |a, b| format!("{:.4}", -100.0 - 3.0 * a + b));
    let (report, _) = run_simulation(
        make_command("sim --simulator icarus --pes 1 --features external --theta 1").args(["--data", &data]),
    );
    assert!(report["rtl"]["score"].as_f64() > Some(0.99));
}

#[test]
#[ignore = "slow: builds an optimized simulator"]
fn verilator_learns_the_built_in_problem_and_its_build_is_reused() {
    let cache = tempfile::tempdir().unwrap();
    let run = || run_simulation(make_command("sim --pes 4 --hidden 16").env("RELM_HW_CACHE", cache.path()));
    let ((report, first), (_, second)) = (run(), run());
    assert!(report["rtl"]["score"].as_f64() > Some(0.7));
    assert!(!first.contains("earlier build") && second.contains("earlier build"));
}

#[test]
fn icarus_learns_with_narrow_features_wide_operands_and_the_plain_iteration() {
    let temp_directory = tempfile::tempdir().unwrap();
    let data = write_table(temp_directory.path(), 31, classify_row);
    let options = "--pes 2 --hidden 3 --ridge 0.5 --feature-bits 5 --matrix-bits 20 --preconditioner-rank 0";
    let (report, _) =
        run_simulation(make_command(&format!("sim --simulator icarus {options}")).args(["--data", &data]));
    assert!(report["rtl"]["score"].as_f64() > Some(0.85), "{report}");
}

#[test]
fn a_solve_that_does_not_converge_fails_on_the_rtl_as_on_the_model() {
    let temp_directory = tempfile::tempdir().unwrap();
    let data = write_table(temp_directory.path(), 12, classify_row);
    let message_text = assert_exit_status(
        1,
        make_command("sim --simulator icarus --pes 2 --hidden 4 --iteration-limit 1").args(["--data", &data]),
    );
    assert!(
        message_text.contains("iteration-limit") && message_text.contains("the RTL equals the model"),
        "{message_text}"
    );
}

#[test]
fn a_missing_simulator_gives_installation_instructions() {
    for (simulator, advice) in [("verilator", "apt install verilator"), ("icarus", "apt install iverilog")] {
        assert!(
            assert_exit_status(1, make_command("sim --simulator").arg(simulator).env("PATH", ""))
                .contains(advice)
        );
    }
}

mod extended {
    use super::*;

    #[test]
    #[ignore = "needs the benchmark data: set RELM_DATA"]
    fn the_reference_jobs_match_the_model_in_verilator() {
        for set in REFERENCE_JOBS {
            let [train, test] = get_benchmark_paths(set);
            let (report, _) =
                run_simulation(make_command("sim --pes 64").arg("--data").arg(train).arg("--test").arg(test));
            assert_eq!(report["status"], "converged");
        }
    }
}
