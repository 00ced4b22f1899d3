//! A design resolved for a data set.

use std::path::Path;
use std::sync::Arc;

use super::anomaly::configure_job;
use super::deployment::fit_board;
use super::hidden::{ImportedLayer, QuantizationCost, fit_layer};
use super::progress::Progress;
use super::selection::Selector;
use crate::Result;
use crate::data::{Dataset, Schema, Split, Task};
use crate::design::widths::get_counter_bits;
use crate::design::{Design, DesignOptions, Device, Features, Spec, Window};
use crate::model::{BatchCore, Scaling};
use crate::support::error::TrainingError;

/// Unless the options give a feature width, a layer is trained for the narrowest that validation may select.
const TRAINING_FEATURE_BITS: u32 = 5;

/// A design, its data set, and the scaling between the two.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TrainingJob {
    /// The core. [`TrainingResult::design`] differs if training had to widen its words.
    pub design: Design,
    /// The training and test rows. Their schema holds the selected scales.
    pub data: Arc<Dataset>,
    /// From the data's values to the core's words.
    pub scaling: Scaling,
    /// The options as they were given, and any layer that was trained or imported. Training may change only the unset ones.
    pub options: DesignOptions,
    /// The FPGA that the report estimates resources and times for.
    pub device: Device,
    /// What rounding cost the hidden layer, if it was imported.
    pub quantization: Option<QuantizationCost>,
}

impl TrainingJob {
    /// The job for a data set, which determines the inputs, outputs and task. Jobs can share one in an `Arc`.
    ///
    /// Unless the data set has its scales already, they are selected by validation. So are the unset options of
    /// the model. [`Features::Trained`] without a layer trains one.
    pub fn new(data: impl Into<Arc<Dataset>>, options: &DesignOptions) -> Result<Self> {
        Self::with_progress(data, options, None, &mut |_| {})
    }

