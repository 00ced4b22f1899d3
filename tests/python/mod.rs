//! The generated Python package. The tests are the pytest files beside this one, which run the binary.

use std::path::Path;
use std::process::Command;

use assert_cmd::assert::OutputAssertExt;

fn run_pytest(file_names: &[&str]) {
    let pytest = which::which("pytest").expect("pytest is not on the PATH: run `pip install pytest`");
    Command::new(pytest)
        .current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/python"))
        .env("RELM_HW", env!("CARGO_BIN_EXE_relm-hw"))
        .env("PYTHONDONTWRITEBYTECODE", "1")
        .args(["--quiet", "-p", "no:cacheprovider", "-W", "error"])
        .args(file_names)
        .assert()
        .success();
}

#[test]
#[ignore = "builds three simulations"]
fn estimators_match_the_model_on_every_transport() {
    run_pytest(&["test_classifier.py", "test_regressor.py", "test_memory_map.py", "test_serial_port.py"]);
}

mod extended {
    #[test]
    #[ignore = "builds a simulation for each kind of core"]
    fn window_online_and_anomaly_cores_match_the_model() {
        super::run_pytest(&["test_streams.py", "test_without_data.py"]);
    }
}
