//! The page of `--report`.

use askama::Template;
use itertools::Itertools;

use super::anomaly::Detection;
use crate::data::{Schema, Targets, Task};
use crate::design::MAX_SCORE;
use crate::design::widths::SCORE_FRACTION;
use crate::support::plot::{Axis, Chart, Mark, Series};

/// At this count of groups, each two neighbors merge.
const MAX_GROUP_COUNT: usize = 512;
const MAX_PLOTTED_TARGET_COUNT: usize = 4;
const HISTOGRAM_BIN_COUNT: usize = 48;
/// The ROC curve keeps a point each time its two rates have risen by this much.
const ROC_RESOLUTION: f64 = 1.0 / 512.0;
const CLIPPED_SCORE: f64 = MAX_SCORE as f64 / (1 << SCORE_FRACTION) as f64;
const ALERT_COLOR_INDEX: usize = 9;
const THRESHOLD_COLOR_INDEX: usize = 2;

/// One output over consecutive rows.
#[derive(Clone, Copy, Debug)]
struct Group {
    /// The first row's prediction and target. An absent target is NaN, which is not drawn.
    first: [f64; 2],
    /// The sum of the squared errors, or the count of wrong classes or of flags.
    loss: f64,
    /// The rows in `loss`, which leaves out those without a target.
    scored_count: u64,
    row_count: u64,
}

impl Group {
    fn merge(self, later: Self) -> Self {
        Self {
            loss: self.loss + later.loss,
            scored_count: self.scored_count + later.scored_count,
            row_count: self.row_count + later.row_count,
            ..self
        }
    }
}

/// Collects predictions in row order, in bounded memory, and renders them as one HTML page.
///
/// ```
/// use relm_hw::data::{Dataset, Targets};
/// use relm_hw::training::PredictionPage;
///
/// let mut page = PredictionPage::new(Dataset::generate_waveform(10, 10, 1).schema());
/// page.add(&Targets::Classes(vec![0, 1, 2]), &Targets::Classes(vec![0, 1, 1]));
/// assert!(page.render_html("accuracy: 67 %", None).contains("<svg"));
/// ```
#[derive(Clone, Debug)]
pub struct PredictionPage {
    schema: Schema,
    /// The groups of each plotted output.
    groups: Vec<Vec<Group>>,
    group_size: u64,
    detection: Detection,
}

#[derive(Template)]
#[template(path = "predictions.html")]
struct Page<'a> {
    summary: &'a str,
    /// Each chart's caption and SVG text.
    charts: Vec<(String, String)>,
    group_size: u64,
    /// A classifier's classes, which the charts show by index.
    classes: &'a [String],
    is_anomaly_task: bool,
}

impl PredictionPage {
    /// Returns a page without rows.
    pub fn new(schema: &Schema) -> Self {
        let groups = vec![Vec::new(); schema.target_stats().len().clamp(1, MAX_PLOTTED_TARGET_COUNT)];
        Self { schema: schema.clone(), groups, group_size: 1, detection: Detection::default() }
    }

    /// Adds the next rows. For the anomaly task, `predicted` is what
    /// [`decode_scores`](super::anomaly::decode_scores) returns.
    pub fn add(&mut self, predicted: &Targets, truth: &Targets) {
        let task = self.schema.task();
        let width = match task {
            Task::Classify => 1,
            Task::Regress => self.schema.count_outputs(),
            Task::Anomaly => 2,
        };
        let get_value = |targets: &Targets, index: usize| match targets {
            Targets::Classes(classes) => classes.get(index).map(|&class| f64::from(class)),
            Targets::Values(values) => values.get(index).copied(),
            Targets::Absent => None,
        };
        if task == Task::Anomaly {
            self.detection.add(predicted, truth);
        }
        for start in (0..).step_by(width).take_while(|&start| get_value(predicted, start).is_some()) {
            self.add_row(|output| {
                let get_cell =
                    |targets, offset: usize| get_value(targets, start + offset).unwrap_or(f64::NAN);
                let (prediction, target) = (get_cell(predicted, output), get_cell(truth, output));
                let (target, loss) = match task {
                    Task::Classify => (target, f64::from(prediction != target)),
                    Task::Regress => (target, (prediction - target).powi(2)),
                    Task::Anomaly => (f64::NAN, get_cell(predicted, 1)),
                };
                let is_scored = task == Task::Anomaly || !target.is_nan();
                Group {
                    first: [prediction, target],
                    loss: if is_scored { loss } else { 0.0 },
                    scored_count: is_scored.into(),
                    row_count: 1,
                }
            });
        }
    }

