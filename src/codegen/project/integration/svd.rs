//! The register description as a CMSIS-SVD device.

use askama::Template;

use crate::codegen::project::defines::list_entries;
use crate::codegen::project::file::NOTICE;
use crate::design::Design;
use crate::design::registers::{
    self, Command, Config, Event, MapEntry, Outcome, Register, RegisterKind, Status,
};
use crate::design::widths::{STREAM_BITS, get_index_bits};

#[derive(Template)]
#[template(path = "integration/device.svd", escape = "html")]
struct Device<'a> {
    design: &'a Design,
    present_registers: Vec<Register>,
}

struct Field {
    /// Its number is the lowest bit.
    entry: MapEntry,
    bits: u32,
    /// The enumerated values.
    values: Vec<MapEntry>,
}

pub(super) fn render_device(design: &Design) -> String {
    format!("{}\n", Device { design, present_registers: Register::list_present(design) })
}

fn make_field(name: &str, low_bit: u32, bits: u32, description: &'static str) -> Field {
    Field {
        entry: MapEntry { name: name.to_owned(), number: low_bit, description },
        bits,
        values: Vec::new(),
    }
}

fn make_flags(entries: Vec<MapEntry>) -> Vec<Field> {
    entries.into_iter().map(|entry| Field { entry, bits: 1, values: Vec::new() }).collect()
}

impl Device<'_> {
    fn get_access(&self, register: &Register) -> &'static str {
        match register.get_kind(self.design).get_access() {
            "R" => "read-only",
            "W" => "write-only",
            _ => "read-write",
        }
    }

    /// `None` if the core's state determines the value.
    fn get_reset_value(&self, register: &Register) -> Option<u32> {
        match register.get_kind(self.design) {
            RegisterKind::Constant(reset)
            | RegisterKind::Setting { reset, .. }
            | RegisterKind::Shared { reset, .. } => Some(reset),
            RegisterKind::Trigger | RegisterKind::ReadWrite => Some(0),
            RegisterKind::ReadOnly => None,
        }
    }

    fn list_fields(&self, register: &Register) -> Vec<Field> {
        let design = self.design;
        match register {
            Register::Events | Register::IrqEnable => make_flags(list_entries!(Event, design)),
            Register::Config => make_flags(list_entries!(Config, design)),
            Register::Status => {
                let bits = get_index_bits(Outcome::ALL.len());
                let outcome =
                    make_field("OUTCOME", registers::OUTCOME_SHIFT, bits, "How the last solve ended.");
                let outcome = Field { values: list_entries!(Outcome, design), ..outcome };
                make_flags(list_entries!(Status, design)).into_iter().chain([outcome]).collect()
            }
            Register::Command => {
                let code = make_field("CODE", 0, registers::ARGUMENT_SHIFT, "The command.");
                let argument_bits = registers::MAX_FORGET_SHIFT.ilog2() + 1;
                vec![
                    Field { values: list_entries!(Command, design), ..code },
                    make_field(
                        "ARGUMENT",
                        registers::ARGUMENT_SHIFT,
                        argument_bits,
                        "The command's argument.",
                    ),
                ]
            }
            Register::Sample => vec![
                make_field("WORD", 0, STREAM_BITS, "One word of a sample."),
                make_field("LAST", registers::SAMPLE_LAST_BIT, 1, "Marks the last word of a packet."),
            ],
            _ => {
                let bits = match register.get_kind(design) {
                    RegisterKind::Setting { bits, .. } | RegisterKind::Shared { bits, .. } => bits,
                    _ => u32::BITS,
                };
                vec![make_field("VALUE", 0, bits, register.entry().description)]
            }
        }
    }
}
