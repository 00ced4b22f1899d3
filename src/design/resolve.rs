//! Applies the defaults, and validates the options.

use std::sync::Arc;

use super::widths::{self, MULTIPLIER_BITS, ceil_log2};
use super::{
    Activation, AnomalySpec, Board, Bus, ClassWeight, DesignOptions, Features, OnlineSpec, Spec, Task,
    TrainedLayer, Window, name,
};
use crate::Result;
use crate::support::error::{DesignError, check_range};

/// The maximum input count, after one-hot coding.
pub const MAX_INPUTS: usize = 4096;
/// The maximum class count.
pub const MAX_OUTPUTS: usize = 256;
/// The maximum feature count, direct links and the intercept included.
pub const MAX_NODES: usize = 1024;
/// The maximum PE count.
pub const MAX_PES: usize = 512;
/// The maximum count of regression targets.
pub const MAX_TARGETS: usize = 32;
/// The maximum width of a solver operand.
pub const MAX_MATRIX_BITS: u32 = 31;
/// The maximum width of a weight.
pub const MAX_STATE_BITS: u32 = 48;

/// A narrower operand could not hold a regression target.
const MIN_MATRIX_BITS: u32 = widths::STREAM_BITS;
const MAX_ITERATION_LIMIT: u32 = (1 << widths::ITERATION_BITS) - 1;
/// The default iteration limit over √(nodes / ridge), which the plain iteration's time constant is proportional to.
const ITERATION_LIMIT_FACTOR: f64 = 96.0;

