//! The datasheet, which is the output directory's README.md.

use askama::Template;

use super::defines::get_sent_bits;
use super::{GeneratedFile, Timing};
use crate::codegen::testbench::list_top_ports;
use crate::design::registers::{
    self, Command, Config, Event, MapEntry, Outcome, Register, RegisterKind, Status,
};
use crate::design::{Bus, Design, Device, Features, Resources, SolveSettings, Spec, Task, Window, widths};
use crate::estimate;
use crate::formats::checkpoint;
use crate::model::{Port, RawScale};
use crate::support::text::format_count;

const BUSES: [(&str, &str); 4] = [
    ("s_axis_", "AXI4-Stream: samples"),
    ("m_axis_", "AXI4-Stream: results"),
    ("s_axi_", "AXI4-Lite: registers"),
    ("s_wb_", "Wishbone B4 classic: registers"),
];

#[derive(Template)]
#[template(path = "datasheet.md", escape = "none")]
struct Datasheet<'a> {
    design: &'a Design,
    spec: &'a Spec,
    name: &'a str,
    has_data: bool,
    timing: Timing,
}

pub(super) fn generate_file(design: &Design, has_data: bool) -> GeneratedFile {
    let (spec, timing) = (design.spec(), Timing::new(design));
    let datasheet = Datasheet { design, spec, name: &spec.name, has_data, timing };
    GeneratedFile::new("README.md", format!("{datasheet}\n"))
}

/// The ports of one bus, each with its direction.
fn list_ports(design: &Design, prefix: &str) -> impl Iterator<Item = (Port, &'static str)> {
    let groups = list_top_ports(design).into_iter().zip(["in", "out"]);
    let all = groups.flat_map(|(ports, direction)| ports.into_iter().map(move |port| (port, direction)));
    all.filter(move |(port, _)| port.name.starts_with(prefix))
}

impl Datasheet<'_> {
    /// Each list of the register description, with its title and what its numbers are.
    fn list_register_tables(&self) -> Vec<(&'static str, &'static str, Vec<MapEntry>)> {
        let design = self.design;
        let select = |mask: u32, entries: Vec<MapEntry>| {
            entries.into_iter().filter(|entry| mask >> entry.number & 1 == 1).collect()
        };
        vec![
            ("Commands", "code", select(Command::get_present_mask(design), Command::entries())),
            ("Status flags", "bit", select(Status::get_present_mask(design), Status::entries())),
            ("Outcomes", "code", Outcome::entries()),
            ("Events", "bit", select(Event::get_present_mask(design), Event::entries())),
            ("Configuration flags", "bit", select(Config::get_present_mask(design), Config::entries())),
        ]
    }

    fn get_packet_name(&self) -> &'static str {
        if self.design.has_window() { "row" } else { "sample" }
    }

    fn describe_window(&self) -> String {
        let Window { length, stride, target_lags, horizon, band_count } = self.spec.window;
        let spectrum =
            if band_count > 0 { format!(", as {band_count} band energies each") } else { String::new() };
        let [rows, columns] = [(length, "row"), (self.spec.row_inputs, "column")]
            .map(|(count, noun)| format_count(count, noun));
        format!(
            "{rows} of {columns}{spectrum}; stride {stride}, target lags {target_lags}, horizon {horizon}"
        )
    }

    fn describe_features(&self) -> String {
        let spec = self.spec;
        match spec.features {
            Features::Random | Features::Trained => {
                let kind = format!("{:?} hidden nodes ({:?})", spec.features, spec.activation).to_lowercase();
                let links =
                    if spec.direct_links { "an intercept, the inputs as direct links, and " } else { "" };
                format!("{links}{} {kind}", spec.count_hidden_nodes())
            }
            Features::External => "the inputs themselves and an intercept".to_owned(),
        }
    }

    /// The ports of a bus that have one direction, each with its range.
    fn format_ports(&self, prefix: &str, direction: &str) -> String {
        let format_port = |(port, _): (Port, _)| match (&port.name[prefix.len()..], port.bits) {
            (name, 1) => format!("`{name}`"),
            (name, bits) => format!("`{name}[{}:0]`", bits - 1),
        };
        list_ports(self.design, prefix)
            .filter(|&(_, other)| other == direction)
            .map(format_port)
            .collect::<Vec<_>>()
            .join(", ")
    }

    fn format_reset_value(&self, register: &Register) -> String {
        match register.get_kind(self.design) {
            RegisterKind::Constant(value)
            | RegisterKind::Setting { reset: value, .. }
            | RegisterKind::Shared { reset: value, .. } => {
                format!("{value:#x}")
            }
            _ => String::new(),
        }
    }

    /// Returns the minimum ridge and tolerance, rounded up to two digits.
    fn format_min_settings(&self) -> [String; 2] {
        let minimum = SolveSettings::get_minimum(self.design);
        [(minimum.ridge, widths::RIDGE_FRACTION), (minimum.tolerance, widths::TOLERANCE_FRACTION)]
            .map(|(word, fraction)| format!("{:.1e}", 1.05 * f64::from(word) / f64::from(1u32 << fraction)))
    }

    fn count_checkpoint_bytes(&self, has_sums: bool) -> usize {
        let words = self.spec.nodes * self.spec.outputs
            + usize::from(self.design.is_anomaly_detector())
            + if has_sums { self.design.count_sum_words() } else { 0 };
        4 * checkpoint::HEADER.len() + 8 * words + 4
    }

    fn estimate_resources(&self) -> Vec<(Device, Resources)> {
        let estimated = |device| (device, estimate::estimate_resources(self.design, device));
        Device::ALL.map(estimated).into()
    }
}
