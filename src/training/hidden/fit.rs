//! Runs the trainer on a data set, for a design.

use super::examples::{Examples, scale_inputs};
use super::network::{FeatureFunction, Network, RELU_LIMIT};
use super::trainer::train_layer;
use crate::Result;
use crate::data::{Batch, Dataset, Task};
use crate::design::{Activation, Spec, TrainedLayer, get_full_scale};
use crate::support::error::TrainingError;
use crate::training::progress::Progress;
use crate::training::reference::ReferenceNetwork;

/// The trainer sees a sample of at most this many rows, so that its memory does not grow with the file.
const MAX_ROW_COUNT: usize = 1 << 16;
/// Many classes make a shorter sample, whose one-hot targets take at most 32 MB.
const MAX_TARGET_VALUE_COUNT: usize = 1 << 22;

/// Trains the hidden nodes of `spec` on the training rows of `data`, with the scales of its schema.
pub fn fit_layer(data: &Dataset, spec: &Spec, progress: &mut dyn FnMut(Progress)) -> Result<TrainedLayer> {
    let schema = data.schema();
    let batches = data.sample_validation_split(MAX_ROW_COUNT.min(MAX_TARGET_VALUE_COUNT / spec.outputs))?;
    let [fit_row_count, validation_row_count] = batches.each_ref().map(|batch| batch.row_count);
    if fit_row_count == 0 || !data.has_targets() {
        return Err(TrainingError::NoTrainingRows.into());
    }
    let scales = schema.list_input_scales();
    let encode_targets = |batch: &Batch| {
        let targets = ReferenceNetwork::compute_targets(schema, batch, 0..batch.row_count);
        Vec::from_iter(targets.row_iter().flat_map(|row| row.iter().copied()))
    };
    let examples = Examples::new(
        &Vec::from_iter(batches.iter().flat_map(|batch| scale_inputs(&batch.inputs, &scales))),
        &Vec::from_iter(batches.iter().flat_map(encode_targets)),
        fit_row_count + validation_row_count,
        fit_row_count,
    );
    drop(batches);

    let network = Network {
        column_count: spec.inputs + 1,
        node_count: spec.count_hidden_nodes(),
        output_count: spec.outputs,
        function: FeatureFunction { activation: spec.activation, feature_bits: spec.feature_bits },
        ridge: spec.ridge,
    };
    let sum_gain = match spec.activation {
        Activation::Tanh => 1.0,
        Activation::Sigmoid => 2.0,
        Activation::Relu => get_full_scale(spec) / f64::from(RELU_LIMIT),
    };
    // A regression is compared with the linear model on the validation rows, and would win on rows that it has learned.
    let reserves_validation_rows = spec.task == Task::Regress;
    Ok(train_layer(
        &examples,
        network,
        sum_gain,
        spec.seed,
        reserves_validation_rows,
        &mut |step_count, total| {
            progress(Progress {
                stage: "hidden layer",
                completed_count: step_count as u64,
                total_count: Some(total as u64),
            });
        },
    ))
}
