//! The library through its public API. One module per part.

mod filter;
mod guard;
mod kinds;
mod stored;
mod window;
