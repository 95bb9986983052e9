//! The false-positive rate of the blocked layout, and its inverse.
//!
//! Only `+`, `*` and `/` are used, which every platform rounds alike. Machines that size a filter
//! apart therefore get the same size, and can merge.

use std::cell::RefCell;

/// Keys per line beyond which no filter is sized: one key per bit.
pub(super) const MAX_LOAD: f64 = 512.0;

/// Words per key, by the width of the lanes that each take one bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Geometry {
    TwoBy32,
    TwoBy16,
    FourBy32,
    FourBy16,
    EightBy32,
}

impl Geometry {
    pub(super) const ALL: [Self; 5] = [
        Self::TwoBy32,
        Self::TwoBy16,
        Self::FourBy32,
        Self::FourBy16,
        Self::EightBy32,
    ];

    pub(super) fn for_rate(rate: f64) -> Self {
        Self::ALL
            .into_iter()
            .find(|geometry| geometry.suits(rate))
            .unwrap_or(Self::EightBy32)
    }

    /// Each word costs an insert a locked instruction, so a geometry is kept until one with more
    /// words would save about a tenth of the memory.
    pub(super) fn suits(self, rate: f64) -> bool {
        rate >= match self {
            Self::TwoBy32 => 0.016,
            Self::TwoBy16 => 0.0019,
            Self::FourBy32 => 1.15e-4,
            Self::FourBy16 => 1e-7,
            Self::EightBy32 => 0.0,
        }
    }

    pub(super) fn words(self) -> u32 {
        match self {
            Self::TwoBy32 | Self::TwoBy16 => 2,
            Self::FourBy32 | Self::FourBy16 => 4,
            Self::EightBy32 => 8,
        }
    }

    pub(super) fn bits_per_word(self) -> u32 {
        match self {
            Self::TwoBy32 | Self::FourBy32 | Self::EightBy32 => 2,
            Self::TwoBy16 | Self::FourBy16 => 4,
        }
    }

    /// The rate when lines hold a Poisson number of keys with mean `load`.
    pub(super) fn rate(self, load: f64) -> f64 {
        // The weights below stay finite up to here, where the rate is already above 0.999.
        let load = load.min(1300.0);
        let (signs, survivals) = self.inclusion_exclusion();
        let mut powers = [1.0; 5];
        let (mut weight, mut total_weight, mut total) = (1e-280, 0.0, 0.0);
        let mut keys = 0.0;
        while keys < 2.0 * load + 40.0 {
            let word_covered: f64 = signs
                .iter()
                .zip(powers)
                .map(|(sign, power)| sign * power)
                .sum();
            total += weight * (0..self.words()).fold(1.0, |all, _| all * word_covered);
            total_weight += weight;
            keys += 1.0;
            weight *= load / keys;
            powers
                .iter_mut()
                .zip(survivals)
                .for_each(|(power, survival)| *power *= survival);
        }
        total / total_weight
    }

    /// For each `i`: the signed number of ways to choose `i` of a query's bits in one word, and the
    /// chance that one key in the line leaves all `i` clear.
    fn inclusion_exclusion(self) -> ([f64; 5], [f64; 5]) {
        let signs = match self.bits_per_word() {
            2 => [1.0, -2.0, 1.0, 0.0, 0.0],
            _ => [1.0, -4.0, 6.0, -4.0, 1.0],
        };
        let shares_word = f64::from(self.words()) / 8.0;
        let misses_bit = 1.0 - f64::from(self.bits_per_word()) / 64.0;
        let mut misses_all = 1.0;
        let survivals = [(); 5].map(|()| {
            let survival = 1.0 - shares_word + shares_word * misses_all;
            misses_all *= misses_bit;
            survival
        });
        (signs, survivals)
    }

    /// The highest load at which [`rate`](Self::rate) is at most `rate`.
    pub(super) fn load(self, rate: f64) -> f64 {
        thread_local! {
            // The search takes longer than making a small filter, and those come by the thousand.
            static RECENT: RefCell<[Option<(Geometry, f64, f64)>; 16]> =
                const { RefCell::new([None; 16]) };
        }
        RECENT.with_borrow_mut(|recent| {
            let mut known = recent.iter().flatten();
            if let Some(&(.., load)) = known.find(|known| (known.0, known.1) == (self, rate)) {
                return load;
            }
            let load = self.search_load(rate);
            recent.rotate_right(1);
            recent[0] = Some((self, rate, load));
            load
        })
    }

    fn search_load(self, rate: f64) -> f64 {
        let (mut low, mut high) = (0.0, MAX_LOAD);
        for _ in 0..28 {
            let middle = (low + high) / 2.0;
            *if self.rate(middle) <= rate {
                &mut low
            } else {
                &mut high
            } = middle;
        }
        low
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::Geometry;

    #[test]
    fn rates_match_a_direct_sum_over_line_and_word_loads() {
        for (geometry, bits_per_key, rate) in [
            (Geometry::TwoBy32, 4.93, 0.1),
            (Geometry::TwoBy16, 10.68, 0.01),
            (Geometry::FourBy32, 15.90, 1e-3),
            (Geometry::FourBy16, 23.87, 1e-4),
            (Geometry::EightBy32, 86.37, 1e-9),
        ] {
            let found = 512.0 / geometry.load(rate);
            assert!(
                (found / bits_per_key - 1.0).abs() < 0.002,
                "{geometry:?}: {found}"
            );
        }
    }

    #[test]
    fn the_chosen_geometry_is_within_a_tenth_of_the_smallest() {
        for step in 1..120 {
            let rate = 0.8f64.powi(step);
            let best = Geometry::ALL
                .map(|other| other.load(rate))
                .into_iter()
                .fold(0.0, f64::max);
            assert!(
                Geometry::for_rate(rate).load(rate) * 1.1 >= best,
                "at {rate}"
            );
        }
    }
}
