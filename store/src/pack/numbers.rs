//! A column of numbers, as differences from its usual one.

use crate::error::{Parsed, require};
use crate::wire::{Reader, put_varint, unzigzag, zigzag};

/// Writes the usual number, then alternately how many have it and the difference of one that does
/// not. The reader must know how many there are.
pub fn put(bytes: &mut Vec<u8>, numbers: impl Iterator<Item = u64> + Clone) {
    let Some(usual) = usual(numbers.clone()) else { return };
    // The keys of small signed values differ from small numbers in their top bit.
    put_varint(bytes, zigzag(usual.rotate_left(1)));
    let mut alike = 0;
    for number in numbers {
        if number == usual {
            alike += 1;
        } else {
            put_varint(bytes, std::mem::take(&mut alike));
            put_varint(bytes, zigzag(number.wrapping_sub(usual)));
        }
    }
    put_varint(bytes, alike);
}

/// The majority if there is one (Boyer and Moore's vote), and otherwise likely a common number.
fn usual(mut numbers: impl Iterator<Item = u64>) -> Option<u64> {
    let (mut leader, mut lead) = (numbers.next()?, 1);
    for number in numbers {
        if lead == 0 {
            leader = number;
        }
        lead += if number == leader { 1 } else { -1 };
    }
    Some(leader)
}

/// `count` is at most the number of runs in a batch.
pub fn get(reader: &mut Reader, count: usize) -> Parsed<Vec<u64>> {
    if count == 0 {
        return Ok(Vec::new());
    }
    let usual = unzigzag(reader.varint()?).rotate_right(1);
    let mut numbers = vec![usual; count];
    let mut next = reader.varint()? as usize;
    while let Some(number) = numbers.get_mut(next) {
        *number = usual.wrapping_add(unzigzag(reader.varint()?));
        next = (next + 1).saturating_add(reader.varint()? as usize);
    }
    require(next == count, "a column is too long")?;
    Ok(numbers)
}
