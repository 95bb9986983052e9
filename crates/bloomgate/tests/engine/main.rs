//! The library through its public API. One module per part.

mod filter;
mod guard;
mod stored;
mod window;
mod kinds;
