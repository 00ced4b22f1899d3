//! A search for the designs that best match a data set and a device.
//!
//! 1. Layers: 8 to 512 nodes, each activation, several gains, and ridges from 1e-4 to 0.1, in closed form. This stage also
//!    tries direct links, and trained layers of 32 and 128 nodes. With class weights it ranks by balanced accuracy.
//! 2. Word widths, down to 6-bit inputs and 5-bit features. `--sample-bits` is lowered only if nothing else fits.
//! 3. PE counts that divide the work evenly. At most 32 finalists run on the bit-exact model.
//!
//! A run counts only if it passes the checks of `train` within 1/24 of the default iteration limit. The chosen design
//! must also converge on all training rows.
//!
//! ```
//! use relm_hw::data::Dataset;
//! use relm_hw::design::{DesignOptions, Device};
//! use relm_hw::analysis::explore::{Exploration, Goal};
//!
//! let fixed = DesignOptions { hidden: Some(32), ..Default::default() };
//! let goal = Goal { min_score: Some(0.7), max_milliseconds: None };
//! let exploration = Exploration::new(Dataset::generate_waveform(600, 10, 7), &fixed, Device::Ecp5_25k, goal, &mut |_| {})?;
//! assert!(exploration.get_chosen_candidate()?.score >= 0.7);
//! assert_eq!(exploration.get_chosen_candidate()?.design.spec().nodes, 32);
//! # Ok::<(), relm_hw::Error>(())
//! ```

mod candidate;
mod evaluator;
mod family;
mod front;
mod report;
mod search;
mod space;

use std::sync::Arc;

use serde::Serialize;

use crate::data::{Dataset, Score, Task};
use crate::design::{ClassWeight, DesignOptions, Device, Features};
use crate::support::error::ExploreError;
use crate::support::error::UsageError;
use crate::training::{Progress, Scores, TrainingJob, convert_dataset, resolve_design};
use crate::{Error, Result};
pub use candidate::{Candidate, RowCounts};
use evaluator::{CandidateEvaluator, confirm_on_all_rows};
pub use front::Goal;
use space::SearchSpace;

/// What `explore` prints.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Exploration {
    /// The device that the designs fit.
    pub device: Device,
    /// The clock that their times assume.
    pub mhz: f64,
    /// `accuracy`, which is a fraction, `r2`, or with class weights `balanced_accuracy`.
    pub metric: &'static str,
    /// The row counts.
    pub samples: RowCounts,
    /// The requested goal.
    pub goal: Goal,
    /// The Pareto front of score, time and LUTs, best score first.
    pub designs: Vec<Candidate>,
    /// The index of the design that best meets the goal, if any meets it.
    pub chosen: Option<usize>,
}

/// The data with the scales that every candidate shares: those that validate best on the default hidden layer.
pub fn apply_scaling(data: Arc<Dataset>, fixed: &DesignOptions) -> Result<Arc<Dataset>> {
    if data.schema().task() == Task::Anomaly {
        return Err(UsageError::ExploreWithoutTargets.into());
    }
    let data = convert_dataset(data, fixed)?;
    data.check_outliers()?;
    if data.has_scaling() {
        return Ok(data);
    }
    let DesignOptions { activation, gain, seed, direct_links, .. } = *fixed;
    let features = fixed.features.filter(|&features| features != Features::Trained);
    let options = DesignOptions { features, activation, gain, seed, direct_links, ..Default::default() };
    let DesignOptions { update_interval, forget_shift, .. } = *fixed;
    Ok(TrainingJob::new(data, &DesignOptions { update_interval, forget_shift, ..options })?.data)
}

