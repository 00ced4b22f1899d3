//! The register file, which follows the register map.

use askama::Template;

use crate::design::Design;
use crate::design::registers::{self, Register, RegisterKind, Status};
use crate::design::widths::ITERATION_BITS;

#[derive(Template)]
#[template(path = "rtl/registers.v", escape = "none")]
pub(super) struct RegisterFile<'a> {
    design: &'a Design,
    name: &'a str,
    index_bits: u32,
    registers: Vec<Register>,
}

/// A Verilog expression for one register.
struct RegisterCase {
    name: String,
    expression: String,
}

/// A register that holds what is written to it.
struct Setting {
    name: String,
    signal: String,
    bits: u32,
    reset: String,
    is_locked: bool,
}

fn get_signal(register: Register) -> String {
    // `config` is a Verilog keyword.
    if register == Register::Config { "flags".to_owned() } else { register.entry().name.to_lowercase() }
}

impl<'a> RegisterFile<'a> {
    pub fn new(design: &'a Design) -> Self {
        Self {
            design,
            name: &design.spec().name,
            index_bits: registers::ADDRESS_BITS - 2,
            registers: Register::list_present(design),
        }
    }

    /// Returns the width of a register that holds a value.
    fn get_bits(&self, register: Register) -> u32 {
        match register.get_kind(self.design) {
            RegisterKind::Setting { bits, .. } | RegisterKind::Shared { bits, .. } => bits,
            _ => 32,
        }
    }

    fn list_settings(&self) -> Vec<Setting> {
        let to_setting = |&register: &Register| match register.get_kind(self.design) {
            RegisterKind::Setting { bits, reset, locked } => {
                let (name, signal) = (register.entry().name, get_signal(register));
                Some(Setting { name, signal, bits, reset: format!("{bits}'d{reset}"), is_locked: locked })
            }
            _ => None,
        };
        self.registers.iter().filter_map(to_setting).collect()
    }

    /// Returns the condition under which a write to each writable register is an error.
    fn list_write_errors(&self) -> Vec<RegisterCase> {
        self.list_cases(|register, kind| match kind {
            RegisterKind::Constant(_) | RegisterKind::ReadOnly => None,
            RegisterKind::Setting { locked: true, .. } => Some("busy".to_owned()),
            RegisterKind::ReadWrite if register != Register::Events => Some("is_draining".to_owned()),
            _ => Some("1'b0".to_owned()),
        })
    }

    /// Returns the statement that reads each register. The template assembles STATUS itself.
    fn list_read_values(&self) -> Vec<RegisterCase> {
        self.list_cases(|register, kind| {
            let (range, value) = match (register, kind) {
                (Register::Status, _) | (_, RegisterKind::Trigger) => return None,
                (_, RegisterKind::Constant(value)) => (String::new(), format!("32'h{value:08x}")),
                (_, RegisterKind::Setting { bits, .. } | RegisterKind::Shared { bits, .. }) => {
                    (format!("[{}:0]", bits - 1), get_signal(register))
                }
                (Register::Events, _) => ("[EVENT_COUNT-1:0]".to_owned(), get_signal(register)),
                (Register::Iterations, _) => (format!("[{}:0]", ITERATION_BITS - 1), get_signal(register)),
                (Register::Samples, _) => ("[SAMPLE_BITS-1:0]".to_owned(), get_signal(register)),
                (Register::Result, _) => (String::new(), "result_word".to_owned()),
                (Register::ResultChecksum, _) => (String::new(), "result".to_owned()),
                (Register::DataLow, _) => (String::new(), "offered_word[31:0]".to_owned()),
                (Register::DataHigh, _) => (String::new(), "offered_word[63:32]".to_owned()),
                _ => (String::new(), get_signal(register)),
            };
            Some(format!("read_data{range} = read_data{range} | {value}"))
        })
    }

    fn list_cases(
        &self,
        get_expression: impl Fn(Register, RegisterKind) -> Option<String>,
    ) -> Vec<RegisterCase> {
        let to_case = |&register: &Register| {
            let expression = get_expression(register, register.get_kind(self.design))?;
            Some(RegisterCase { name: register.entry().name, expression })
        };
        self.registers.iter().filter_map(to_case).collect()
    }
}
