//! Compares a design's shape with a schema.

use super::Schema;
use crate::design::{Design, Task};

impl Design {
    /// Whether data with this schema has the core's window, inputs, outputs and task.
    pub(crate) fn matches_schema(&self, schema: &Schema) -> bool {
        let spec = self.spec();
        let output_count = if spec.task == Task::Anomaly { 1 } else { spec.outputs };
        (spec.window, spec.inputs, output_count, spec.task)
            == (schema.window(), schema.count_inputs(), schema.count_outputs(), schema.task())
    }
}
