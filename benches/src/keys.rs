//! Seeded key sets. Key number `i` is the same on every run, and no two numbers give one key.

/// A bijection that looks random.
pub fn random(number: u64) -> u64 {
    let mixed = (number ^ 0x5bd1_e995).wrapping_mul(0xd6e8_feb8_6659_fd93);
    let mixed = (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
    mixed ^ mixed >> 32
}

/// Text of 20 to 60 bytes, with lengths in no order that a branch predictor can learn.
pub fn text(number: u64) -> String {
    let mut key = format!(
        "key:{:016x}:tail-of-a-longer-key/with/more/segments",
        random(number)
    );
    key.truncate(20 + (random(!number) % 41) as usize);
    key
}

/// The keys numbered below `count`.
pub fn members<K>(count: usize, key: impl Fn(u64) -> K) -> Vec<K> {
    (0..count as u64).map(key).collect()
}

/// `count` queries, of which a share `present` are drawn from the first `members` keys.
pub fn queries<K>(count: usize, members: usize, present: f64, key: impl Fn(u64) -> K) -> Vec<K> {
    let (mut rng, members) = (fastrand::Rng::with_seed(1), members as u64);
    let mut number = |absent| {
        if rng.f64() < present {
            rng.u64(..members)
        } else {
            members + absent
        }
    };
    (0..count as u64)
        .map(|absent| key(number(absent)))
        .collect()
}
