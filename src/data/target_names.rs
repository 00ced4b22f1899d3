//! Conventional names of target columns.

/// Names that mark a column of integers as classes.
pub(super) const CLASS_NAMES: [&str; 6] = ["label", "labels", "class", "category", "species", "digit"];

/// Whether `name` is conventional for a target column.
pub(super) fn is_target_name(name: &str) -> bool {
    CLASS_NAMES.iter().chain(&["target", "anomaly"]).any(|known| known.eq_ignore_ascii_case(name))
}
