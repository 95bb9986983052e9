//! The library through its public API. One module per part.

mod guard;
