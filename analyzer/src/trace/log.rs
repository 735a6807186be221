//! Reads the log that a traced run left.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use bytemuck::Zeroable;
use culprit_format::trace::log::{
    Header, Lane, MAGIC, MAX_LANES, MAX_MODULES, Module, RECORDS_OFFSET, Record,
};

use super::error::{Error, Result};

/// Small enough to stay in the cache.
const RECORDS_AT_ONCE: u64 = 1 << 13;

pub struct Log {
    file: File,
    header: Box<Header>,
}

impl Log {
    pub fn open(path: &Path) -> Result<Self> {
        let (file, mut header) = (File::open(path)?, Box::new(Header::zeroed()));
        file.read_exact_at(bytemuck::bytes_of_mut(&mut *header), 0)?;
        let length = file.metadata()?.len();
        let fits = header.capacity.is_power_of_two() && header.capacity < length;
        match *header {
            Header { magic, .. } if magic != MAGIC || !fits => Err(Error::Damaged),
            Header { module_count, .. } if module_count > MAX_MODULES as u64 => {
                Err(Error::TooMany("instrumented programs and libraries", MAX_MODULES))
            }
            Header { lane_count, .. } if lane_count > MAX_LANES as u64 => {
                Err(Error::TooMany("threads and processes", MAX_LANES))
            }
            Header { table_bytes, .. } if table_bytes > length => Err(Error::Damaged),
            _ => Ok(Self { file, header }),
        }
    }

    /// In the order in which they were loaded.
    pub fn modules(&self) -> &[Module] {
        &self.header.modules[..self.header.module_count as usize]
    }

    pub fn lane(&self, number: usize) -> Option<Lane> {
        self.header.lanes[..self.header.lane_count as usize].get(number.checked_sub(1)?).copied()
    }

    pub fn tables(&self, module: &Module) -> Result<Vec<u8>> {
        if module.offset.saturating_add(module.bytes) > self.header.table_bytes {
            return Err(Error::Damaged);
        }
        let mut bytes = vec![0; module.bytes as usize];
        let start = Header::tables_offset(self.header.capacity) + module.offset;
        self.file.read_exact_at(&mut bytes, start)?;
        Ok(bytes)
    }

    /// How many of the earliest records the ring has overwritten.
    pub fn lost(&self) -> u64 {
        self.header.appended.saturating_sub(self.header.capacity)
    }

    /// Visits the records in order, each with its number, until the visitor returns false.
    pub fn each_record(&self, mut visit: impl FnMut(u64, &Record) -> bool) -> Result<()> {
        let Header { capacity, appended, .. } = *self.header;
        let mut records = vec![Record::zeroed(); RECORDS_AT_ONCE as usize];
        let mut next = self.lost();
        while next < appended {
            let slot = next % capacity;
            let count = RECORDS_AT_ONCE.min(appended - next).min(capacity - slot);
            let records = &mut records[..count as usize];
            let offset = RECORDS_OFFSET as u64 + slot * size_of::<Record>() as u64;
            self.file.read_exact_at(bytemuck::cast_slice_mut(records), offset)?;
            if !(next..).zip(records).all(|(number, record)| visit(number, record)) {
                break;
            }
            next += count;
        }
        Ok(())
    }
}
