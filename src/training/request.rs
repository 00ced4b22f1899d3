//! From flags and a design file to a job, or to a design without data.

use std::path::{Path, PathBuf};

use super::anomaly::discard_stale_threshold;
use super::deployment::{adapt_design, fit_board};
use super::job::{apply_schema, list_hints};
use super::{Progress, TrainingJob, TrainingResult};
use crate::data::{DataOptions, Dataset, Schema};
use crate::design::{Design, DesignOptions, Device, Features, Task, Window};
use crate::formats::DesignFile;
use crate::support::error::{TrainingError, UsageError};
use crate::{Error, Result};

/// The data and design options of a command.
#[derive(Clone, Debug, Default)]
pub struct JobOptions {
    /// A design file, which `design` overrides.
    pub config: Option<PathBuf>,
    /// The files, and how to read them.
    pub data: DataOptions,
    /// The core.
    pub design: DesignOptions,
    /// An .npz file with a hidden layer to import.
    pub hidden_weights: Option<PathBuf>,
}

/// Resolved options, for a command whose data is optional.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ResolvedJob {
    /// The core.
    pub design: Design,
    /// The description of its data: the job's, or the one in the design file.
    pub schema: Option<Schema>,
    /// The job, unless flags or a design file gave the problem's shape and no data was named.
    pub job: Option<TrainingJob>,
    /// Hints on options that have no effect.
    pub hints: Vec<String>,
    /// The options as given, before any default.
    options: DesignOptions,
}

impl ResolvedJob {
    /// Returns the core to build for a device. Training may have found that the data needs wider words.
    pub fn get_final_design(&self, trained: Option<&TrainingResult>, device: Device) -> Design {
        let design = trained.map_or(&self.design, TrainingResult::design);
        adapt_design(design, &self.options, device)
    }
}

impl JobOptions {
    /// The job on `--data`, or on the built-in problem.
    pub fn build_job(&self) -> Result<TrainingJob> {
        self.build_job_with_progress(&mut |_| {})
    }

    /// As [`JobOptions::build_job`], and reports the progress of a hidden layer's training.
    pub fn build_job_with_progress(&self, progress: &mut dyn FnMut(Progress)) -> Result<TrainingJob> {
        self.create_job_from_file(&self.merge_design_file()?, progress)
    }

    /// As [`JobOptions::build_job`], but without `--data` a stated shape gives a design and no job.
    pub fn resolve_job(&self) -> Result<ResolvedJob> {
        self.resolve_job_with_progress(&mut |_| {})
    }

    /// As [`JobOptions::resolve_job`], and reports the progress of a hidden layer's training.
    pub fn resolve_job_with_progress(&self, progress: &mut dyn FnMut(Progress)) -> Result<ResolvedJob> {
        let file = self.merge_design_file()?;
        let options = &file.options;
        let has_shape = options.inputs.is_some() || options.outputs.is_some();
        if self.data.data.is_some() || self.hidden_weights.is_some() || !has_shape {
            let job = self.create_job_from_file(&file, progress)?;
            let (design, schema, hints) = (job.design.clone(), job.data.schema().clone(), job.list_hints());
            return Ok(ResolvedJob {
                design,
                schema: Some(schema),
                job: Some(job),
                hints,
                options: options.clone(),
            });
        }
        DataOptions { task: None, ..self.data.clone() }.check_no_file_options()?;
        let defaulted = file.apply_defaults(options.clone());
        let design =
            fit_board(Design::new(&defaulted).map_err(|error| self.add_config_context(error))?, &defaulted);
        let schema = file.schema.clone().filter(|schema| design.matches_schema(schema));
        Ok(ResolvedJob { hints: list_hints(&design), design, schema, job: None, options: options.clone() })
    }