/// The finalists of every family with the hidden layer of `fixed`, and the rows that they were evaluated on.
fn search_families(
    data: &Arc<Dataset>,
    fixed: &DesignOptions,
    device: Device,
    goal: Goal,
    progress: &mut (dyn FnMut(Progress) + Send),
) -> Result<(Vec<Candidate>, RowCounts)> {
    let spaces =
        family::list_families(data, fixed).into_iter().map(|family| SearchSpace::new(data, family, device));
    let spaces = spaces.collect::<Result<Vec<_>>>()?;
    let mut shapes = vec![spaces[0].list_shapes()?];
    // Direct links need not fit a device that the core without them fits.
    shapes.extend(spaces[1..].iter().map(|space| space.list_shapes().unwrap_or_default()));
    let evaluator = CandidateEvaluator::new(data, &spaces[0])?;
    let mut finalists = Vec::new();
    for (space, shapes) in spaces.iter().zip(shapes).filter(|(_, shapes)| !shapes.is_empty()) {
        finalists.extend(search::find_finalists(space, &evaluator, &shapes, goal, progress)?);
    }
    Ok((finalists, evaluator.get_row_counts()))
}

impl Exploration {
    /// Searches every option that `fixed` leaves unset. The test rows are not used.
    pub fn new(
        data: impl Into<Arc<Dataset>>,
        fixed: &DesignOptions,
        device: Device,
        goal: Goal,
        progress: &mut (dyn FnMut(Progress) + Send),
    ) -> Result<Self> {
        let data = apply_scaling(data.into(), fixed)?;
        goal.check_ranges(data.schema().task() == Task::Classify)?;
        let class_weight = family::select_class_weight(&data, fixed, goal);
        // The search fits statically, which says nothing of the ridge that suits a short memory.
        let ridge = match fixed.ridge {
            None if data.is_online() => Some(resolve_design(&data, &DesignOptions::default())?.spec().ridge),
            ridge => ridge,
        };
        let fixed = &DesignOptions { class_weight: Some(class_weight), ridge, ..fixed.clone() };
        // A trained layer is valid only for the input scales that it was trained with.
        let layer_data = Arc::new(data.fix_input_scales());
        let trains_layers = family::trains_layers(fixed);
        let mut results = Vec::new();
        if !trains_layers || fixed.features.is_none() {
            let data = if fixed.layer.is_some() { &layer_data } else { &data };
            results.push(search_families(data, &family::apply_layer(fixed), device, goal, progress)?);
        }
        if trains_layers {
            for options in family::train_layers(&layer_data, fixed, device, progress)? {
                match search_families(&layer_data, &options, device, goal, progress) {
                    // A trained layer's weights take more logic than the random ones that fitted.
                    Err(Error::Explore(ExploreError::NoDesignFits { .. })) if !results.is_empty() => {}
                    result => results.push(result?),
                }
            }
        }
        let samples = results[0].1;
        let mut finalists: Vec<_> = results.into_iter().flat_map(|(finalists, _)| finalists).collect();
        let (designs, chosen) = loop {
            let designs = front::compute_pareto_front(finalists.clone(), 0.0);
            match goal.select_candidate(&designs) {
                Some(chosen)
                    if !confirm_on_all_rows(&data, &designs[chosen].design, device, goal, progress)? =>
                {
                    finalists.retain(|finalist| finalist.design != designs[chosen].design);
                }
                chosen => break (designs, chosen),
            }
        };
        let metric = match class_weight {
            ClassWeight::Balanced => "balanced_accuracy",
            _ => Score::new(data.schema()).get_metric(),
        };
        Ok(Self { device, mhz: device.get_typical_mhz(), metric, samples, goal, designs, chosen })
    }

    /// The chosen design, or an error with the best and the fastest design's figures.
    pub fn get_chosen_candidate(&self) -> Result<&Candidate> {
        if let Some(chosen) = self.chosen {
            return Ok(&self.designs[chosen]);
        }
        let fastest = self.designs.iter().min_by_key(|candidate| candidate.cycles);
        let Some((best, fastest)) = self.designs.first().zip(fastest) else {
            return Err(ExploreError::NoDesignConverged.into());
        };
        Err(ExploreError::GoalNotMet {
            best_score: Scores::format_score(self.metric, best.score),
            best_milliseconds: best.milliseconds,
            fastest_score: Scores::format_score(self.metric, fastest.score),
            fastest_milliseconds: fastest.milliseconds,
        }
        .into())
    }
}
