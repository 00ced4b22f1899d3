//! The same network in float64: the core's hidden weights, and none of its rounding or clipping.

use std::ops::Range;

use faer::{Accum, Mat, MatRef};
use rayon::prelude::*;

use super::activation::apply_activation;
use super::exact::compute_class_scales;
use crate::Result;
use crate::data::{Batch, Dataset, Scale, Schema, Score, Split, Targets, Task, WORD_RANGE};
use crate::design::{Activation, Design, MAX_NODES, get_full_scale};
use crate::reference::solvers::linear::multiply_matrices;
use crate::reference::solvers::{Gram, Problem};
use crate::support::simd::run_vectorized;

/// The bound on a scaled input, which only keeps the sums finite.
const MAX_INPUT: f64 = 1e12;
/// The linear model's ridge, which only keeps collinear inputs solvable.
const LINEAR_RIDGE: f64 = 1e-11;
/// Rows whose features stay in the cache while they are summed.
const BLOCK_ROW_COUNT: usize = 256;
/// Each thread has sums of its own, so this bounds the memory.
pub(super) const MAX_THREAD_COUNT: usize = 4;

/// A design's features and targets in float64.
///
/// ```
/// use relm_hw::data::Dataset;
/// use relm_hw::training::{TrainingJob, ReferenceNetwork};
///
/// let job = TrainingJob::new(Dataset::generate_waveform(1000, 500, 7), &Default::default())?;
/// let reference = ReferenceNetwork::new(&job.design, job.data.schema());
/// let weights = reference.build_problem(&job.data)?.closed_form()?;
/// assert!(reference.compute_score(&job.data, weights.as_ref())?.compute_value() > 0.8);
/// # Ok::<(), relm_hw::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ReferenceNetwork {
    schema: Schema,
    scales: Vec<Scale>,
    max_input: f64,
    node_count: usize,
    link_count: usize,
    /// The hidden features' scale beside direct links. Without them, the relative ridge cancels any scale.
    hidden_scale: f64,
    ridge: f64,
    balances_classes: bool,
    /// The hidden weights, with the biases as a last row.
    layer: Option<(Mat<f64>, Activation)>,
}

impl ReferenceNetwork {
    /// The reference for a design, and the schema of the data that it learns.
    pub fn new(design: &Design, schema: &Schema) -> Self {
        let spec = design.spec();
        let unit_word = f64::from(1 << design.widths().input_fraction);
        let layer = design.generate_hidden_layer().map(|layer| {
            let weight = |input: usize, node: usize| {
                // A direct link's feature is its input over the input range.
                let is_link = node < layer.link_count;
                let node = &layer.nodes[node];
                let unit = if is_link {
                    1.0 / unit_word / WORD_RANGE
                } else {
                    layer.shape.unit / f64::from(1 << node.shift)
                };
                let digit = node.hidden_weights.get(input);
                unit * digit.map_or(node.bias.into(), |&digit| f64::from(digit) * unit_word)
            };
            (Mat::from_fn(spec.inputs + 1, spec.nodes, weight), spec.activation)
        });
        Self {
            schema: schema.clone(),
            scales: schema.list_input_scales(),
            max_input: MAX_INPUT,
            node_count: spec.nodes,
            link_count: spec.count_links(),
            hidden_scale: 1.0 / get_full_scale(spec) / f64::from(1 << spec.hidden_shift),
            ridge: spec.ridge,
            balances_classes: spec.balances_classes,
            layer,
        }
    }

    /// Linear least squares with an intercept. `None` for classes, and for more inputs than a core has features.
    pub(super) fn new_linear(schema: &Schema) -> Option<Self> {
        let node_count = schema.count_inputs() + 1;
        let scales =
            schema.input_stats().iter().map(|stats| Scale { offset: stats.mean, unit: stats.deviation });
        (schema.task() == Task::Regress && node_count <= MAX_NODES).then(|| Self {
            schema: schema.clone(),
            scales: scales.collect(),
            max_input: MAX_INPUT,
            node_count,
            link_count: 0,
            hidden_scale: 1.0,
            ridge: LINEAR_RIDGE,
            balances_classes: false,
            layer: None,
        })
    }

    /// This reference with inputs that clip as the core's do, so that only rounding separates the two.
    pub fn clip_inputs(self) -> Self {
        Self { max_input: WORD_RANGE, ..self }
    }

    /// This reference with other hidden nodes, and no links or class weights. Each column ends with its bias.
    pub(super) fn with_hidden_weights(self, weights: Mat<f64>) -> Self {
        let node_count = weights.ncols();
        let layer = self.layer.map(|(_, activation)| (weights, activation));
        Self { node_count, link_count: 0, balances_classes: false, layer, ..self }
    }

