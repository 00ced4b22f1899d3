//! A change in the last rows leaves the model and the earlier predictions as they were.

use relm_hw::data::Split;
use relm_hw::training::Predictor;

use super::{build_job, format_table, generate_noise, list_targets};

const ROW_COUNT: usize = 600;
const CHANGED_ROW_COUNT: usize = 30;

/// A filter's input and output, whose last rows `change` maps.
fn generate_table(change: fn(f64) -> f64) -> String {
    let noise = generate_noise(ROW_COUNT + 1, 5);
    format_table("u,y", ROW_COUNT, |index| {
        let values = [noise[index + 1], noise[index + 1] + 0.5 * noise[index].tanh()];
        let [u, y] = if index < ROW_COUNT - CHANGED_ROW_COUNT { values } else { values.map(change) };
        format!("{u},{y}")
    })
}

#[test]
#[ignore = "slow: trains many jobs"]
fn later_rows_reach_no_scale_selection_or_earlier_prediction() {
    // The last change would be refused as an outlier in a training row.
    let changes: [fn(f64) -> f64; 3] = [|value| value, |value| 3.0 * value - 2.0, |_| 9999.0];
    for flags in [
        "--window 3 --target-lags 2",
        "--window 2 --target-lags 1 --horizon 3 --raw-inputs",
        "--window 64 --spectrum 2",
        "--window 2 --update-interval 16 --forget-shift 3",
    ] {
        let results = changes.map(|change| {
            let job = build_job(&generate_table(change), flags).unwrap();
            let (core, _) = job.fit_core(&mut |_| {}).unwrap();
            let model = relm_hw::formats::Model::new(
                core.design().clone(),
                job.data.schema().clone(),
                core.weights.unwrap(),
            )
            .unwrap();
            let mut predictions = Vec::new();
            Predictor::new(&model)
                .evaluate_test_rows(&job.data, |_, predicted| {
                    predictions.extend(list_targets(predicted));
                    Ok(())
                })
                .unwrap();
            let later = predictions.split_off(job.data.get_row_count(Split::Test) - CHANGED_ROW_COUNT);
            (model, predictions, later)
        });
        let [(model, earlier, later), changed @ ..] = &results;
        for (changed_model, changed_earlier, changed_later) in changed {
            assert_eq!((changed_model, changed_earlier), (model, earlier), "{flags}");
            assert_ne!(changed_later, later, "{flags}");
        }
    }
}

#[test]
fn an_outlier_in_a_training_row_is_still_refused() {
    let text = generate_table(|value| value).replacen('\n', "\n0.5,9999\n", 1);
    crate::support::assert_contains(build_job(&text, "--window 2").unwrap_err(), &["line 2", "9999"]);
}
