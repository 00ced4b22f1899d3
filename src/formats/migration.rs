//! Reads the design options of any version of a design file or model.

use crate::Result;
use crate::design::widths::ceil_log2;
use crate::design::{Design, DesignOptions, Spec};
use crate::support::error::FormatError;

const VERSION_1_FEATURE_BITS: u32 = 8;

pub(super) fn parse_options(version: i64, mut options: toml::Table) -> Result<DesignOptions> {
    if version == 1 {
        // This selected a solver datapath, and affected neither the sums nor the weights' format.
        options.remove("lanes");
        options.entry("sum_fraction").or_insert(0.into());
        options.entry("direct_links").or_insert(false.into());
        options.entry("class_weight").or_insert("none".into());
    }
    Ok(options.try_into().map_err(FormatError::from)?)
}

/// Sets the unset options that the design hash depends on, where validation or today's default would change them.
pub(super) fn apply_version_1_defaults(mut options: DesignOptions) -> DesignOptions {
    options.feature_bits.get_or_insert(VERSION_1_FEATURE_BITS);
    options.ridge.get_or_insert(1e-3);
    options.tolerance.get_or_insert(0.01);
    if let (None, Ok(design)) = (options.state_bits, Design::new(&options)) {
        let spec = design.spec();
        let state_bits = get_version_1_state_bits(spec, options.matrix_bits);
        options.state_bits = (state_bits != spec.state_bits).then_some(state_bits);
    }
    options
}

/// Returns the default `state_bits` of release 0.1.0.
fn get_version_1_state_bits(spec: &Spec, matrix_bits: Option<u32>) -> u32 {
    let (nodes, ridge, tolerance) = (spec.nodes as f64, spec.ridge, spec.tolerance);
    let condition = (nodes / 256.0).sqrt() * (1e-3 / ridge) * (0.01 / tolerance).max(1.0);
    let matrix_bits = matrix_bits.unwrap_or(18 + ceil_log2(condition));
    let damping_shift = ceil_log2((nodes / ridge).sqrt() / 3.0).max(5);
    let averaging_error = 0.75 * nodes.sqrt() * f64::from(1 << damping_shift);
    let fraction_bits = (ceil_log2(1.0 / tolerance).max(6) + 8).max(ceil_log2(averaging_error / tolerance));
    let integer_bits = (ceil_log2(1.0 / ridge) + 2).max(5);
    (matrix_bits + 14).max(1 + integer_bits + fraction_bits)
}
