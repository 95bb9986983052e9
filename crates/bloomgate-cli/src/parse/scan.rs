//! Finds bytes that are only a few apart, where a `memchr` call for each would cost more than
//! the search.

use wide::u8x16;

/// Calls `found` with the position of each byte that is one of `needles`, in order.
#[inline(always)]
pub fn each_match<const N: usize>(text: &[u8], needles: [u8; N], mut found: impl FnMut(usize)) {
    let (blocks, tail) = text.as_chunks::<64>();
    for (index, block) in blocks.iter().enumerate() {
        let mut mask = block
            .as_chunks()
            .0
            .iter()
            .rfold(0, |mask, &lanes| mask << 16 | mask_of(lanes, needles));
        while mask != 0 {
            found(index * 64 + mask.trailing_zeros() as usize);
            mask &= mask - 1;
        }
    }
    let start = text.len() - tail.len();
    (start..text.len())
        .filter(|&at| needles.contains(&text[at]))
        .for_each(found);
}

/// The position of the first of `needles` at or after `from`.
#[inline(always)]
pub fn find<const N: usize>(text: &[u8], mut from: usize, needles: [u8; N]) -> Option<usize> {
    while let Some(&lanes) = text[from..].first_chunk() {
        match mask_of(lanes, needles) {
            0 => from += lanes.len(),
            mask => return Some(from + mask.trailing_zeros() as usize),
        }
    }
    (from..text.len()).find(|&at| needles.contains(&text[at]))
}

/// One bit for each byte.
#[inline(always)]
fn mask_of<const N: usize>(lanes: [u8; 16], needles: [u8; N]) -> u64 {
    let equal = |any, &needle| any | u8x16::from_array(lanes).simd_eq(u8x16::splat(needle));
    let any: u8x16 = needles.iter().fold(u8x16::splat(0), equal);
    any.to_bitmask().into()
}
