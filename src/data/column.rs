//! One input or target column of a schema.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Column {
    pub name: String,
    /// Its index in the training file, from 0.
    pub position: usize,
    /// The values of a one-hot coded column; empty for a numeric one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub categories: Vec<String>,
    /// The limits of `--range`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub range: Option<[f64; 2]>,
    /// If the column has outliers, the range of the values that its statistics include.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inlier_range: Option<[f64; 2]>,
}

impl Column {
    /// A numeric column without a range.
    pub fn new(name: String, position: usize) -> Self {
        Self { name, position, categories: Vec::new(), range: None, inlier_range: None }
    }

    pub fn count_inputs(&self) -> usize {
        self.categories.len().max(1)
    }
}
