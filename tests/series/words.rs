//! The words of a sample are those that a core forms from the words of the rows.

use proptest::prelude::*;
use relm_hw::data::{Batch, Spectrum, Split};
use relm_hw::design::Task;
use relm_hw::formats::DesignFile;
use relm_hw::model::{RawScale, Samples};
use relm_hw::training::TrainingJob;

use super::{build_job, format_table, generate_noise, parse_job_options, write_temp_file};
use crate::support::make_seeded_config;

/// Forms the samples from the streamed rows, by the rules of the datasheet.
fn form_samples(job: &TrainingJob, split: Option<Split>) -> Samples {
    let mut groups: Vec<Vec<[Vec<i16>; 2]>> = Vec::new();
    job.scaling
        .scan_rows(&job.data, split, |row| {
            groups.extend(row.starts_group.then(Vec::new));
            groups.last_mut().unwrap().push([row.inputs.to_vec(), row.targets.to_vec()]);
            Ok(())
        })
        .unwrap();
    let (spec, mut samples) = (job.design.spec(), Samples::default());
    let (window, unit) = (spec.window, 1 << (spec.input_bits - 3));
    for rows in groups {
        for index in (window.count_leading_rows()..rows.len()).step_by(window.stride) {
            match rows.get(index + window.horizon) {
                Some([_, targets]) => samples.targets.extend(targets),
                None if split == Some(Split::Train) => continue,
                None => {}
            }
            let history = &rows[index + 1 - window.length..=index];
            if window.has_spectrum() {
                for column in 0..spec.row_inputs {
                    let (words, mut bands) =
                        (Vec::from_iter(history.iter().map(|row| row[0][column])), Vec::new());
                    Spectrum::new(window).compute_bands(&words, &mut bands);
                    samples.inputs.extend(bands);
                }
            } else {
                samples.inputs.extend(history.iter().rev().flat_map(|row| &row[0]));
            }
            for &target in (1..=window.target_lags).flat_map(|lag| &rows[index - lag][1]) {
                if spec.task == Task::Classify {
                    samples.inputs.extend(
                        (0..spec.outputs).map(|class| if class == target as usize { unit } else { -unit }),
                    );
                } else if spec.raw_inputs {
                    samples.inputs.push(target);
                } else {
                    let limit = 4 * i32::from(unit);
                    samples
                        .inputs
                        .push(((4 * i32::from(target)) >> (16 - spec.input_bits)).clamp(-limit, limit - 1)
                            as i16);
                }
            }
        }
    }
    samples
}

fn encode_samples(job: &TrainingJob, split: Option<Split>) -> Samples {
    let mut samples = Samples::default();
    let mut append = |batch: &Batch| {
        let words = job.scaling.encode_samples(batch);
        samples.inputs.extend(words.inputs);
        samples.targets.extend(words.targets);
        Ok(())
    };
    match split {
        Some(split) => job.data.scan_batches(split, append).unwrap(),
        None => job.data.scan_all(|batch, _| append(batch)).unwrap(),
    }
    samples
}

fn check_words(job: &TrainingJob) {
    for split in [Some(Split::Train), Some(Split::Test), None] {
        let samples = encode_samples(job, split);
        let sample_count = split.map_or(job.data.count_all_samples(), |split| job.data.get_row_count(split));
        assert_eq!(samples.inputs.len(), sample_count * job.design.spec().inputs, "{split:?}");
        assert_eq!(form_samples(job, split), samples, "{split:?}");
    }
}

/// Four runs of `run_length` rows. The last rows exceed the training range, and one row has a missing cell.
fn generate_table(run_length: usize, is_classified: bool, seed: u64) -> String {
    let noise = generate_noise(12 * run_length, seed);
    format_table("run,a,b,y", 4 * run_length, |index| {
        let [a, b, y] = noise[3 * index..][..3] else { unreachable!() };
        let (a, run) = (if index == 7 { "?".to_owned() } else { a.to_string() }, index / run_length);
        let y = if is_classified { (1.5 * y + 1.5).floor() } else { y * if run == 3 { 3.0 } else { 1.0 } };
        format!("{run},{a},{},{y}", (b * 2000.0).round())
    })
}

proptest! {
    #![proptest_config(make_seeded_config(48))]

    #[test]
    fn samples_match_the_streamed_rows(
        (length, stride, lag_count, horizon) in (1..5, 1..7, 0..4, 0..4),
        [is_classified, is_raw, is_grouped, is_online]: [bool; 4],
        input_bits in 6..=16,
        seed: u64,
    ) {
        let flags = format!(
            "--window {length} --stride {stride} --target-lags {lag_count} --horizon {horizon} --raw-inputs {is_raw} \
             --input-bits {input_bits} --missing drop --direct-links false {} run --update-interval {}",
            if is_grouped { "--group" } else { "--drop" },
            8 * u8::from(is_online),
        );
        check_words(&build_job(&generate_table(40, is_classified, seed), &flags).unwrap());
    }
}

#[test]
fn bands_match_the_streamed_rows_and_integer_words_pass_unchanged() {
    let flags = "--window 64 --stride 24 --spectrum 4 --target-lags 1 --missing fill --group run";
    let job = build_job(&generate_table(150, true, 1), flags).unwrap();
    check_words(&job);
    let [scaled, unchanged] = job.scaling.row_inputs[..] else { panic!("two columns") };
    assert_eq!((unchanged.offset, unchanged.gain), (0.0, 1.0));
    assert!(scaled.to_word(1.0, 16) > 7000 && !scaled.is_clipped(3.5, 16), "{scaled:?}");
    assert_eq!(job.scaling.table[8..], [RawScale::UNITY; 3]);
    assert_eq!(job.data.schema().list_input_names()[7..9], ["b[band 3]", "y=0[t-1]"]);
}

#[test]
fn a_design_file_restores_the_series_and_its_input_table() {
    let text = generate_table(40, false, 2);
    let job = build_job(
        &text,
        "--window 3 --target-lags 2 --group run --missing drop --raw-inputs --update-interval 8",
    )
    .unwrap();
    let table = Vec::from_iter(job.scaling.table.iter().map(|entry| entry.to_register()));
    assert_eq!(job.design.spec().input_table, Some(table));

    let file = write_temp_file(DesignFile::new(&job.design, Some(job.data.schema())).to_toml());
    let config = format!("--config {}", file.path().display());
    assert_eq!(parse_job_options(&config).resolve_job().unwrap().schema.as_ref(), Some(job.data.schema()));
    let restored = build_job(&text, &format!("{config} --missing drop")).unwrap();
    assert_eq!((&restored.design, &restored.scaling), (&job.design, &job.scaling));
    let wider = build_job(&text, &format!("{config} --missing drop --window 5")).unwrap();
    assert_eq!(wider.design.spec().inputs, 12);
    check_words(&wider);
}
