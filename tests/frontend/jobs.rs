//! From rows, the core forms the samples that the data layer forms on the PC.

use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use relm_hw::codegen::testbench::{Host, Recorder};
use relm_hw::data::{DataOptions, Dataset, Split};
use relm_hw::design::registers::{Command, Register};
use relm_hw::design::{DesignOptions, Task, Window};
use relm_hw::eda::simulation::{CompiledTestbench, Simulator, drive_job, simulate_job};
use relm_hw::model::{Inputs, Outputs, RowWords};
use relm_hw::training::TrainingJob;

use crate::support::make_seeded_config;

/// Collects the words of the result stream.
struct ResultRecorder(Vec<i32>);

impl Recorder for ResultRecorder {
    fn record(&mut self, inputs: &Inputs, outputs: &Outputs) {
        self.0.extend((inputs.m_axis_tready && outputs.m_axis_tvalid).then_some(outputs.m_axis_tdata as i32));
    }
}

fn open_job(text: &str, group: &str, window: Window, options: &DesignOptions) -> TrainingJob {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let data_options = DataOptions {
        data: Some(file.path().into()),
        group: Some(group.into()),
        window: Some(window),
        task: options.task,
        ..Default::default()
    };
    TrainingJob::new(Dataset::open(&data_options).unwrap(), options).unwrap()
}

/// Returns a job on groups of unequal length. Its words are wide, so that an error in any input changes the sums.
fn build_job(random: &mut ChaCha8Rng, window: Window, task: Task) -> TrainingJob {
    let mut text = "a,b,run,y\n".to_owned();
    for run in 0..random.random_range(2..5) {
        let sample_count = if window.has_spectrum() { 3 } else { 12 };
        let min_row_count = 4 * (window.count_leading_rows() + window.horizon) + sample_count * window.stride;
        for _ in 0..min_row_count + random.random_range(0..9) {
            let [a, b, value] = [(); 3].map(|()| random.random_range(-1.0..1.0));
            let target = if task == Task::Classify { f64::floor(1.5 * value + 1.5) } else { value };
            text += &format!("{a:.4},{b:.4},{run},{target}\n");
        }
    }
    let options = DesignOptions {
        pes: Some(2),
        hidden: Some(3),
        input_bits: Some(random.random_range(13..=16)),
        feature_bits: Some(12),
        raw_inputs: Some(window.has_spectrum() || random.random()),
        ridge: Some(0.1),
        ..Default::default()
    };
    open_job(&text, "run", window, &DesignOptions { task: Some(task), ..options })
}

#[test]
#[ignore = "slow: builds an optimized simulator"]
fn a_simulated_job_reports_the_models_score_and_cycles() {
    let window = Window { length: 3, stride: 2, target_lags: 1, horizon: 2, band_count: 0 };
    let job = build_job(&mut ChaCha8Rng::seed_from_u64(1), window, Task::Regress);
    let training = job.train_fixed_point(&mut |_| {}).unwrap();
    let testbench = CompiledTestbench::new(training.design(), Simulator::Icarus, false).unwrap();
    let report = simulate_job(&job, &training, &testbench, &[], &mut |_| {}).unwrap();
    assert_eq!(report.first_mismatch, None);
    assert_eq!((report.score, report.cycles), (training.report.score.fixed, training.report.cycles));
}

#[test]
fn tones_in_noise_40_db_below_full_scale_are_classified() {
    const PEAK: f64 = 327.0;
    let (mut random, mut text) = (ChaCha8Rng::seed_from_u64(1), "x,class\n".to_owned());
    for (class, frequency) in [0.5, 1.2, 2.3].into_iter().enumerate() {
        for index in 0..6000 {
            let value = (frequency * f64::from(index)).sin() + random.random_range(-2.0..2.0);
            text += &format!("{:.0},{class}\n", value * PEAK / 3.0);
        }
    }
    let window = Window { length: 256, stride: 64, band_count: 8, ..Window::default() };
    let options =
        DesignOptions { task: Some(Task::Classify), hidden: Some(32), pes: Some(2), ..Default::default() };
    let job = open_job(&text, "class", window, &options);
    // Integer cells are sent as they are, so no scale hides the low level.
    let mut peak = 0;
    let measure_peak = |row: RowWords| {
        peak = peak.max(row.inputs[0].abs());
        Ok(())
    };
    job.scaling.scan_rows(&job.data, None, measure_peak).unwrap();
    assert!(f64::from(peak) <= PEAK, "peak word {peak}");
    assert_eq!(job.train_fixed_point(&mut |_| {}).unwrap().report.score.fixed, Some(1.0));
}

proptest! {
    #![proptest_config(make_seeded_config(24))]

    #[test]
    fn sums_results_and_cycles_equal_the_batch_models(seed in any::<u64>(), is_classifier in any::<bool>()) {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let window = Window::draw_random(&mut random, true);
        let job = build_job(&mut random, window, if is_classifier { Task::Classify } else { Task::Regress });
        let training = job.train_fixed_point(&mut |_| {}).unwrap();
        let mut host = Host::new(training.design(), ResultRecorder(Vec::new()), 0);
        drive_job(&mut host, &job, &training, &mut |_| {}, |_| true).unwrap();

        let mut expected = Vec::new();
        job.data.scan_batches(Split::Test, |batch| {
            for prediction in training.core.predict(&job.scaling.encode_samples(batch).inputs)? {
                expected.extend(&prediction.outputs);
                expected.extend(is_classifier.then(|| prediction.get_class() as i32));
            }
            Ok(())
        }).unwrap();
        prop_assert!(!expected.is_empty());
        prop_assert_eq!(&host.recorder.0, &expected, "{:?}", window);
        let cycles = [Register::IngestCycles, Register::PredictCycles].map(|register| u64::from(host.read_register(register)));
        prop_assert_eq!(cycles, [training.report.cycles.ingest, training.report.cycles.predict]);
        prop_assert_eq!(host.run_transfer(Command::ReadSums, 0, &[]), training.core.sums.words());
    }
}
