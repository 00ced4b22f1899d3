//! Selects a regression's direct links, word widths, hidden shift, ridge and tolerance, with linear least squares
//! as the reference.

use faer::{Accum, Mat, MatRef};

use super::ReferenceNetwork;
use super::validation::{ERROR_TOLERANCE_DB, ValidationSample, convert_decibels};
use crate::data::{Batch, Schema, Score};
use crate::design::widths::MULTIPLIER_BITS;
use crate::design::{Design, DesignOptions, Spec};
use crate::model::{BatchCore, Scaling};
use crate::reference::solvers::Gram;
use crate::reference::solvers::linear::multiply_matrices;

/// The feature widths without direct links, cheapest first: four samples share a multiplication at 5 bits.
pub(super) const FEATURE_WIDTHS: [u32; 2] = [5, 8];
const EXTERNAL_FEATURE_WIDTHS: [u32; 2] = [8, 12];
/// The widths of an input and of a hidden feature beside direct links. Their difference is the largest shift.
const LINK_WIDTHS: [(u32, u32); 5] = [(10, 5), (12, 8), (14, 8), (16, 8), (16, 5)];
/// The widths at which scaling rules are compared, so that the rounding of the inputs does not decide.
const PROBE_WIDTHS: (u32, u32) = (16, 8);
/// The ridges that need no operand wider than a multiplier's.
const LARGE_RIDGES: [f64; 4] = [1.0, 1e-1, 1e-2, 1e-3];
/// The further ridges for correlated inputs.
const SMALL_RIDGES: [f64; 3] = [1e-4, 1e-5, 1e-6];
const TOLERANCES: [f64; 6] = [1e-2, 5e-3, 2e-3, 1e-3, 5e-4, 2e-4];
/// Errors below −60 dB count as equal, so that data without noise does not select the widest words.
const MIN_ERROR: f64 = 1e-6;
/// The confidence limit on a candidate's loss against the linear model. The solver error and the test rows' own
/// sampling error take the remainder of 1 dB.
const MAX_LOSS_DB: f64 = 0.4;
/// That limit is this many standard errors above the measured loss. It is high because many candidates are tested.
const STANDARD_ERROR_COUNT: f64 = 3.0;

/// Each validation row's squared error, relative to the targets' variance.
struct RowErrors(Vec<f64>);

impl RowErrors {
    fn new(features: MatRef<'_, f64>, weights: MatRef<'_, f64>, targets: MatRef<'_, f64>) -> Self {
        let mut outputs = Mat::zeros(targets.nrows(), targets.ncols());
        multiply_matrices(outputs.as_mut(), Accum::Replace, features, weights);
        let sum_squares =
            |row| (0..targets.ncols()).map(|l| (outputs[(row, l)] - targets[(row, l)]).powi(2)).sum::<f64>();
        Self((0..targets.nrows()).map(|row| sum_squares(row) / targets.ncols() as f64).collect())
    }

    fn compute_mean(&self) -> f64 {
        (self.0.iter().sum::<f64>() / self.0.len() as f64).max(MIN_ERROR)
    }

    /// The upper confidence limit of the ratio of this mean to that of `reference`. The rows are paired, so a model
    /// that predicts what the reference does has a limit near 1 on any number of rows.
    fn compute_ratio_limit(&self, reference: &Self) -> f64 {
        let (mean, reference_mean) = (self.compute_mean(), reference.compute_mean());
        let differences = self.0.iter().zip(&reference.0).map(|(a, b)| a / mean - b / reference_mean);
        let standard_error = differences.map(|x| x * x).sum::<f64>().sqrt() / self.0.len() as f64;
        mean / reference_mean * (STANDARD_ERROR_COUNT * standard_error).exp()
    }
}

/// A design, and its result on the validation rows.
struct Trial {
    design: Design,
    error: f64,
    /// See [`RowErrors::compute_ratio_limit`].
    ratio_limit: f64,
}