    /// As [`TrainingJob::new`], with the hidden layer of the .npz file `hidden_weights` if there is one. Reports the
    /// progress of a layer's training.
    pub fn with_progress(
        data: impl Into<Arc<Dataset>>,
        options: &DesignOptions,
        hidden_weights: Option<&Path>,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Self> {
        // A table follows from the scales and the input width, which are selected below.
        let needs_input_table = options.input_table.is_some();
        let options = DesignOptions { input_table: None, ..options.clone() };
        let data = convert_dataset(data.into(), &options)?;
        let (mut options, mut data) = (apply_window(data.schema(), &options), data);
        data.check_outliers()?;
        let imported =
            hidden_weights.map(|path| ImportedLayer::read(path, data.schema().count_inputs())).transpose()?;
        if let Some(imported) = &imported {
            if *options.features.get_or_insert(Features::Trained) != Features::Trained {
                return Err(TrainingError::ImportWithOtherFeatures.into());
            }
            (options.hidden, options.layer) = (options.hidden.or(Some(imported.count_nodes())), None);
        }
        // Until there is a layer, the scales are selected with a random one of the same size.
        let needs_layer = options.features == Some(Features::Trained) && options.layer.is_none();
        let is_anomaly_task = data.schema().task() == Task::Anomaly;
        let features =
            if needs_layer && !is_anomaly_task { Some(Features::Random) } else { options.features };
        let mut design =
            fit_board(resolve_design(&data, &DesignOptions { features, ..options.clone() })?, &options);
        if design.spec().layer.is_some() && !data.has_scaling() {
            return Err(TrainingError::StaleLayer { cause: "input scales" }.into());
        }
        let (selector, mut quantization) = (Selector::default(), None);
        if !data.has_scaling() && !is_anomaly_task {
            data = Arc::new(data.with_scaling(selector.select_scaling_rule(&data, &design, &options)?));
        }
        if needs_layer {
            options.layer = Some(match &imported {
                Some(imported) => {
                    let (layer, cost) = imported.quantize(&data, &design)?;
                    quantization = Some(cost);
                    layer
                }
                None => {
                    let feature_bits = options.feature_bits.unwrap_or(TRAINING_FEATURE_BITS);
                    fit_layer(&data, &Spec { feature_bits, ..design.spec().clone() }, progress)?
                }
            });
            design = resolve_design(&data, &options)?;
        }
        if design.spec().layer.is_some() {
            data = Arc::new(data.fix_input_scales());
        }
        if is_anomaly_task {
            (data, design) = configure_job(data, fit_board(design, &options), &options)?;
        } else {
            design = fit_board(selector.select_design(&data, design, &options)?, &options);
        }
        if needs_input_table || design.is_online() {
            design = apply_input_table(&design, data.schema())?;
        }
        Ok(Self {
            scaling: Scaling::new(&design, data.schema()),
            design,
            data,
            options,
            device: Device::default(),
            quantization,
        })
    }

    /// This job, reported for `device`.
    pub fn with_device(self, device: Device) -> Self {
        Self { device, ..self }
    }

    /// The job that fits `design` on every row of the training file, with this job's scaling rule.
    /// `None` if no row was held out.
    pub(crate) fn merge_split(&self, design: &Design) -> Result<Option<Self>> {
        Ok(self.data.merge_split()?.map(|data| Self {
            design: design.clone(),
            scaling: Scaling::new(design, data.schema()),
            data: Arc::new(data),
            options: self.options.clone(),
            device: self.device,
            quantization: None,
        }))
    }

    /// A core after reset, with its table written if it takes raw inputs.
    pub fn create_core(&self) -> BatchCore {
        BatchCore::with_scaling(&self.design, &self.scaling)
    }

    /// Hints on options that have no effect.
    pub(crate) fn list_hints(&self) -> Vec<String> {
        list_hints(&self.design)
    }
}

/// `data`, as a series if `options` set a window or online operation that it was not opened with.
pub(crate) fn convert_dataset(data: Arc<Dataset>, options: &DesignOptions) -> Result<Arc<Dataset>> {
    let window = Window::from_options(&apply_window(data.schema(), options))?;
    let is_online = data.is_online() || options.update_interval > Some(0);
    if (window, is_online) == (data.schema().window(), data.is_online()) {
        return Ok(data);
    }
    data.convert_to_series(window, is_online).map(Arc::new)
}

/// `options`, with the window of `schema` where they leave it unset.
fn apply_window(schema: &Schema, options: &DesignOptions) -> DesignOptions {
    options.clone().or(schema.window().apply_to(DesignOptions::default()))
}

/// `design` with the table of `schema` as its power-on contents, if it takes raw inputs.
pub(crate) fn apply_input_table(design: &Design, schema: &Schema) -> Result<Design> {
    let table = Scaling::new(design, schema).table.into_iter().map(|entry| entry.to_register());
    let input_table = design.spec().raw_inputs.then(|| table.collect());
    Design::new(&DesignOptions { input_table, ..design.to_options() })
}

/// The design for a data set. Unless `options` size the sums, they hold every row of the training file.
pub(crate) fn resolve_design(data: &Dataset, options: &DesignOptions) -> Result<Design> {
    let (schema, row_count) = (data.schema(), data.get_row_count(Split::Train));
    if let [class] = schema.classes() {
        let (target, is_numeric) = (schema.list_target_names()[0].clone(), class.parse::<f64>().is_ok());
        return Err(TrainingError::SingleClass { target, class: class.clone(), is_numeric }.into());
    }
    let mut options = apply_schema(schema, options)?;
    let file_row_count = row_count + data.split_method().map_or(0, |_| data.get_row_count(Split::Test));
    let mut design = Design::new(&options)?;
    if design.is_online() {
        // The sample count of an online core is bounded by its forgetting.
        let row_count = if options.forget_shift > Some(0) { 0 } else { data.count_all_samples() };
        if options.sample_bits.is_none() && row_count > design.get_max_samples() as usize / 2 {
            options.sample_bits = Some((get_counter_bits(row_count) + 1).min(30));
        }
        return Design::new(&options);
    }
    if options.sample_bits.is_none() && file_row_count > design.get_max_samples() as usize {
        options.sample_bits = Some(get_counter_bits(file_row_count));
        design = Design::new(&options)?;
    }
    check_capacity(&design, row_count).map(|()| design)
}

pub(super) fn check_capacity(design: &Design, row_count: usize) -> Result<()> {
    let (sample_bits, capacity) = (design.spec().sample_bits, design.get_max_samples());
    if row_count > capacity as usize {
        return Err(TrainingError::TooManyRows {
            sample_bits,
            capacity,
            row_count,
            required_bits: get_counter_bits(row_count),
        }
        .into());
    }
    Ok(())
}

/// The options with the data's inputs, outputs and task, or an error if they state others.
pub(super) fn apply_schema(schema: &Schema, options: &DesignOptions) -> Result<DesignOptions> {
    let (inputs, outputs, task) = (schema.count_row_inputs(), schema.count_outputs(), schema.task());
    if let Some(design_task) = options.task.filter(|&design_task| design_task != task) {
        let [design_task, data_task] = [design_task, task].map(|task| match task {
            Task::Classify => "classify",
            Task::Regress => "regress",
            Task::Anomaly => "anomaly",
        });
        return Err(TrainingError::TaskMismatch { design_task, data_task }.into());
    }
    for (option, design_count, data_count) in
        [("inputs", options.inputs, inputs), ("outputs", options.outputs, outputs)]
    {
        if let Some(design_count) = design_count.filter(|&count| count != data_count) {
            return Err(TrainingError::ShapeMismatch { option, design_count, data_count }.into());
        }
    }
    Ok(DesignOptions {
        inputs: Some(inputs),
        outputs: Some(outputs),
        task: Some(task),
        ..apply_window(schema, options)
    })
}

pub(super) fn list_hints(design: &Design) -> Vec<String> {
    let (pes, nodes) = (design.spec().pes, design.spec().nodes);
    Vec::from_iter((pes > nodes).then(|| {
        format!(
            "only {nodes} of the {pes} PEs have a feature to work on: --pes {nodes} is smaller and no slower"
        )
    }))
}
