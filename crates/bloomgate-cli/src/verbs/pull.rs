//! `bloomgate pull`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use bloomgate_valkey::blocking::RemoteFilter;

use crate::keys::KeyType;
use crate::remote::{self, Location, with_advice};
use crate::report::note;
use crate::stored::{Destination, summary, with_key_type};
use crate::units::show_size;

/// Copy a filter from a server into a file
///
/// The file has every key added before the command began. A sliding filter gives a filter of
/// fixed size, with the keys that are present now.
#[derive(clap::Args)]
#[command(
    mut_arg("server", |server| server.required(true)),
    after_help = "Example:\n  bloomgate pull users users.bf --server valkey://127.0.0.1:6379"
)]
pub struct Args {
    /// The filter's name on the server
    name: String,

    /// The file to write
    file: PathBuf,

    #[command(flatten)]
    location: Location,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let mut destination = Destination::new(&self.file)?;
        let server = self.location.connect()?;
        let state = if let Some(format) = self.location.valkeyprob {
            let bitmap = format.on(&server, &self.name)?.load()?;
            remote::save_bitmap(&bitmap, &mut destination)?;
            show_size(bitmap.as_bytes().len() as u64).to_string()
        } else {
            let description = server.describe_filter(&self.name).map_err(with_advice)?;
            with_key_type!(KeyType::from_stored(&description.key_type)?, K => {
                let local = RemoteFilter::<K>::open(&server, &self.name)?.pull().map_err(with_advice)?;
                destination.save(|path| local.save(path))?;
                summary(&local.stats())
            })
        };
        note(format_args!("{}: {state}", self.file.display()));
        Ok(ExitCode::SUCCESS)
    }
}
