//! The page's charts.

use super::signals::Signal;
use super::trace::Point;
use super::{CORE, Comparison, PLAIN_CORE, Row};
use crate::Result;
use crate::data::{Split, Targets};
use crate::support::plot::{Axis, Bar, Chart, Mark, Series, format_si, render_bars};
use crate::training::TrainingJob;

pub(super) const MAX_SCATTER_ROW_COUNT: usize = 1000;
/// A solver that ends exactly, or diverges, must not flatten the other curves.
const PLOTTED_ERRORS: (f64, f64) = (1e-8, 1e2);

fn plot_curves(comparison: &Comparison, get_position: impl Fn(&Row, &Point) -> (f64, f64)) -> Vec<Series> {
    let series = |(hue, row): (usize, &Row)| {
        let mark = match row.name {
            CORE | PLAIN_CORE => Mark::ThickLine,
            "ms-radmm-scalarwise" | "ms-radmm-gpu" | "ms-admm-gpu" | "cgnh" => Mark::Dashed,
            _ => Mark::Line,
        };
        Series::new(row.name, mark, hue, row.curve.iter().map(|point| get_position(row, point)).collect())
    };
    comparison.solvers.iter().filter(|row| row.name != "closed-form").enumerate().map(series).collect()
}

fn clamp_error(point: &Point) -> f64 {
    point.error.clamp(PLOTTED_ERRORS.0, PLOTTED_ERRORS.1)
}

pub(super) fn plot_error_by_iterations(comparison: &Comparison) -> Chart {
    let series = plot_curves(comparison, |_, point| (point.iteration as f64, clamp_error(point)));
    Chart { x: Axis::log("iterations"), y: Axis::log("solver error"), series }
}

pub(super) fn plot_error_by_work(comparison: &Comparison) -> Chart {
    let work = |row: &Row, point: &Point| row.cost.count_work_after(point.iteration).multiplications as f64;
    let mut series = plot_curves(comparison, |row, point| (work(row, point), clamp_error(point)));
    if let Some(row) = comparison.find_solver("closed-form") {
        // It has no error, so it is plotted at the tolerance.
        let position = (row.multiplications as f64, comparison.tolerance.max(PLOTTED_ERRORS.0));
        series.push(Series::new("closed-form (exact)", Mark::Ring, 0, vec![position]));
    }
    Chart { x: Axis::log("multiplications"), y: Axis::log("solver error"), series }
}

pub(super) fn plot_score_by_iterations(comparison: &Comparison) -> Chart {
    let classifies = comparison.trained.design().is_classifier();
    let (title, scale) = if classifies { ("accuracy, %", 100.0) } else { ("R², or 0 if less", 1.0) };
    let series = plot_curves(comparison, |_, point| (point.iteration as f64, scale * point.score.max(0.0)));
    Chart { x: Axis::log("iterations"), y: Axis::linear(title), series }
}

/// The core's predictions against the truth, for each regression target with its name.
pub(super) fn plot_scatters(comparison: &Comparison, job: &TrainingJob) -> Result<Vec<(String, String)>> {
    let core = &comparison.trained.core;
    if core.design().is_classifier() || core.weights.is_none() {
        return Ok(Vec::new());
    }
    let rows = job.data.sample_rows(Split::Test, MAX_SCATTER_ROW_COUNT)?;
    let predicted = job.scaling.decode_predictions(&core.predict(&job.scaling.encode_samples(&rows).inputs)?);
    let (Targets::Values(truth), Targets::Values(predicted)) = (rows.targets, predicted) else {
        return Ok(Vec::new());
    };
    let scatter = |(target, name)| {
        let pairs = truth.iter().copied().zip(predicted.iter().copied());
        let points: Vec<_> = pairs.skip(target).step_by(core.design().spec().outputs).collect();
        let ends = [f64::min, f64::max].map(|pick| points.iter().map(|point| point.0).reduce(pick));
        let diagonal = ends.into_iter().flatten().map(|end| (end, end)).collect();
        let series = vec![
            Series::new("test row", Mark::SmallDot, 0, points),
            Series::new("exact", Mark::Line, 9, diagonal),
        ];
        (name, Chart { x: Axis::linear("true"), y: Axis::linear("predicted"), series }.render_svg())
    };
    Ok(job.data.schema().list_target_names().into_iter().enumerate().map(scatter).collect())
}

pub(super) fn plot_used_bits(signals: &[Signal]) -> String {
    let bar = |signal: &Signal| Bar {
        name: signal.name,
        value: signal.get_used_bits().into(),
        total: signal.bits.into(),
        caption: format!("{} of {} bits", signal.get_used_bits(), signal.bits),
    };
    render_bars(&signals.iter().map(bar).collect::<Vec<_>>())
}

pub(super) fn plot_cycles(comparison: &Comparison) -> String {
    let (ingest, solve) = (comparison.core.cycles.ingest, comparison.trained.solve_result.cycles);
    let whole = (ingest + solve.get_total()) as f64;
    let parts = [
        ("ingest", ingest),
        ("precondition", solve.precondition),
        ("iterate", solve.iterate),
        ("back-substitute", solve.back_substitute),
    ];
    render_bars(&parts.map(|(name, cycles)| {
        let value = cycles as f64;
        Bar {
            name,
            value,
            total: whole,
            caption: format!("{}, {:.1} %", format_si(value), 100.0 * value / whole),
        }
    }))
}
