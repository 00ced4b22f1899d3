//! A serial port on which no call blocks for longer than one poll interval.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::time::Duration;

use serialport::{ClearBuffer, SerialPort};

use crate::Result;
use crate::support::error::SerialError;

const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// Where a board is connected.
#[derive(Clone, Debug)]
pub struct PortOptions {
    /// The serial port.
    pub path: String,
    /// The bits per second.
    pub baud_rate: u32,
    /// The longest time without progress.
    pub timeout: Duration,
}

pub(super) struct Port {
    pub options: PortOptions,
    /// The bytes that the operating system has yet to take.
    pub outgoing: VecDeque<u8>,
    port: Box<dyn SerialPort>,
}

fn open_port(options: &PortOptions) -> serialport::Result<Box<dyn SerialPort>> {
    let port = serialport::new(&options.path, options.baud_rate).timeout(POLL_INTERVAL).open_native()?;
    // The crate's timeout covers only the wait before a write. A blocking write could hang on a stopped device.
    #[cfg(unix)]
    {
        use std::os::fd::{AsRawFd, BorrowedFd};
        // SAFETY: `port` owns the descriptor, and outlives this borrow.
        let descriptor = unsafe { BorrowedFd::borrow_raw(port.as_raw_fd()) };
        rustix::io::ioctl_fionbio(descriptor, true).map_err(io::Error::from)?;
    }
    port.clear(ClearBuffer::Input)?;
    Ok(Box::new(port))
}

impl Port {
    pub fn open(options: &PortOptions) -> Result<Self> {
        let port =
            open_port(options).map_err(|source| SerialError::Open { port: options.path.clone(), source })?;
        Ok(Self { options: options.clone(), outgoing: VecDeque::new(), port })
    }

    /// Writes what the port takes of `outgoing`, and returns the bytes that arrive within the poll interval.
    pub fn exchange_bytes<'a>(&mut self, buffer: &'a mut [u8]) -> Result<&'a [u8]> {
        if !self.outgoing.is_empty() {
            let result = self.port.write(self.outgoing.make_contiguous());
            let count = self.check_transfer(result)?;
            self.outgoing.drain(..count);
        }
        let result = self.port.read(buffer);
        Ok(&buffer[..self.check_transfer(result)?])
    }

    /// Returns the byte count, which is 0 after a timeout.
    fn check_transfer(&self, result: io::Result<usize>) -> Result<usize> {
        let source = match result {
            Ok(0) => ErrorKind::UnexpectedEof.into(),
            Ok(count) => return Ok(count),
            Err(error) => error,
        };
        match source.kind() {
            ErrorKind::TimedOut | ErrorKind::WouldBlock | ErrorKind::Interrupted => Ok(0),
            _ => Err(SerialError::Disconnected { port: self.options.path.clone(), source }.into()),
        }
    }
}
