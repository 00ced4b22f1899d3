//! Reliable byte streams to and from the bridge, by go-back-N.
//!
//! The line keeps the order of frames, so a response that echoes a request's tag shows what became of that request
//! and of all before it. Only that starts a retransmission: a slow board never gets a duplicate.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::frame::{MAX_REQUEST_PAYLOAD, OFFSET_MODULUS, Request, RequestKind, Response, ResponseParser};
use super::port::{Port, PortOptions};
use crate::Result;
use crate::support::error::SerialError;

/// 8 kB is 27 ms at 3 Mbaud, which covers the 16 ms for which a USB adapter may hold a response.
const MAX_WINDOW: usize = 32;
/// The requests that the bridge's queue holds while its operations are blocked.
const QUEUE_FRAMES: usize = 2;
/// The output bytes that the bridge holds until they are acknowledged.
const OUTPUT_CAPACITY: u64 = 512;
/// The silence after which the host polls. It doubles with each poll until a frame proves lost, so a slow board gets few.
const MIN_POLL_DELAY: Duration = Duration::from_millis(25);
const MAX_POLL_DELAY: Duration = Duration::from_millis(200);

/// The traffic on a line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct LinkCounts {
    /// Bytes to the board, framing included.
    pub sent_bytes: u64,
    /// Bytes from the board, framing included.
    pub received_bytes: u64,
    /// The times that either direction had to resume at a lost frame.
    pub retries: u64,
}

/// The payload of a request that the bridge has not acknowledged.
#[derive(Default)]
struct Segment {
    payload: Vec<u8>,
    /// The tag of its latest transmission.
    tag: u64,
    /// The output count once its operations have run.
    output_end: u64,
}

/// The state of both streams since a RESET.
#[derive(Default)]
struct Streams {
    /// The segment that is being filled.
    open_segment: Segment,
    segments: VecDeque<Segment>,
    /// The sequence number of the first of `segments`.
    first_sequence: u8,
    /// How many of `segments` are in flight.
    sent_count: usize,
    /// The `output_end` of each acknowledged segment whose output is not complete.
    queued_output_ends: VecDeque<u64>,
    output: VecDeque<u8>,
    expected_count: u64,
    received_count: u64,
    /// The `received_count` in the latest request.
    reported_count: u64,
    /// The tag of a REWIND that no response has echoed.
    rewind_tag: Option<u64>,
}

pub(super) struct Link {
    pub counts: LinkCounts,
    port: Port,
    parser: ResponseParser,
    streams: Streams,
    /// The tag of the latest request. A frame holds its low byte.
    tag: u64,
    window: usize,
    has_responded: bool,
    progress_time: Instant,
    activity_time: Instant,
    poll_delay: Duration,
}

impl Link {
    /// Opens the port, and starts both streams. The core keeps its state.
    pub fn open(options: &PortOptions) -> Result<Self> {
        let mut link = Self {
            counts: LinkCounts::default(),
            port: Port::open(options)?,
            parser: ResponseParser::default(),
            streams: Streams::default(),
            tag: 0,
            window: MAX_WINDOW,
            has_responded: false,
            progress_time: Instant::now(),
            activity_time: Instant::now(),
            poll_delay: MIN_POLL_DELAY,
        };
        link.restart_streams(RequestKind::Reset).map(|()| link)
    }

    pub fn get_timeout(&self) -> Duration {
        self.port.options.timeout
    }

    /// Discards both streams, with a request of either kind of reset.
    pub fn restart_streams(&mut self, kind: RequestKind) -> Result<()> {
        self.streams = Streams::default();
        self.record_progress();
        let first_tag = self.send_request(kind, 0, &[]);
        loop {
            let responses = self.receive_responses()?;
            if responses.iter().any(|response| {
                let is_empty = (response.next_sequence, response.offset, response.payload.len()) == (0, 0, 0);
                is_empty && response.is_connected && self.expand_tag(response.tag) >= first_tag
            }) {
                return Ok(());
            }
            if self.is_poll_due() {
                self.send_request(kind, 0, &[]);
            }
        }
    }

    /// Queues an operation that gives `output_count` bytes. Waits while a window of requests is queued.
    pub fn write_operation(&mut self, bytes: &[u8], output_count: usize) -> Result<()> {
        for &byte in bytes {
            if self.streams.open_segment.payload.len() == MAX_REQUEST_PAYLOAD {
                self.close_segment();
                self.run_until(|streams| streams.segments.len() < MAX_WINDOW)?;
            }
            self.streams.open_segment.payload.push(byte);
        }
        self.streams.expected_count += output_count as u64;
        Ok(())
    }

    /// Returns the next `count` bytes of the output.
    pub fn read_output(&mut self, count: usize) -> Result<Vec<u8>> {
        if self.streams.output.len() < count {
            self.close_segment();
            self.run_until(|streams| streams.output.len() >= count)?;
        }
        Ok(self.streams.output.drain(..count).collect())
    }

    fn close_segment(&mut self) {
        let streams = &mut self.streams;
        if !streams.open_segment.payload.is_empty() {
            let segment = std::mem::take(&mut streams.open_segment);
            streams.segments.push_back(Segment { output_end: streams.expected_count, ..segment });
        }
    }

    fn run_until(&mut self, is_done: impl Fn(&Streams) -> bool) -> Result<()> {
        self.record_progress();
        while !is_done(&self.streams) {
            self.send_segments();
            for response in self.receive_responses()? {
                self.apply_response(response)?;
            }
            if self.is_poll_due() {
                self.send_request(RequestKind::Poll, 0, &[]);
            }
        }
        Ok(())
    }

