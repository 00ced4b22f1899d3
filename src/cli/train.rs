//! `relm-hw train`.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use clap::Args;
use itertools::Itertools;

use super::args::SharedArgs;
use super::console::{Console, create_progress_bar};
use crate::design::Device;
use crate::formats::{AtomicOutputFile, Model, checkpoint};
use crate::support::error::UsageError;
use crate::training::{JobOptions, PredictionPage, TrainingJob, TrainingResult};
use crate::{Error, Result};

const EXAMPLES: &str = "\
Examples:
  relm-hw train                                      the built-in problem
  relm-hw train --data train.csv --test test.csv --hidden 256 --save model.json
  relm-hw train --data wine.csv --label quality --task regress --json
  relm-hw train --data healthy.csv --task anomaly --report scores.html";

/// Train and test on the bit-exact model, and cross-check against float64 and CGNH
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Train {
    /// The FPGA to estimate resources and times for
    #[arg(long, default_value_t)]
    device: Device,
    #[command(flatten)]
    outputs: OutputArgs,
    #[command(flatten)]
    shared: SharedArgs,
}

/// The files that a command which trains can write.
#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct OutputArgs {
    /// Write the model, fitted on all rows of --data, for `predict`
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Write one line for each test row: its class, its values in the targets' units, or SCORE,FLAG
    #[arg(long, value_name = "FILE")]
    predictions: Option<PathBuf>,
    /// Write the sums and weights, for the C driver to restore into a core
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// Write an HTML page that plots the test rows' predictions and errors, or their anomaly scores
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

/// Those files, known to be writable.
pub struct Outputs<'a> {
    paths: &'a OutputArgs,
    pub(super) model: Option<AtomicOutputFile>,
    pub(super) predictions: Option<AtomicOutputFile>,
    pub(super) checkpoint: Option<AtomicOutputFile>,
    pub(super) report: Option<AtomicOutputFile>,
}

impl OutputArgs {
    /// Rejects an invalid path before any work is done.
    pub fn open_outputs(&self, inputs: &[&Path]) -> Result<Outputs<'_>> {
        let open = |path: &Option<PathBuf>| {
            path.as_ref().map(|path| AtomicOutputFile::new(path, inputs)).transpose()
        };
        let (model, predictions) = (open(&self.save)?, open(&self.predictions)?);
        let (checkpoint, report) = (open(&self.checkpoint)?, open(&self.report)?);
        let files = [
            ("save", &model),
            ("predictions", &predictions),
            ("checkpoint", &checkpoint),
            ("report", &report),
        ];
        let files = files.into_iter().filter_map(|(option, file)| Some((option, file.as_ref()?)));
        if let Some([(first, _), (second, _)]) =
            files.array_combinations().find(|[(_, a), (_, b)]| a.collides_with(b))
        {
            return Err(UsageError::SameFile { options: [first, second] }.into());
        }
        Ok(Outputs { paths: self, model, predictions, checkpoint, report })
    }
}

/// The first `byte_count` bytes of a regular file; none if there is no such file.
fn read_prefix(path: &Path, byte_count: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if path.is_file() {
        let read = |file: File| file.take(byte_count as u64).read_to_end(&mut bytes);
        File::open(path).and_then(read).map_err(Error::map_read_error(path))?;
    }
    Ok(bytes)
}

impl Outputs<'_> {
    /// Without `--data`, refuses to replace a model or checkpoint that is not the built-in problem's.
    pub fn check_built_in(&self, request: &JobOptions, job: &TrainingJob) -> Result<()> {
        if request.data.data.is_some() {
            return Ok(());
        }
        let built_in_checkpoint = checkpoint::to_bytes(&job.create_core(), job.data.schema());
        let field_index = checkpoint::HEADER.iter().position(|&(name, _)| name == "SCALING");
        let fingerprint =
            field_index.map(|index| 4 * index..4 * index + 4).expect("the header has the field");
        for path in [&self.paths.save, &self.paths.checkpoint].into_iter().flatten() {
            let prefix = read_prefix(path, fingerprint.end)?;
            let is_other_checkpoint = prefix.starts_with(&checkpoint::MAGIC.to_le_bytes())
                && prefix.get(fingerprint.clone()) != built_in_checkpoint.get(fingerprint.clone());
            let is_other_model = prefix.starts_with(b"{")
                && !Model::load(path).is_ok_and(|model| model.schema().is_built_in());
            if is_other_checkpoint || is_other_model {
                return Err(UsageError::BuiltInReplacesModel { path: path.clone() }.into());
            }
        }
        Ok(())
    }

    /// Writes the files if every check of the training passed, and otherwise fails as the check does.
    /// The predictions are those of `training`; the model and the checkpoint are fitted again on all rows.
    pub fn write_files(&self, job: &TrainingJob, training: &TrainingResult, console: Console) -> Result<()> {
        training.check_success()?;
        let needs_refit = self.model.is_some() || self.checkpoint.is_some();
        let refitted =
            if needs_refit { job.refit_on_all_rows(training, &mut create_progress_bar())? } else { None };
        if let Some(refitted) = &refitted {
            refitted.check_success()?;
            let row_count = refitted.report.samples.train;
            console.print_note(format_args!(
                "the saved model is fitted on all {row_count} rows; the scores are the split's"
            ));
            if let Some(threshold) = refitted.design().to_options().threshold {
                console.print_note(format_args!("its threshold is {threshold:.4}"));
            }
        }
        let saved = refitted.as_ref().unwrap_or(training);
        let model = saved.create_model()?;
        if let Some(destination) = &self.model {
            destination.write(model.to_json())?;
        }
        if let Some(destination) = &self.checkpoint {
            destination.write(checkpoint::to_bytes(&saved.core, model.schema()))?;
        }
        if let Some(destination) = &self.predictions {
            training.create_predictor()?.write_predictions(&job.data, destination)?;
        }
        if let Some(destination) = &self.report {
            destination.write(render_report(job, training)?)?;
        }
        Ok(())
    }
}

fn render_report(job: &TrainingJob, training: &TrainingResult) -> Result<String> {
    let mut page = PredictionPage::new(job.data.schema());
    training.create_predictor()?.evaluate_test_rows(&job.data, |batch, predicted| {
        page.add(predicted, &batch.targets);
        Ok(())
    })?;
    let threshold = training.report.anomaly.as_ref().and_then(|anomaly| anomaly.threshold);
    Ok(page.render_html(&format!("{}\n{}", job.data, training.report), threshold))
}

impl Train {
    pub fn run(self) -> Result<()> {
        let SharedArgs { console, request } = self.shared;
        let outputs = self.outputs.open_outputs(&request.list_input_files())?;
        let job = request.build_job_with_progress(&mut create_progress_bar())?.with_device(self.device);
        outputs.check_built_in(&request, &job)?;
        console.print_job_summary(&job);
        let training = job.train(&mut create_progress_bar())?;
        // The figures help most when a check fails, and a closed stdout must not prevent writing the files.
        let written = outputs.write_files(&job, &training, console);
        written.and(console.print_result(&training.report))
    }
}
