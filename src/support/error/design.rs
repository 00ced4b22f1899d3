//! Errors from validating design options.

/// An error from validating design options.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message describes it and its fields")]
pub enum DesignError {
    #[error("--name {name:?} cannot name a module: {cause}")]
    InvalidName { name: String, cause: NameError },
    #[error("a core made without data needs both --inputs and --outputs")]
    MissingShape,
    #[error("--spectrum needs a --window that is a power of two from 64 to 2048, not {length}")]
    SpectrumLength { length: usize },
    #[error("--spectrum scales its bands in the core, so --raw-inputs cannot be false")]
    SpectrumWithoutRawInputs,
    #[error(
        "a sample would have {input_count} inputs, and the maximum is {max_input_count}: lower --window or --target-lags"
    )]
    WindowTooWide { input_count: usize, max_input_count: usize },
    #[error(
        "input_table has {actual} entries; it needs raw inputs, and one entry for each of the {expected} inputs"
    )]
    InputTableLength { actual: usize, expected: usize },
    #[error("--{option} needs --update-interval")]
    NeedsUpdateInterval { option: &'static str },
    #[error("--{option} needs --task anomaly")]
    NeedsAnomalyTask { option: &'static str },
    #[error("--{option} has no meaning with --task anomaly, which has no targets: omit it")]
    NeedsTargets { option: &'static str },
    #[error("--task anomaly takes at most {max_count} features, not {node_count}: lower --hidden")]
    TooManyAnomalyFeatures { node_count: usize, max_count: usize },
    #[error("--theta {theta} is not one of 1, 0.5 and 0.25")]
    UnsupportedTheta { theta: f64 },
    #[error("--features external takes at most {max_input_count} inputs, not {input_count}")]
    TooManyExternalFeatures { input_count: usize, max_input_count: usize },
    #[error("--hidden has no meaning with --features external: omit it")]
    HiddenWithExternalFeatures,
    #[error("--direct-links has no meaning with --features external: omit it")]
    LinksWithExternalFeatures,
    #[error(
        "{link_count} direct links and --hidden {hidden} exceed the maximum of {max_count} features: lower --hidden, or \
         give --direct-links false"
    )]
    TooManyLinks { link_count: usize, hidden: usize, max_count: usize },
    #[error("--class-weight balanced needs classes, and the task has none")]
    ClassWeightWithRegression,
    #[error("--features trained needs --data, --hidden-weights or a design file with a [layer] table")]
    MissingLayer,
    #[error("the trained layer has {actual} nodes, and --hidden is {expected}")]
    LayerNodeCount { actual: usize, expected: usize },
    #[error("node {index} of the trained layer has {actual} weights, and the core has {expected} inputs")]
    LayerWeightCount { index: usize, actual: usize, expected: usize },
    #[error("node {index} of the trained layer has the {field} {value}, whose magnitude exceeds {limit}")]
    LayerValueOutOfRange { index: usize, field: &'static str, value: i32, limit: i32 },
    #[error("the trained layer's weight_step {weight_step:e} is outside 1e-4 to 16")]
    LayerWeightStep { weight_step: f64 },
    #[error("with --features external, set --feature-bits instead of --input-bits")]
    InputBitsWithExternalFeatures,
    #[error(
        "--ridge {ridge:e} with --tolerance {tolerance:e} needs {required_bits}-bit matrix words, and the maximum is \
         {max_bits}: raise either"
    )]
    MatrixTooWide { ridge: f64, tolerance: f64, required_bits: u32, max_bits: u32 },
    #[error(
        "--ridge {ridge:e} is too small for {matrix_bits}-bit matrix words at {node_count} nodes: use a ridge of \
         {suggested_ridge:.1e} or more, or --matrix-bits {suggested_bits}"
    )]
    RidgeTooSmall {
        ridge: f64,
        matrix_bits: u32,
        node_count: usize,
        suggested_ridge: f64,
        suggested_bits: u32,
    },
}

impl DesignError {
    pub(super) fn exit_status(&self) -> u8 {
        2
    }
}

/// Why a core's name is not a valid identifier.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message describes it and its fields")]
pub enum NameError {
    #[error("it is empty")]
    Empty,
    #[error("it must start with a letter")]
    InvalidStart,
    #[error("{character:?} is not a letter, a digit or an underscore")]
    InvalidCharacter { character: char },
    #[error("it would make names with a double underscore, which C++ and Verilator reserve")]
    DoubleUnderscore,
    #[error("it is longer than {max_length} characters")]
    TooLong { max_length: usize },
    #[error("it is a reserved word in Verilog or SystemVerilog")]
    Reserved,
}
