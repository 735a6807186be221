//! A pack's framing as the manual gives it, so that damage can be put behind valid checksums.

use xxhash_rust::xxh3::xxh3_64;

const PREAMBLE: &[u8] = b"CULPPACK\x01\0\0\0";
const HEADER_BYTES: usize = 56;

pub type Sections = [Vec<u8>; 5];

/// The first batch's sections, decompressed.
pub fn open(pack: &[u8]) -> Sections {
    let (header, mut body) = pack.strip_prefix(PREAMBLE).unwrap().split_at(HEADER_BYTES);
    std::array::from_fn(|index| {
        let length: u64 = bytemuck::pod_read_unaligned(&header[8 * index..][..8]);
        let section = body.split_off(..length as usize).unwrap();
        let (length, frame): (usize, &[u8]) = postcard::from_bytes(section).unwrap();
        zstd::bulk::decompress(frame, length).unwrap()
    })
}

/// A section that claims to hold `length` bytes.
pub fn compress(contents: &[u8], length: usize) -> Vec<u8> {
    postcard::to_stdvec(&(length, zstd::bulk::compress(contents, 1).unwrap())).unwrap()
}

/// A pack of one batch, from its decompressed sections.
pub fn seal(sections: Sections) -> Vec<u8> {
    frame(sections.map(|contents| compress(&contents, contents.len())))
}

/// A pack of one batch, from its compressed sections.
pub fn frame(sections: Sections) -> Vec<u8> {
    let batch = |sections: Sections| {
        let body = sections.concat();
        let mut header: Vec<_> = sections.iter().map(|section| section.len() as u64).collect();
        header.push(xxh3_64(&body));
        header.push(xxh3_64(bytemuck::cast_slice(&header)));
        [bytemuck::cast_slice(&header), &body[..]].concat()
    };
    [PREAMBLE, &batch(sections), &batch(Sections::default())].concat()
}
