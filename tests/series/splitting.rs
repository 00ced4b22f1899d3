//! Which rows form the samples of each split.

use relm_hw::data::{Dataset, Split};
use relm_hw::design::DesignOptions;
use relm_hw::training::TrainingJob;

use super::{build_job, collect_samples, format_table, list_targets};
use crate::support::assert_contains;

/// The input is the row's index plus 0.5, and `format_rest` gives the other columns.
fn format_indexed_table(header: &str, row_count: usize, format_rest: impl Fn(usize) -> String) -> String {
    format_table(&format!("x,{header}"), row_count, |index| format!("{index}.5,{}", format_rest(index)))
}

/// The index of each sample's current row.
fn list_current_rows(data: &Dataset, split: Split) -> Vec<usize> {
    collect_samples(data, split).iter().map(|sample| sample[0] as usize).collect()
}

#[test]
fn a_sample_holds_the_latest_row_first_and_no_training_target_is_a_test_row() {
    let text = format_indexed_table("y", 10, |index| format!("-{index}.25"));
    let data = build_job(&text, "--window 2 --target-lags 2 --horizon 2").unwrap().data;
    assert_eq!(data.schema().list_input_names(), ["x", "x[t-1]", "y[t-1]", "y[t-2]"]);
    assert_eq!(list_current_rows(&data, Split::Train), [2, 3, 4]);
    let expected =
        [vec![7.5, 6.5, -6.25, -5.25, -9.25], vec![8.5, 7.5, -7.25, -6.25], vec![9.5, 8.5, -8.25, -7.25]];
    assert_eq!(collect_samples(&data, Split::Test), expected);

    let mut baseline = Vec::new();
    data.scan_with_baseline(Some(Split::Test), |_, _, predicted| {
        baseline.extend(list_targets(predicted));
        Ok(())
    })
    .unwrap();
    assert_eq!((baseline, data.describe_baseline()), (vec![-6.25, -7.25, -8.25], "the previous target"));
}

#[test]
fn label_groups_hold_out_their_ends_without_overlap() {
    let text = format_indexed_table("label", 60, |index| (index / 30).to_string());
    let data = build_job(&text, "--window 4 --stride 3 --group label").unwrap().data;
    assert_eq!(list_current_rows(&data, Split::Train), [3, 6, 9, 12, 15, 18, 33, 36, 39, 42, 45, 48]);
    assert_eq!(list_current_rows(&data, Split::Test), [24, 27, 54, 57]);
    let validation = data.create_validation_split().unwrap();
    assert_eq!(list_current_rows(&validation, Split::Train), [3, 6, 9, 12, 33, 36, 39, 42]);
    assert_eq!(list_current_rows(&validation, Split::Test), [18, 48]);
    assert_eq!(data.merge_split().unwrap().unwrap().get_row_count(Split::Train), 18);
    assert_eq!(data.describe_baseline(), "the majority class");
}

#[test]
fn other_groups_are_held_out_whole_within_each_class() {
    let text = format_indexed_table("run,label", 32, |index| format!("r{},{}", index / 4, index / 16));
    let data = build_job(&text, "--window 3 --group run").unwrap().data;
    assert_eq!(data.schema().count_row_inputs(), 1);
    assert_eq!(list_current_rows(&data, Split::Test), [14, 15, 30, 31]);
    assert_eq!(data.get_row_count(Split::Train), 12);
}

#[test]
fn an_online_job_scales_on_the_first_rows_and_scans_them_all() {
    let text =
        format_indexed_table(
            "y",
            40,
            |index| if index == 20 { String::new() } else { format!("{}.5", index % 7) },
        );
    let data = build_job(&text, "--window 2 --update-interval 4").unwrap().data;
    assert_eq!(data.schema().get_row_stats()[0].max, 11.5);
    assert!(data.merge_split().unwrap().is_none());
    let mut counts = Vec::new();
    data.scan_all(|batch, skipped| {
        counts.push((batch.row_count, list_targets(&batch.targets).len(), skipped.to_vec()));
        Ok(())
    })
    .unwrap();
    assert_eq!(counts, [(19, 19, vec![0]), (1, 0, vec![]), (19, 19, vec![])]);
}

#[test]
fn a_row_without_a_target_repeats_the_previous_one_in_the_lags() {
    let text =
        format_indexed_table(
            "y",
            20,
            |index| if index == 10 { String::new() } else { format!("-{index}.25") },
        );
    let data = build_job(&text, "--target-lags 2 --update-interval 4").unwrap().data;
    let expected =
        [vec![10.5, -9.25, -8.25], vec![11.5, -9.25, -9.25, -11.25], vec![12.5, -11.25, -9.25, -12.25]];
    assert_eq!(collect_samples(&data, Split::Test)[4..7], expected);
}

#[test]
fn rows_in_memory_take_the_window_of_the_options() {
    let options = DesignOptions { hidden: Some(4), window: Some(3), ..Default::default() };
    let job = TrainingJob::new(Dataset::generate_waveform(50, 20, 1), &options).unwrap();
    let counts = [Split::Train, Split::Test].map(|split| job.data.get_row_count(split));
    assert_eq!((job.design.spec().inputs, counts), (63, [48, 18]));
}

#[test]
fn unusable_series_options_are_refused_with_their_cause() {
    let text = format_indexed_table("y", 20, |index| format!("{}.5", index % 7));
    for (flags, fragment) in [
        ("--window 15", "training rows form no sample, which needs 15 rows"),
        ("--horizon 6", "test rows form no sample, which needs 7 rows"),
        ("--window 2 --split random", "--split random"),
        ("--window 4096 --target-lags 1", "4097"),
        ("--group z", "--group \"z\" names none"),
        ("--group x", "give --target-lags"),
    ] {
        assert_contains(build_job(&text, flags).unwrap_err(), &[fragment]);
    }
}
