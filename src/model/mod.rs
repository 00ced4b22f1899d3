//! The bit-exact model of a core, in two forms that share their arithmetic.
//!
//! [`BatchCore`] runs whole commands quickly. [`ClockedCore`] gives every port in every cycle.

pub mod anomaly;
pub mod arithmetic;
mod batch;
mod clocked;
mod features;
mod host;
mod kernels;
mod online;
mod online_timing;
mod paced_source;
mod pipeline;
mod result_stage;
mod scaling;
mod solver;
mod stream_cycles;
mod strobe_delay;
mod sums;
mod word_conversion;

use serde::{Deserialize, Serialize};

use crate::design::Design;
pub use batch::BatchCore;
pub use clocked::{ClockedCore, Inputs, Outputs, Port};
pub use features::FeatureMap;
pub use host::{Host, Recorder, Stalls};
pub use online::{OnlineCore, UpdateCounts};
pub use online_timing::OnlineTiming;
pub use paced_source::PacedSource;
pub use scaling::{AffineScale, RawScale, RowWords, Samples, Scaling};
pub use solver::{SOLVE_OVERHEAD_CYCLES, SolveCycles, SolveResult};
pub use stream_cycles::{StreamCounter, count_ingest_cycles, count_predict_cycles};
pub use sums::GramAccumulators;

/// The output weights in the order of a transfer: output after output, each for all the features.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Weights(pub Vec<i64>);

impl Weights {
    /// The weights with which an online core predicts until its first update.
    pub fn create_zero(design: &Design) -> Self {
        Self(vec![0; design.spec().nodes * design.spec().outputs])
    }
}

impl Samples {
    /// Adds the samples of `other` at the end.
    pub fn append(&mut self, other: Self) {
        self.inputs.extend(other.inputs);
        self.targets.extend(other.targets);
    }
}

/// What a core predicts for one sample.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Prediction {
    /// One word for each output, with [`OUTPUT_FRACTION`](crate::design::widths::OUTPUT_FRACTION) fraction bits.
    pub outputs: Vec<i32>,
    /// The outputs that were beyond their word.
    pub saturated: Vec<usize>,
}

impl Prediction {
    /// The words of its result packet.
    pub fn iter_words(&self, design: &Design) -> impl Iterator<Item = i32> {
        self.outputs.iter().copied().chain(design.is_classifier().then(|| self.get_class() as i32))
    }

    /// The first of the largest outputs.
    pub fn get_class(&self) -> usize {
        (0..self.outputs.len()).min_by_key(|&output| std::cmp::Reverse(self.outputs[output])).unwrap_or(0)
    }
}
