//! The input of the CSV parser, which tracks what the parser does not report.

use std::collections::VecDeque;
use std::io::{self, Read};

use super::text::BUFFER_BYTES;
use crate::data::MAX_LINE_BYTES;

/// The parser reads ahead, so one record may cause reads of this many bytes.
pub(super) const MAX_RECORD_READ_BYTES: usize = MAX_LINE_BYTES + 2 * BUFFER_BYTES;

pub(super) struct RecordSource<'a> {
    text: Box<dyn Read + 'a>,
    /// The number of bytes returned so far.
    offset: u64,
    /// Whether the current line holds only white space so far.
    is_line_blank: bool,
    /// Where `#` starts a line. The CSV parser does not report whether a cell was quoted.
    hash_offsets: VecDeque<u64>,
    /// How many more bytes the current record may read.
    pub remaining_bytes: usize,
    pub has_ended: bool,
}

impl<'a> RecordSource<'a> {
    pub fn new(text: impl Read + 'a) -> Self {
        Self {
            text: Box::new(text),
            offset: 0,
            is_line_blank: true,
            hash_offsets: VecDeque::new(),
            remaining_bytes: 0,
            has_ended: false,
        }
    }

    /// Whether `#` starts a line between the previous call's `end_offset` and this one's.
    pub fn take_hash_lines(&mut self, end_offset: u64) -> bool {
        let mut is_found = false;
        while self.hash_offsets.pop_front_if(|offset| *offset < end_offset).is_some() {
            is_found = true;
        }
        is_found
    }

    fn record_hash_lines(&mut self, bytes: &[u8]) {
        let was_line_blank = self.is_line_blank;
        let is_line_blank = |before: &[u8]| {
            before.iter().rfind(|byte| !b" \t".contains(byte)).map_or(was_line_blank, |&byte| byte == b'\n')
        };
        if bytes.contains(&b'#') {
            let indices =
                (0..bytes.len()).filter(|&index| bytes[index] == b'#' && is_line_blank(&bytes[..index]));
            self.hash_offsets.extend(indices.map(|index| self.offset + index as u64));
        }
        self.is_line_blank = is_line_blank(bytes);
        self.offset += bytes.len() as u64;
    }
}

impl Read for RecordSource<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let byte_count = if self.remaining_bytes > 0 { self.text.read(buffer)? } else { 0 };
        self.remaining_bytes = self.remaining_bytes.saturating_sub(byte_count);
        self.has_ended |= byte_count == 0;
        self.record_hash_lines(&buffer[..byte_count]);
        Ok(byte_count)
    }
}