    /// Computes H for some rows of a batch, one sample to a row. `features` keeps its memory from call to call.
    pub(super) fn compute_features<'a>(
        &self,
        batch: &Batch,
        rows: Range<usize>,
        features: &'a mut Mat<f64>,
    ) -> MatRef<'a, f64> {
        let stats = self.schema.input_stats();
        let values = &batch.inputs[rows.start * stats.len()..rows.end * stats.len()];
        let mut scaled = vec![1.0; rows.len() * (stats.len() + 1)];
        run_vectorized(
            #[inline(always)]
            || {
                for (row, values) in
                    scaled.chunks_exact_mut(stats.len() + 1).zip(values.chunks_exact(stats.len()))
                {
                    for (z, &value, scale) in itertools::izip!(row, values, &self.scales) {
                        *z = scale.normalize(value).max(-self.max_input).min(self.max_input);
                    }
                }
            },
        );
        // The rounding noise of a constant column is not a signal.
        for (input, (scale, column)) in self.scales.iter().zip(stats).enumerate() {
            if column.deviation == 0.0 && scale.offset == column.mean {
                let rows = scaled.chunks_exact_mut(stats.len() + 1).zip(values.chunks_exact(stats.len()));
                rows.filter(|(_, values)| (column.min..=column.max).contains(&values[input]))
                    .for_each(|(row, _)| row[input] = 0.0);
            }
        }
        let inputs = MatRef::from_row_major_slice(&scaled, rows.len(), stats.len() + 1);
        if let Some((weights, activation)) = &self.layer {
            features.resize_with(rows.len(), self.node_count, |_, _| 0.0);
            multiply_matrices(features.as_mut(), Accum::Replace, inputs, weights.as_ref());
            for node in self.link_count..self.node_count {
                let column = features.col_as_slice_mut(node);
                apply_activation(*activation, column);
                if self.link_count > 0 {
                    column.iter_mut().for_each(|feature| *feature *= self.hidden_scale);
                }
            }
        } else {
            *features = inputs.to_owned();
        }
        Mat::as_ref(features)
    }

    /// T for some rows of a batch: one-hot classes, or standardized values.
    pub(super) fn compute_targets(schema: &Schema, batch: &Batch, rows: Range<usize>) -> Mat<f64> {
        let (outputs, stats) = (schema.count_outputs(), schema.target_stats());
        Mat::from_fn(rows.len(), outputs, |row, output| match &batch.targets {
            Targets::Classes(classes) => f64::from(classes[rows.start + row] as usize == output),
            Targets::Values(values) => {
                stats[output].standardize(values[(rows.start + row) * outputs + output])
            }
            Targets::Absent => 0.0,
        })
    }

    /// Multiplies each class's column of T or C by its scale, if the design balances its classes.
    fn apply_class_scales(&self, matrix: &mut Mat<f64>, class_counts: &[f64]) {
        if self.balances_classes {
            for (class, scale) in compute_class_scales(class_counts).into_iter().enumerate() {
                matrix.col_as_slice_mut(class).iter_mut().for_each(|value| *value *= scale);
            }
        }
    }

    /// H and T for a whole split, T with the class scales of that split. Unlike the other methods, this takes memory for every row.
    pub fn build_matrices(&self, data: &Dataset, split: Split) -> Result<(Mat<f64>, Mat<f64>)> {
        let [mut h, mut t] = [self.node_count, self.schema.count_outputs()]
            .map(|width| Mat::zeros(data.get_row_count(split), width));
        let mut first_row = 0;
        data.scan_batches(split, |batch| {
            h.subrows_mut(first_row, batch.row_count).copy_from(self.compute_features(
                batch,
                0..batch.row_count,
                &mut Mat::new(),
            ));
            t.subrows_mut(first_row, batch.row_count).copy_from(Self::compute_targets(
                &self.schema,
                batch,
                0..batch.row_count,
            ));
            first_row += batch.row_count;
            Ok(())
        })?;
        let class_counts: Vec<f64> = t.col_iter().map(|column| column.sum()).collect();
        self.apply_class_scales(&mut t, &class_counts);
        Ok((h, t))
    }

    /// Empty sums.
    pub(crate) fn create_sums(&self) -> ReferenceSums<'_> {
        let thread_count = rayon::current_num_threads().min(MAX_THREAD_COUNT);
        ReferenceSums {
            reference: self,
            class_counts: vec![0.0; self.schema.classes().len()],
            thread_sums: vec![
                (Gram::new(self.node_count, self.schema.count_outputs()), Mat::new());
                thread_count
            ],
        }
    }

    /// The ridge problem of the training rows.
    pub fn build_problem(&self, data: &Dataset) -> Result<Problem> {
        let mut sums = self.create_sums();
        data.scan_batches(Split::Train, |batch| {
            sums.add_batch(batch);
            Ok(())
        })?;
        sums.into_problem()
    }

    /// Outputs HΘ in the data's units: the argmax, or values in the targets' units.
    pub fn restore_targets(&self, outputs: MatRef<'_, f64>) -> Targets {
        let (rows, stats) = (outputs.row_iter(), self.schema.target_stats());
        match self.schema.task() {
            Task::Classify | Task::Anomaly => Targets::Classes(
                rows.map(|row| {
                    (0..row.ncols()).fold(0, |best, l| if row[l] > row[best] { l } else { best }) as u32
                })
                .collect(),
            ),
            Task::Regress => Targets::Values(
                rows.flat_map(|row| row.iter().zip(stats).map(|(&z, stats)| stats.unstandardize(z)))
                    .collect(),
            ),
        }
    }

    /// Scores each set of weights (N × L) on a batch.
    pub(crate) fn add_scores(&self, batch: &Batch, weights: &[MatRef<'_, f64>], scores: &mut [Score]) {
        let output_count = self.schema.count_outputs();
        let all_weights = Mat::from_fn(self.node_count, weights.len() * output_count, |node, column| {
            weights[column / output_count][(node, column % output_count)]
        });
        let mut outputs = Mat::zeros(batch.row_count, all_weights.ncols());
        let blocks = outputs.par_row_chunks_mut(BLOCK_ROW_COUNT).enumerate();
        blocks.for_each_init(Mat::new, |buffer, (index, outputs)| {
            let rows = index * BLOCK_ROW_COUNT..index * BLOCK_ROW_COUNT + outputs.nrows();
            multiply_matrices(
                outputs,
                Accum::Replace,
                self.compute_features(batch, rows, buffer),
                all_weights.as_ref(),
            );
        });
        for (index, score) in scores.iter_mut().enumerate() {
            score.add(
                &self.restore_targets(outputs.subcols(index * output_count, output_count)),
                &batch.targets,
            );
        }
    }

    /// The score of some weights (N × L) on the test rows.
    pub fn compute_score(&self, data: &Dataset, weights: MatRef<'_, f64>) -> Result<Score> {
        let mut score = Score::new(&self.schema);
        data.scan_batches(Split::Test, |batch| {
            self.add_scores(batch, &[weights], std::slice::from_mut(&mut score));
            Ok(())
        })?;
        Ok(score)
    }
}

