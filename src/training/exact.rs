//! The ridge problem that a core's integer sums define, and the error of its weights.

use faer::{Mat, MatRef};

use crate::Result;
use crate::design::Design;
use crate::design::widths::RIDGE_FRACTION;
use crate::model::{BatchCore, Weights};
use crate::reference::solvers::linear::Cholesky;
use crate::reference::solvers::{Gram, Problem};
use crate::support::error::TrainingError;

fn dequantize_word(word: i64, fraction: u32) -> f64 {
    word as f64 / (1u64 << fraction) as f64
}

/// Returns the factor of each class's targets under `--class-weight balanced`. As in the core, each count is
/// increased by 1, so that an absent class has a finite factor.
pub(super) fn compute_class_scales(class_counts: &[f64]) -> Vec<f64> {
    let mean = class_counts.iter().sum::<f64>() / class_counts.len() as f64 + 1.0;
    class_counts.iter().map(|count| (mean / (count + 1.0)).sqrt()).collect()
}

/// Returns G / m + `ridge` × I, where m is the mean of G's diagonal.
fn normalize_gram(gram: MatRef<'_, f64>, ridge: f64) -> Mat<f64> {
    let mean = gram.diagonal().column_vector().sum() / gram.nrows() as f64;
    gram / mean + Mat::<f64>::identity(gram.nrows(), gram.nrows()) * ridge
}

/// Returns an anomaly core's exact weights: L⁻ᵀ, where L Lᵀ is the normalized Gram matrix.
pub(super) fn compute_inverse_factor(gram: MatRef<'_, f64>, ridge: f64) -> Result<Mat<f64>> {
    let mut weights = Mat::identity(gram.nrows(), gram.nrows());
    Cholesky::new(normalize_gram(gram, ridge).as_ref())?.solve_upper(weights.as_mut());
    Ok(weights)
}

fn dequantize_gram(core: &BatchCore) -> Mat<f64> {
    let (nodes, fraction) = (core.design().spec().nodes, core.design().widths().gram_fraction);
    Mat::from_fn(nodes, nodes, |i, j| dequantize_word(core.sums.get_gram_element(i, j), fraction))
}

fn get_ridge(core: &BatchCore) -> f64 {
    dequantize_word(core.settings.ridge.into(), RIDGE_FRACTION)
}

/// The problem for the features and targets that the core ingested, at the ridge in its register.
pub fn build_exact_problem(core: &BatchCore) -> Result<Problem> {
    let (spec, widths, sums) = (core.design().spec(), core.design().widths(), &core.sums);
    if core.design().is_anomaly_detector() {
        return Err(TrainingError::NoTargets.into());
    }
    let scales = match core.design().find_counting_feature() {
        Some((index, value)) => {
            let sample_sum = f64::from(value) * f64::from(1 << widths.target_fraction);
            let counts =
                (0..spec.outputs).map(|class| sums.get_cross_column(class)[index] as f64 / sample_sum);
            compute_class_scales(&counts.collect::<Vec<_>>())
        }
        None => vec![1.0; spec.outputs],
    };
    let cross = Mat::from_fn(spec.nodes, spec.outputs, |n, l| {
        scales[l] * dequantize_word(sums.get_cross_column(l)[n], widths.cross_fraction)
    });
    Gram::from_sums(dequantize_gram(core), cross, sums.samples as usize).problem(get_ridge(core))
}

/// The values of weight words (N × L), in the units of [`build_exact_problem`].
pub fn dequantize_weights(design: &Design, weights: &Weights) -> Mat<f64> {
    let (nodes, fraction) = (design.spec().nodes, design.widths().weight_fraction);
    Mat::from_fn(nodes, design.spec().outputs, |n, l| dequantize_word(weights.0[l * nodes + n], fraction))
}

/// The weight words nearest to `weights` (N × L): the inverse of [`dequantize_weights`].
pub fn quantize_weights(design: &Design, weights: MatRef<'_, f64>) -> Weights {
    let unit = 2f64.powi(design.widths().weight_fraction as i32);
    let values = weights.col_iter().flat_map(|column| column.iter());
    Weights(values.map(|weight| (weight * unit).round() as i64).collect())
}

/// ‖H(Θ − Θ\*)‖ / ‖HΘ\*‖ for the core's weights Θ, where Θ\* is the closed form of [`build_exact_problem`].
///
/// An anomaly core's score is exact if ΘᵀAΘ = I, for A = G / mean diagonal + ridge × I. Its error is
/// ‖ΘᵀAΘ − I‖ / 2√N: the RMS relative error of the score's square root, over N independent directions of the features.
pub fn compute_solver_error(core: &BatchCore) -> Result<f64> {
    let weights = dequantize_weights(core.design(), core.weights.as_ref().ok_or(TrainingError::NoWeights)?);
    if core.design().is_anomaly_detector() {
        let nodes = weights.nrows();
        let product =
            weights.transpose() * normalize_gram(dequantize_gram(core).as_ref(), get_ridge(core)) * &weights;
        return Ok((product - Mat::<f64>::identity(nodes, nodes)).norm_l2() / (2.0 * (nodes as f64).sqrt()));
    }
    let problem = build_exact_problem(core)?;
    Ok(problem.solver_error(weights.as_ref(), problem.closed_form()?.as_ref()))
}
