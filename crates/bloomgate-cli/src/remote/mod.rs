//! Filters on a Valkey server, and filters in valkeyprob's format.

mod bitmap_file;
mod filter;
mod valkeyprob;

use std::env;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use bloomgate_valkey::ServerOptions;
use bloomgate_valkey::blocking::Server;

pub use bitmap_file::{is_valkeyprob_file, load_bitmap, save_bitmap};
pub use valkeyprob::Format;

use crate::opened::Opened;
use crate::stored::FilterFile;
use bitmap_file::BitmapFile;

/// Keeps the password out of the process list and the shell's history.
const PASSWORD_VARIABLE: &str = "BLOOMGATE_PASSWORD";
const TIMEOUT: Duration = Duration::from_secs(10);

/// Where the filter argument points, and in which format.
#[derive(clap::Args)]
pub struct Location {
    /// The filter is a name on this server; also valkeys://, redis:// and rediss://
    ///
    /// A password goes in the URL or in BLOOMGATE_PASSWORD.
    #[arg(long, value_name = "valkey://HOST:PORT", help_heading = "Server")]
    server: Option<String>,

    /// The filter is in valkeyprob's format, made for N items at rate P
    ///
    /// With the window that the Go services pass, a sliding filter is rotated as they would.
    #[arg(long, value_name = "N,P[,WINDOW]", help_heading = "Server")]
    pub valkeyprob: Option<Format>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Change,
}

impl Location {
    pub fn open(&self, filter: &Path, access: Access) -> Result<Box<dyn Opened>> {
        if self.server.is_some() {
            let name = filter
                .to_str()
                .context("a name on a server must be UTF-8")?;
            return match self.valkeyprob {
                Some(format) => valkeyprob::open(&self.connect()?, name, format, access),
                None => filter::open(&self.connect()?, name),
            };
        }
        Ok(match access {
            _ if self.valkeyprob.is_some() || is_valkeyprob_file(filter) => {
                Box::new(BitmapFile::open(filter, self.valkeyprob, access)?)
            }
            Access::Read => Box::new(FilterFile::open(filter)?),
            Access::Change => Box::new(FilterFile::open_to_change(filter)?),
        })
    }

    pub fn connect(&self) -> Result<Server> {
        connect(self.server.as_deref().context("no --server was given")?)
    }
}

pub fn connect(url: &str) -> Result<Server> {
    let mut options = ServerOptions::new(url).timeout(TIMEOUT);
    if let Some(password) = env::var(PASSWORD_VARIABLE)
        .ok()
        .filter(|text| !text.is_empty())
    {
        options = options.password(password);
    }
    Ok(Server::connect(options)?)
}

/// Adds the way back, in the command's terms, to an error that has one.
pub fn with_advice(error: bloomgate_valkey::Error) -> anyhow::Error {
    use bloomgate_valkey::{Damage, Error};
    let advice = match &error {
        Error::Damaged {
            damage: Damage::Replica | Damage::Deposed,
            ..
        } => "use the current primary",
        Error::Damaged { .. } | Error::NotLoaded(_) => {
            "rebuild it from its source, or `push --replace` a file that has every key"
        }
        Error::FormerPrimary { .. } => "once it is stopped for good, pass --former-primary-gone",
        _ => return error.into(),
    };
    anyhow::anyhow!("{error}; {advice}")
}
