//! Errors from training and prediction.

use std::path::PathBuf;

/// An error from training and prediction.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message describes it and its fields")]
pub enum TrainingError {
    #[error(
        "row {row_number} of the stream has a class that --data lacks, which an online core cannot learn"
    )]
    UnseenOnlineClass { row_number: u64 },
    #[error(
        "the target {target:?} has only one class, {class:?}: add rows of another class, or give --label for another \
         column{}",
        if *is_numeric { ", or --task regress for a constant target" } else { "" }
    )]
    SingleClass { target: String, class: String, is_numeric: bool },
    #[error(
        "--sample-bits {sample_bits} holds {capacity} samples, and there are {row_count} training rows: use \
         {required_bits} or more"
    )]
    TooManyRows { sample_bits: u32, capacity: u32, row_count: usize, required_bits: u32 },
    #[error(
        "the design's task is {design_task}, but the data's is {data_task}; --task says how to read the data"
    )]
    TaskMismatch { design_task: &'static str, data_task: &'static str },
    #[error("the design has --{option} {design_count}, but the data has {data_count}")]
    ShapeMismatch { option: &'static str, design_count: usize, data_count: usize },
    #[error("{word_count} words are not whole samples of {input_count} inputs")]
    PartialSample { word_count: usize, input_count: usize },
    #[error("{sample_count} samples need {words_per_sample} target words each, not {word_count} in all")]
    TargetCountMismatch { sample_count: usize, words_per_sample: usize, word_count: usize },
    #[error("sample {sample_number} has class {class}, which is outside 0..{class_count}")]
    ClassOutOfRange { sample_number: usize, class: i16, class_count: usize },
    #[error("overflow: the sums hold at most {capacity} samples; raise --sample-bits")]
    SumsFull { capacity: u32 },
    #[error("the core has no weights: no solve has converged")]
    NoWeights,
    #[error(
        "--task anomaly has no targets, and so no ridge problem for a solver to compare on: use `relm-hw train`"
    )]
    NoTargets,
    #[error("there are no training rows to learn from")]
    NoTrainingRows,
    #[error(
        "the solve did not converge in {iterations} iterations: raise --iteration-limit, --ridge or --tolerance, or \
         --matrix-bits from {matrix_bits}"
    )]
    IterationLimit { iterations: u32, matrix_bits: u32 },
    #[error("overflow in the solver: raise --ridge, or --matrix-bits from {matrix_bits}")]
    SolverOverflow { matrix_bits: u32 },
    #[error(
        "rounding error in the solver exceeds the tolerance: raise --state-bits from {state_bits}, --matrix-bits from \
         {matrix_bits}, --ridge or --tolerance"
    )]
    InsufficientPrecision { state_bits: u32, matrix_bits: u32 },
    #[error(
        "the solver error is {solver_error:.2e}, over twice the tolerance of {tolerance:e}: raise --ridge, or \
         --matrix-bits from {matrix_bits}"
    )]
    InaccurateSolution { solver_error: f64, tolerance: f64, matrix_bits: u32 },
    #[error(
        "overflow: the outputs of {row_count} rows are beyond the 32-bit output word; train with a larger --ridge"
    )]
    OutputSaturated { row_count: usize },
    #[error("cannot start threads: {source}")]
    ThreadPool { source: rayon::ThreadPoolBuildError },
    #[error("--hidden-weights gives a trained layer, so --features must be `trained` or unset")]
    ImportWithOtherFeatures,
    #[error(
        "the stored hidden layer was made for other {cause}: give --features trained to train it again on --data, or \
         --hidden-weights to import it again"
    )]
    StaleLayer { cause: &'static str },
    #[error("{}: {kind}", path.display())]
    LayerFile { path: PathBuf, kind: LayerFileError },
}

/// An error in the arrays of a `--hidden-weights` file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message describes it and its fields")]
pub enum LayerFileError {
    #[error(
        "the array \"weight\" has shape ({}, {}), but the data's {input_count} inputs need (nodes, {input_count}){}",
        shape[0], shape[1], if shape[0] == *input_count { ": transpose it" } else { "" }
    )]
    WeightShape { shape: [usize; 2], input_count: usize },
    #[error("the array \"weight\" has {node_count} rows, one for each node, which is outside 2..={limit}")]
    NodeCount { node_count: usize, limit: usize },
    #[error(
        "the array \"bias\" has shape ({},{}), but the {node_count} rows of \"weight\" need ({node_count},)",
        shape[0], if shape[1] == 1 { String::new() } else { format!(" {}", shape[1]) }
    )]
    BiasShape { shape: [usize; 2], node_count: usize },
    #[error("{element} is {value}; every value must be finite")]
    NonFinite { element: String, value: f64 },
}

impl TrainingError {
    pub(super) fn exit_status(&self) -> u8 {
        match self {
            Self::SingleClass { .. }
            | Self::NoTargets
            | Self::TooManyRows { .. }
            | Self::TaskMismatch { .. }
            | Self::ShapeMismatch { .. }
            | Self::PartialSample { .. }
            | Self::TargetCountMismatch { .. }
            | Self::ClassOutOfRange { .. }
            | Self::ImportWithOtherFeatures
            | Self::StaleLayer { .. }
            | Self::LayerFile { .. } => 2,
            _ => 1,
        }
    }
}
