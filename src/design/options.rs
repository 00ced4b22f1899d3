//! The options that describe a core. Each is a key of the design file, and a flag in `cli/args/design.rs`.

use serde::{Deserialize, Serialize};

use super::{Board, TrainedLayer};

/// The kind of target that a core learns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Task {
    /// One of several classes.
    Classify,
    /// One or more numbers.
    Regress,
    /// No target: a score of how unlike the training samples a sample is.
    Anomaly,
}

/// The protocol of the register bus.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Bus {
    /// AXI4-Lite.
    Axi,
    /// Wishbone B4.
    Wishbone,
}

/// Where the features come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Features {
    /// The core's own random hidden layer.
    Random,
    /// A hidden layer that was trained on a PC.
    Trained,
    /// The inputs are the features, and the core adds an intercept.
    External,
}

/// Whether a classifier corrects for unequal class counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ClassWeight {
    /// As validation selects. Without data, no correction.
    Auto,
    /// No correction.
    None,
    /// Each output is divided by the square root of its class's relative count.
    Balanced,
}

/// The hidden nodes' activation function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Activation {
    /// The hyperbolic tangent.
    Tanh,
    /// The logistic function.
    Sigmoid,
    /// The rectifier.
    Relu,
}

impl Activation {
    /// The function in float64, with the same bits on every platform.
    pub fn compute_value(self, z: f64) -> f64 {
        match self {
            Self::Tanh => libm::tanh(z),
            Self::Sigmoid => 1.0 / (1.0 + libm::exp(-z)),
            Self::Relu => z.max(0.0),
        }
    }
}

macro_rules! options {
    ($($(#[$attribute:meta])* $field:ident: $type:ty,)*) => {
        /// The options of a core. [`Design::new`](super::Design::new) gives each unset one its default.
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct DesignOptions {
            $($(#[$attribute])* pub $field: Option<$type>,)*
        }

        impl DesignOptions {
            /// These options, with each unset one taken from `fallback`.
            pub fn or(self, fallback: Self) -> Self {
                Self { $($field: self.$field.or(fallback.$field),)* }
            }
        }
    };
}

options! {
    /// The top module, and the prefix of every global name.
    name: String,
    /// The PE count, P.
    pes: usize,
    /// The hidden node count, N.
    hidden: usize,
    /// The features that are eliminated exactly before MS-RADMM iterates.
    preconditioner_rank: usize,
    /// The input count, D. With a window, that of one row.
    inputs: usize,
    /// The count of classes or regression targets, L.
    outputs: usize,
    /// Classification, regression or anomaly detection.
    task: Task,
    /// The source of the features.
    features: Features,
    /// The hidden nodes' activation function.
    activation: Activation,
    /// The scale of a node's weighted sum and of its bias.
    gain: f64,
    /// The seed of the hidden weights.
    seed: u32,
    /// Whether the inputs and an intercept are features too.
    direct_links: bool,
    /// Beside direct links, the hidden features are divided by 2 to the power of this.
    hidden_shift: u32,
    /// The correction for unequal class counts.
    class_weight: ClassWeight,
    /// The regularisation, relative to the mean of the Gram diagonal.
    ridge: f64,
    /// The solver error at which a solve stops.
    tolerance: f64,
    /// The iteration count at which a solve fails.
    iteration_limit: u32,
    /// The extrapolation of the dual variable.
    theta: f64,
    /// The width of a scaled input.
    input_bits: u32,
    /// The width of a feature.
    feature_bits: u32,
    /// The width of a solver operand.
    matrix_bits: u32,
    /// The width of a weight.
    state_bits: u32,
    /// The width of the sample counter.
    sample_bits: u32,
    /// The minimum fraction bits of the sums.
    sum_fraction: u32,
    /// Whether the core scales raw 16-bit words on chip.
    raw_inputs: bool,
    /// Whether the small memories are built from LUTs.
    distributed_ram: bool,
    /// Whether the scalar unit trades cycles for area.
    compact: bool,
    /// Whether the PEs' memories are built from the single-port RAMs of an iCE40 UltraPlus.
    spram: bool,
    /// The rows in a sample.
    window: usize,
    /// The rows from one sample to the next.
    stride: usize,
    /// The earlier rows whose targets are inputs.
    target_lags: usize,
    /// The rows from a sample's current row to the row of its target.
    horizon: usize,
    /// The band energies that replace each column's window.
    spectrum: usize,
    /// The samples between two updates in online operation; 0 is off.
    update_interval: u32,
    /// Each update interval forgets 2 to the power of minus this; 0 is off.
    forget_shift: u32,
    /// The cycles between two rows of a simulated online job.
    sample_period: u32,
    /// The fraction of normal samples that may be flagged.
    false_alarm_rate: f64,
    /// The anomaly score above which a sample is flagged.
    threshold: f64,
    /// The protocol of the register bus.
    bus: Bus,
    /// The board to generate a top module for.
    board: Board,
    /// The FPGA's speed grade.
    speed_grade: u8,
    /// The power-on contents of the raw inputs' table, as SET_SCALE takes them.
    input_table: Vec<u32>,
    /// The hidden layer for [`Features::Trained`].
    layer: TrainedLayer,
}
