//! The frames on the line. templates/board/protocol.md gives their format.

/// The most operation bytes in a request. Two such requests fit in the bridge's queue.
pub const MAX_REQUEST_PAYLOAD: usize = 240;
/// The most output bytes in a response.
pub const MAX_RESPONSE_PAYLOAD: usize = 128;
/// A frame holds a count of output bytes modulo this.
pub const OFFSET_MODULUS: u64 = 1024;

const HEADER_BYTES: usize = 4;
const CRC_BYTES: usize = 4;
const MAX_RESPONSE_BYTES: usize = HEADER_BYTES + MAX_RESPONSE_PAYLOAD + CRC_BYTES;
const UNCONNECTED_FLAG: u16 = 0x8000;

const SLIP_END: u8 = 0xc0;
const SLIP_ESC: u8 = 0xdb;
const SLIP_ESC_END: u8 = 0xdc;
const SLIP_ESC_ESC: u8 = 0xdd;

/// What a request asks for. Each value is the request's flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequestKind {
    /// Only a response.
    Poll = 0,
    /// Queues the payload.
    Data = 0x1000,
    /// Sends the unacknowledged output again.
    Rewind = 0x2000,
    /// Empties both streams.
    Reset = 0x4000,
    /// Empties both streams, and resets the core.
    ResetCore = 0xc000,
}

/// A frame from the host.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// Its function.
    pub kind: RequestKind,
    /// The value that responses echo.
    pub tag: u8,
    /// The sequence number of the payload.
    pub sequence: u8,
    /// The output bytes that the host has received.
    pub received_count: u64,
    /// Bytes of the operation stream.
    pub payload: &'a [u8],
}

impl Request<'_> {
    /// Returns its bytes on the line.
    pub fn encode(&self) -> Vec<u8> {
        let [low, high] = ((self.received_count % OFFSET_MODULUS) as u16 | self.kind as u16).to_le_bytes();
        let mut bytes = [&[self.tag, self.sequence, low, high], self.payload].concat();
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        [&[0], &cobs::encode_vec(&bytes)[..], &[0]].concat()
    }
}

/// A frame from the bridge.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Response {
    /// The tag of the last valid request.
    pub tag: u8,
    /// The sequence number that the bridge accepts next.
    pub next_sequence: u8,
    /// The position of the payload in the output, modulo [`OFFSET_MODULUS`].
    pub offset: u16,
    /// Whether the bridge has had a RESET since the board's reset.
    pub is_connected: bool,
    /// Bytes of the output stream.
    pub payload: Vec<u8>,
}

/// Finds the intact responses in the bytes from the line, in bounded memory.
#[derive(Debug, Default)]
pub struct ResponseParser {
    bytes: Vec<u8>,
    is_escaped: bool,
    is_malformed: bool,
}

impl ResponseParser {
    /// Takes one byte, and returns the response that it completes.
    pub fn push_byte(&mut self, byte: u8) -> Option<Response> {
        match (std::mem::take(&mut self.is_escaped), byte) {
            (is_escaped, SLIP_END) => {
                let Self { bytes, is_malformed, .. } = std::mem::take(self);
                return parse_response(&bytes).filter(|_| !is_malformed && !is_escaped);
            }
            _ if self.bytes.len() == MAX_RESPONSE_BYTES => self.is_malformed = true,
            (false, SLIP_ESC) => self.is_escaped = true,
            (false, _) => self.bytes.push(byte),
            (true, SLIP_ESC_END) => self.bytes.push(SLIP_END),
            (true, SLIP_ESC_ESC) => self.bytes.push(SLIP_ESC),
            (true, _) => self.is_malformed = true,
        }
        None
    }
}

fn parse_response(bytes: &[u8]) -> Option<Response> {
    let (contents, crc) = bytes.split_last_chunk::<CRC_BYTES>()?;
    let (&[tag, next_sequence, low, high], payload) = contents.split_first_chunk::<HEADER_BYTES>()?;
    let field = u16::from_le_bytes([low, high]);
    (crc32fast::hash(contents) == u32::from_le_bytes(*crc)).then(|| Response {
        tag,
        next_sequence,
        offset: field % OFFSET_MODULUS as u16,
        is_connected: field & UNCONNECTED_FLAG == 0,
        payload: payload.to_vec(),
    })
}
