//! Integer mixing. These functions and constants are part of the stored format.

/// 2^64 divided by the golden ratio.
pub(crate) const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// The first 64 bits of the fraction of the square root of 3.
pub(crate) const ROOT_3: u64 = 0xbb67_ae85_84ca_a73b;

/// The high and low halves of the 128-bit product.
#[inline(always)]
pub(crate) const fn wide_mul(a: u64, b: u64) -> (u64, u64) {
    let product = a as u128 * b as u128;
    ((product >> 64) as u64, product as u64)
}

/// Multiplies, then XORs the halves of the product.
#[inline(always)]
pub(crate) const fn fold(a: u64, b: u64) -> u64 {
    let (high, low) = wide_mul(a, b);
    high ^ low
}

/// Turns related values, such as 0, 1 and 2, into unrelated ones.
#[inline]
pub(crate) const fn scramble(value: u64) -> u64 {
    fold(fold(value ^ ROOT_3, GOLDEN) ^ GOLDEN, ROOT_3)
}
