//! A host on the model's buses. It does what firmware and a DMA engine would, and records every cycle.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{ClockedCore, Inputs, Outputs};
use crate::design::Design;
use crate::design::registers::{ARGUMENT_SHIFT, Command, Event, Register, Status};

/// Receives the ports in every cycle.
pub trait Recorder {
    /// Records one cycle, before its closing edge.
    fn record(&mut self, inputs: &Inputs, outputs: &Outputs);
}

impl Recorder for () {
    fn record(&mut self, _: &Inputs, _: &Outputs) {}
}

/// The probability that the host stalls a channel in a cycle.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stalls {
    /// Of the sample stream.
    pub samples: f64,
    /// Of the result stream.
    pub results: f64,
    /// Of each channel of the register bus.
    pub registers: f64,
}

/// Drives a [`ClockedCore`].
pub struct Host<R> {
    core: ClockedCore,
    /// The recorder of the ports.
    pub recorder: R,
    /// The current stall probabilities.
    pub stalls: Stalls,
    /// The random generator of the stalls.
    pub random: ChaCha8Rng,
    /// The words of the result stream so far, each with its TLAST.
    pub results: Vec<(u32, bool)>,
    /// The cycles so far.
    pub cycles: u64,
    inputs: Inputs,
    /// Words that the sample stream has yet to deliver.
    pending_words: std::collections::VecDeque<(u16, bool)>,
}

impl<R: Recorder> Host<R> {
    /// Returns a host that has just reset its core.
    pub fn new(design: &Design, recorder: R, seed: u64) -> Self {
        let mut host = Self {
            core: ClockedCore::new(design),
            recorder,
            stalls: Stalls::default(),
            random: ChaCha8Rng::seed_from_u64(seed),
            results: Vec::new(),
            cycles: 0,
            inputs: Inputs::default(),
            pending_words: Default::default(),
        };
        host.apply_reset();
        host
    }

    /// Returns the core's design.
    pub fn design(&self) -> &Design {
        self.core.design()
    }

    /// Returns the core.
    pub fn core(&self) -> &ClockedCore {
        &self.core
    }

    /// Returns the core's outputs in this cycle.
    pub fn outputs(&self) -> Outputs {
        self.core.outputs()
    }

    /// Holds the reset for one cycle, and discards the queued words.
    pub fn apply_reset(&mut self) {
        self.pending_words.clear();
        self.inputs = Inputs::default();
        self.tick();
        self.inputs.aresetn = true;
    }

    fn sample_no_stall(&mut self, stall_probability: f64) -> bool {
        stall_probability == 0.0 || !self.random.random_bool(stall_probability)
    }

    /// Runs one cycle of both streams. Returns the core's outputs in it.
    pub fn tick(&mut self) -> Outputs {
        let outputs = self.core.outputs();
        if !self.inputs.s_axis_tvalid
            && !self.pending_words.is_empty()
            && self.sample_no_stall(self.stalls.samples)
        {
            (self.inputs.s_axis_tdata, self.inputs.s_axis_tlast) = self.pending_words[0];
            self.inputs.s_axis_tvalid = true;
        }
        // While no result is valid, TREADY changes only every 64 cycles, which keeps recordings short.
        if outputs.m_axis_tvalid || self.stalls.results == 0.0 || self.cycles.is_multiple_of(64) {
            self.inputs.m_axis_tready = self.inputs.aresetn && self.sample_no_stall(self.stalls.results);
        }
        self.recorder.record(&self.inputs, &outputs);
        self.core.tick(&self.inputs);
        self.cycles += 1;
        if self.inputs.s_axis_tvalid && outputs.s_axis_tready {
            self.pending_words.pop_front();
            self.inputs.s_axis_tvalid = false;
        }
        if self.inputs.m_axis_tready && outputs.m_axis_tvalid {
            self.results.push((outputs.m_axis_tdata, outputs.m_axis_tlast));
        }
        outputs
    }

    /// Runs `cycles` cycles.
    pub fn wait_cycles(&mut self, cycles: u64) {
        for _ in 0..cycles {
            self.tick();
        }
    }

    /// Runs until `condition` holds, or for `timeout` cycles. Returns whether it holds.
    pub fn wait_until(&mut self, timeout: u64, condition: impl Fn(&Self) -> bool) -> bool {
        for _ in 0..timeout {
            if condition(self) {
                return true;
            }
            self.tick();
        }
        condition(self)
    }

    /// Queues one packet for the sample stream, which sends it while the host does other things.
    pub fn queue_packet(&mut self, words: &[i16], last: bool) {
        self.pending_words.extend(
            words.iter().enumerate().map(|(index, &word)| (word as u16, last && index + 1 == words.len())),
        );
    }

    /// Returns whether the core has accepted every queued word.
    pub fn is_queue_empty(&self) -> bool {
        self.pending_words.is_empty()
    }

    /// Sends one packet, and returns in the cycle after its last word is taken.
    pub fn send_word(&mut self, words: &[i16]) {
        self.queue_packet(words, true);
        self.wait_until(u64::MAX, Self::is_queue_empty);
    }