    fn add_row(&mut self, get_output: impl Fn(usize) -> Group) {
        if self.groups[0].get(MAX_GROUP_COUNT - 1).is_some_and(|last| last.row_count == self.group_size) {
            for groups in &mut self.groups {
                *groups = groups.iter().tuples().map(|(earlier, &later)| earlier.merge(later)).collect();
            }
            self.group_size *= 2;
        }
        for (output, groups) in self.groups.iter_mut().enumerate() {
            match groups.last_mut().filter(|last| last.row_count < self.group_size) {
                Some(last) => *last = last.merge(get_output(output)),
                None => groups.push(get_output(output)),
            }
        }
    }

    /// Returns the page, which starts with the text `summary`. `threshold` is a detector's, in units of the score.
    pub fn render_html(&self, summary: &str, threshold: Option<f64>) -> String {
        let task = self.schema.task();
        let charts = match task {
            Task::Anomaly => self.plot_detector(threshold),
            Task::Classify | Task::Regress => self.plot_predictions(),
        };
        let page = Page {
            summary,
            charts: charts.into_iter().map(|(caption, chart)| (caption, chart.render_svg())).collect(),
            group_size: self.group_size,
            classes: if task == Task::Classify { self.schema.classes() } else { &[] },
            is_anomaly_task: task == Task::Anomaly,
        };
        page.to_string()
    }

    /// Returns a value of each group of an output, against the number of the group's first row.
    fn list_points(&self, output: usize, get_value: impl Fn(&Group) -> f64) -> Vec<(f64, f64)> {
        let row_numbers = (0..).map(|index| (index * self.group_size + 1) as f64);
        row_numbers.zip(self.groups[output].iter().map(get_value)).collect()
    }

    fn plot_mean_loss(&self, output: usize, title: &str, transform: fn(f64) -> f64) -> Chart {
        let points = self.list_points(output, |group| transform(group.loss / group.scored_count as f64));
        Chart {
            x: Axis::linear("row"),
            y: Axis::linear(title),
            series: vec![Series::new(title, Mark::Line, 0, points)],
        }
    }

    fn plot_predictions(&self) -> Vec<(String, Chart)> {
        let plot_output = |(output, name): (usize, String)| {
            let (marks, title, errors) = match self.schema.task() {
                Task::Regress => {
                    ([Mark::Line; 2], "value", self.plot_mean_loss(output, "RMS error", f64::sqrt))
                }
                _ => (
                    [Mark::SmallDot, Mark::Dot],
                    "class index",
                    self.plot_mean_loss(output, "error rate", |rate| rate),
                ),
            };
            let series =
                [(1, "target", 1), (0, "prediction", ALERT_COLOR_INDEX)].map(|(index, name, color_index)| {
                    Series::new(
                        name,
                        marks[index],
                        color_index,
                        self.list_points(output, |group| group.first[index]),
                    )
                });
            let values = Chart { x: Axis::linear("row"), y: Axis::linear(title), series: series.into() };
            [(format!("Prediction of {name}"), values), (format!("Error of {name}"), errors)]
        };
        self.schema
            .list_target_names()
            .into_iter()
            .take(self.groups.len())
            .enumerate()
            .flat_map(plot_output)
            .collect()
    }

