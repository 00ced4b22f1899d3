//! The validated description of a core. The model and the templates both read everything from it.
//!
//! ```
//! use relm_hw::design::{Design, DesignOptions};
//!
//! let design = Design::new(&DesignOptions { inputs: Some(36), outputs: Some(6), ..Default::default() })?;
//! assert_eq!((design.spec().pes, design.spec().nodes), (64, 128));
//! assert_eq!(design.widths().gram, 36);
//! # Ok::<(), relm_hw::Error>(())
//! ```

mod board;
mod device;
mod hidden;
mod name;
mod online;
mod options;
mod pll;
pub mod registers;
mod resolve;
mod resources;
pub(crate) mod schedule;
mod settings;
mod spec;
mod trained_layer;
pub mod widths;
mod window;

use sha2::{Digest, Sha256};

pub use board::{Board, BoardDescription, Pins};
pub use device::{Device, Family};
pub use hidden::{HiddenLayer, HiddenNode, TableShape, get_full_scale};
pub use online::{AnomalySpec, CALIBRATION_RANK, MAX_SCORE, OnlineSpec};
pub use options::{Activation, Bus, ClassWeight, DesignOptions, Features, Task};
pub use pll::Pll;
pub use resolve::{
    MAX_INPUTS, MAX_MATRIX_BITS, MAX_NODES, MAX_OUTPUTS, MAX_PES, MAX_STATE_BITS, MAX_TARGETS,
};
pub use resources::Resources;
pub use schedule::Schedule;
pub use settings::SolveSettings;
pub use spec::Spec;
pub use trained_layer::{BIAS_FRACTION, MAX_NODE_SHIFT, MAX_TRAINED_WEIGHT, TrainedLayer, TrainedNode};
pub use widths::Widths;
pub use window::{MAX_WINDOW_ROWS, Window, WindowSchedule};

use crate::Result;

/// A validated core: its options, and the widths and schedule that follow from them.
#[derive(Clone, Debug, PartialEq)]
pub struct Design {
    spec: Spec,
    widths: Widths,
    schedule: Schedule,
}

impl Design {
    /// Validates the options and fills in the defaults.
    pub fn new(options: &DesignOptions) -> Result<Self> {
        resolve::resolve_spec(options).map(Self::from_spec)
    }

    fn from_spec(spec: Spec) -> Self {
        Self { widths: Widths::new(&spec), schedule: Schedule::new(&spec), spec }
    }

    /// The resolved options.
    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    /// Word widths and binary points.
    pub fn widths(&self) -> &Widths {
        &self.widths
    }

    /// Pipeline depths and cycle counts.
    pub fn schedule(&self) -> &Schedule {
        &self.schedule
    }

    /// This design with its small memories in LUTs.
    pub fn with_distributed_ram(&self) -> Self {
        Self::from_spec(Spec { distributed_ram: true, ..self.spec.clone() })
    }

    /// Whether `distributed_ram` moves the feature buffer into LUTs. A large buffer stays in block RAM, and the
    /// sequencer's ROM moves instead: both take two block RAMs.
    pub fn has_distributed_features(&self) -> bool {
        // A node takes about 37 LUTs, and the ROM about 1,800.
        const MAX_NODES: usize = 48;
        self.spec.distributed_ram && (self.spec.compact || self.spec.nodes <= MAX_NODES)
    }

    /// Whether the sequencer's ROM is in LUTs. See [`Self::has_distributed_features`].
    pub fn has_distributed_sequencer_rom(&self) -> bool {
        self.spec.distributed_ram && !self.has_distributed_features()
    }

    /// The fully specified options from which [`Design::new`] builds this design.
    pub fn to_options(&self) -> DesignOptions {
        let spec = &self.spec;
        let has_layer = spec.has_hidden_layer();
        let score_unit = f64::from(1 << widths::SCORE_FRACTION);
        spec.window.apply_to(DesignOptions {
            name: Some(spec.name.clone()),
            pes: Some(spec.pes),
            hidden: has_layer.then_some(spec.count_hidden_nodes()),
            preconditioner_rank: spec.anomaly.is_none().then_some(spec.preconditioner_rank),
            inputs: Some(spec.row_inputs),
            outputs: spec.anomaly.is_none().then_some(spec.outputs),
            task: Some(spec.task),
            features: Some(spec.features),
            activation: has_layer.then_some(spec.activation),
            gain: has_layer.then_some(spec.gain),
            seed: has_layer.then_some(spec.seed),
            direct_links: Some(spec.direct_links),
            hidden_shift: spec.direct_links.then_some(spec.hidden_shift),
            class_weight: Some(if spec.balances_classes { ClassWeight::Balanced } else { ClassWeight::None }),
            ridge: Some(spec.ridge),
            tolerance: Some(spec.tolerance),
            iteration_limit: Some(spec.iteration_limit),
            theta: Some(1.0 / f64::from(1 << spec.theta_shift)),
            input_bits: has_layer.then_some(spec.input_bits),
            feature_bits: Some(spec.feature_bits),
            matrix_bits: Some(spec.matrix_bits),
            state_bits: Some(spec.state_bits),
            sample_bits: Some(spec.sample_bits),
            sum_fraction: Some(spec.sum_fraction),
            raw_inputs: Some(spec.raw_inputs),
            distributed_ram: Some(spec.distributed_ram),
            compact: Some(spec.compact),
            spram: Some(spec.spram),
            update_interval: spec.online.map(|online| online.update_interval),
            forget_shift: spec.online.map(|online| online.forget_shift),
            sample_period: spec.online.and_then(|online| online.sample_period),
            false_alarm_rate: spec.anomaly.map(|anomaly| anomaly.false_alarm_rate),
            threshold: spec
                .anomaly
                .and_then(|anomaly| anomaly.threshold)
                .map(|word| f64::from(word) / score_unit),
            bus: Some(spec.bus),
            board: spec.board.clone(),
            speed_grade: spec.speed_grade,
            input_table: spec.input_table.clone(),
            layer: spec.layer.as_deref().cloned(),
            ..Default::default()
        })
    }

