//! Selects the input scaling, and the design options that the user left unset, by validation.

mod online;

use std::cell::OnceCell;

use itertools::Itertools;

use self::online::{OnlineValidation, selects_gain};
use super::TrainingJob;
use super::regression::{FEATURE_WIDTHS, RegressionSearch};
use super::validation::{Candidate, ERROR_TOLERANCE_DB, ValidationSample, convert_decibels, select_score};
use crate::Result;
use crate::data::{Batch, Dataset, ScalingRule, Score, SplitMethod, Targets};
use crate::design::{ClassWeight, Design, DesignOptions};

/// Class weights are tried only if a class has this many times the rows of another.
const MIN_IMBALANCE: usize = 3;
/// Class weights must gain this much balanced accuracy,
const MIN_BALANCED_GAIN: f64 = 0.05;
/// and may lose at most this fraction of their gain in accuracy.
const MAX_LOSS_PER_GAIN: f64 = 0.25;

/// A validation sample that is drawn on first use, because that reads every training row.
#[derive(Default)]
pub(super) struct Selector(OnceCell<ValidationSample>);

impl Selector {
    fn get_sample(&self, data: &Dataset) -> Result<&ValidationSample> {
        if let Some(sample) = self.0.get() {
            return Ok(sample);
        }
        ValidationSample::new(data).map(|sample| self.0.get_or_init(|| sample))
    }

    /// Returns `design`, which has the defaults of `options`, with the values that validation selects instead.
    pub fn select_design(&self, data: &Dataset, design: Design, options: &DesignOptions) -> Result<Design> {
        if list_selected_flags(&design, options).is_empty() {
            return Ok(design);
        }
        let fixed = collect_fixed_options(&design, options);
        if let Some(online) = design.spec().online {
            return Ok(OnlineValidation::new(data, online)?.select_design(
                design,
                data.schema(),
                options,
                fixed,
            ));
        }
        let sample = self.get_sample(data)?;
        if sample.validation.row_count == 0 {
            Ok(design)
        } else if design.is_classifier() {
            select_classifier(sample, data, &design, &fixed)
        } else {
            let search = RegressionSearch::new(sample, data.schema(), &design, &fixed);
            Ok(search.select_design(
                data.schema(),
                data.is_series() || data.split_method() == Some(SplitMethod::Chronological),
            ))
        }
    }

    /// The rule that validates best for `design`. A tie goes to the earlier of [`ScalingRule::ALL`], except where
    /// the data needs direct links.
    pub fn select_scaling_rule(
        &self,
        data: &Dataset,
        design: &Design,
        options: &DesignOptions,
    ) -> Result<ScalingRule> {
        let (mut rules, mut candidates) = (Vec::new(), Vec::<Candidate>::new());
        // The wider rules help a smooth target. For classes they gain little, and the solve takes more iterations.
        let is_eligible = |rule: &ScalingRule| {
            !design.is_classifier() || matches!(rule, ScalingRule::Range | ScalingRule::Deviation)
        };
        for rule in ScalingRule::ALL.into_iter().filter(is_eligible) {
            let schema = data.schema().with_scaling(rule);
            if candidates.iter().all(|other| other.schema.list_input_scales() != schema.list_input_scales()) {
                rules.push(rule);
                candidates.push(Candidate { design: design.clone(), schema });
            }
        }
        if let Some(online) = design.spec().online.filter(|_| rules.len() > 1) {
            // The extremes of the first rows do not bound a stream, so for classes a tie goes to the finer unit.
            if design.is_classifier() {
                rules.reverse();
                candidates.reverse();
            }
            let validation = OnlineValidation::new(data, online)?;
            let scores: Vec<_> =
                candidates.iter().map(|candidate| validation.score_candidate(candidate)).collect();
            return Ok(rules[select_score(&scores)]);
        }
        if rules.len() == 1 || self.get_sample(data)?.validation.row_count == 0 {
            return Ok(rules[0]);
        }
        let sample = self.get_sample(data)?;
        let scores = sample.score_candidates(&candidates)?;
        let index = select_score(&scores);
        if !design.is_classifier() {
            let fixed = collect_fixed_options(design, options);
            let search = RegressionSearch::new(sample, data.schema(), design, &fixed);
            if (design.spec().direct_links || search.is_linear_model_better(&scores[index]))
                && let Some(rule) = select_link_scaling_rule(&search, &rules, &candidates)
            {
                return Ok(rule);
            }
        }
        if rules[index] != ScalingRule::Deviation {
            return Ok(rules[index]);
        }
        // The few rows that clip may all be among the fitted ones, so clipping must not lose on those either.
        let score_fit = |candidate| sample.score_candidate(candidate, &sample.fit);
        let loses_on_fit = select_score(&[score_fit(&candidates[index])?, score_fit(&candidates[0])?]) == 1;
        Ok(if loses_on_fit { rules[0] } else { rules[index] })
    }
}

