//! Trains a hidden layer in two phases.
//!
//! The search runs each regularization at a constant learning rate, until its validation error stops falling.
//! The annealing resumes from the best checkpoint, decays the rate to zero, and rounds the weights.

use faer::Mat;
use rand::SeedableRng;
use rand::seq::index;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::descent::{Descent, Regularization};
use super::examples::Examples;
use super::network::{Network, Shard, view_matrix};
use super::quantizer::{list_node_steps, quantize_layer, round_to_grid};
use crate::design::{MAX_TRAINED_WEIGHT, TrainedLayer};
use crate::reference::solvers::linear::{Cholesky, compute_gram, compute_product, scale_and_shift};

/// A weak one for dense or clean data, and a strong one for data with few rows for its inputs.
const REGULARIZATIONS: [Regularization; 2] = [
    Regularization { input_noise: 0.0, prior_precision: 0.25 },
    Regularization { input_noise: 0.3, prior_precision: 2.0 },
];
/// The step counts at which the search validates. They grow geometrically, as the error falls.
const CHECKPOINTS: [usize; 9] = [32, 64, 128, 256, 384, 512, 768, 1024, 1536];
/// A run stops when doubling its steps has not lowered the validation error by this fraction.
const MIN_IMPROVEMENT: f64 = 0.03;
/// No run stops earlier, since the error often has a plateau while the nodes are still nearly linear.
const MIN_STEP_COUNT: usize = 512;
/// The ridge regression of a checkpoint fits at most this many rows for each node.
const RIDGE_ROWS_PER_NODE: usize = 16;
const MAX_VALIDATION_ROW_COUNT: usize = 2048;
/// The weights are rounded and frozen, input by input, between these fractions of the annealing. The weights that
/// are still real compensate for the rounding errors.
const ROUNDING_INTERVAL: [f64; 2] = [0.5, 0.9];

/// Scores hidden weights as the core uses them: by ridge regression on their rounded features.
struct Validator<'a> {
    examples: &'a Examples,
    network: Network,
    fit_rows: Vec<usize>,
    validation_rows: Vec<usize>,
}

impl<'a> Validator<'a> {
    fn new(examples: &'a Examples, network: Network, rng: &mut ChaCha8Rng) -> Self {
        let mut sample_rows = |rows: std::ops::Range<usize>, max_count: usize| -> Vec<usize> {
            index::sample(rng, rows.len(), rows.len().min(max_count))
                .iter()
                .map(|row| rows.start + row)
                .collect()
        };
        let fit_rows = sample_rows(0..examples.fit_row_count, RIDGE_ROWS_PER_NODE * network.node_count);
        let mut validation_rows =
            sample_rows(examples.fit_row_count..examples.row_count, MAX_VALIDATION_ROW_COUNT);
        if validation_rows.is_empty() {
            validation_rows.clone_from(&fit_rows);
        }
        Self { examples, network, fit_rows, validation_rows }
    }

    /// Returns the summed squared error on the validation rows, or infinity if the regression is singular.
    fn compute_error(&self, hidden: &[f32]) -> f64 {
        let Network { node_count, output_count, ridge, .. } = self.network;
        let mut shard = Shard::default();
        self.examples.load_rows(&self.fit_rows, &mut shard);
        self.network.compute_features(hidden, &mut shard);
        let convert_rows = |values: &[f32], column_count: usize| {
            let samples = view_matrix(values, column_count);
            Mat::from_fn(column_count, samples.ncols(), |column, row| f64::from(samples[(column, row)]))
        };
        let (features, targets) =
            (convert_rows(&shard.features, node_count), convert_rows(&shard.targets, output_count));
        let gram = compute_gram(features.transpose());
        let penalty = ridge * (0..node_count).map(|node| gram[(node, node)]).sum::<f64>() / node_count as f64;
        let Ok(factor) = Cholesky::new(scale_and_shift(gram.as_ref(), 1.0, penalty).as_ref()) else {
            return f64::INFINITY;
        };
        let solution = factor.solve(compute_product(features.as_ref(), targets.transpose()));
        let output = (0..output_count).flat_map(|column| solution.col_as_slice(column));
        let output = Vec::from_iter(output.map(|&weight| weight as f32));

        self.examples.load_rows(&self.validation_rows, &mut shard);
        self.network.compute_errors(hidden, &output, &mut shard);
        shard.errors.iter().map(|&error| f64::from(error * error)).sum()
    }
}

