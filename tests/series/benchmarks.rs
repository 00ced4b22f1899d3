//! The scores on the benchmark series, at the default options.

use relm_hw::training::Scores;

use super::parse_job_options;
use crate::support::get_benchmark_path;

fn train_benchmark(file_name: &str, flags: &str) -> Scores {
    let mut options = parse_job_options(flags);
    options.data.data = Some(get_benchmark_path(file_name));
    let result = options.build_job().unwrap().train(&mut |_| {}).unwrap();
    result.check_success().unwrap();
    result.report.score
}

fn convert_to_nmse_db(r2: Option<f64>) -> f64 {
    10.0 * (1.0 - r2.unwrap()).log10()
}

#[test]
#[ignore = "needs RELM_DATA"]
fn nonlinear_series_meet_their_error_targets() {
    for (name, flags, max_nmse_db) in
        [("laser", "--target-lags 8", -19.0), ("amplifier", "--window 4 --label i_out --label q_out", -28.0)]
    {
        let nmse_db = convert_to_nmse_db(train_benchmark(&format!("series/{name}.csv"), flags).fixed);
        assert!(nmse_db <= max_nmse_db, "{name}: {nmse_db} dB");
    }
}

#[test]
#[ignore = "needs RELM_DATA"]
fn nearly_linear_series_are_within_1_db_of_least_squares() {
    let lags = "--window 4 --target-lags 4";
    for (name, flags) in [("silverbox", lags), ("etth1", lags), ("sunspots", "--target-lags 12")] {
        let scores = train_benchmark(&format!("series/{name}.csv"), flags);
        let loss_db = convert_to_nmse_db(scores.fixed) - convert_to_nmse_db(scores.linear);
        assert!(loss_db <= 1.0, "{name}: {loss_db} dB");
    }
}

#[test]
#[ignore = "needs RELM_DATA"]
fn bearing_faults_are_classified_from_their_spectra() {
    for (length, min_accuracy) in [(256, 0.945), (1024, 0.99)] {
        let flags = format!("--group label --stride 128 --window {length} --spectrum 32");
        let accuracy = train_benchmark("vibration/bearing.csv", &flags).fixed.unwrap();
        assert!(accuracy >= min_accuracy, "{length} points: {accuracy}");
    }
}
