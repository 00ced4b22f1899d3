//! `relm-hw predict`.

use std::fmt;
use std::path::PathBuf;

use clap::Args;
use serde::Serialize;

use super::console::{Console, print_to_stderr};
use crate::Result;
use crate::data::{DataOptions, Dataset, Split};
use crate::formats::{AtomicOutputFile, Model};
use crate::training::anomaly::AnomalyReport;
use crate::training::{Clipping, Predictor, Scores};

const EXAMPLES: &str = "\
Examples:
  relm-hw predict --model model.json --data new.csv > labels.txt
  relm-hw predict --model model.json --data test.csv --predictions labels.txt --json";

/// The data options that the model determines.
const MODEL_OPTIONS: [&str; 10] = [
    "test",
    "test_labels",
    "label",
    "drop",
    "task",
    "categorical",
    "range",
    "keep_column",
    "split",
    "infer_schema",
];

/// Apply a saved model to a file, with or without its target column
#[derive(Args)]
#[command(after_help = EXAMPLES, mut_args = adapt_data_argument)]
pub struct Predict {
    /// A model from `train --save`
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    /// Write the predictions here (default: standard output; with --json, nowhere)
    #[arg(long, value_name = "FILE")]
    predictions: Option<PathBuf>,
    #[command(flatten)]
    console: Console,
    #[command(flatten)]
    data: DataOptions,
}

fn adapt_data_argument(arg: clap::Arg) -> clap::Arg {
    match arg.get_id().as_str() {
        "data" => arg.required(true).help("Rows to predict for, matched to the training columns by name"),
        id if MODEL_OPTIONS.contains(&id) => arg.hide(true).conflicts_with("model"),
        _ => arg,
    }
}

#[derive(Serialize)]
struct PredictReport {
    rows: usize,
    /// Absent for a file without targets.
    score: Option<PredictScore>,
    #[serde(skip_serializing_if = "Option::is_none")]
    anomaly: Option<AnomalyReport>,
    #[serde(flatten)]
    clipping: Clipping,
}

#[derive(Serialize)]
struct PredictScore {
    metric: &'static str,
    fixed: f64,
}

impl fmt::Display for PredictReport {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.anomaly.iter().try_for_each(|anomaly| write!(out, "{anomaly}"))?;
        write!(out, "{}rows predicted: {}", self.clipping, self.rows)?;
        let Some(PredictScore { metric, fixed }) = self.score else { return Ok(()) };
        write!(out, "\n{metric}: {}", Scores::format_score(metric, fixed))
    }
}

impl Predict {
    pub fn run(self) -> Result<()> {
        let inputs: Vec<_> = self.data.list_files().chain([self.model.as_path()]).collect();
        let destination = match &self.predictions {
            Some(path) => Some(AtomicOutputFile::new(path, &inputs)?),
            None => (!self.console.json).then(AtomicOutputFile::stdout),
        };
        let model = Model::load(&self.model)?;
        let path = self.data.data.as_ref().expect("the parser requires --data");
        let data = Dataset::open_for_prediction(model.schema(), path, &self.data)?;
        print_to_stderr(&data);

        let predictor = Predictor::new(&model);
        let evaluation = match &destination {
            Some(destination) => predictor.write_predictions(&data, destination)?,
            None => predictor.evaluate_test_rows(&data, |_, _| Ok(()))?.check_saturation()?,
        };
        let Scores { metric, fixed, .. } = Scores::from_evaluation(model.schema(), &evaluation);
        let summary = PredictReport {
            rows: data.get_row_count(Split::Test),
            score: fixed
                .filter(|_| evaluation.detection.is_some() || evaluation.score.row_count() > 0)
                .map(|fixed| PredictScore { metric, fixed }),
            anomaly: evaluation
                .detection
                .as_ref()
                .map(|detection| AnomalyReport::new(model.design(), detection, None)),
            clipping: evaluation.get_clipping(model.schema()),
        };
        if self.console.json {
            return self.console.print_result(&summary);
        }
        print_to_stderr(summary);
        Ok(())
    }
}