fn find_min_error<'a>(trials: impl IntoIterator<Item = &'a Trial>) -> f64 {
    trials.into_iter().map(|trial| trial.error).fold(f64::INFINITY, f64::min)
}

fn find_min_ratio_limit(trials: &[Trial]) -> f64 {
    trials.iter().map(|trial| trial.ratio_limit).fold(f64::INFINITY, f64::min)
}

/// The search over the options that the user left unset.
pub(super) struct RegressionSearch<'a> {
    sample: &'a ValidationSample,
    /// The design with the default of each unset option.
    default_design: &'a Design,
    fixed: &'a DesignOptions,
    fit_targets: Mat<f64>,
    validation_targets: Mat<f64>,
    linear_errors: RowErrors,
    linear_score: Option<f64>,
}

impl<'a> RegressionSearch<'a> {
    /// `fixed` holds the user's options and the data's shape.
    pub fn new(
        sample: &'a ValidationSample,
        schema: &Schema,
        default_design: &'a Design,
        fixed: &'a DesignOptions,
    ) -> Self {
        let [fit_targets, validation_targets] = [&sample.fit, &sample.validation]
            .map(|rows| ReferenceNetwork::compute_targets(schema, rows, 0..rows.row_count));
        let validate_linear_model = |linear: ReferenceNetwork| {
            let mut sums = linear.create_sums();
            sums.add_batch(&sample.fit);
            let weights = sums.into_problem().ok()?.closed_form().ok()?;
            let (rows, mut buffer) = (&sample.validation, Mat::new());
            let features = linear.compute_features(rows, 0..rows.row_count, &mut buffer);
            let errors = RowErrors::new(features, weights.as_ref(), validation_targets.as_ref());
            let mut scores = [Score::new(schema)];
            linear.add_scores(rows, &[weights.as_ref()], &mut scores);
            Some((errors, scores[0].compute_value()))
        };
        let (linear_errors, linear_score) =
            ReferenceNetwork::new_linear(schema).and_then(validate_linear_model).unzip();
        // Without a linear model, the reference has the error of the mean in every row.
        let linear_errors =
            linear_errors.unwrap_or_else(|| RowErrors(vec![1.0; sample.validation.row_count]));
        Self { sample, default_design, fixed, fit_targets, validation_targets, linear_errors, linear_score }
    }

    /// Whether the linear model's validation score exceeds `score`.
    pub fn is_linear_model_better(&self, score: &Score) -> bool {
        self.linear_score.is_some_and(|linear_score| linear_score > score.compute_value())
    }

    /// The least validation error with direct links and the scales of `schema`; infinite if links are not allowed.
    pub fn probe_links(&self, schema: &Schema) -> f64 {
        let format = self.create_link_format(PROBE_WIDTHS);
        find_min_error(&format.map_or_default(|format| self.run_trials(&format, schema)))
    }

    /// The cheapest design that validates as well as the best, among those that do not lose to the linear model.
    /// `may_drift` is whether later rows may lie outside the range of the training rows.
    pub fn select_design(&self, schema: &Schema, may_drift: bool) -> Design {
        let mut trials: Vec<Trial> = Vec::new();
        let mut tried_formats = Vec::new();
        let mut run_new_trials = |format: Option<DesignOptions>| {
            let format = format.filter(|format| !tried_formats.contains(format))?;
            tried_formats.push(format.clone());
            Some(self.run_trials(&format, schema))
        };
        let has_layer = self.default_design.spec().has_hidden_layer();
        for bits in if has_layer { FEATURE_WIDTHS } else { EXTERNAL_FEATURE_WIDTHS } {
            trials.extend(run_new_trials(self.create_plain_format(bits)).unwrap_or_default());
        }
        let mut link_error = f64::INFINITY;
        for widths in LINK_WIDTHS {
            let Some(new_trials) = run_new_trials(self.create_link_format(widths)) else { continue };
            let previous_error = std::mem::replace(&mut link_error, find_min_error(&new_trials));
            trials.extend(new_trials);
            let has_gain = link_error * convert_decibels(ERROR_TOLERANCE_DB) < previous_error;
            if !has_gain && find_min_ratio_limit(&trials) <= convert_decibels(MAX_LOSS_DB) {
                break;
            }
        }
        // Hidden nodes that only fit noise extrapolate badly, which the validation rows need not show.
        if may_drift && find_min_ratio_limit(&trials) * convert_decibels(ERROR_TOLERANCE_DB) > 1.0 {
            let [.., widest] = LINK_WIDTHS;
            trials.extend(run_new_trials(self.create_link_format(widest)).unwrap_or_default());
            let max_shift = trials.iter().map(|trial| trial.design.spec().hidden_shift).max();
            trials.retain(|trial| Some(trial.design.spec().hidden_shift) == max_shift);
        }
        self.select_trial(&trials).map_or(self.default_design, |trial| &trial.design).clone()
    }