/// The widest rule that validates as well as the best, if links are allowed. A linear model extrapolates, which a
/// clipped link cannot, and validation rows never exceed the training range.
fn select_link_scaling_rule(
    search: &RegressionSearch,
    rules: &[ScalingRule],
    candidates: &[Candidate],
) -> Option<ScalingRule> {
    let unclipped = rules.iter().zip(candidates).filter(|&(&rule, _)| rule != ScalingRule::Deviation);
    let errors: Vec<_> = unclipped.map(|(&rule, other)| (rule, search.probe_links(&other.schema))).collect();
    let min_error = errors.iter().map(|&(_, error)| error).fold(f64::INFINITY, f64::min);
    let max_error = min_error * convert_decibels(ERROR_TOLERANCE_DB);
    errors.into_iter().rfind(|&(_, error)| error.is_finite() && error <= max_error).map(|(rule, _)| rule)
}

/// The user's options, with the shape, capacity and hidden layer of `design`.
fn collect_fixed_options(design: &Design, options: &DesignOptions) -> DesignOptions {
    let DesignOptions {
        inputs, outputs, task, sample_bits, features, hidden, activation, gain, layer, ..
    } = design.to_options();
    let options = options.clone();
    DesignOptions { inputs, outputs, task, sample_bits, features, hidden, activation, gain, layer, ..options }
}

fn is_class_weight_unset(options: &DesignOptions) -> bool {
    matches!(options.class_weight, None | Some(ClassWeight::Auto))
}

fn is_imbalanced(rows: &Batch) -> bool {
    let Targets::Classes(classes) = &rows.targets else { return false };
    let extremes = classes.iter().counts().into_values().minmax().into_option();
    extremes.is_some_and(|(min_count, max_count)| max_count >= MIN_IMBALANCE * min_count)
}

fn select_classifier(
    sample: &ValidationSample,
    data: &Dataset,
    design: &Design,
    fixed: &DesignOptions,
) -> Result<Design> {
    let selects_width = fixed.feature_bits.is_none() && design.spec().has_hidden_layer();
    let widths = if selects_width { &FEATURE_WIDTHS[..] } else { &[design.spec().feature_bits] };
    let select_width = |class_weight| -> Result<(Design, Score)> {
        let create_candidate = |&bits| {
            let design =
                Design::new(&DesignOptions { feature_bits: Some(bits), class_weight, ..fixed.clone() })?;
            Ok(Candidate { design, schema: data.schema().clone() })
        };
        let mut candidates = widths.iter().map(create_candidate).collect::<Result<Vec<_>>>()?;
        let mut scores = sample.score_candidates(&candidates)?;
        let index = select_score(&scores);
        Ok((candidates.swap_remove(index).design, scores.swap_remove(index)))
    };
    let tries_weights = is_class_weight_unset(fixed) && is_imbalanced(&sample.fit);
    if !selects_width && !tries_weights {
        return Ok(design.clone());
    }
    let (design, score) = select_width(fixed.class_weight)?;
    if !tries_weights {
        return Ok(design);
    }
    let (weighted_design, weighted_score) = select_width(Some(ClassWeight::Balanced))?;
    let get_balanced = |score: &Score| score.get_balanced_accuracy().unwrap_or(0.0);
    let gain = get_balanced(&weighted_score) - get_balanced(&score);
    let loss = score.compute_value() - weighted_score.compute_value();
    Ok(if gain >= MIN_BALANCED_GAIN && loss <= MAX_LOSS_PER_GAIN * gain { weighted_design } else { design })
}

/// The flags that `options` leave to validation, each with its value in `design`.
fn list_selected_flags(design: &Design, options: &DesignOptions) -> Vec<String> {
    let (spec, is_regression) = (design.spec(), !design.is_classifier());
    let (has_layer, has_links) = (spec.has_hidden_layer(), is_regression && spec.direct_links);
    let selects_links = is_regression && has_layer && options.direct_links.is_none();
    let links_flag = format!("--direct-links {}", spec.direct_links);
    if design.is_anomaly_detector() {
        return Vec::new();
    } else if design.is_online() {
        let gain_flag = selects_gain(design, options).then(|| format!("--gain {}", spec.gain));
        return gain_flag.into_iter().chain(selects_links.then_some(links_flag)).collect();
    }
    let class_weight = if spec.balances_classes { "balanced" } else { "none" };
    let flags = [
        (
            (has_layer || is_regression) && options.feature_bits.is_none(),
            format!("--feature-bits {}", spec.feature_bits),
        ),
        (!is_regression && is_class_weight_unset(options), format!("--class-weight {class_weight}")),
        (selects_links, links_flag),
        (has_links && options.input_bits.is_none(), format!("--input-bits {}", spec.input_bits)),
        (has_links && options.hidden_shift.is_none(), format!("--hidden-shift {}", spec.hidden_shift)),
        (is_regression && options.ridge.is_none(), format!("--ridge {:e}", spec.ridge)),
        (is_regression && options.tolerance.is_none(), format!("--tolerance {:e}", spec.tolerance)),
    ];
    flags.into_iter().filter_map(|(is_selected, flag)| is_selected.then_some(flag)).collect()
}

impl TrainingJob {
    /// A line with the options that validation selected, if there are any.
    pub(crate) fn describe_selection(&self) -> Option<String> {
        let flags = list_selected_flags(&self.design, &self.options);
        (!flags.is_empty()).then(|| format!("validation selected {}", flags.join(" ")))
    }
}
