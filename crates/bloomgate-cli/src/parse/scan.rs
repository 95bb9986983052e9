//! Finds bytes that are only a few apart, where a `memchr` call for each would cost more than
//! the search.

/// Calls `found` with the position of each byte that `matches`, in order.
#[inline(always)]
pub fn each_match(text: &[u8], matches: impl Fn(u8) -> bool, mut found: impl FnMut(usize)) {
    let (blocks, tail) = text.as_chunks::<64>();
    for (index, block) in blocks.iter().enumerate() {
        let mut mask = mask_of(block, &matches);
        while mask != 0 {
            found(index * 64 + mask.trailing_zeros() as usize);
            mask &= mask - 1;
        }
    }
    let start = text.len() - tail.len();
    (start..text.len())
        .filter(|&at| matches(text[at]))
        .for_each(found);
}

/// One bit for each byte. The comparisons vectorise, and a multiplication gathers eight at a time.
#[inline(always)]
fn mask_of(block: &[u8; 64], matches: impl Fn(u8) -> bool) -> u64 {
    let mut flags = [0; 64];
    for (flag, &byte) in flags.iter_mut().zip(block) {
        *flag = u8::from(matches(byte));
    }
    let gather =
        |flags: &[u8; 8]| u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags
        .as_chunks()
        .0
        .iter()
        .rfold(0, |mask, flags| mask << 8 | gather(flags))
}
