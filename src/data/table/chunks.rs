//! Divides delimited text into chunks of whole records, which can be parsed independently.

use std::io::{self, Read};

use memchr::{memchr_iter, memrchr};

use super::record_source::MAX_RECORD_READ_BYTES;
use super::text::{BUFFER_BYTES, TextReader};

pub(super) struct Chunk {
    pub text: Vec<u8>,
    /// The number of lines before the chunk.
    pub line_offset: u64,
    pub line_count: usize,
}

pub(super) struct Chunks<'a> {
    reader: TextReader<'a>,
    delimiter: u8,
    chunk_bytes: usize,
    /// The start of the next chunk.
    remainder: Vec<u8>,
    line_offset: u64,
}

impl<'a> Chunks<'a> {
    pub fn new(reader: TextReader<'a>, delimiter: u8, chunk_bytes: usize) -> Self {
        Self { reader, delimiter, chunk_bytes, remainder: Vec::new(), line_offset: 0 }
    }

    fn read_chunk(&mut self) -> io::Result<Option<Chunk>> {
        let mut text = std::mem::take(&mut self.remainder);
        let length = loop {
            text.reserve_exact(self.chunk_bytes);
            let byte_count = self.reader.by_ref().take(self.chunk_bytes as u64).read_to_end(&mut text)?;
            if let Some(length) = find_last_record_end(&text, self.delimiter) {
                break length;
            }
            // The parser reports the unclosed quote or the long line.
            if byte_count == 0 || text.len() > MAX_RECORD_READ_BYTES + 2 * BUFFER_BYTES {
                break text.len();
            }
        };
        self.remainder = text.split_off(length);
        let (line_offset, line_count) = (self.line_offset, memchr_iter(b'\n', &text).count());
        self.line_offset += line_count as u64;
        Ok((length > 0).then_some(Chunk { text, line_offset, line_count }))
    }
}

impl Iterator for Chunks<'_> {
    type Item = io::Result<Chunk>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read_chunk().transpose()
    }
}

/// The index after the last line break outside quotes. `text` starts with a record.
fn find_last_record_end(text: &[u8], delimiter: u8) -> Option<usize> {
    let find_line_end =
        |start: usize, end: usize| memrchr(b'\n', &text[start..end]).map(|index| start + index + 1);
    // `unquoted_start` is `None` within quotes.
    let (mut record_end, mut unquoted_start) = (None, Some(0));
    for index in memchr_iter(b'"', text) {
        match unquoted_start {
            None => unquoted_start = Some(index + 1),
            // A quote opens only at the start of a cell, or directly after a closing quote, which it escapes.
            Some(start) if index == start || [delimiter, b'\n'].contains(&text[index - 1]) => {
                record_end = find_line_end(start, index).or(record_end);
                unquoted_start = None;
            }
            Some(_) => {}
        }
    }
    unquoted_start.and_then(|start| find_line_end(start, text.len())).or(record_end)
}
