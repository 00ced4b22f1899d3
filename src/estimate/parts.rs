//! The logic of each module that grows with the design. The rest is one constant for each family.

use super::logic::{
    Logic, count_adder, count_adder_tree, count_comparator, count_dot_products, count_gated_register,
    count_gates, count_logic_multiplier, count_register, count_shifter,
};
use crate::design::Design;
use crate::design::registers::COUNTDOWN_BITS;
use crate::design::widths::{GAIN_BITS, STREAM_BITS, count_tree_levels, get_index_bits};

/// Returns the logic of the whole core, without its memories.
pub fn count_core(design: &Design) -> Logic {
    [
        count_front_end,
        count_array,
        count_scalar_unit,
        count_addressing,
        count_results,
        count_online_control,
        count_anomaly_scores,
    ]
    .into_iter()
    .map(|count| count(design))
    .sum()
}

/// Returns `logic`, unless the core is compact.
fn count_if_pipelined(design: &Design, logic: Logic) -> Logic {
    logic * (!design.spec().compact).into()
}

fn count_front_end(design: &Design) -> Logic {
    let (spec, schedule) = (design.spec(), design.schedule());
    let (lanes, word) = (schedule.batch_size, spec.input_bits * schedule.tap_count as u32);
    let feature = design.widths().feature;
    let scaler = count_logic_multiplier(STREAM_BITS + 1, GAIN_BITS)
        + count_shifter(STREAM_BITS + 2 * GAIN_BITS, spec.input_bits + 1)
        + count_adder(STREAM_BITS + 1)
        + count_adder(spec.input_bits)
        + count_register(6 * STREAM_BITS + 8 * schedule.scale_latency as u32);
    let dot_products = count_dot_products(lanes, schedule.tap_count, spec.input_bits);
    let trained = count_adder(design.widths().node_sum) + count_gates(2 * design.widths().node_sum);
    let bypass = count_register(2 * spec.input_bits) + count_gates(feature);
    let node = trained * spec.layer.is_some().into()
        + bypass * spec.direct_links.into()
        + count_register(word)
        + count_adder(design.widths().node_sum)
        + count_gated_register(spec.feature_bits + 2);
    let hidden_layer = node * lanes
        + dot_products * spec.count_weight_digits() as usize
        + count_register(3 * schedule.tap_count as u32 + design.widths().node_sum);
    let corrections = (count_logic_multiplier(feature, feature) + count_adder(2 * feature)) * (lanes / 2);
    let chunks = schedule.chunk_count as u32;
    let queues =
        (count_register(2 * chunks * word) + count_gates((chunks - 1) * word)) * lanes + count_register(word);
    scaler * spec.raw_inputs.into()
        + queues * schedule.queues_inputs().into()
        + hidden_layer * spec.has_hidden_layer().into()
        + count_if_pipelined(design, corrections + count_register(feature) * (8 * lanes + 12))
        + count_register(word)
        + count_register(feature) * (4 * lanes)
}

fn count_array(design: &Design) -> Logic {
    let (spec, widths, lanes) = (design.spec(), design.widths(), design.schedule().batch_size as u32);
    let (feature, operand, word) = (widths.feature, widths.operand, widths.word);
    let node = (lanes + 2) * feature;
    let features = count_register(2 * node + 3 * (2 * feature + 1))
        + count_if_pipelined(design, count_register((lanes + 1) * feature + 2))
        + count_gated_register(node + feature)
        + count_adder((feature + 1) * lanes)
        + count_adder(2 * feature + 1)
        + count_adder(2 * feature + 2);
    let passes = (count_gated_register(36) + count_adder(2 * operand) + count_gates(3 * operand))
        * (design.schedule().multiplier_passes > 1).into();
    let datapath = count_gated_register(2 * operand + 2 * word)
        + count_gates(operand)
        + count_register(6 * operand + word)
        + count_if_pipelined(design, count_register(2 * operand + word))
        + count_adder(word);
    let groups = count_register(2 * get_index_bits(spec.pes) + operand + word + 45) * spec.pes.div_ceil(4);
    let address = get_index_bits(spec.nodes * design.schedule().block_count) + 1;
    let banks = (count_gates(4 * address + word) + count_register(address)) * spec.spram.into();
    (features + passes + datapath + banks) * spec.pes
        + count_if_pipelined(design, groups)
        + count_adder_tree(spec.pes, word, widths.scalar)
}

fn count_scalar_unit(design: &Design) -> Logic {
    let widths = design.widths();
    let (scalar, operand) = (widths.scalar, widths.operand);
    let root = count_adder(operand + 6) * 4 + count_gates(5 * operand);
    count_adder(scalar) * 2
        + count_gated_register(9 * scalar + 3 * operand)
        + count_gates(11 * scalar)
        + count_register(scalar + 5 * operand)
        + count_if_pipelined(design, count_register(6 * scalar + 6 * operand))
        + root
}

/// The sequencer's and the scalar unit's index arithmetic, and the delay lines that carry indices.
fn count_addressing(design: &Design) -> Logic {
    let spec = design.spec();
    let index = get_index_bits(2 * spec.nodes + 5 * spec.outputs);
    let column_decoder = count_gates(spec.nodes as u32 * index / 14) * (!spec.pes.is_power_of_two()).into();
    let stride = count_adder(index + 2) * (design.schedule().block_count.count_ones() as usize - 1);
    let delay_stages = if spec.compact { 6 } else { count_tree_levels(spec.pes) as usize + 24 };
    let delays = count_register(4 * index + 10) * delay_stages;
    count_adder(index) * 24 + count_gated_register(20 * index) + column_decoder * 3 + stride * 5 + delays
}

fn count_results(design: &Design) -> Logic {
    let prediction = design.widths().prediction;
    let argmax = (count_comparator(i32::BITS) + count_register(i32::BITS) + count_gates(i32::BITS))
        * design.is_classifier().into();
    count_adder(prediction)
        + count_gated_register(prediction)
        + count_gates(prediction)
        + count_if_pipelined(design, count_register(2 * prediction))
        + argmax
}

/// The update control with its registers, the arbiter, and the online scheduler's flags and descriptors.
fn count_online_control(design: &Design) -> Logic {
    let (samples, lanes) = (design.spec().sample_bits, design.schedule().batch_size as u32);
    let counters = (count_adder(u32::BITS) + count_gates(u32::BITS)) * 2 + count_adder(samples) * 2;
    let interval = count_register(samples) + count_gates(3 * samples);
    let states =
        count_adder(5) * 4 + count_adder(13) * 2 + count_gated_register(40 + 10 * lanes) + count_gates(80);
    (counters + interval + states) * design.is_online().into()
}

/// The score accumulator, and the monitor with its registers.
fn count_anomaly_scores(design: &Design) -> Logic {
    let score = i32::BITS - 1;
    let squares =
        count_gated_register(18) + count_register(36 + score) + count_adder(score) + count_gates(2 * score);
    let threshold = count_gated_register(2 * score) + count_comparator(score) + count_gates(4 * score);
    let countdowns = (count_adder(COUNTDOWN_BITS) + count_gates(2 * COUNTDOWN_BITS)) * 2;
    (squares + threshold + countdowns + count_adder(5) * 4 + count_gated_register(40))
        * design.is_anomaly_detector().into()
}
