//! The threshold, the rates that it gives, and the AUC.

use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{StandardNormal, StudentT};
use relm_hw::data::{Batch, Dataset, Targets};
use relm_hw::formats::checkpoint;
use relm_hw::model::BatchCore;
use relm_hw::training::anomaly::Detection;
use relm_hw::training::{TrainingJob, TrainingResult};

use crate::support::{assert_contains, make_seeded_config, parse_design_options};

type Distribution = fn(&mut ChaCha8Rng) -> f64;

fn draw_values(count: usize, seed: u64, draw: Distribution) -> Vec<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    (0..count).map(|_| draw(&mut random)).collect()
}

fn draw_normal(random: &mut ChaCha8Rng) -> f64 {
    random.sample(StandardNormal)
}

/// Trains on the first of two splits of unlabeled rows, and tests on the second.
fn train_detector(input_count: usize, splits: [Vec<f64>; 2], options: &str) -> (TrainingJob, TrainingResult) {
    let [train, test] = splits.map(|inputs| Batch {
        row_count: inputs.len() / input_count,
        inputs,
        targets: Targets::Absent,
    });
    let data = Dataset::from_rows(input_count, 1, train, test).unwrap();
    let job = TrainingJob::new(data, &parse_design_options(options)).unwrap();
    let result = job.train(&mut |_| {}).unwrap();
    result.check_success().unwrap();
    (job, result)
}

#[test]
fn rate_on_new_normal_rows_is_within_half_to_twice_the_request() {
    let heavy_tail = |random: &mut ChaCha8Rng| random.sample(StudentT::new(3.0).unwrap());
    let cases: [(usize, Distribution, f64); 5] = [
        (1, draw_normal, 0.01),
        (8, draw_normal, 0.002),
        (40, draw_normal, 0.05),
        (6, |random| random.random(), 0.01),
        (60, heavy_tail, 0.01),
    ];
    for (seed, (input_count, draw, rate)) in (0..).zip(cases) {
        let splits = [(16.0, 0), (100.0, 100)].map(|(alarm_count, offset)| {
            draw_values((alarm_count / rate) as usize * input_count, seed + offset, draw)
        });
        let (_, result) =
            train_detector(input_count, splits, &format!("hidden = 32 false_alarm_rate = {rate}"));
        let measured = result.report.anomaly.as_ref().unwrap().false_alarm_rate.unwrap();
        assert!(
            (rate / 2.0..=rate * 2.0).contains(&measured),
            "{measured} for {rate}, with {input_count} inputs"
        );
        assert!(!result.report.to_string().contains("warning"));
    }
}

#[test]
fn too_few_rows_give_the_required_count() {
    let splits = [1, 2].map(|seed| draw_values(400, seed, draw_normal));
    let (_, result) = train_detector(2, splits, "hidden = 16 false_alarm_rate = 0.001");
    assert_contains(&result.report, &["needs 16000 normal training samples and there are 200"]);
}

#[test]
fn repeated_rows_are_not_flagged() {
    let splits = [700, 70].map(|row_count| (0..row_count).map(|row| f64::from(row % 7)).collect());
    let (_, result) = train_detector(1, splits, "hidden = 16");
    assert_eq!(result.report.anomaly.unwrap().flagged, 0);
}

#[test]
fn far_outlier_or_change_of_a_constant_input_is_flagged() {
    let train: Vec<f64> =
        draw_values(1000, 1, draw_normal).chunks(2).flat_map(|pair| [pair[0], pair[1], 0.0, 230.0]).collect();
    let distances = (0..60).map(|octave| 6.0 * 2f64.powi(octave)).chain([1e300]);
    let outliers = distances.flat_map(|x| [[x, 0.0, 0.0, 230.0], [0.0, -x, 0.0, 230.0], [x, x, 0.0, 230.0]]);
    let test: Vec<f64> =
        outliers.chain([[0.0, 0.0, 0.01, 230.0], [0.0, 0.0, 0.0, 229.9]]).flatten().collect();
    for options in [
        "hidden = 32",
        "hidden = 32 raw_inputs = true",
        "features = 'external'",
        "hidden = 32 direct_links = true",
    ] {
        let (_, result) = train_detector(4, [train.clone(), test.clone()], options);
        assert_eq!(result.report.anomaly.unwrap().false_alarm_rate, Some(1.0), "{options}");
        let (_, result) = train_detector(4, [train.clone(), vec![0.1, -0.1, 0.0, 230.0]], options);
        assert_eq!(result.report.anomaly.unwrap().flagged, 0, "{options}");
    }
}

#[test]
fn checkpoint_carries_the_threshold() {
    let (job, result) =
        train_detector(2, [1, 2].map(|seed| draw_values(400, seed, draw_normal)), "hidden = 8");
    let bytes = checkpoint::to_bytes(&result.core, job.data.schema());
    assert_eq!(bytes[bytes.len() - 12..][..8], i64::from(result.core.threshold).to_le_bytes());
    let mut core = BatchCore::new(&job.design);
    core.threshold = 0;
    checkpoint::restore_core(&mut core, job.data.schema(), &bytes).unwrap();
    assert_eq!((core.threshold, core.weights), (result.core.threshold, result.core.weights));
}

proptest! {
    #![proptest_config(make_seeded_config(50))]

    #[test]
    fn auc_is_the_share_of_correctly_ordered_pairs(rows in prop::collection::vec((0..300u32, 0..2u32), 0..200)) {
        let mut detection = Detection::default();
        let results = rows.iter().flat_map(|&(score, _)| [f64::from(score), 0.0]).collect();
        detection.add(&Targets::Values(results), &Targets::Classes(rows.iter().map(|row| row.1).collect()));
        let pairs = rows.iter().flat_map(|a| rows.iter().filter(move |b| a.1 > b.1).map(move |b| a.0.cmp(&b.0)));
        let points: Vec<f64> = pairs.map(|order| f64::from(order as i8 + 1) / 2.0).collect();
        let expected = points.iter().sum::<f64>() / points.len() as f64;
        prop_assert!(detection.compute_auc().map_or(points.is_empty(), |auc| (auc - expected).abs() < 1e-9));
    }
}