    /// The design file, with its options overridden by the flags.
    pub(crate) fn merge_design_file(&self) -> Result<DesignFile> {
        let mut file = self.config.as_deref().map(DesignFile::load).transpose()?.unwrap_or_default();
        if self.hidden_weights.is_some() {
            let options = &mut file.options;
            (options.features, options.hidden, options.preconditioner_rank, options.layer) =
                (None, None, None, None);
        }
        if let Some(cause) = self.find_layer_conflict(&file.options) {
            self.discard_layer(&mut file.options, cause)?;
        }
        if self.design.features.is_some_and(|features| Some(features) != file.options.features) {
            // These two have another meaning with the other kind of features.
            (file.options.hidden, file.options.input_bits) = (None, None);
        }
        if self.design.hidden.is_some() || self.design.features.is_some() || self.design.inputs.is_some() {
            // The file's rank is for its own feature count.
            file.options.preconditioner_rank = None;
        }
        let flags = DesignOptions { task: self.data.task.or(self.design.task), ..self.design.clone() };
        discard_stale_threshold(&mut file, &flags, self.data.data.is_some());
        Ok(DesignFile { options: flags.or(file.options), ..file })
    }

    /// Opens the data with the schema, the window and the mode of operation of `file`.
    pub(crate) fn open_dataset(&self, file: &DesignFile) -> Result<Dataset> {
        let window = Window::from_options(&file.options).map_err(|error| self.add_config_context(error))?;
        let options = DataOptions {
            task: self.data.task.or(file.options.task.filter(|&task| task == Task::Anomaly)),
            window: Some(window),
            is_online: file.options.update_interval > Some(0),
            ..self.data.clone()
        };
        Dataset::open_with_schema(&options, file.schema.as_ref())
    }

    /// Every file that is read, which no output may replace.
    pub(crate) fn list_input_files(&self) -> Vec<&Path> {
        self.data.list_files().chain(self.config.as_deref()).chain(self.hidden_weights.as_deref()).collect()
    }

    /// Returns what a flag changes that the layer of `stored` was made for.
    fn find_layer_conflict(&self, stored: &DesignOptions) -> Option<&'static str> {
        fn is_overridden<T: PartialEq>(flag: Option<T>, stored: Option<T>) -> bool {
            flag.is_some() && stored.is_some() && flag != stored
        }
        let flags = &self.design;
        let conflicts = [
            ("values of --hidden", is_overridden(flags.hidden, stored.hidden)),
            ("values of --activation", is_overridden(flags.activation, stored.activation)),
            ("values of --gain", is_overridden(flags.gain, stored.gain)),
            ("values of --seed", is_overridden(flags.seed, stored.seed)),
        ];
        conflicts.into_iter().find_map(|(cause, is_conflict)| is_conflict.then_some(cause))
    }

    /// Removes a stored layer that no longer applies. It may have been imported, so only `--features` replaces it.
    fn discard_layer(&self, options: &mut DesignOptions, cause: &'static str) -> Result<()> {
        let is_used = options.layer.take().is_some()
            && options.features.is_none_or(|features| features == Features::Trained);
        if is_used && self.design.features.is_none() {
            return Err(self.add_config_context(TrainingError::StaleLayer { cause }.into()));
        }
        Ok(())
    }

    fn create_job_from_file(
        &self,
        file: &DesignFile,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<TrainingJob> {
        let data = self.open_dataset(file)?;
        let mut options = file.options.clone();
        let has_stored_scales =
            |stored: &Schema| stored.list_input_scales() == data.schema().list_input_scales();
        if !data.has_scaling() || !file.schema.as_ref().is_some_and(has_stored_scales) {
            self.discard_layer(&mut options, "input scales")?;
        }
        let job = match apply_schema(data.schema(), &options) {
            Err(mismatch) if self.data.data.is_none() => {
                Err(UsageError::BuiltInMismatch { source: Box::new(mismatch) }.into())
            }
            options => options.and_then(|options| {
                TrainingJob::with_progress(
                    data,
                    &file.apply_defaults(options),
                    self.hidden_weights.as_deref(),
                    progress,
                )
            }),
        };
        job.map_err(|error| self.add_config_context(error))
    }

    /// Adds the design file's path to an error, if there is a design file.
    fn add_config_context(&self, error: Error) -> Error {
        let Some(config) = &self.config else { return error };
        UsageError::WithConfig { path: config.clone(), source: Box::new(error) }.into()
    }
}
