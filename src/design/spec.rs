//! The resolved options.

use std::sync::Arc;

use super::{Activation, AnomalySpec, Board, Bus, Features, OnlineSpec, Task, TrainedLayer, Window};

/// Every option of a design, resolved. [`DesignOptions`](super::DesignOptions) describes each.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "the fields are those of DesignOptions")]
pub struct Spec {
    pub name: String,
    pub pes: usize,
    /// The number of features: direct links and hidden nodes, or external features and their intercept.
    pub nodes: usize,
    pub preconditioner_rank: usize,
    /// The inputs of a sample.
    pub inputs: usize,
    /// The inputs of a row on the stream. Without a window, a row is a sample.
    pub row_inputs: usize,
    /// The rows of the weights: classes, targets, or one for each feature of an anomaly core.
    pub outputs: usize,
    pub task: Task,
    pub features: Features,
    pub activation: Activation,
    pub gain: f64,
    pub seed: u32,
    pub direct_links: bool,
    pub hidden_shift: u32,
    /// Whether `class_weight` is `balanced`.
    pub balances_classes: bool,
    pub ridge: f64,
    pub tolerance: f64,
    pub iteration_limit: u32,
    /// θ = 2^−`theta_shift`.
    pub theta_shift: u32,
    pub input_bits: u32,
    pub feature_bits: u32,
    pub matrix_bits: u32,
    pub state_bits: u32,
    pub sample_bits: u32,
    pub sum_fraction: u32,
    pub raw_inputs: bool,
    pub distributed_ram: bool,
    pub compact: bool,
    pub spram: bool,
    pub window: Window,
    pub online: Option<OnlineSpec>,
    pub anomaly: Option<AnomalySpec>,
    pub bus: Bus,
    pub board: Option<Board>,
    pub speed_grade: Option<u8>,
    pub input_table: Option<Vec<u32>>,
    pub layer: Option<Arc<TrainedLayer>>,
}

impl Spec {
    /// Returns whether the core computes its features.
    pub fn has_hidden_layer(&self) -> bool {
        self.features != Features::External
    }

    /// Returns the number of rows of C. An anomaly core has no targets.
    pub fn count_cross_rows(&self) -> usize {
        if self.task == Task::Anomaly { 0 } else { self.outputs }
    }

    /// Returns the number of features that precede the hidden nodes: the intercept, and then each input.
    pub fn count_links(&self) -> usize {
        if self.direct_links { self.inputs + 1 } else { 0 }
    }

    /// Returns the number of features that are not direct links.
    pub fn count_hidden_nodes(&self) -> usize {
        self.nodes - self.count_links()
    }

    /// Returns the number of radix-4 digits in a hidden weight.
    pub fn count_weight_digits(&self) -> u32 {
        1 + u32::from(self.layer.is_some())
    }

    /// Returns the width of a feature in the array, which holds a direct link or a hidden node's value.
    pub fn get_array_feature_bits(&self) -> u32 {
        if self.direct_links { self.feature_bits.max(self.input_bits) } else { self.feature_bits }
    }
}
