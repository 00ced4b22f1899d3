//! The HTML report. The template escapes every text but the charts, whose own library escapes theirs.

use askama::Template;

use super::signals::Signal;
use super::{CORE, Comparison, PLAIN_CORE, charts};
use crate::Result;
use crate::support::error::AnalysisError;
use crate::support::plot::format_si;
use crate::training::{Scores, TrainingJob};

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    data: String,
    comparison: &'a Comparison,
    /// The core's score and float64's, or why the core has none.
    summary: String,
    /// Each solver's style and cells.
    rows: Vec<(&'static str, [String; 8])>,
    curves: [(&'static str, String); 3],
    classes: &'a [String],
    confusion: Vec<(&'a str, Vec<Cell>)>,
    scatters: Vec<(String, String)>,
    bits: String,
    signals: Vec<[String; 5]>,
    cycles: String,
}

/// One entry of the confusion matrix.
struct Cell {
    count: u64,
    is_correct: bool,
    /// Its opacity in percent. The root of its share of the row keeps rare mistakes visible.
    shade: u32,
}

fn layout_confusion<'a>(counts: &[Vec<u64>], classes: &'a [String]) -> Vec<(&'a str, Vec<Cell>)> {
    let row = |(truth, counts): (usize, &Vec<u64>)| {
        let total = counts.iter().sum::<u64>().max(1) as f64;
        let cell = |(predicted, &count): (usize, &u64)| Cell {
            count,
            is_correct: predicted == truth,
            shade: (55.0 * (count as f64 / total).sqrt()) as u32,
        };
        let name = classes.get(truth).map_or("(not in training)", String::as_str);
        (name, counts.iter().enumerate().map(cell).collect())
    };
    counts.iter().enumerate().map(row).collect()
}

fn format_signal_cells(signal: &Signal) -> [String; 5] {
    let [min, max] = signal.get_range().map(format_si);
    [
        signal.name.to_owned(),
        format!("{min} to {max}"),
        format!("±{}", format_si(signal.get_limit())),
        signal.saturated.to_string(),
        format_si(signal.value_count as f64),
    ]
}

fn format_summary(comparison: &Comparison) -> String {
    if let Err(error) = comparison.check() {
        return format!("The core failed: {error}.");
    }
    let Scores { metric, fixed, float64, .. } = comparison.core.score;
    let [fixed, float64] =
        [fixed, float64].map(|score| Scores::format_score(metric, score.unwrap_or(f64::NAN)));
    format!(
        "The core's {} is {fixed}. The same network solved exactly in float64 has {float64}.",
        comparison.get_metric()
    )
}

pub(super) fn render_page(comparison: &Comparison, job: &TrainingJob, signals: &[Signal]) -> Result<String> {
    let classes = job.data.schema().classes();
    let rows = comparison.solvers.iter().map(|row| {
        let style = match (row.converged, row.name) {
            (false, _) => "failed",
            (true, CORE | PLAIN_CORE) => "core",
            (true, _) => "float",
        };
        (style, comparison.format_cells(row))
    });
    let page = Page {
        data: job.data.to_string(),
        comparison,
        summary: format_summary(comparison),
        rows: rows.collect(),
        curves: [
            ("Error against iterations", comparison.render_convergence_svg()),
            ("Error against work", charts::plot_error_by_work(comparison).render_svg()),
            ("Score against iterations", charts::plot_score_by_iterations(comparison).render_svg()),
        ],
        classes,
        confusion: layout_confusion(
            comparison.trained.score.as_ref().map_or(&[], |score| score.confusion()),
            classes,
        ),
        scatters: charts::plot_scatters(comparison, job)?,
        bits: charts::plot_used_bits(signals),
        signals: signals.iter().map(format_signal_cells).collect(),
        cycles: charts::plot_cycles(comparison),
    };
    Ok(page.render().map_err(AnalysisError::ReportTemplate)?)
}