fn split_into_blocks(rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    rows.clone()
        .step_by(BLOCK_ROW_COUNT)
        .map(move |first_row| first_row..rows.end.min(first_row + BLOCK_ROW_COUNT))
}

/// The float64 sums G and C, accumulated on several threads.
#[derive(Clone, Debug)]
pub struct ReferenceSums<'a> {
    reference: &'a ReferenceNetwork,
    class_counts: Vec<f64>,
    /// Each thread's sums, and its memory for features.
    thread_sums: Vec<(Gram, Mat<f64>)>,
}

impl ReferenceSums<'_> {
    /// Adds a batch of training rows.
    pub fn add_batch(&mut self, batch: &Batch) {
        if let Targets::Classes(classes) = &batch.targets {
            classes.iter().for_each(|&class| self.class_counts[class as usize] += 1.0);
        }
        let (reference, thread_row_count) =
            (self.reference, batch.row_count.div_ceil(self.thread_sums.len()));
        self.thread_sums.par_iter_mut().enumerate().for_each(|(index, (gram, buffer))| {
            for rows in split_into_blocks(
                index * thread_row_count..batch.row_count.min((index + 1) * thread_row_count),
            ) {
                gram.add(
                    reference.compute_features(batch, rows.clone(), buffer),
                    ReferenceNetwork::compute_targets(&reference.schema, batch, rows).as_ref(),
                );
            }
        });
    }

    /// The problem at the design's ridge.
    pub fn into_problem(self) -> Result<Problem> {
        let merge = |mut total: Gram, partial: Gram| {
            total.merge(&partial);
            total
        };
        let sums =
            self.thread_sums.into_iter().map(|(gram, _)| gram).reduce(merge).expect("there is a thread");
        let problem = sums.problem(self.reference.ridge)?;
        if !self.reference.balances_classes {
            return Ok(problem);
        }
        let mut cross = problem.cross().to_owned();
        self.reference.apply_class_scales(&mut cross, &self.class_counts);
        Gram::from_sums(problem.gram().to_owned(), cross, sums.samples()).problem(self.reference.ridge)
    }
}
