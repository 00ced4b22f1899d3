//! The flags that describe a core.

use super::adapters::{impl_args, impl_value_enum};
use crate::design::{
    Activation, Board, Bus, ClassWeight, DesignOptions, Device, Features, Task, TrainedLayer,
};

impl_args! {
    #[command(next_help_heading = "Design")]
    DesignOptions {
        /// Top module, and prefix of every global name (default: relm)
        #[arg(long)]
        name: Option<String>,
        /// Processing elements, one hard multiplier each (default: 64)
        #[arg(long, value_name = "P")]
        pes: Option<usize>,
        /// Hidden nodes, not counting direct links (default: 128, or 64 for --task anomaly)
        #[arg(long, value_name = "N")]
        hidden: Option<usize>,
        /// Features eliminated exactly before MS-RADMM iterates; 0 is the plain iteration (default: N/2)
        #[arg(long, value_name = "K")]
        preconditioner_rank: Option<usize>,
        /// Inputs of a row, for a core made without data
        #[arg(long, value_name = "D")]
        inputs: Option<usize>,
        /// Classes or regression targets, for a core made without data
        #[arg(long, value_name = "L")]
        outputs: Option<usize>,
        /// `--task` is one of the data flags.
        #[arg(skip)]
        task: Option<Task>,
        /// Source of the features (default: random)
        #[arg(long)]
        features: Option<Features>,
        /// Activation of the hidden nodes (default: tanh)
        #[arg(long)]
        activation: Option<Activation>,
        /// Spread of a node's weighted sum and of its bias (default: 1.5, or 3 for sigmoid)
        #[arg(long, allow_negative_numbers = true)]
        gain: Option<f64>,
        /// Seed of the hidden weights (default: 1)
        #[arg(long, value_name = "S")]
        seed: Option<u32>,
        /// Pass the inputs, at --input-bits, to the output layer too (default: by validation for regression; off for classes)
        #[arg(long, num_args = 0..=1, default_missing_value = "true", value_name = "BOOL")]
        direct_links: Option<bool>,
        /// Beside direct links, divide the hidden features by 2^BITS, so that the ridge restrains them more (default: by validation; without data, 0)
        #[arg(long, value_name = "BITS")]
        hidden_shift: Option<u32>,
        /// Correction for rare classes (default: auto)
        #[arg(long)]
        class_weight: Option<ClassWeight>,
        /// Regularisation, relative to the mean of the Gram diagonal (default: 1e-3)
        #[arg(long, value_name = "R", allow_hyphen_values = true)]
        ridge: Option<f64>,
        /// Solver error at which the core stops (default: 0.01)
        #[arg(long, value_name = "E", allow_hyphen_values = true)]
        tolerance: Option<f64>,
        /// Iterations after which a solve fails (default: from the ridge and the size)
        #[arg(long, value_name = "K")]
        iteration_limit: Option<u32>,
        /// Extrapolation of the dual variable: 1 (the paper's), 0.5 or 0.25 (default: 0.25)
        #[arg(long, allow_negative_numbers = true)]
        theta: Option<f64>,
        /// Width of a scaled input (default: 10; with external features, the feature width)
        #[arg(long, value_name = "BITS")]
        input_bits: Option<u32>,
        /// Width of a feature; 5 or less doubles the ingest rate (default: 5 or 8 by validation; without data, 8)
        #[arg(long, value_name = "BITS")]
        feature_bits: Option<u32>,
        /// Width of the solver's operands; above 18 a product takes four passes (default: 18, more for a small ridge or tolerance)
        #[arg(long, value_name = "BITS")]
        matrix_bits: Option<u32>,
        /// Width of a weight (default: matrix bits + 14)
        #[arg(long, value_name = "BITS")]
        state_bits: Option<u32>,
        /// The sums hold 2^BITS - 1 samples (default: 21)
        #[arg(long, value_name = "BITS")]
        sample_bits: Option<u32>,
        /// Minimum fraction bits of the sums, which limit the rounding error of forgetting (default: 14)
        #[arg(long, value_name = "BITS")]
        sum_fraction: Option<u32>,
        /// Take raw 16-bit sensor words, and scale them on chip from a table that firmware writes
        #[arg(long, num_args = 0..=1, default_missing_value = "true", value_name = "BOOL")]
        raw_inputs: Option<bool>,
        /// Build the small memories from LUTs (default: only if --device has too few block RAMs otherwise)
        #[arg(long, num_args = 0..=1, default_missing_value = "true", value_name = "BOOL")]
        distributed_ram: Option<bool>,
        /// Make the core smaller, with a slower solver and a lower clock
        #[arg(long, num_args = 0..=1, default_missing_value = "true", value_name = "BOOL")]
        compact: Option<bool>,
        /// Use the UP5K's SPRAM, which holds one PE's 32-bit words (default: only if the core fits only with it)
        #[arg(long, num_args = 0..=1, default_missing_value = "true", value_name = "BOOL")]
        spram: Option<bool>,
        /// Protocol of the register bus (default: axi)
        #[arg(long)]
        bus: Option<Bus>,
        /// Add a top module, constraints and a bitstream flow for ulx3s-25f, ulx3s-85f, icebreaker or a board file
        #[arg(long, value_name = "NAME")]
        board: Option<Board>,
        /// Speed grade: 6, 7 or 8 on ECP5; 1, 2 or 3 on xc7 (default: the board's, or the slowest)
        #[arg(long, value_name = "G")]
        speed_grade: Option<u8>,
        /// A sample is the inputs of the last W rows, the current one included (default: 1)
        #[arg(long, value_name = "W", help_heading = "Streams")]
        window: Option<usize>,
        /// Rows from one sample to the next (default: 1)
        #[arg(long, value_name = "S", help_heading = "Streams")]
        stride: Option<usize>,
        /// The targets of the K rows before the current one are inputs too (default: 0)
        #[arg(long, value_name = "K", help_heading = "Streams")]
        target_lags: Option<usize>,
        /// The target is that of H rows after the current one (default: 0)
        #[arg(long, value_name = "H", help_heading = "Streams")]
        horizon: Option<usize>,
        /// Replace each column's window by its logarithmic band energies (default: off)
        #[arg(long, value_name = "BANDS", help_heading = "Streams")]
        spectrum: Option<usize>,
        /// Online operation: predict each sample, learn it, and solve after every B samples (default: off)
        #[arg(long, value_name = "B", help_heading = "Streams")]
        update_interval: Option<u32>,
        /// Online, forget 2^-K of the sums in each update interval (default: no forgetting)
        #[arg(long, value_name = "K", help_heading = "Streams")]
        forget_shift: Option<u32>,
        /// Cycles between two rows when train and sim run online (default: each update ends before the next row)
        #[arg(long, value_name = "CYCLES", help_heading = "Streams")]
        sample_period: Option<u32>,
        /// With --task anomaly, the fraction of normal samples to flag (default: 0.01)
        #[arg(long, value_name = "P", allow_hyphen_values = true, help_heading = "Streams")]
        false_alarm_rate: Option<f64>,
        /// With --task anomaly, flag the scores above this (default: from --false-alarm-rate)
        #[arg(long, value_name = "SCORE", allow_hyphen_values = true, help_heading = "Streams")]
        threshold: Option<f64>,
        /// Only training and a design file give a table.
        #[arg(skip)]
        input_table: Option<Vec<u32>>,
        /// Only training, `--hidden-weights` and a design file give a layer.
        #[arg(skip)]
        layer: Option<TrainedLayer>,
    }
}

impl_value_enum!(Features {
    Random = "random": "The core's own random hidden layer",
    Trained = "trained": "A hidden layer that is trained on --data",
    External = "external": "The inputs are the features, and the core adds an intercept",
});

impl_value_enum!(Bus {
    Axi = "axi": "AXI4-Lite",
    Wishbone = "wishbone": "Wishbone B4",
});

impl_value_enum!(ClassWeight {
    Auto = "auto": "Balanced if validation shows a large gain in balanced accuracy for little accuracy",
    None = "none": "No correction",
    Balanced = "balanced": "Divide each output by the square root of its class's relative count",
});

impl_value_enum!(Activation {
    Tanh = "tanh": "The hyperbolic tangent",
    Sigmoid = "sigmoid": "The logistic function",
    Relu = "relu": "The rectifier",
});

impl clap::ValueEnum for Device {
    fn value_variants<'a>() -> &'a [Self] {
        &Self::ALL
    }

    fn to_possible_value(&self) -> Option<clap::builder::PossibleValue> {
        Some(clap::builder::PossibleValue::new(self.get_name()).help(self.get_part_description()))
    }
}
