//! Test-then-train jobs on files.

use relm_hw::training::TrainingReport;

use crate::support::{
    build_job, collect_predictions, format_filter_table, get_benchmark_path, parse_job_options,
};

const FLAGS: &str = "--window 2 --update-interval 16 --forget-shift 3";

fn predict_stream(text: &str, flags: &str) -> (Vec<f64>, TrainingReport) {
    let job = build_job(text, &format!("{FLAGS} {flags}")).unwrap();
    let training = job.train(&mut |_| {}).unwrap();
    (collect_predictions(&job, &training), training.report)
}

#[test]
fn no_prediction_depends_on_its_own_target_or_a_later_row() {
    let text = format_filter_table(400);
    for flags in ["", "--target-lags 1 --sample-period 300", "--target-lags 2 --horizon 3"] {
        let (expected, _) = predict_stream(&text, flags);
        // Line 201 keeps its input, and holds sample `last_index`.
        let change_line = |(index, line): (usize, &str)| match index {
            ..=200 => format!("{line}\n"),
            201 => format!("{},0.9\n", line.split_once(',').unwrap().0),
            _ => "0.7,-0.9\n".to_owned(),
        };
        let (actual, _) =
            predict_stream(&text.lines().enumerate().map(change_line).collect::<String>(), flags);
        let last_index = expected.len() - 200;
        assert_eq!(actual[..=last_index], expected[..=last_index], "{flags}");
        assert_ne!(actual[last_index + 1], expected[last_index + 1], "{flags}");
    }
}

#[test]
fn a_short_sample_period_merges_updates_and_a_long_one_has_no_delay() {
    let text = format_filter_table(161);
    let (expected, report) = predict_stream(&text, "");
    let online = report.online.unwrap();
    assert_eq!((online.updates, online.merged_updates), (10, 0));
    assert!((report.score.fixed.unwrap() - report.score.float64.unwrap()).abs() < 0.005);
    assert_eq!(predict_stream(&text, &format!("--sample-period {}", 2 * online.update_cycles)).0, expected);

    let (actual, report) = predict_stream(&text, &format!("--sample-period {}", online.sample_period));
    let online = report.online.unwrap();
    assert!(online.merged_updates > 0);
    assert_eq!((actual.len(), online.updates + online.merged_updates, online.stalled_rows), (160, 10, 0));
}

#[test]
#[ignore = "needs RELM_DATA"]
fn drifting_streams_meet_their_targets() {
    for (name, flags, min_score) in [
        ("elec2", "--window 2 --target-lags 1 --update-interval 32 --forget-shift 6", 0.89),
        ("weather", "--update-interval 32 --forget-shift 6", 0.795),
        ("channel", "--window 4 --update-interval 16 --forget-shift 2 --ridge 1e-2", 0.82),
    ] {
        let mut options = parse_job_options(flags);
        options.data.data = Some(get_benchmark_path(&format!("series/{name}.csv")));
        let score = options.build_job().unwrap().train_fixed_point(&mut |_| {}).unwrap().report.score.fixed;
        assert!(score.unwrap() >= min_score, "{name}: {score:?}");
    }
}
