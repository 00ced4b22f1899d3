//! The AXI4-Lite subordinate and the register file.

use super::{Inputs, Outputs};
use crate::design::registers::{Register, RegisterKind};
use crate::design::{Design, SolveSettings};

const SLVERR: u8 = 2;

#[derive(Clone, Debug)]
pub(super) struct Bus {
    kinds: Vec<RegisterKind>,
    present_mask: u32,
    /// The settings, the events and the data words, by register.
    values: Vec<u32>,
    /// The bus's own output ports. The others stay zero here.
    pub ports: Outputs,
    write: bool,
    write_index: u32,
    write_data: u32,
    read_index: u32,
    raised: u32,
    /// A command written in the last cycle.
    pub command: Option<u32>,
    /// A sample word written in the last cycle.
    pub sample_word: Option<u32>,
}

impl Bus {
    pub fn new(design: &Design) -> Self {
        let kinds: Vec<RegisterKind> =
            Register::ALL.iter().map(|register| register.get_kind(design)).collect();
        Self {
            values: Register::ALL.iter().map(|register| register.get_reset_value(design)).collect(),
            kinds,
            present_mask: Register::get_present_mask(design),
            ports: Outputs::default(),
            write: false,
            write_index: 0,
            write_data: 0,
            read_index: 0,
            raised: 0,
            command: None,
            sample_word: None,
        }
    }

    fn find_register(&self, index: u32) -> Option<Register> {
        Register::from_number(index).filter(|register| self.present_mask & register.mask() != 0)
    }

    pub fn get_value(&self, register: Register) -> u32 {
        self.values[register as usize]
    }

    pub fn get_settings(&self) -> SolveSettings {
        let [ridge, tolerance, iteration_limit] =
            [Register::Ridge, Register::Tolerance, Register::IterationLimit]
                .map(|register| self.get_value(register));
        SolveSettings { ridge, tolerance, iteration_limit }
    }

    /// Returns DATA_HIGH and DATA_LOW as one word.
    pub fn get_data(&self) -> i64 {
        i64::from(self.get_value(Register::DataHigh)) << 32 | i64::from(self.get_value(Register::DataLow))
    }

    /// Whether the result register is read in this cycle.
    pub fn reads_result(&self) -> bool {
        self.ports.s_axi_arready && self.read_index == Register::Result as u32
    }

    /// Returns this cycle's write to a register that the core holds and changes.
    pub fn get_shared_write(&self) -> Option<(Register, u32)> {
        let register = self.write.then(|| self.find_register(self.write_index))??;
        let RegisterKind::Shared { bits, .. } = self.kinds[register as usize] else { return None };
        Some((register, self.write_data % (1 << bits)))
    }

    /// Takes this cycle's read. It comes before the other units move, since it sees their present state.
    pub fn tick_read(&mut self, inputs: &Inputs, read_external: impl Fn(Register) -> Option<u32>) {
        let ports = self.ports;
        if ports.s_axi_arready {
            let value = self
                .find_register(self.read_index)
                .map(|register| read_external(register).unwrap_or_else(|| self.get_value(register)));
            (self.ports.s_axi_rdata, self.ports.s_axi_rresp) = value.map_or((0, SLVERR), |value| (value, 0));
        }
        self.ports.s_axi_arready = inputs.s_axi_arvalid && !ports.s_axi_arready && !ports.s_axi_rvalid;
        self.ports.s_axi_rvalid = ports.s_axi_arready || (ports.s_axi_rvalid && !inputs.s_axi_rready);
        self.read_index = u32::from(inputs.s_axi_araddr >> 2);
    }

    /// Takes this cycle's write, and the events that the other units raised in it.
    pub fn tick_write(&mut self, inputs: &Inputs, busy: bool, draining: bool, raised: u32) {
        let ports = self.ports;
        self.ports.irq = self.get_value(Register::Events) & self.get_value(Register::IrqEnable) != 0;
        (self.command, self.sample_word) = (None, None);
        if ports.s_axi_awready {
            let register = self.find_register(self.write_index).filter(|_| self.write);
            let taken = register.is_some_and(|register| self.write_register(register, busy, draining));
            self.ports.s_axi_bresp = if taken { 0 } else { SLVERR };
        }
        self.values[Register::Events as usize] |= std::mem::replace(&mut self.raised, raised);

        let take = inputs.s_axi_awvalid && inputs.s_axi_wvalid && !ports.s_axi_awready && !ports.s_axi_bvalid;
        (self.ports.s_axi_awready, self.ports.s_axi_wready) = (take, take);
        self.ports.s_axi_bvalid = ports.s_axi_awready || (ports.s_axi_bvalid && !inputs.s_axi_bready);
        self.write = take && inputs.s_axi_wstrb == 0xf;
        (self.write_index, self.write_data) = (u32::from(inputs.s_axi_awaddr >> 2), inputs.s_axi_wdata);
    }

    /// Returns whether the register takes the write.
    fn write_register(&mut self, register: Register, busy: bool, draining: bool) -> bool {
        let (value, data) = (&mut self.values[register as usize], self.write_data);
        match (register, self.kinds[register as usize]) {
            (Register::Command, _) => self.command = Some(data),
            (Register::Sample, _) => self.sample_word = Some(data),
            (Register::Events, _) => *value &= !data,
            (_, RegisterKind::ReadWrite) if !draining => *value = data,
            (_, RegisterKind::Setting { bits, locked, .. }) if !(locked && busy) => {
                *value = data & (u32::MAX >> (32 - bits))
            }
            (_, RegisterKind::Shared { .. }) => {}
            _ => return false,
        }
        true
    }
}
