//! Forgetting, against sums that decay in float64.

use faer::Mat;
use relm_hw::data::Split;
use relm_hw::reference::solvers::Gram;
use relm_hw::training::{build_exact_problem, dequantize_weights};

use super::*;

/// Returns four classes from four inputs. So few inputs make G ill-conditioned, which magnifies any rounding in C.
fn generate_four_classes(rows: usize) -> Dataset {
    let mut rng = ChaCha8Rng::seed_from_u64(5);
    let inputs: Vec<f64> = (0..4 * rows).map(|_| rng.random_range(-1.0..1.0)).collect();
    let classes = inputs.chunks(4).map(|x| u32::from(x[0] > x[1]) + 2 * u32::from(x[2] * x[3] > 0.0));
    let batch = Batch { row_count: rows, targets: Targets::Classes(classes.collect()), inputs };
    Dataset::from_rows(4, 4, batch.clone(), batch).unwrap()
}

/// A core that forgets before every batch, and the same sums in float64.
struct ForgettingRun {
    core: BatchCore,
    gram: Mat<f64>,
    cross: Mat<f64>,
}

impl ForgettingRun {
    /// Returns the solver error of `weights`, against the solution for the float64 sums.
    fn measure_error(&self, weights: &Mat<f64>) -> f64 {
        let sums = Gram::from_sums(self.gram.clone(), self.cross.clone(), self.core.sums.samples as usize);
        let problem = sums.problem(self.core.design().spec().ridge).unwrap();
        problem.solver_error(weights.as_ref(), problem.closed_form().unwrap().as_ref())
    }
}

/// Ingests `batch_count` batches, and calls `observe` with the index of each.
fn run_stream(
    feature_bits: u32,
    (batch_size, shift): (usize, u32),
    batch_count: usize,
    mut observe: impl FnMut(usize, &mut ForgettingRun),
) {
    let options = DesignOptions { feature_bits: Some(feature_bits), ..Default::default() };
    let job = TrainingJob::new(generate_four_classes(batch_size * batch_count), &options).unwrap();
    let (empty_core, spec) = (job.create_core(), job.design.spec());
    let [gram, cross] = [spec.nodes, spec.outputs].map(|column_count| Mat::zeros(spec.nodes, column_count));
    let (mut run, mut samples) = (ForgettingRun { core: job.create_core(), gram, cross }, Samples::default());
    let append = |rows: &Batch| {
        let Samples { inputs, targets } = job.scaling.encode_samples(rows);
        samples.inputs.extend(inputs);
        samples.targets.extend(targets);
        Ok(())
    };
    job.data.scan_batches(Split::Train, append).unwrap();
    let batches = samples.inputs.chunks(batch_size * spec.inputs).zip(samples.targets.chunks(batch_size));
    for (index, (inputs, targets)) in batches.enumerate() {
        let mut batch_core = empty_core.clone();
        batch_core.ingest_samples(&Samples { inputs: inputs.to_vec(), targets: targets.to_vec() }).unwrap();
        run.core.sums.forget(shift);
        run.core.sums.merge(&batch_core.sums);
        let (added, decay) = (build_exact_problem(&batch_core).unwrap(), 1.0 - 0.5f64.powi(shift as i32));
        (run.gram, run.cross) = (decay * &run.gram + added.gram(), decay * &run.cross + added.cross());
        observe(index, &mut run);
    }
}

#[test]
#[ignore = "slow: forgets over long streams"]
fn rounding_in_forget_costs_under_half_the_tolerance() {
    for feature_bits in [8, 5] {
        for (batch_size, shift) in [(128, 2), (16, 7), (16, 4), (1, 10), (1, 8), (1, 6), (1, 5), (1, 4)] {
            let (batch_count, mut error) = (3 << shift, f64::NAN);
            run_stream(feature_bits, (batch_size, shift), batch_count, |index, run| {
                if index + 1 == batch_count {
                    error =
                        run.measure_error(&build_exact_problem(&run.core).unwrap().closed_form().unwrap());
                }
            });
            println!("{feature_bits}-bit features, B = {batch_size}, k = {shift}: {:.3} %", 100.0 * error);
            assert!(error <= 0.005, "{feature_bits} bits, B = {batch_size}, k = {shift}: {error}");
        }
    }
}

#[test]
fn a_classifier_that_retains_a_few_dozen_samples_converges() {
    for feature_bits in [8, 5] {
        for (batch_size, shift) in [(1, 5), (3, 3), (12, 2)] {
            let (mut max_error, mut max_iterations) = (0.0f64, 0);
            // Ten solves, each after the sums have decayed by about 1/e.
            run_stream(feature_bits, (batch_size, shift), 10 << shift, |index, run| {
                if (index + 1).is_multiple_of(1 << shift) {
                    let result = run.core.solve();
                    assert_eq!(result.outcome, Outcome::Converged, "{feature_bits} bits, batch {index}");
                    let weights = dequantize_weights(run.core.design(), run.core.weights.as_ref().unwrap());
                    max_error = max_error.max(run.measure_error(&weights));
                    max_iterations = max_iterations.max(result.iterations);
                }
            });
            let case = format!("{feature_bits}-bit features, B = {batch_size}, k = {shift}");
            println!("{case}: the core's error is at most {max_error:.4}, in {max_iterations} iterations");
            assert!(max_error <= 0.01, "{case}: {max_error}");
        }
    }
}

#[test]
fn sums_decay_to_zero_and_stay_within_the_bound_for_their_sample_count() {
    let design = parse_design("inputs = 1, outputs = 2, features = 'external'");
    let (mut core, mut rng) = (BatchCore::new(&design), ChaCha8Rng::seed_from_u64(1));
    for _ in 0..300 {
        let count = rng.random_range(0..4);
        core.ingest_samples(&Samples { inputs: vec![i16::MIN; count], targets: vec![0; count] }).unwrap();
        core.sums.forget(rng.random_range(1..=6));
        let sample_count = core.sums.samples as i64;
        assert!(
            (0..=sample_count << design.widths().gram_fraction).contains(&core.sums.get_gram_element(0, 0))
        );
        assert!(
            (-sample_count << design.widths().cross_fraction..=0).contains(&core.sums.get_cross_column(0)[0])
        );
    }
    (0..2000).for_each(|_| core.sums.forget(6));
    assert!(core.sums.words().iter().all(|&sum| sum == 0));
}
