//! Boost.Bloom's `fast_multiblock32<8>`, compiled with `-march=native`.

use std::ffi::c_void;

unsafe extern "C" {
    fn boost_new(capacity: usize, rate: f64) -> *mut c_void;
    fn boost_free(filter: *mut c_void);
    fn boost_bits(filter: *const c_void) -> usize;
    fn boost_insert_each(filter: *mut c_void, keys: *const u64, count: usize);
    fn boost_insert_bulk(filter: *mut c_void, keys: *const u64, count: usize);
    fn boost_count(filter: *const c_void, keys: *const u64, count: usize) -> usize;
    fn boost_contains_bulk(filter: *const c_void, keys: *const u64, count: usize, out: *mut bool);
}

/// Owns a live C++ filter.
pub struct Boost(*mut c_void);

impl Boost {
    pub fn new(capacity: usize, rate: f64) -> Self {
        // SAFETY: the call takes plain numbers.
        Self(unsafe { boost_new(capacity, rate) })
    }

    pub fn bits(&self) -> usize {
        // SAFETY: the filter is live.
        unsafe { boost_bits(self.0) }
    }

    pub fn insert_each(&mut self, keys: &[u64]) {
        // SAFETY: the filter is live and not shared, and the length is the slice's.
        unsafe { boost_insert_each(self.0, keys.as_ptr(), keys.len()) }
    }

    pub fn insert_bulk(&mut self, keys: &[u64]) {
        // SAFETY: as in `insert_each`.
        unsafe { boost_insert_bulk(self.0, keys.as_ptr(), keys.len()) }
    }

    pub fn count(&self, keys: &[u64]) -> usize {
        // SAFETY: the filter is live, and the length is the slice's.
        unsafe { boost_count(self.0, keys.as_ptr(), keys.len()) }
    }

    pub fn contains_bulk(&self, keys: &[u64], answers: &mut [bool]) {
        assert_eq!(keys.len(), answers.len());
        // SAFETY: the filter is live, and both slices have this length.
        unsafe { boost_contains_bulk(self.0, keys.as_ptr(), keys.len(), answers.as_mut_ptr()) }
    }
}

impl Drop for Boost {
    fn drop(&mut self) {
        // SAFETY: the filter is live, and is not used again.
        unsafe { boost_free(self.0) }
    }
}
