//! The summary of a data set that every command prints.

use std::fmt;

use super::{Dataset, ScalingRule, Split, Task};
use crate::design::Window;
use crate::support::text::{format_count, format_names, quote_text};

impl Dataset {
    fn describe_window(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (window, defaults) = (self.schema.window(), Window::default());
        let flags = [
            ("window", window.length, defaults.length),
            ("stride", window.stride, defaults.stride),
            ("target-lags", window.target_lags, defaults.target_lags),
            ("horizon", window.horizon, defaults.horizon),
            ("spectrum", window.band_count, defaults.band_count),
        ];
        let flags = flags.into_iter().filter(|(_, value, default)| value != default);
        let group = self.schema.0.group.iter().map(|group| format!("--group {}", quote_text(&group.name)));
        let flags: Vec<_> = flags.map(|(flag, value, _)| format!("--{flag} {value}")).chain(group).collect();
        if flags.is_empty() {
            return Ok(());
        }
        let inputs = format_count(self.schema.count_row_inputs(), "input");
        writeln!(out, "  series: {}, on rows of {inputs}", flags.join(" "))
    }

    fn describe_scaling(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let schema = self.schema();
        match schema.get_scaling_rule() {
            _ if self.has_stored_schema => write!(out, "\n  columns, classes and scaling: as stored")?,
            None => return Ok(()),
            Some(ScalingRule::Deviation) => write!(out, "\n  scaling: inputs clip at 4 standard deviations")?,
            Some(ScalingRule::CappedRange) => write!(
                out,
                "\n  scaling: inputs hold at least 1.25 times their training range, or 12 standard deviations"
            )?,
            Some(rule) => {
                write!(
                    out,
                    "\n  scaling: inputs hold at least {} times their training range",
                    rule.get_headroom()
                )?;
            }
        }
        let inputs = itertools::izip!(
            schema.list_row_input_names(),
            schema.get_row_stats(),
            schema.iter_input_columns()
        );
        let constant_names: Vec<_> = inputs
            .filter(|(_, stats, column)| stats.deviation == 0.0 && column.range.is_none())
            .map(|(name, ..)| name)
            .collect();
        if !self.has_stored_schema && !constant_names.is_empty() {
            let effect = match schema.task() {
                Task::Anomaly => "a change is an anomaly, unless --range allows it",
                _ => "the unit is the value's magnitude, or 1 for 0, unless --range sets it",
            };
            write!(out, "\n  constant in the training rows: {}; {effect}", format_names(constant_names))?;
        }
        Ok(())
    }
}

impl fmt::Display for Dataset {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let schema = self.schema();
        let (train, test) = (self.get_row_count(Split::Train), self.get_row_count(Split::Test));
        let noun = if schema.window().is_enabled() { "sample" } else { "row" };
        let total = if self.is_online { self.count_all_samples() } else { train + test };
        write!(out, "data: {}\n  {}", self.origin, format_count(total, noun))?;
        if self.is_online {
            write!(out, " (the first {train} set the scaling)")?;
        } else if train > 0 {
            let method = self.source.plans.last().map(|plan| format!(", by {}", plan.get_description()));
            write!(out, " ({train} to train and {test} to test{})", method.unwrap_or_default())?;
        }
        writeln!(out, ", {}", format_count(schema.count_inputs(), "input"))?;
        self.describe_window(out)?;
        let targets = format_names(schema.list_target_names());
        match schema.task() {
            Task::Anomaly if targets.is_empty() || !self.has_targets() => {
                write!(out, "  task: detect anomalies, without labels")?
            }
            Task::Anomaly => write!(out, "  task: detect anomalies, labeled by {targets}")?,
            Task::Classify => {
                let classes = format_count(schema.count_outputs(), "class");
                write!(out, "  task: classify {targets} into {classes}: {}", format_names(schema.classes()))?;
            }
            Task::Regress => write!(out, "  task: regress {targets}")?,
        }
        self.notes.iter().try_for_each(|note| write!(out, "\n  {note}"))?;
        if train > 0 { self.describe_scaling(out) } else { Ok(()) }
    }
}

impl fmt::Debug for Dataset {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Dataset").field("origin", &self.origin).finish_non_exhaustive()
    }
}
