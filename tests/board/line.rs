//! A faulty line: a pseudo-terminal whose bytes pass through a filter to a simulated board.

use std::io::{Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use serialport::{SerialPort, TTYPort};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    ToBoard,
    ToHost,
}

pub struct Line {
    /// The host's end.
    pub port: String,
    is_stopped: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Line {
    /// `filter` returns the bytes to pass on, or `None` to close the host's port.
    pub fn new(
        board_port: &str,
        mut filter: impl FnMut(Direction, &[u8]) -> Option<Vec<u8>> + Send + 'static,
    ) -> Self {
        // Unlike the original, a clone is not inherited by child processes, which would keep the line open.
        let (host, terminal) =
            TTYPort::pair().map(|(host, terminal)| (host.try_clone_native().unwrap(), terminal)).unwrap();
        let mut ends = [host, serialport::new(board_port, 3_000_000).open_native().unwrap()];
        let (port, is_stopped) = (terminal.name().unwrap(), Arc::new(AtomicBool::new(false)));
        let stop_flag = Arc::clone(&is_stopped);
        let thread = thread::spawn(move || {
            let (_terminal, mut buffer) = (terminal, [0; 4096]);
            while !stop_flag.load(Ordering::Relaxed) {
                for (source, direction) in [Direction::ToBoard, Direction::ToHost].into_iter().enumerate() {
                    ends[source].set_timeout(Duration::from_millis(1)).unwrap();
                    let count = ends[source].read(&mut buffer).unwrap_or(0);
                    let Some(bytes) = filter(direction, &buffer[..count]) else { return };
                    ends[1 - source].set_timeout(Duration::from_secs(10)).unwrap();
                    ends[1 - source].write_all(&bytes).unwrap();
                }
            }
        });
        Self { port, is_stopped, thread: Some(thread) }
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        self.is_stopped.store(true, Ordering::Relaxed);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