    fn plot_detector(&self, threshold: Option<f64>) -> Vec<(String, Chart)> {
        let scores = self.list_points(0, |group| group.first[0]);
        let ends = [scores.first(), scores.last()].into_iter().flatten();
        let level = threshold
            .map(|threshold| create_threshold_line(ends.map(|&(row, _)| (row, threshold)).collect()));
        let series = [Series::new("score", Mark::SmallDot, 0, scores)].into_iter().chain(level).collect();
        let charts = [
            ("ROC curve", plot_roc_curve(&self.detection)),
            ("Histogram of the scores", Some(plot_histogram(&self.detection, threshold))),
            ("Score of each row", Some(Chart { x: Axis::linear("row"), y: Axis::log("score"), series })),
            ("Flagged rows", Some(self.plot_mean_loss(0, "flagged share", |share| share))),
        ];
        charts.into_iter().filter_map(|(caption, chart)| Some((caption.to_owned(), chart?))).collect()
    }
}

fn create_threshold_line(points: Vec<(f64, f64)>) -> Series {
    Series::new("threshold", Mark::Dashed, THRESHOLD_COLOR_INDEX, points)
}

/// Returns `None` unless there are normal rows and anomalies.
fn plot_roc_curve(detection: &Detection) -> Option<Chart> {
    let [false_alarm_rate, detection_rate] = detection.get_flag_rates();
    let operating_point = false_alarm_rate.zip(detection_rate)?;
    let mut points = detection.list_roc_points();
    points.dedup_by_key(|(x, y)| ((*x + *y) / ROC_RESOLUTION) as u32);
    let series = vec![
        Series::new("detector", Mark::Line, 0, points),
        Series::new("threshold", Mark::Ring, 0, vec![operating_point]),
    ];
    Some(Chart { x: Axis::linear("false alarm rate"), y: Axis::linear("detection rate"), series })
}

fn plot_histogram(detection: &Detection, threshold: Option<f64>) -> Chart {
    // The axis covers the scores of unclipped rows, and a clipped row counts in a last bin above them.
    let scores =
        detection.iter_bins().map(|(score, _)| score).filter(|&score| 0.0 < score && score < CLIPPED_SCORE);
    let (min, max) =
        scores.chain(threshold.filter(|&score| score > 0.0)).minmax().into_option().unwrap_or((1.0, 1.0));
    let bin_width = (max / min).ln().max(1.0) / (HISTOGRAM_BIN_COUNT as f64 - 1.5);
    let mut counts = [[0; HISTOGRAM_BIN_COUNT]; 2];
    for (score, row_counts) in detection.iter_bins() {
        let bin = (((score / min).ln() / bin_width) as usize).min(HISTOGRAM_BIN_COUNT - 1);
        counts.iter_mut().zip(row_counts).for_each(|(counts, row_count)| counts[bin] += row_count);
    }
    let (mut series, mut max_share) = (Vec::new(), 0.0);
    let classes = [("normal", 0), ("anomalies", ALERT_COLOR_INDEX)];
    for ((name, color_index), counts, total) in itertools::izip!(classes, counts, detection.count_rows()) {
        if total == 0 {
            continue;
        }
        let shares = counts.map(|count| count as f64 / total as f64);
        max_share = shares.into_iter().fold(max_share, f64::max);
        let get_edge = |bin: usize| min * (bin as f64 * bin_width).exp();
        let steps = shares
            .into_iter()
            .enumerate()
            .flat_map(|(bin, share)| [(get_edge(bin), share), (get_edge(bin + 1), share)]);
        series.push(Series::new(name, Mark::Line, color_index, steps.collect()));
    }
    series.extend(
        threshold.map(|threshold| create_threshold_line(vec![(threshold, 0.0), (threshold, max_share)])),
    );
    Chart { x: Axis::log("score"), y: Axis::linear("share of the rows"), series }
}
