//! Online operation in float64, with the closed form and no delay.

use faer::{Accum, Mat};

use super::reference::ReferenceNetwork;
use crate::data::{Batch, Schema, Score, Targets};
use crate::design::{Design, OnlineSpec};
use crate::reference::solvers::Gram;
use crate::reference::solvers::linear::multiply_matrices;

pub(super) struct OnlineReference<'a> {
    network: ReferenceNetwork,
    schema: &'a Schema,
    ridge: f64,
    update_interval: usize,
    /// The factor on the sums in each update.
    decay: f64,
    sums: Gram,
    interval_count: usize,
    weights: Mat<f64>,
    pub score: Score,
}

impl<'a> OnlineReference<'a> {
    /// Updates every `update_interval` samples, and forgets at the rate for each sample that `online` has.
    pub fn new(design: &Design, schema: &'a Schema, online: OnlineSpec, update_interval: usize) -> Self {
        let spec = design.spec();
        let decay =
            if online.forget_shift == 0 { 1.0 } else { 1.0 - libm::exp2(-f64::from(online.forget_shift)) };
        Self {
            network: ReferenceNetwork::new(design, schema).clip_inputs(),
            schema,
            ridge: spec.ridge,
            update_interval,
            decay: libm::pow(decay, update_interval as f64 / f64::from(online.update_interval)),
            sums: Gram::new(spec.nodes, spec.outputs),
            interval_count: 0,
            weights: Mat::zeros(spec.nodes, spec.outputs),
            score: Score::new(schema),
        }
    }

    /// Predicts each sample, and then learns it.
    pub fn add_batch(&mut self, batch: &Batch) {
        if batch.targets == Targets::Absent {
            return;
        }
        let (mut outputs, mut buffer, mut start) =
            (Mat::zeros(batch.row_count, self.weights.ncols()), Mat::new(), 0);
        while start < batch.row_count {
            let rows = start..batch.row_count.min(start + self.update_interval - self.interval_count);
            let features = self.network.compute_features(batch, rows.clone(), &mut buffer);
            multiply_matrices(
                outputs.subrows_mut(start, rows.len()),
                Accum::Replace,
                features,
                self.weights.as_ref(),
            );
            self.sums
                .add(features, ReferenceNetwork::compute_targets(self.schema, batch, rows.clone()).as_ref());
            (self.interval_count, start) = (self.interval_count + rows.len(), rows.end);
            if self.interval_count == self.update_interval {
                self.update_weights();
            }
        }
        self.score.add(&self.network.restore_targets(outputs.as_ref()), &batch.targets);
    }

    /// Solves, and forgets ahead of the next interval's samples.
    fn update_weights(&mut self) {
        self.interval_count = 0;
        let Ok(problem) = self.sums.problem(self.ridge) else { return };
        if let Ok(weights) = problem.closed_form() {
            self.weights = weights;
        }
        self.sums.scale(self.decay);
    }
}
