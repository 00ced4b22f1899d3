//! The detector in float64.

use faer::Mat;

use super::detection::Detection;
use crate::Result;
use crate::data::{Batch, Scale, Schema, Targets, WORD_RANGE};
use crate::reference::solvers::Problem;
use crate::training::ReferenceNetwork;
use crate::training::exact::compute_inverse_factor;

/// Scores rows with the core's hidden weights, and none of its rounding.
pub struct ReferenceDetector<'a> {
    network: &'a ReferenceNetwork,
    scales: Vec<Scale>,
    weights: Mat<f64>,
    pub detection: Detection,
}

impl<'a> ReferenceDetector<'a> {
    /// `problem` holds the sums of the training rows.
    pub fn new(
        network: &'a ReferenceNetwork,
        schema: &Schema,
        problem: &Problem,
        ridge: f64,
    ) -> Result<Self> {
        let weights = compute_inverse_factor(problem.gram(), ridge)?;
        Ok(Self { network, scales: schema.list_input_scales(), weights, detection: Detection::default() })
    }

    pub fn add_batch(&mut self, batch: &Batch) {
        let outputs =
            self.network.compute_features(batch, 0..batch.row_count, &mut Mat::new()) * &self.weights;
        let rows = batch.inputs.chunks_exact(self.scales.len()).zip(outputs.row_iter());
        let results = rows.flat_map(|(inputs, outputs)| {
            let is_clipped =
                inputs.iter().zip(&self.scales).any(|(&x, scale)| scale.normalize(x).abs() >= WORD_RANGE);
            [if is_clipped { f64::INFINITY } else { outputs.squared_norm_l2() }, 0.0]
        });
        self.detection.add(&Targets::Values(results.collect()), &batch.targets);
    }
}