pub(super) fn resolve_spec(options: &DesignOptions) -> Result<Spec> {
    let name = options.name.clone().unwrap_or_else(|| "relm".to_owned());
    name::check_name(&name)?;
    let is_anomaly = options.task == Some(Task::Anomaly);
    check_task_options(options, is_anomaly)?;
    let (Some(row_inputs), Some(outputs)) = (options.inputs, options.outputs.or(is_anomaly.then_some(1)))
    else {
        return Err(DesignError::MissingShape.into());
    };
    let task = options.task.unwrap_or(if outputs == 1 { Task::Regress } else { Task::Classify });
    let outputs =
        check_range("outputs", outputs, 1..=if task == Task::Regress { MAX_TARGETS } else { MAX_OUTPUTS })?;
    let window = Window::from_options(options)?;
    // A series of targets alone needs no other column.
    let row_inputs = check_range("inputs", row_inputs, usize::from(window.target_lags == 0)..=MAX_INPUTS)?;
    let inputs = window.count_inputs(row_inputs, outputs);
    if inputs > MAX_INPUTS {
        return Err(DesignError::WindowTooWide { input_count: inputs, max_input_count: MAX_INPUTS }.into());
    }
    let online = OnlineSpec::from_options(options)?;
    let raw_inputs = options.raw_inputs.unwrap_or(window.has_spectrum());
    if window.has_spectrum() && !raw_inputs {
        return Err(DesignError::SpectrumWithoutRawInputs.into());
    }
    if let Some(table) = options.input_table.as_ref().filter(|table| table.len() != inputs || !raw_inputs) {
        return Err(DesignError::InputTableLength { actual: table.len(), expected: inputs }.into());
    }
    let features = options.features.unwrap_or(if options.layer.is_some() {
        Features::Trained
    } else {
        Features::Random
    });
    let layer = match features {
        Features::Trained => Some(options.layer.as_ref().ok_or(DesignError::MissingLayer)?),
        _ => None,
    };
    let (nodes, input_bits, feature_bits) = resolve_feature_sizes(options, features, layer, inputs)?;
    if is_anomaly && nodes > MAX_OUTPUTS {
        return Err(DesignError::TooManyAnomalyFeatures { node_count: nodes, max_count: MAX_OUTPUTS }.into());
    }
    let direct_links = options.direct_links.unwrap_or(false);
    let (array_feature_bits, hidden_shift) = match direct_links {
        true => (feature_bits.max(input_bits), options.hidden_shift.unwrap_or(0)),
        false => (feature_bits, 0),
    };
    let balances_classes = options.class_weight == Some(ClassWeight::Balanced);
    if balances_classes && task != Task::Classify {
        return Err(DesignError::ClassWeightWithRegression.into());
    }
    let activation = options.activation.unwrap_or(Activation::Tanh);
    let default_gain = if activation == Activation::Sigmoid { 3.0 } else { 1.5 };
    let ridge = check_range("ridge", options.ridge.unwrap_or(1e-3), 1e-6..=15.0)?;
    let tolerance = check_range("tolerance", options.tolerance.unwrap_or(0.01), 1e-5..=0.5)?;
    let (matrix_bits, state_bits) = resolve_solver_widths(options, nodes, ridge, tolerance)?;
    let theta = options.theta.unwrap_or(0.25);
    let Some(theta_shift) = (0..3).find(|&shift| theta == 1.0 / f64::from(1 << shift)) else {
        return Err(DesignError::UnsupportedTheta { theta }.into());
    };
    let default_limit =
        ((ITERATION_LIMIT_FACTOR * (nodes as f64 / ridge).sqrt()) as u32).max(4096).next_power_of_two();
    let iteration_limit = options.iteration_limit.unwrap_or(default_limit.min(MAX_ITERATION_LIMIT));
    Ok(Spec {
        name,
        pes: check_range("pes", options.pes.unwrap_or(64), 1..=MAX_PES)?,
        nodes,
        preconditioner_rank: match is_anomaly {
            true => nodes,
            false => check_range(
                "preconditioner-rank",
                options.preconditioner_rank.unwrap_or(nodes / 2),
                0..=nodes / 2,
            )?,
        },
        inputs,
        row_inputs,
        outputs: if is_anomaly { nodes } else { outputs },
        task,
        features,
        activation,
        gain: check_range("gain", options.gain.unwrap_or(default_gain), 0.1..=16.0)?,
        seed: options.seed.unwrap_or(1),
        direct_links,
        hidden_shift: check_range("hidden-shift", hidden_shift, 0..=array_feature_bits - feature_bits)?,
        balances_classes,
        ridge,
        tolerance,
        iteration_limit: check_range("iteration-limit", iteration_limit, 1..=MAX_ITERATION_LIMIT)?,
        theta_shift,
        input_bits,
        feature_bits,
        // An operand holds the difference of two features.
        // An online core also multiplies by twice a target.
        matrix_bits: matrix_bits
            .max(array_feature_bits + 1)
            .max(MIN_MATRIX_BITS + u32::from(online.is_some())),
        state_bits,
        sample_bits: check_range(
            "sample-bits",
            options.sample_bits.unwrap_or(online.map_or(0, OnlineSpec::get_steady_sample_bits).clamp(21, 30)),
            online.map_or(4, OnlineSpec::get_min_sample_bits)..=30,
        )?,
        sum_fraction: check_range("sum-fraction", options.sum_fraction.unwrap_or(14), 0..=17)?,
        distributed_ram: options.distributed_ram.unwrap_or(false),
        raw_inputs,
        compact: options.compact.unwrap_or(false),
        spram: options.spram.unwrap_or(false),
        window,
        online,
        anomaly: is_anomaly.then(|| AnomalySpec::from_options(options)).transpose()?,
        bus: options.bus.unwrap_or(Bus::Axi),
        board: Board::from_options(options)?,
        speed_grade: options.speed_grade,
        input_table: options.input_table.clone(),
        layer: layer.cloned().map(Arc::new),
    })
}

