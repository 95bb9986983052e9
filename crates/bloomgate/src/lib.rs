//! Concurrent, lock-free Bloom filters.
