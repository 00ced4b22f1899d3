//! How a core divides its work among the PEs, and the depths of its pipelines.

use super::widths::{GAIN_BITS, MULTIPLIER_BITS, count_tree_levels};
use super::{Features, Spec, Task};

/// Batches of samples that the input buffer holds.
pub(crate) const INPUT_BANKS: usize = 2;
/// Batches that can be in flight between the hidden layer and the result stream.
pub(crate) const FEATURE_BANKS: usize = 4;
/// Cycles from a command's arrival at the PEs until their accumulators hold its result.
pub(crate) const ACCUMULATOR_LATENCY: usize = 8;
/// Minimum distance, in cycles, between two array commands that accumulate into one word.
pub(crate) const ACCUMULATE_INTERVAL: usize = 6;

/// Cycles from an array command's operand read to its addend read, which share a port.
const ADDEND_DELAY: usize = 4;

/// The sizes and latencies that follow from a [`Spec`].
#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {
    /// Words that a PE holds of each row of G: PE p owns the columns p, p + P, …
    pub block_count: usize,
    /// Stored cyclic diagonals of G, the main one included. Symmetry gives the others.
    pub diagonal_count: usize,
    /// Rows of the PEs' memories that hold G and C. The count is even, since FORGET takes two rows at once.
    pub sum_row_count: usize,
    /// In an online core, the first row of the pending sums, which hold the samples since the last update; otherwise 0.
    pub pending_row: usize,
    /// The first row of the weights.
    pub weight_row: usize,
    /// Depth of the memory that holds the high bits of C, at the low bits of its address.
    pub wide_depth: usize,
    /// Samples that one multiplication serves: 4 with narrow features, otherwise 2.
    pub batch_size: usize,
    /// Cycles of one product of two solver operands.
    pub multiplier_passes: usize,
    /// Words that follow a training sample's inputs.
    pub target_word_count: usize,
    /// Inputs of each sample that the hidden layer reads in a cycle.
    pub tap_count: usize,
    /// Cycles that the hidden layer spends on a node.
    pub node_cycles: usize,
    /// Words of `taps` inputs in a sample.
    pub chunk_count: usize,
    /// Cycles from a stream word until it is scaled.
    pub scale_latency: usize,
    /// Cycles from the hidden layer's last read for a node until its features are valid.
    pub feature_latency: usize,
    /// Cycles from that read until the features are stored with their correction term.
    pub hidden_latency: usize,
    /// Cycles from one sample's updates of C to the next sample's.
    pub cross_interval: usize,
    /// Cycles that the array spends on one block of a batch of training samples.
    pub train_slot: usize,
    /// Cycles that it spends on one block of a batch of predictions. An online core predicts single samples.
    pub predict_slot: usize,
    /// The same in an online core, when no other block shifts in meanwhile.
    pub final_predict_slot: usize,
    /// Cycles from an array command until it arrives at the PEs.
    pub fanout_latency: usize,
    /// Cycles from an array command until the adder tree gives the sum over all PEs.
    pub sum_latency: usize,
}

/// Returns the latency of a multiplier in logic whose narrow operand has `bits` bits.
pub(crate) fn get_product_latency(bits: u32) -> usize {
    1 + count_tree_levels(bits as usize) as usize
}

impl Schedule {
    /// Returns whether the input buffer is a queue of registers, and not a memory.
    pub(crate) fn queues_inputs(&self) -> bool {
        self.chunk_count <= 2
    }

    pub(super) fn new(spec: &Spec) -> Self {
        let Spec { pes, nodes, inputs, .. } = *spec;
        let feature_bits = spec.get_array_feature_bits();
        let blocks = nodes.div_ceil(pes);
        let diagonals = nodes / 2 + 1;
        // Four samples need features within ±15, and a 5-bit input can be −16.
        let is_narrow = feature_bits + u32::from(!spec.has_hidden_layer() || spec.direct_links) <= 5;
        let batch_size = if is_narrow && spec.matrix_bits >= MULTIPLIER_BITS { 4 } else { 2 };
        let multiplier_passes = if spec.matrix_bits > MULTIPLIER_BITS { 4 } else { 1 };
        let target_words = if spec.task == Task::Classify { 1 } else { spec.count_cross_rows() };
        let is_online = spec.online.is_some();
        let cross_interval = ACCUMULATE_INTERVAL.max(target_words + 1);
        // A slot also shifts in the next block's features, one for each PE.
        let train_commands = (diagonals + batch_size * target_words).max(batch_size * cross_interval);
        // Online, a prediction can follow at once.
        let train_slot = (train_commands + if is_online { ADDEND_DELAY } else { 0 }).max(pes);
        // A weight is two operands wide.
        let predict_commands = if is_online { 1 } else { batch_size } * spec.outputs * 2 * multiplier_passes;
        // A partial sum is written after the second half, and read again before the first half of the next block.
        let final_predict_slot = predict_commands.max(ACCUMULATE_INTERVAL + multiplier_passes - 1);
        let predict_slot = final_predict_slot.max(pes);
        let sum_row_count = (diagonals + spec.count_cross_rows()).next_multiple_of(2);
        let cross_words = spec.count_cross_rows() * blocks;
        let wide_depth =
            if is_online { (2 * cross_words + blocks).next_power_of_two() } else { cross_words.max(1) };
        // The high bits of the two copies of C must not share a word.
        let is_disjoint =
            |row: &usize| (cross_words..=wide_depth - cross_words).contains(&(row * blocks % wide_depth));
        let pending_row = if is_online {
            (sum_row_count..).find(is_disjoint).expect("a row is within each span of blocks")
        } else {
            0
        };
        let (taps, node_cycles, feature_latency) = match spec.features {
            Features::External => (1, 1, 1),
            Features::Random | Features::Trained => {
                // The minimum tap count that matches the throughput of the array, or of the stream if that is lower.
                let batch_cycles = match is_online {
                    // Each sample passes through alone, and again with its batch.
                    true => blocks * (train_slot + batch_size * predict_slot) / (batch_size + 1),
                    false => (blocks * train_slot).max(batch_size * (inputs + target_words + 1)),
                };
                let chunks = (batch_cycles / nodes).max(1).max(inputs.div_ceil(2 * pes.max(4)));
                let taps = inputs.div_ceil(chunks);
                (
                    taps,
                    inputs.div_ceil(taps),
                    (5 + spec.count_weight_digits() + count_tree_levels(taps)) as usize,
                )
            }
        };
        let fanout_latency = if spec.compact { 0 } else { 2 };
        Self {
            block_count: blocks,
            diagonal_count: diagonals,
            sum_row_count,
            pending_row,
            weight_row: pending_row + sum_row_count,
            wide_depth,
            batch_size,
            multiplier_passes,
            target_word_count: target_words,
            tap_count: taps,
            node_cycles,
            chunk_count: inputs.div_ceil(taps),
            scale_latency: if spec.raw_inputs { get_product_latency(GAIN_BITS + 1) + 7 } else { 1 },
            feature_latency,
            hidden_latency: feature_latency + get_product_latency(feature_bits) + 2,
            cross_interval,
            train_slot,
            predict_slot,
            final_predict_slot,
            fanout_latency,
            sum_latency: fanout_latency + ACCUMULATOR_LATENCY + count_tree_levels(pes) as usize,
        }
    }
}
