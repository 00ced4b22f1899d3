//! Decodes a file to UTF-8 with uniform line endings.

use std::io::{self, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use memchr::memchr;

use super::file::{DataFile, Reader};
use crate::{Error, Result};

pub(super) const BUFFER_BYTES: usize = 1 << 15;
/// The detector is fast only on ASCII, so it gets this many buffers from the first other byte on.
const DETECTION_BUFFER_COUNT: usize = 2;
/// The detector takes its prior from a top-level domain, and this one selects Windows-1252.
const WESTERN_DOMAIN: &[u8] = b"uk";

pub(super) fn detect_encoding(file: &DataFile) -> Result<&'static Encoding> {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let (mut reader, mut buffer) = (file.read_from(0), vec![0; BUFFER_BYTES]);
    let mut buffer_count = 0;
    while buffer_count < DETECTION_BUFFER_COUNT {
        let byte_count = reader.read(&mut buffer).map_err(Error::map_read_error(&file.path))?;
        buffer_count += usize::from(detector.feed(&buffer[..byte_count], byte_count == 0));
        if byte_count == 0 {
            break;
        }
    }
    Ok(detector.guess(Some(WESTERN_DOMAIN), Utf8Detection::Allow))
}

/// UTF-8 in which every line, the last too, ends in one `\n`, since the CSV parser counts only those.
pub(super) struct TextReader<'a> {
    decoder: DecodeReaderBytes<Reader<'a>, Vec<u8>>,
    tabs_are_spaces: bool,
    last_byte: u8,
}

impl<'a> TextReader<'a> {
    pub fn new(file: &'a DataFile, tabs_are_spaces: bool) -> Self {
        // UTF-8 passes through undecoded, so that an invalid byte is an error and not U+FFFD.
        let decoder = DecodeReaderBytesBuilder::new()
            .encoding(Some(file.encoding).filter(|&encoding| encoding != UTF_8))
            .bom_override(true)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(file.read_from(0));
        Self { decoder, tabs_are_spaces, last_byte: b'\n' }
    }

    /// Returns the new length of `bytes`.
    fn normalize_white_space(&mut self, bytes: &mut [u8]) -> usize {
        if self.tabs_are_spaces {
            bytes.iter_mut().for_each(|byte| *byte = if *byte == b'\t' { b' ' } else { *byte });
        }
        let mut follows_return = std::mem::replace(&mut self.last_byte, bytes[bytes.len() - 1]) == b'\r';
        let (mut start, mut length) = (0, 0);
        loop {
            start += usize::from(follows_return && bytes.get(start) == Some(&b'\n'));
            let return_index = memchr(b'\r', &bytes[start..]).map(|index| start + index);
            let end = return_index.unwrap_or(bytes.len());
            if start > length {
                bytes.copy_within(start..end, length);
            }
            length += end - start;
            if return_index.is_none() {
                return length;
            }
            bytes[length] = b'\n';
            (start, length, follows_return) = (end + 1, length + 1, true);
        }
    }
}

impl Read for TextReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let mut byte_count = self.decoder.read(buffer)?;
            if byte_count == 0 {
                if buffer.is_empty() || matches!(self.last_byte, b'\n' | b'\r') {
                    return Ok(0);
                }
                (buffer[0], byte_count) = (b'\n', 1);
            }
            let length = self.normalize_white_space(&mut buffer[..byte_count]);
            if length > 0 {
                return Ok(length);
            }
        }
    }
}