    fn select_trial<'t>(&self, trials: &'t [Trial]) -> Option<&'t Trial> {
        let tolerance = convert_decibels(ERROR_TOLERANCE_DB);
        let max_ratio_limit = convert_decibels(MAX_LOSS_DB).max(find_min_ratio_limit(trials) * tolerance);
        let eligible = || trials.iter().filter(|trial| trial.ratio_limit <= max_ratio_limit);
        let max_error = find_min_error(eligible()) * tolerance;
        let get_cost = |trial: &Trial| {
            let spec = trial.design.spec();
            let has_other_ridge = spec.ridge != self.default_design.spec().ridge;
            let widths = [spec.get_array_feature_bits(), spec.matrix_bits, spec.feature_bits];
            (spec.matrix_bits > MULTIPLIER_BITS, spec.direct_links, widths, has_other_ridge)
        };
        eligible()
            .filter(|trial| trial.error <= max_error)
            .min_by(|a, b| get_cost(a).cmp(&get_cost(b)).then(a.ratio_limit.total_cmp(&b.ratio_limit)))
    }

    fn create_plain_format(&self, feature_bits: u32) -> Option<DesignOptions> {
        let choice = DesignOptions { feature_bits: Some(feature_bits), ..Default::default() };
        let needs_links = self.fixed.direct_links.unwrap_or(self.fixed.hidden_shift > Some(0));
        (!needs_links).then(|| self.fixed.clone().or(choice))
    }

    fn create_link_format(&self, (input_bits, feature_bits): (u32, u32)) -> Option<DesignOptions> {
        let (input_bits, feature_bits) = (Some(input_bits), Some(feature_bits));
        let choice =
            DesignOptions { direct_links: Some(true), input_bits, feature_bits, ..Default::default() };
        Some(self.fixed.clone().or(choice)).filter(|format| format.direct_links == Some(true))
    }

    /// Forms the sums of one format, and solves them for each shift and ridge. An invalid format has no trials.
    fn run_trials(&self, format: &DesignOptions, schema: &Schema) -> Vec<Trial> {
        let Ok(design) = Design::new(format) else { return Vec::new() };
        let (spec, scaling) = (design.spec(), Scaling::new(&design, schema));
        let core = BatchCore::with_scaling(&design, &scaling);
        let compute_features = |rows: &Batch| {
            let words = core.compute_features(&scaling.encode_samples(rows).inputs);
            let columns = words.chunks_exact(rows.row_count);
            let mut features = Mat::zeros(rows.row_count, spec.nodes);
            for (node, column) in columns.enumerate() {
                let pairs = features.col_as_slice_mut(node).iter_mut().zip(column);
                pairs.for_each(|(feature, &word)| *feature = f64::from(word));
            }
            features
        };
        let mut sums = Gram::new(spec.nodes, spec.outputs);
        sums.add(compute_features(&self.sample.fit).as_ref(), self.fit_targets.as_ref());
        let Ok(sums) = sums.problem(spec.ridge) else { return Vec::new() };
        let features = compute_features(&self.sample.validation);

        let mut trials = Vec::new();
        for shift in self.list_shifts(spec) {
            let hidden_scale = 1.0 / f64::from(1 << (shift - spec.hidden_shift));
            let get_scale = |node: usize| if node < spec.count_links() { 1.0 } else { hidden_scale };
            let scale_rows = |matrix: MatRef<'_, f64>| {
                Mat::from_fn(matrix.nrows(), matrix.ncols(), |i, j| get_scale(i) * matrix[(i, j)])
            };
            let gram = scale_rows(scale_rows(sums.gram()).transpose());
            let scaled_sums = Gram::from_sums(gram, scale_rows(sums.cross()), self.sample.fit.row_count);
            let mut previous_error = f64::INFINITY;
            for ridge in self.list_ridges(spec) {
                let Ok(weights) = scaled_sums.problem(ridge).and_then(|problem| problem.closed_form()) else {
                    break;
                };
                let weights = scale_rows(weights.as_ref());
                let errors =
                    RowErrors::new(features.as_ref(), weights.as_ref(), self.validation_targets.as_ref());
                let (error, ratio_limit) =
                    (errors.compute_mean(), errors.compute_ratio_limit(&self.linear_errors));
                let hidden_shift = spec.direct_links.then_some(shift);
                let options = DesignOptions { hidden_shift, ridge: Some(ridge), ..format.clone() };
                trials.extend(self.create_design(options, error).map(|design| Trial {
                    design,
                    error,
                    ratio_limit,
                }));
                if ridge <= self.default_design.spec().ridge && error >= previous_error {
                    break;
                }
                previous_error = error;
            }
        }
        trials
    }

    fn list_shifts(&self, spec: &Spec) -> Vec<u32> {
        if self.fixed.hidden_shift.is_some() {
            return vec![spec.hidden_shift];
        }
        let max_shift = spec.get_array_feature_bits() - spec.feature_bits;
        let mut shifts = vec![0, max_shift / 2, max_shift];
        shifts.dedup();
        shifts
    }

    /// Largest first. Hidden nodes alone keep operands of one pass, and with them their cycle counts.
    fn list_ridges(&self, spec: &Spec) -> Vec<f64> {
        match self.fixed.ridge {
            Some(ridge) => vec![ridge],
            None if spec.has_hidden_layer() && !spec.direct_links => LARGE_RIDGES.to_vec(),
            None => [&LARGE_RIDGES[..], &SMALL_RIDGES].concat(),
        }
    }

    /// The design with the largest tolerance that adds at most [`ERROR_TOLERANCE_DB`] to `error`, or else the smallest
    /// that the solver's widths allow.
    fn create_design(&self, options: DesignOptions, error: f64) -> Option<Design> {
        let max_tolerance = (error * (convert_decibels(ERROR_TOLERANCE_DB) - 1.0)).sqrt();
        let count = TOLERANCES.iter().take_while(|&&tolerance| tolerance > max_tolerance).count() + 1;
        let apply_tolerance = |&tolerance| DesignOptions {
            tolerance: options.tolerance.or(Some(tolerance)),
            ..options.clone()
        };
        let candidates = TOLERANCES.iter().take(count).rev().map(apply_tolerance);
        candidates
            .filter(|options| self.fits_fixed_widths(options))
            .find_map(|options| Design::new(&options).ok())
    }

    /// Whether solver widths that the user set suffice for `options`, or suffice no less than for the defaults.
    fn fits_fixed_widths(&self, options: &DesignOptions) -> bool {
        if self.fixed.matrix_bits.is_none() && self.fixed.state_bits.is_none() {
            return true;
        }
        let get_required_bits = |options: &DesignOptions| {
            let design =
                Design::new(&DesignOptions { matrix_bits: None, state_bits: None, ..options.clone() });
            design.map_or(u32::MAX, |design| design.spec().matrix_bits)
        };
        get_required_bits(options)
            <= self.default_design.spec().matrix_bits.max(get_required_bits(self.fixed))
    }
}