    /// Sends the segments that the window and the bridge's two queues have room for.
    fn send_segments(&mut self) {
        let Streams { expected_count, received_count, reported_count, .. } = self.streams;
        if reported_count < received_count && expected_count > reported_count + OUTPUT_CAPACITY {
            self.send_request(RequestKind::Poll, 0, &[]);
        }
        while self.streams.sent_count < self.window.min(self.streams.segments.len()) {
            let Streams { segments, sent_count, queued_output_ends, first_sequence, .. } = &self.streams;
            let in_flight_ends = segments.range(..*sent_count).map(|segment| &segment.output_end);
            let output_ends = queued_output_ends.iter().chain(in_flight_ends);
            if output_ends.filter(|&&end| end > received_count + OUTPUT_CAPACITY).count() >= QUEUE_FRAMES {
                break;
            }
            let (index, payload) = (*sent_count, segments[*sent_count].payload.clone());
            let sequence = first_sequence.wrapping_add(index as u8);
            self.streams.segments[index].tag = self.send_request(RequestKind::Data, sequence, &payload);
            self.streams.sent_count += 1;
        }
    }

    /// Returns the request's tag.
    fn send_request(&mut self, kind: RequestKind, sequence: u8, payload: &[u8]) -> u64 {
        self.tag += 1;
        let received_count = self.streams.received_count;
        let bytes = Request { kind, tag: self.tag as u8, sequence, received_count, payload }.encode();
        self.streams.reported_count = received_count;
        self.counts.sent_bytes += bytes.len() as u64;
        self.port.outgoing.extend(bytes);
        self.activity_time = Instant::now();
        self.tag
    }

    fn receive_responses(&mut self) -> Result<Vec<Response>> {
        let PortOptions { path, baud_rate, timeout } = &self.port.options;
        if self.progress_time.elapsed() > *timeout {
            let (port, baud_rate, timeout) = (path.clone(), *baud_rate, *timeout);
            return Err(match self.has_responded {
                true => SerialError::NoProgress { port, timeout },
                false => SerialError::NoResponse { port, timeout, baud_rate },
            }
            .into());
        }
        let mut buffer = [0; 4096];
        let bytes = self.port.exchange_bytes(&mut buffer)?;
        self.counts.received_bytes += bytes.len() as u64;
        let responses: Vec<_> = bytes.iter().filter_map(|&byte| self.parser.push_byte(byte)).collect();
        if !responses.is_empty() {
            (self.has_responded, self.activity_time) = (true, Instant::now());
        }
        Ok(responses)
    }

    fn apply_response(&mut self, response: Response) -> Result<()> {
        if !response.is_connected {
            return Err(SerialError::BoardReset { port: self.port.options.path.clone() }.into());
        }
        let tag = self.expand_tag(response.tag);
        self.acknowledge_segments(response.next_sequence, tag);

        let streams = &mut self.streams;
        streams.rewind_tag.take_if(|rewind_tag| tag >= *rewind_tag);
        let known_count = streams.received_count.wrapping_sub(response.offset.into()) % OFFSET_MODULUS;
        match response.payload.get(known_count as usize..) {
            Some([]) => {}
            Some(new_bytes) => {
                streams.output.extend(new_bytes);
                streams.received_count += new_bytes.len() as u64;
                streams.queued_output_ends.retain(|&end| end > streams.received_count);
                self.record_progress();
            }
            None if streams.rewind_tag.is_some() => {}
            None => {
                self.streams.rewind_tag = Some(self.send_request(RequestKind::Rewind, 0, &[]));
                self.record_retry();
            }
        }
        Ok(())
    }

    /// Drops the segments before `next_sequence`, and goes back to the next one if the request `tag` came after it.
    fn acknowledge_segments(&mut self, next_sequence: u8, tag: u64) {
        let streams = &mut self.streams;
        let count = usize::from(next_sequence.wrapping_sub(streams.first_sequence));
        if (1..=streams.segments.len()).contains(&count) {
            let output_ends = streams.segments.drain(..count).map(|segment| segment.output_end);
            streams.queued_output_ends.extend(output_ends.filter(|&end| end > streams.received_count));
            (streams.first_sequence, streams.sent_count) =
                (next_sequence, streams.sent_count.saturating_sub(count));
            self.window = (self.window + count).min(MAX_WINDOW);
            self.record_progress();
        }
        if self.streams.sent_count > 0 && tag >= self.streams.segments[0].tag {
            (self.streams.sent_count, self.window) = (0, QUEUE_FRAMES);
            self.record_retry();
        }
    }

    /// Returns the latest tag that has this low byte, or 0 if there is none.
    fn expand_tag(&self, low_byte: u8) -> u64 {
        self.tag.saturating_sub((self.tag as u8).wrapping_sub(low_byte).into())
    }

    fn record_progress(&mut self) {
        (self.progress_time, self.has_responded) = (Instant::now(), false);
    }

    fn record_retry(&mut self) {
        self.counts.retries += 1;
        self.poll_delay = MIN_POLL_DELAY;
    }

    fn is_poll_due(&mut self) -> bool {
        let is_due = self.port.outgoing.is_empty() && self.activity_time.elapsed() >= self.poll_delay;
        if is_due {
            self.poll_delay = (2 * self.poll_delay).min(MAX_POLL_DELAY);
        }
        is_due
    }
}