/// Refuses the options that the task has no use for.
fn check_task_options(options: &DesignOptions, is_anomaly: bool) -> Result<(), DesignError> {
    let find_set =
        |options: &[(&'static str, bool)]| options.iter().find(|option| option.1).map(|option| option.0);
    if !is_anomaly {
        let options = [
            ("false-alarm-rate", options.false_alarm_rate.is_some()),
            ("threshold", options.threshold.is_some()),
        ];
        return find_set(&options).map_or(Ok(()), |option| Err(DesignError::NeedsAnomalyTask { option }));
    }
    let options = [
        ("outputs", options.outputs > Some(1)),
        ("preconditioner-rank", options.preconditioner_rank.is_some()),
        ("target-lags", options.target_lags > Some(0)),
        ("horizon", options.horizon > Some(0)),
        ("features trained", options.features == Some(Features::Trained) && options.layer.is_none()),
    ];
    find_set(&options).map_or(Ok(()), |option| Err(DesignError::NeedsTargets { option }))
}

/// Returns the feature count, and the widths of an input and of a feature.
fn resolve_feature_sizes(
    options: &DesignOptions,
    features: Features,
    layer: Option<&TrainedLayer>,
    inputs: usize,
) -> Result<(usize, u32, u32)> {
    let feature_bits = check_range("feature-bits", options.feature_bits.unwrap_or(8), 4..=12)?;
    let link_count = if options.direct_links == Some(true) { inputs + 1 } else { 0 };
    if features != Features::External {
        let default_hidden = layer
            .map_or(if options.task == Some(Task::Anomaly) { 64 } else { 128 }, |layer| layer.nodes.len());
        let hidden = check_range("hidden", options.hidden.unwrap_or(default_hidden), 2..=MAX_NODES)?;
        if link_count + hidden > MAX_NODES {
            return Err(DesignError::TooManyLinks { link_count, hidden, max_count: MAX_NODES }.into());
        }
        layer.map_or(Ok(()), |layer| layer.check_ranges(hidden, inputs))?;
        return Ok((
            link_count + hidden,
            check_range("input-bits", options.input_bits.unwrap_or(10), 4..=16)?,
            feature_bits,
        ));
    }
    if link_count > 0 {
        return Err(DesignError::LinksWithExternalFeatures.into());
    }
    if inputs >= MAX_NODES {
        return Err(DesignError::TooManyExternalFeatures {
            input_count: inputs,
            max_input_count: MAX_NODES - 1,
        }
        .into());
    }
    if options.hidden.is_some_and(|hidden| hidden != inputs + 1) {
        return Err(DesignError::HiddenWithExternalFeatures.into());
    }
    if options.input_bits.is_some_and(|bits| bits != feature_bits) {
        return Err(DesignError::InputBitsWithExternalFeatures.into());
    }
    Ok((inputs + 1, feature_bits, feature_bits))
}

/// Returns the widths of a solver operand and of a weight.
fn resolve_solver_widths(
    options: &DesignOptions,
    nodes: usize,
    ridge: f64,
    tolerance: f64,
) -> Result<(u32, u32)> {
    // The error from rounding the matrix is proportional to √nodes / ridge: 18 bits serve the defaults at
    // 256 nodes. The error from rounding the solution does not fall with a larger ridge.
    let precision = (0.01 / tolerance).max(1.0);
    let condition = (nodes as f64 / 256.0).sqrt() * (1e-3 / ridge);
    let default_bits = MULTIPLIER_BITS + ceil_log2(condition.max(1.0) * precision);
    if options.matrix_bits.is_none() && default_bits > MAX_MATRIX_BITS {
        return Err(DesignError::MatrixTooWide {
            ridge,
            tolerance,
            required_bits: default_bits,
            max_bits: MAX_MATRIX_BITS,
        }
        .into());
    }
    let requested_bits =
        check_range("matrix-bits", options.matrix_bits.unwrap_or(default_bits), 12..=MAX_MATRIX_BITS)?;
    let state_bits =
        check_range("state-bits", options.state_bits.unwrap_or(requested_bits + 14), 18..=MAX_STATE_BITS)?;
    // A weight is stored as two operands, of which the low one is unsigned.
    let matrix_bits = requested_bits.max(MIN_MATRIX_BITS).max(state_bits / 2 + 1);
    let mut min_ridge = widths::get_min_ridge(nodes, matrix_bits);
    if options.task == Some(Task::Anomaly) {
        let operand_lsb = 1.0 / (1u64 << (matrix_bits - 1)) as f64;
        min_ridge = min_ridge.max(widths::get_anomaly_rounding_bound(nodes) * operand_lsb / tolerance);
    }
    if ridge < min_ridge {
        return Err(DesignError::RidgeTooSmall {
            ridge,
            matrix_bits,
            node_count: nodes,
            suggested_ridge: min_ridge * 1.05,
            suggested_bits: default_bits.min(MAX_MATRIX_BITS),
        }
        .into());
    }
    Ok((matrix_bits, state_bits))
}
