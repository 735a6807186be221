//! Finds the contents of inputs, which the batches carry once for each digest.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use crate::error::Flaw;
use crate::pack::StoredBatch;
use crate::{Result, UNPOISONED};

/// How much decompressed input is kept, since neighbouring inputs are usually wanted together.
const CACHE_BYTES: usize = 256 << 20;

pub struct Inputs {
    batches: Vec<Arc<StoredBatch>>,
    /// Each digest's batch, and its place among that batch's inputs.
    places: HashMap<u128, (usize, Range<usize>)>,
    cache: Mutex<HashMap<usize, Vec<u8>>>,
}

impl Inputs {
    pub fn index(batches: Vec<Arc<StoredBatch>>) -> Result<Self> {
        let mut places = HashMap::new();
        for (number, batch) in batches.iter().enumerate() {
            let mut start = 0_usize;
            let rows = batch.rows(|_| ())?;
            for input in
                rows.iter().filter(|row| row.carries_input).filter_map(|row| row.run.input())
            {
                let end = start.saturating_add(input.length as usize);
                places.insert(input.digest, (number, start..end));
                start = end;
            }
        }
        Ok(Self { batches, places, cache: Mutex::default() })
    }

    pub fn contains(&self, digest: u128) -> bool {
        self.places.contains_key(&digest)
    }

    pub fn get(&self, digest: u128) -> Result<Option<Vec<u8>>> {
        let Some((number, place)) = self.places.get(&digest) else { return Ok(None) };
        let batch = &self.batches[*number];
        let mut cache = self.cache.lock().expect(UNPOISONED);
        if !cache.contains_key(number) {
            if cache.values().map(Vec::len).sum::<usize>() > CACHE_BYTES {
                cache.clear();
            }
            cache.insert(*number, batch.inputs()?);
        }
        match cache[number].get(place.clone()) {
            Some(contents) => Ok(Some(contents.to_vec())),
            None => Err(Flaw::damaged("an input is cut short").at(&batch.path)),
        }
    }
}
