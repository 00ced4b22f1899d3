//! Decompression of gzip files, and the limit on how far any compressed file may expand.

use std::io::{self, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;

use super::file::{DataFile, create_temp_file, make_temp_file_error};
use crate::Result;
use crate::support::error::TableError;

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
/// Compressed data may expand to this many bytes plus [`MAX_EXPANSION_RATIO`] times its size.
const EXPANSION_ALLOWANCE_BYTES: u64 = 64 << 20;
const MAX_EXPANSION_RATIO: u64 = 200;
/// The limit is checked after each block of output.
const BLOCK_BYTES: u64 = 1 << 20;

pub(super) fn open_decompressed(path: &Path) -> Result<DataFile> {
    let file = DataFile::open(path)?;
    if file.starts_with(GZIP_MAGIC)? { decompress_gzip(&file) } else { Ok(file) }
}

/// Decompresses into a temporary file, since a table is read several times.
fn decompress_gzip(file: &DataFile) -> Result<DataFile> {
    let mut decoder = MultiGzDecoder::new(file.read_from(0));
    let mut output = create_temp_file()?;
    let (mut block, mut expanded_bytes) = (Vec::new(), 0);
    loop {
        block.clear();
        let read_result = decoder.by_ref().take(BLOCK_BYTES).read_to_end(&mut block);
        read_result
            .map_err(|error| file.make_error(TableError::InvalidGzip { detail: error.to_string() }))?;
        if block.is_empty() {
            let mut decompressed = DataFile::from_file(&file.path, output)?;
            decompressed.stored_bytes = file.len();
            return Ok(decompressed);
        }
        expanded_bytes += io::copy(&mut block.as_slice(), &mut output).map_err(make_temp_file_error)?;
        check_expansion(file, decoder.get_ref().offset, expanded_bytes)?;
    }
}

pub(super) fn check_expansion(file: &DataFile, compressed_bytes: u64, expanded_bytes: u64) -> Result<()> {
    if expanded_bytes <= EXPANSION_ALLOWANCE_BYTES + MAX_EXPANSION_RATIO * compressed_bytes {
        return Ok(());
    }
    Err(file.make_error(TableError::ExpansionLimit {
        allowance_bytes: EXPANSION_ALLOWANCE_BYTES,
        max_ratio: MAX_EXPANSION_RATIO,
    }))
}
