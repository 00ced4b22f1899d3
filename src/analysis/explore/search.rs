//! The three stages of the search: layers, then word widths, then arrays.

use std::sync::Mutex;

use rayon::prelude::*;

use super::evaluator::CandidateEvaluator;
use super::front::compute_time_area_product;
use super::space::SearchSpace;
use super::{Candidate, Goal};
use crate::Result;
use crate::design::{Design, DesignOptions};
use crate::training::Progress;

/// The iteration count that selects the array for a format's first run.
const TYPICAL_ITERATIONS: u32 = 30;

type ProgressCallback<'a> = &'a mut (dyn FnMut(Progress) + Send);

/// Candidates spread over the front, each evaluated individually.
pub(super) fn find_finalists(
    space: &SearchSpace,
    evaluator: &CandidateEvaluator,
    shapes: &[DesignOptions],
    goal: Goal,
    progress: ProgressCallback,
) -> Result<Vec<Candidate>> {
    let extrapolate_arrays = |format: &Design, score, iterations| {
        space.list_arrays(format).map(move |design| space.extrapolate_candidate(design, score, iterations))
    };
    let networks = select_networks(space, evaluator, shapes, progress)?;
    let select_balanced_array = |format: Design| {
        extrapolate_arrays(&format, 0.0, TYPICAL_ITERATIONS)
            .min_by(|a, b| compute_time_area_product(a).total_cmp(&compute_time_area_product(b)))
    };
    let formats: Vec<_> = networks
        .par_iter()
        .flat_map(|network| space.list_formats(network))
        .filter_map(select_balanced_array)
        .collect();
    let evaluated = map_with_progress("word widths", &formats, progress, |format| {
        evaluator.evaluate_design(&format.design)
    })?;

    // The PE count changes neither the score nor the iterations, so those can be forecast for every array.
    let arrays = evaluated
        .par_iter()
        .flatten()
        .flat_map_iter(|run| extrapolate_arrays(&run.design, run.score, run.iterations));
    let shortlist = goal.select_finalists(arrays.collect());
    let finalists = map_with_progress("arrays", &shortlist, progress, |forecast| {
        evaluator.evaluate_design(&forecast.design)
    })?;
    Ok(finalists.into_iter().flatten().collect())
}

/// Each shape with its best layer, unless a shape with no more nodes and no smaller ridge scores as well.
fn select_networks(
    space: &SearchSpace,
    evaluator: &CandidateEvaluator,
    shapes: &[DesignOptions],
    progress: ProgressCallback,
) -> Result<Vec<DesignOptions>> {
    let layers = space.list_layers();
    let network = |shape: usize, layer: &DesignOptions| shapes[shape].clone().or(layer.clone());
    let scores = map_with_progress("layers", &layers, progress, |layer| {
        let designs = (0..shapes.len()).map(|shape| space.create_design(&network(shape, layer)));
        evaluator.score_closed_form(&designs.collect::<Result<Vec<_>>>()?)
    })?;
    let mut kept: Vec<(DesignOptions, f64)> = Vec::new();
    for (index, shape) in shapes.iter().enumerate() {
        let by_layer = layers.iter().zip(scores.iter().map(|scores| scores[index]));
        let (layer, score) = by_layer.min_by(|a, b| b.1.total_cmp(&a.1)).expect("there is a layer");
        if !kept.iter().any(|(smaller, best)| smaller.ridge >= shape.ridge && *best >= score) {
            kept.push((network(index, layer), score));
        }
    }
    Ok(kept.into_iter().map(|(network, _)| network).collect())
}

/// Maps the items on all threads.
fn map_with_progress<T: Sync, U: Send>(
    stage: &'static str,
    items: &[T],
    progress: ProgressCallback,
    map_item: impl Fn(&T) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    let total = Some(items.len() as u64);
    progress(Progress { stage, completed_count: 0, total_count: total });
    let counter = Mutex::new((0, progress));
    let run_and_count = |item| {
        let result = map_item(item);
        let (done, progress) = &mut *counter.lock().expect("reporting progress does not panic");
        *done += 1;
        progress(Progress { stage, completed_count: *done, total_count: total });
        result
    };
    items.par_iter().with_max_len(1).map(run_and_count).collect()
}