    /// The intercept of external features or direct links: 1.0 as an input.
    pub fn get_intercept(&self) -> i16 {
        1 << self.widths.input_fraction
    }

    /// Whether the core learns classes.
    pub fn is_classifier(&self) -> bool {
        self.spec.task == Task::Classify
    }

    /// Whether the core scores anomalies.
    pub fn is_anomaly_detector(&self) -> bool {
        self.spec.task == Task::Anomaly
    }

    /// Whether the core forms its samples from several rows.
    pub fn has_window(&self) -> bool {
        self.spec.window.is_enabled()
    }

    /// Whether the core updates its weights by itself.
    pub fn is_online(&self) -> bool {
        self.spec.online.is_some()
    }

    /// Hard multipliers of 18 × 18 bits: one in each PE, those of the scalar unit, and one each for an anomaly score
    /// and a spectrum.
    pub fn count_multipliers(&self) -> usize {
        self.spec.pes
            + self.schedule.multiplier_passes
            + usize::from(self.spec.compact) * self.schedule.batch_size
            + usize::from(self.is_anomaly_detector())
            + usize::from(self.spec.window.has_spectrum())
    }

    /// Whether a raw word of ±32767 or beyond gives a limit of the input. It may have clipped, which is an anomaly.
    pub fn saturates_full_scale_words(&self) -> bool {
        self.is_anomaly_detector() && self.spec.raw_inputs && !self.spec.window.has_spectrum()
    }

    /// The maximum sample count that the sums hold.
    pub fn get_max_samples(&self) -> u32 {
        (1 << self.spec.sample_bits) - 1
    }

    /// The number of words in a transfer of the sums.
    pub fn count_sum_words(&self) -> usize {
        (self.schedule.diagonal_count + self.spec.count_cross_rows()) * self.spec.nodes
    }

    /// The number of words in a result: the outputs, and then the class if there is one; or a score and a flag.
    pub fn count_result_words(&self) -> usize {
        if self.is_anomaly_detector() { 2 } else { self.spec.outputs + usize::from(self.is_classifier()) }
    }

    /// Cycles of an ideal direct trainer: Gram matrix and Cholesky, with every multiplier always busy.
    pub(crate) fn compute_ideal_cycles(&self, samples: usize) -> f64 {
        let [m, n, l] = [samples, self.spec.nodes, self.spec.outputs].map(|size| size as f64);
        let d = if self.spec.has_hidden_layer() { self.spec.inputs as f64 } else { 0.0 };
        (m * (d * n + n * (n + 1.0) / 2.0 + n * l) + n.powi(3) / 6.0 + n * n * l)
            / self.count_multipliers() as f64
    }

    /// A digest of the options that define the sums and weights. Cores that differ only in name,
    /// PEs, preconditioner rank or capacity share it, and so can share checkpoints.
    pub fn compute_hash(&self) -> u32 {
        let spec = &self.spec;
        let layer = match spec.features {
            Features::Random => [1 + spec.activation as u64, spec.gain.to_bits(), spec.seed.into()],
            Features::Trained => [1 + spec.activation as u64, spec.gain.to_bits(), u64::MAX],
            Features::External => [0; 3],
        };
        let task = match spec.task {
            Task::Regress => 0,
            Task::Classify => 1,
            Task::Anomaly => 2,
        };
        let sizes = [spec.inputs, spec.nodes, spec.outputs, task].map(|size| size as u64);
        let formats =
            [spec.input_bits, spec.feature_bits, spec.state_bits, self.widths.weight_fraction].map(u64::from);
        // An option that is off adds nothing, so that a version 1 design keeps its hash.
        let mut extensions = Vec::from_iter((spec.sum_fraction > 0).then_some(spec.sum_fraction.into()));
        if spec.direct_links || spec.balances_classes {
            extensions.extend([
                spec.direct_links.into(),
                spec.hidden_shift.into(),
                u64::from(spec.balances_classes),
            ]);
        }
        if spec.window.is_enabled() {
            let Window { length, stride, target_lags, horizon, band_count } = spec.window;
            extensions.extend([length, stride, target_lags, horizon, band_count].map(|count| count as u64));
        }
        extensions.extend(spec.layer.iter().flat_map(|layer| layer.iter_words()));
        let bytes: Vec<u8> = [&layer[..], &sizes, &formats, &extensions]
            .concat()
            .into_iter()
            .flat_map(u64::to_le_bytes)
            .collect();
        let digest = Sha256::digest(bytes);
        u32::from_le_bytes([digest[0], digest[1], digest[2], digest[3]])
    }
}
