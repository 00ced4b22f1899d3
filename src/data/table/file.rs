//! A file that can be read many times, by several readers at once.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use encoding_rs::{Encoding, UTF_8};

use crate::support::error::{ColumnLabel, FileError, Location, RowLabel, TableError};
use crate::{Error, Result};

pub(super) struct DataFile {
    pub path: PathBuf,
    file: Mutex<File>,
    /// Applies unless the file has a byte-order mark.
    pub encoding: &'static Encoding,
    /// The size of the user's file, of which this may be a decompressed copy.
    pub stored_bytes: u64,
    size_and_time: (u64, Option<SystemTime>),
}

fn read_size_and_time(file: &File) -> io::Result<(u64, Option<SystemTime>)> {
    file.metadata().map(|metadata| (metadata.len(), metadata.modified().ok()))
}

pub(super) fn create_temp_file() -> Result<File> {
    tempfile::tempfile().map_err(make_temp_file_error)
}

pub(super) fn make_temp_file_error(error: impl Into<io::Error>) -> Error {
    Error::map_write_error(&std::env::temp_dir())(error.into())
}

impl DataFile {
    /// A pipe is first copied to a temporary file.
    pub fn open(path: &Path) -> Result<Self> {
        let open = || -> io::Result<File> {
            let mut file = File::open(path)?;
            if !file.metadata()?.is_file() {
                if file.stream_position().is_ok() {
                    return Err(io::Error::other("it is neither a file nor a pipe"));
                }
                let mut copy = tempfile::tempfile()?;
                io::copy(&mut file, &mut copy)?;
                file = copy;
            }
            Ok(file)
        };
        Self::from_file(path, open().map_err(Error::map_read_error(path))?)
    }

    /// The contents of `file`, which errors attribute to `path`.
    pub fn from_file(path: &Path, file: File) -> Result<Self> {
        let size_and_time = read_size_and_time(&file).map_err(Error::map_read_error(path))?;
        Ok(Self {
            path: path.to_owned(),
            file: Mutex::new(file),
            encoding: UTF_8,
            stored_bytes: size_and_time.0,
            size_and_time,
        })
    }

    /// A seekable handle. It shares its position with every other one.
    pub fn clone_handle(&self) -> Result<File> {
        let mut handle = self.lock().try_clone().map_err(Error::map_read_error(&self.path))?;
        handle.rewind().map_err(Error::map_read_error(&self.path))?;
        Ok(handle)
    }

    pub fn len(&self) -> u64 {
        self.size_and_time.0
    }

    pub fn read_from(&self, offset: u64) -> Reader<'_> {
        Reader { file: self, offset }
    }

    /// Up to `count` bytes from the start.
    pub fn read_prefix(&self, count: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.read_from(0).take(count).read_to_end(&mut bytes).map_err(Error::map_read_error(&self.path))?;
        Ok(bytes)
    }

    pub fn starts_with(&self, magic: &[u8]) -> Result<bool> {
        Ok(self.read_prefix(magic.len() as u64)? == magic)
    }

    pub fn check_unchanged(&self) -> Result<()> {
        if read_size_and_time(&self.lock()).map_err(Error::map_read_error(&self.path))? != self.size_and_time
        {
            return Err(self.make_error(TableError::FileChanged));
        }
        Ok(())
    }

    pub fn locate(&self, row: Option<RowLabel>, column: Option<ColumnLabel>) -> Location {
        Location { path: self.path.clone(), row, column }
    }

    pub fn make_error(&self, kind: TableError) -> Error {
        FileError::new(self.locate(None, None), kind).into()
    }

    pub fn make_line_error(&self, line: u64, kind: TableError) -> Error {
        FileError::new(self.locate(Some(RowLabel::Line(line)), None), kind).into()
    }

    pub fn make_field_error(&self, line: u64, field: usize, kind: TableError) -> Error {
        let column = ColumnLabel { number: field + 1, name: None };
        FileError::new(self.locate(Some(RowLabel::Line(line)), Some(column)), kind).into()
    }

    fn lock(&self) -> MutexGuard<'_, File> {
        self.file.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) struct Reader<'a> {
    file: &'a DataFile,
    pub offset: u64,
}

impl Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.file.lock();
        file.seek(SeekFrom::Start(self.offset))?;
        let count = file.read(buffer)?;
        self.offset += count as u64;
        Ok(count)
    }
}
