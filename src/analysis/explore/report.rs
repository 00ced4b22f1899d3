//! An exploration as a table and as a plot.

use std::collections::BTreeSet;
use std::fmt;

use super::{Candidate, Exploration, RowCounts};
use crate::analysis::compare::table;
use crate::design::Features;
use crate::support::plot::{Axis, Chart, Mark, Series, render_side_by_side};
use crate::training::Scores;

/// The sort key and the name of a candidate's series. Random layers without direct links have one for each size.
fn get_plot_group(candidate: &Candidate) -> (usize, String) {
    let spec = candidate.design.spec();
    match (spec.layer.is_some(), spec.direct_links) {
        (false, false) => (spec.nodes, format!("{} nodes", spec.nodes)),
        (false, true) => (usize::MAX, "direct links".to_owned()),
        (true, false) => (usize::MAX, "trained".to_owned()),
        (true, true) => (usize::MAX, "trained, direct links".to_owned()),
    }
}

impl Exploration {
    fn format_cells(&self, index: usize) -> [String; 11] {
        let Candidate { design, score, milliseconds, estimate, .. } = &self.designs[index];
        let spec = design.spec();
        let activation = format!("{:?}", spec.activation).to_lowercase();
        let mut layer = match spec.features {
            Features::Random => format!("{activation} {}", spec.gain),
            Features::Trained => format!("{activation} trained"),
            Features::External => "external".to_owned(),
        };
        layer.extend(spec.direct_links.then_some(", links"));
        layer.extend(spec.balances_classes.then_some(", class weights"));
        let bits = [spec.input_bits, spec.feature_bits, spec.matrix_bits, spec.state_bits, spec.sample_bits];
        [
            if self.chosen == Some(index) { "*" } else { "" }.to_owned(),
            Scores::format_score(self.metric, *score),
            format!("{milliseconds:.3}"),
            estimate.luts.to_string(),
            estimate.multipliers.to_string(),
            estimate.block_rams.to_string(),
            spec.count_hidden_nodes().to_string(),
            layer,
            format!("{:e}", spec.ridge),
            bits.map(|bits| bits.to_string()).join("/"),
            spec.pes.to_string(),
        ]
    }

    /// Score against time, score against LUTs and LUTs against time, as one SVG.
    pub fn render_svg(&self) -> String {
        let (title, scale) = match self.metric {
            "r2" => ("R²".to_owned(), 1.0),
            metric => (format!("{}, %", metric.replace('_', " ")), 100.0),
        };
        let create_axis = |figure| match figure {
            0 => Axis::linear(&format!("validation {title}")),
            1 => Axis::log(&format!("training time at {} MHz, ms", self.mhz)),
            _ => Axis::linear("LUTs, estimated"),
        };
        let groups: BTreeSet<_> = self.designs.iter().map(get_plot_group).collect();
        let create_chart = |(x, y): (usize, usize)| {
            let get_position = |candidate: &Candidate| {
                let figures =
                    [scale * candidate.score, candidate.milliseconds, candidate.estimate.luts as f64];
                (figures[x], figures[y])
            };
            let create_series = |(color_index, group): (_, &(usize, String))| {
                let designs = self.designs.iter().filter(|candidate| get_plot_group(candidate) == *group);
                Series::new(&group.1, Mark::Dot, color_index, designs.map(get_position).collect())
            };
            let chosen = self
                .get_chosen_candidate()
                .ok()
                .map(|chosen| Series::new("chosen", Mark::Ring, 0, vec![get_position(chosen)]));
            Chart {
                x: create_axis(x),
                y: create_axis(y),
                series: groups.iter().rev().enumerate().map(create_series).chain(chosen).collect(),
            }
        };
        render_side_by_side(&[(1, 0), (2, 0), (1, 2)].map(create_chart))
    }
}

impl fmt::Display for Exploration {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(
            out,
            "the Pareto front of score, time and LUTs, among the designs that fit the {}:\n",
            self.device
        )?;
        let headings =
            ["", self.metric, "ms", "LUTs", "mults", "RAMs", "nodes", "layer", "ridge", "bits", "PEs"];
        table::write_table(out, headings, (0..self.designs.len()).map(|index| self.format_cells(index)))?;
        let RowCounts { train, fit, validation } = self.samples;
        let sampled = if fit + validation < train { ", in a seeded sample" } else { "" };
        writeln!(
            out,
            "\nOf the {train} training rows, each learned from {fit} and is scored on {validation}{sampled}."
        )?;
        writeln!(
            out,
            "The time is to ingest all {train} and solve, at a typical {} MHz. The area is an estimate.",
            self.mhz
        )?;
        write!(out, "The bits are those of an input, a feature, the matrix, a weight and the sample count.")?;
        self.chosen.map_or(Ok(()), |_| write!(out, " * is the chosen design."))
    }
}
