//! `bloomgate push`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use bloomgate::{Filter, Key, Kind, Layout, SnapshotInfo};
use bloomgate_valkey::blocking::{RemoteFilter, Server};
use bloomgate_valkey::{Damage, Description, Error, FormerPrimary, Settings};

use crate::keys::KeyType;
use crate::remote::{self, Format, Location, with_advice};
use crate::report::note;
use crate::stored::with_key_type;
use crate::units;

/// Put a filter file on a server
///
/// This creates the name, and vouches that the file has every key. An existing filter is left as it
/// is, unless you pass --union or --replace. Readers see the whole change or none of it.
#[derive(clap::Args)]
#[command(
    mut_arg("server", |server| server.required(true)),
    after_help = "Example:\n  bloomgate push users.bf users --server valkey://127.0.0.1:6379"
)]
pub struct Args {
    /// The filter file
    file: PathBuf,

    /// Its name on the server
    name: String,

    /// Add the file's keys to an existing filter of the same size, seed and key type
    #[arg(long, conflicts_with = "replace")]
    union: bool,

    /// Replace the filter, even a damaged one; keys that only it had are lost
    #[arg(long)]
    replace: bool,

    /// Make a sliding filter; the file's capacity must cover two windows of keys
    #[arg(long, value_name = "TIME", value_parser = units::duration, conflicts_with = "valkeyprob")]
    window: Option<Duration>,

    /// Vouch, after a failover, that no client uses the former primary
    #[arg(long, requires = "replace", conflicts_with = "valkeyprob")]
    former_primary_gone: bool,

    #[command(flatten)]
    location: Location,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let done = match self.location.valkeyprob {
            Some(format) => self.push_bitmap(format)?,
            None => {
                let key_type = self.key_type().with_context(|| self.shown_file())?;
                with_key_type!(key_type, K => self.push::<K>())?
            }
        };
        note(format_args!("{}: {done} {}", self.name, self.shown_file()));
        Ok(ExitCode::SUCCESS)
    }

    fn shown_file(&self) -> String {
        self.file.display().to_string()
    }

    fn key_type(&self) -> Result<KeyType> {
        ensure!(
            !remote::is_valkeyprob_file(&self.file),
            "a valkeyprob file needs --valkeyprob N,P"
        );
        let SnapshotInfo { kind, key_type, .. } = SnapshotInfo::read(&self.file)?;
        ensure!(
            kind == Kind::Fixed,
            "only a filter of fixed size can be pushed, and this is {kind}"
        );
        KeyType::from_stored(&key_type)
    }

    /// Returns what it did, in words.
    fn push<K: Key + ?Sized>(&self) -> Result<&'static str> {
        let local = Filter::<K>::load(&self.file).with_context(|| self.shown_file())?;
        let blocked = local.plan().layout() == Layout::Blocked;
        ensure!(
            blocked,
            "{}: only the blocked layout can be pushed",
            self.shown_file()
        );
        let server = self.location.connect()?;
        let existing = match server.describe_filter(&self.name) {
            Ok(existing) => Some(existing),
            // A flushed name looks new, and a file of additions must not be taken for the whole.
            Err(Error::NotFound(_)) if !self.union => None,
            Err(Error::Damaged {
                damage: Damage::KeyLost,
                ..
            }) if self.replace => None,
            Err(error) => return Err(with_advice(error)),
        };
        let pushed = match &existing {
            _ if self.replace => self
                .replace(&server, &local, existing.as_ref())
                .map(|()| "replaced by"),
            None => self
                .create(&server, &local, None)
                .and_then(|new| new.declare_complete_with(&local))
                .map(|()| "created from"),
            Some(_) if !self.union => {
                bail!(
                    "`{}` exists; pass --union to add the file's keys to it, or --replace",
                    self.name
                )
            }
            Some(existing) if self.changes_window(existing) => {
                bail!(
                    "`{}` has another window; pass --replace to replace it",
                    self.name
                )
            }
            Some(_) => RemoteFilter::open(&server, &self.name)
                .and_then(|old| old.union(&local))
                .map(|()| "merged with"),
        };
        pushed.map_err(|error| match error {
            Error::Engine(bloomgate::Error::Mismatch { .. }) => {
                anyhow::anyhow!(
                    "`{}` exists, and {error}; pass --replace to replace it",
                    self.name
                )
            }
            error => with_advice(error),
        })
    }

    fn changes_window(&self, existing: &Description) -> bool {
        self.window.is_some() && self.window != existing.window
    }

    fn create<K: Key + ?Sized>(
        &self,
        server: &Server,
        local: &Filter<K>,
        like: Option<&Description>,
    ) -> Result<RemoteFilter<K>, Error> {
        let mut settings = Settings::with_plan(*local.plan()).seed(local.seed());
        if let Some(like) = like {
            settings = settings
                .lease(like.lease)
                .write_deadline(like.write_deadline);
        }
        if let Some(window) = self.window.or(like.and_then(|like| like.window)) {
            settings = settings.window(window);
        }
        settings.check()?;
        if like.is_some() {
            server.delete_filter(&self.name, self.former_primary())?;
            note("the seed, key type or window has changed, so clients must open the filter again");
        }
        RemoteFilter::create(server, &self.name, &settings)
    }

    fn replace<K: Key + ?Sized>(
        &self,
        server: &Server,
        local: &Filter<K>,
        existing: Option<&Description>,
    ) -> Result<(), Error> {
        let same_keys = |existing: &Description| {
            existing.key_type == K::type_name()
                && existing.seed == local.seed()
                && !self.changes_window(existing)
        };
        let remote = if existing.is_some_and(same_keys) {
            RemoteFilter::open(server, &self.name)?
        } else {
            self.create(server, local, existing)?
        };
        remote.recover(self.former_primary())?;
        remote.replace(local)
    }

    fn former_primary(&self) -> FormerPrimary {
        if self.former_primary_gone {
            FormerPrimary::Gone
        } else {
            FormerPrimary::ShutOut
        }
    }

    fn push_bitmap(&self, format: Format) -> Result<&'static str> {
        ensure!(
            SnapshotInfo::read(&self.file).is_err(),
            "{} hashes its keys in another way than valkeyprob; use `add --valkeyprob` on the keys",
            self.shown_file()
        );
        let bitmap = remote::load_bitmap(&self.file, Some(format))?;
        let filter = format.on(&self.location.connect()?, &self.name)?;
        if self.replace {
            filter.replace(&bitmap)?;
            return Ok("replaced by");
        }
        if !self.union {
            filter.create()?;
        }
        filter.union(&bitmap)?;
        Ok("merged with")
    }
}
