//! The operations of a board's serial bridge: the core's registers and streams.

use std::time::Duration;

use super::frame::RequestKind;
use super::link::{Link, LinkCounts};
use super::port::PortOptions;
use crate::Result;
use crate::design::registers::{Register, Status};

const READ: u8 = 0x00;
const WRITE: u8 = 0x20;
const WAIT: u8 = 0x40;
const RECEIVE: u8 = 0x60;
const SEND: u8 = 0x80;
const SEND_LAST: u8 = 0xa0;
/// The bit of WAIT that holds the expected value.
const WAIT_VALUE_BIT: u32 = 3;
/// The most words in one SEND.
const MAX_SEND_WORDS: usize = 32;

/// A connection to a board. Operations are queued, and each runs exactly once and in order. Only
/// [`Bridge::take_words`] and [`Bridge::read_register`] wait for the board to run them.
pub struct Bridge(Link);

impl Bridge {
    /// Connects, and cancels the operations of any earlier connection. The core keeps its state.
    pub fn open(options: &PortOptions) -> Result<Self> {
        Link::open(options).map(Self)
    }

    /// Returns the traffic so far.
    pub fn get_counts(&self) -> LinkCounts {
        self.0.counts
    }

    pub(super) fn get_timeout(&self) -> Duration {
        self.0.get_timeout()
    }

    /// Resets the core, and cancels the queued operations.
    pub fn reset_core(&mut self) -> Result<()> {
        self.0.restart_streams(RequestKind::ResetCore)
    }

    /// Queues a register write.
    pub fn queue_write(&mut self, register: Register, value: u32) -> Result<()> {
        self.0.write_operation(&[&[WRITE | register as u8], &value.to_le_bytes()[..]].concat(), 0)
    }

    /// Queues a register read, which gives one word.
    pub fn queue_read(&mut self, register: Register) -> Result<()> {
        self.0.write_operation(&[READ | register as u8], 4)
    }

    /// Queues a wait until a status flag has the value `expected`.
    pub fn queue_wait(&mut self, flag: Status, expected: bool) -> Result<()> {
        self.0.write_operation(&[WAIT | u8::from(expected) << WAIT_VALUE_BIT | flag as u8], 0)
    }

    /// Queues one packet for the sample stream.
    pub fn queue_packet(&mut self, words: &[i16]) -> Result<()> {
        let mut runs = words.chunks(MAX_SEND_WORDS).peekable();
        while let Some(run) = runs.next() {
            let opcode = if runs.peek().is_some() { SEND } else { SEND_LAST };
            let operands = run.iter().flat_map(|word| word.to_le_bytes());
            let bytes: Vec<u8> = [opcode | (run.len() - 1) as u8].into_iter().chain(operands).collect();
            self.0.write_operation(&bytes, 0)?;
        }
        Ok(())
    }

    /// Queues the reception of one result packet, which gives `word_count` words.
    pub fn queue_receive(&mut self, word_count: usize) -> Result<()> {
        self.0.write_operation(&[RECEIVE], 4 * word_count)
    }

    /// Returns the next `count` words that the queued operations give.
    pub fn take_words(&mut self, count: usize) -> Result<Vec<u32>> {
        Ok(self.0.read_output(4 * count)?.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
    }

    /// Reads a register after all queued operations, whose words must have been taken.
    pub fn read_register(&mut self, register: Register) -> Result<u32> {
        self.queue_read(register)?;
        Ok(self.take_words(1)?[0])
    }
}