/// One run of the search.
struct Trial<'a> {
    current: Descent<'a>,
    best: Descent<'a>,
    best_error: f64,
    /// The error at the last improvement by [`MIN_IMPROVEMENT`].
    reference_error: f64,
    max_step_count: usize,
}

impl<'a> Trial<'a> {
    fn new(descent: Descent<'a>) -> Self {
        let (best_error, reference_error) = (f64::INFINITY, f64::INFINITY);
        Self {
            best: descent.clone(),
            current: descent,
            best_error,
            reference_error,
            max_step_count: MIN_STEP_COUNT,
        }
    }

    fn run_to_checkpoint(&mut self, step_count: usize, validator: &Validator) {
        if step_count > self.max_step_count {
            return;
        }
        while self.current.step_count < step_count {
            self.current.take_step(1.0);
        }
        let error = validator.compute_error(&self.current.hidden.values);
        if error < self.best_error {
            (self.best, self.best_error) = (self.current.clone(), error);
        }
        if error < (1.0 - MIN_IMPROVEMENT) * self.reference_error {
            (self.reference_error, self.max_step_count) = (error, self.max_step_count.max(2 * step_count));
        }
    }
}

/// Returns a layer for `examples`. `sum_gain` is the factor from a sum of `network` to the argument of the core's
/// activation. The annealing learns from the validation rows too, unless `reserves_validation_rows` is set.
/// `on_progress` receives the steps taken and an upper bound on their total.
pub fn train_layer(
    examples: &Examples,
    network: Network,
    sum_gain: f64,
    seed: u32,
    reserves_validation_rows: bool,
    on_progress: &mut dyn FnMut(usize, usize),
) -> TrainedLayer {
    let mut rng = ChaCha8Rng::seed_from_u64(seed.into());
    let validator = Validator::new(examples, network, &mut rng);
    let mut trials = REGULARIZATIONS
        .map(|regularization| Trial::new(Descent::new(examples, network, regularization, rng.clone())));
    let search_step_count = CHECKPOINTS[CHECKPOINTS.len() - 1];
    for checkpoint in CHECKPOINTS {
        trials.par_iter_mut().for_each(|trial| trial.run_to_checkpoint(checkpoint, &validator));
        on_progress(checkpoint, 2 * search_step_count);
    }
    let best_trial = trials.into_iter().min_by(|a, b| a.best_error.total_cmp(&b.best_error));
    let mut descent = best_trial.expect("there is a trial").best;
    if !reserves_validation_rows {
        descent.include_validation_rows();
    }
    let total = search_step_count + descent.step_count;
    anneal_layer(examples, descent, sum_gain, &mut |step| on_progress(search_step_count + step, total))
}

/// Takes as many steps again as `descent` has taken.
fn anneal_layer(
    examples: &Examples,
    mut descent: Descent,
    sum_gain: f64,
    on_progress: &mut dyn FnMut(usize),
) -> TrainedLayer {
    let step_count = descent.step_count;
    let [rounding_start, rounding_end] =
        ROUNDING_INTERVAL.map(|fraction| (fraction * step_count as f64) as usize);
    let mut take_step = |descent: &mut Descent, step: usize| {
        // Inside the pool, the parallel part of a step starts without waking another thread.
        rayon::scope(|_| descent.take_step(1.0 - step as f32 / step_count as f32));
        on_progress(step + 1);
    };
    (0..rounding_start).for_each(|step| take_step(&mut descent, step));

    let grid = quantize_layer(&examples.convert_weights(&descent.hidden.values, sum_gain), &examples.moments);
    let node_steps =
        Vec::from_iter(list_node_steps(&grid).map(|step| (step / sum_gain / examples.input_gain) as f32));
    let (weight_count, max_weight) = (node_steps.len() * examples.input_count, f32::from(MAX_TRAINED_WEIGHT));
    let mut frozen = Vec::with_capacity(weight_count);
    for step in rounding_start..step_count {
        let frozen_count =
            weight_count * (step + 1 - rounding_start) / (rounding_end - rounding_start).max(1);
        for index in frozen.len()..frozen_count.min(weight_count) {
            let node_step = node_steps[index % node_steps.len()];
            frozen.push(
                (descent.hidden.values[index] / node_step).round().clamp(-max_weight, max_weight) * node_step,
            );
        }
        descent.hidden.values[..frozen.len()].copy_from_slice(&frozen);
        take_step(&mut descent, step);
    }
    descent.hidden.values[..frozen.len()].copy_from_slice(&frozen);
    round_to_grid(&examples.convert_weights(&descent.hidden.values, sum_gain), &examples.moments, &grid)
}