    /// Writes to a byte address. Returns whether the response is OKAY.
    pub fn write_address(&mut self, address: u8, value: u32, strobes: u8) -> bool {
        (self.inputs.s_axi_awaddr, self.inputs.s_axi_wdata, self.inputs.s_axi_wstrb) =
            (address, value, strobes);
        let (mut address_sent, mut data_sent) = (false, false);
        loop {
            let stall_probability = self.stalls.registers;
            self.inputs.s_axi_awvalid =
                !address_sent && (self.inputs.s_axi_awvalid || self.sample_no_stall(stall_probability));
            self.inputs.s_axi_wvalid =
                !data_sent && (self.inputs.s_axi_wvalid || self.sample_no_stall(stall_probability));
            self.inputs.s_axi_bready = self.sample_no_stall(stall_probability);
            let outputs = self.tick();
            address_sent |= self.inputs.s_axi_awvalid && outputs.s_axi_awready;
            data_sent |= self.inputs.s_axi_wvalid && outputs.s_axi_wready;
            if self.inputs.s_axi_bready && outputs.s_axi_bvalid {
                return outputs.s_axi_bresp == 0;
            }
        }
    }

    /// Reads a byte address. Returns `None` unless the response is OKAY.
    pub fn read_address(&mut self, address: u8) -> Option<u32> {
        self.inputs.s_axi_araddr = address;
        let mut address_sent = false;
        loop {
            let stall_probability = self.stalls.registers;
            self.inputs.s_axi_arvalid =
                !address_sent && (self.inputs.s_axi_arvalid || self.sample_no_stall(stall_probability));
            self.inputs.s_axi_rready = self.sample_no_stall(stall_probability);
            let outputs = self.tick();
            address_sent |= self.inputs.s_axi_arvalid && outputs.s_axi_arready;
            if self.inputs.s_axi_rready && outputs.s_axi_rvalid {
                return (outputs.s_axi_rresp == 0).then_some(outputs.s_axi_rdata);
            }
        }
    }

    /// Writes a register. Returns whether the core took the write.
    pub fn write_register(&mut self, register: Register, value: u32) -> bool {
        self.write_address(register.get_address() as u8, value, 0xf)
    }

    /// Reads a register.
    pub fn read_register(&mut self, register: Register) -> u32 {
        self.read_address(register.get_address() as u8).expect("every register can be read")
    }

    /// Reads one flag of the status register.
    pub fn read_status_flag(&mut self, flag: Status) -> bool {
        self.read_register(Register::Status) & flag.mask() != 0
    }

    /// Writes a command, and does not wait for it.
    pub fn write_command(&mut self, command: Command, argument: u32) {
        self.write_register(Register::Command, command as u32 | argument << ARGUMENT_SHIFT);
    }

    /// Polls until the core is not busy.
    pub fn wait_idle(&mut self) {
        while self.read_status_flag(Status::Busy) {
            // The interrupt, if it is enabled, saves most of the polling.
            let raised = self.outputs().irq;
            self.wait_until(200, |host| host.outputs().irq && !raised);
        }
    }

    /// Waits for the command in progress. Returns the events since they were last cleared, and clears them.
    pub fn finish_command(&mut self) -> u32 {
        self.wait_idle();
        let events = self.read_register(Register::Events);
        self.write_register(Register::Events, events);
        events
    }

    /// Runs a command that needs nothing more from the host. Returns the events as [`Host::finish_command`] does.
    pub fn run_command(&mut self, command: Command, argument: u32) -> u32 {
        self.write_command(command, argument);
        self.finish_command()
    }

    /// Raises the interrupt when a command ends, so that its exact cycle is visible at a port.
    pub fn enable_done_interrupt(&mut self) {
        self.write_register(Register::IrqEnable, Event::Done.mask());
    }

    /// Writes the two data registers.
    pub fn write_data_registers(&mut self, word: u64) {
        self.write_register(Register::DataLow, word as u32);
        self.write_register(Register::DataHigh, (word >> 32) as u32);
    }

    /// Starts a transfer, with the design's key and a number of samples to merge.
    pub fn begin_transfer(&mut self, command: Command, samples: u32) {
        self.write_data_registers(u64::from(samples) << 32 | u64::from(self.design().compute_hash()));
        self.write_command(command, 0);
    }

    /// Reads the next word of a transfer, and writes `word_to_write`. Returns `None` once the transfer has ended.
    pub fn exchange_word(&mut self, word_to_write: Option<i64>) -> Option<i64> {
        loop {
            let status = self.read_register(Register::Status);
            if status & Status::Busy.mask() == 0 {
                return None;
            } else if status & Status::WordReady.mask() != 0 {
                break;
            }
        }
        let word_read = u64::from(self.read_register(Register::DataLow))
            | u64::from(self.read_register(Register::DataHigh)) << 32;
        if let Some(word) = word_to_write {
            self.write_data_registers(word as u64);
        }
        self.write_command(Command::Next, 0);
        Some(word_read as i64)
    }

    /// Runs a whole transfer, which writes `words` if there are any. Returns the words read.
    pub fn run_transfer(&mut self, command: Command, samples: u32, words: &[i64]) -> Vec<i64> {
        self.begin_transfer(command, samples);
        let mut words_to_write = words.iter().copied();
        std::iter::from_fn(|| self.exchange_word(words_to_write.next())).collect()
    }
}
