//! Shutting out a primary that was replaced and may not know it.

use std::net::SocketAddr;

use redis::from_redis_value;

use super::part::SCRIPT;
use super::{Inspection, Part, Status};
use crate::error::{Damage, Error, Result};
use crate::server::{Node, only};

/// What a recovery does about the primary that held the filter before a failover.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FormerPrimary {
    /// Connect to it and stop it from answering for the filter. Fail if it may be running and
    /// cannot be reached.
    #[default]
    ShutOut,
    /// The caller vouches that no client uses the filter on any other primary.
    Gone,
}

impl Part {
    /// Where this part's primary listens: by its own account, and as this client reaches it.
    pub(super) async fn addresses(&self) -> Result<Vec<SocketAddr>> {
        let node = self.server.node(self.slot).await?;
        let mut addresses: Vec<_> = tokio::net::lookup_host(node.address()).await?.collect();
        match node
            .run(redis::pipe().cmd("CLIENT").arg("INFO"), None)
            .await
        {
            Ok(reply) => {
                let report: String = only(reply)?;
                let own = report
                    .split(' ')
                    .find_map(|field| field.strip_prefix("laddr="));
                addresses.extend(own.and_then(|own| own.parse::<SocketAddr>().ok()));
            }
            // Some managed services have no CLIENT command.
            Err(Error::Server { cause, .. }) if cause.code().is_some() => {}
            Err(error) => return Err(error),
        }
        addresses.sort();
        addresses.dedup();
        Ok(addresses)
    }

    /// Returns once no other primary answers for this part.
    pub(super) async fn shut_out(&self, found: &Inspection, former: FormerPrimary) -> Result<()> {
        if former == FormerPrimary::Gone || found.status != Status::Damaged(Damage::HistoryChanged)
        {
            return Ok(());
        }
        let here = self.addresses().await?;
        let same_host = here.iter().any(|address| address.ip().is_loopback());
        let (shared, elsewhere): (Vec<_>, Vec<_>) = (found.addresses.iter().copied())
            .filter(|address| same_host || !address.ip().is_loopback())
            .partition(|address| here.contains(address));
        let node = self.server.node(self.slot).await?;
        let mut doubt = match (&shared[..], &elsewhere[..]) {
            ([], []) => Some(("a loopback address".into(), "it is on another host".into())),
            // Behind a virtual address, the former primary keeps the connections that it had.
            ([address, ..], []) if found.took_over => Some((
                address.to_string(),
                "its address now leads to its successor".into(),
            )),
            _ => None,
        };
        for address in elsewhere {
            match self.depose(&node.at(address), found).await {
                Ok(true) => return Ok(()),
                Ok(false) => {}
                Err(cause) => doubt = Some((address.to_string(), cause.to_string())),
            }
        }
        doubt.map_or(Ok(()), |(address, cause)| {
            Err(Error::FormerPrimary { address, cause })
        })
    }

    /// Returns whether `node` was another primary that held the part.
    async fn depose(&self, node: &Node, found: &Inspection) -> Result<bool> {
        let mut call = self.call("depose", None, &[]);
        call.arg(&found.process);
        match node
            .run(redis::pipe().add_command(call), Some(&SCRIPT))
            .await
        {
            Ok(reply) => Ok(from_redis_value(self.decode(only(reply)?)?.result)?),
            // A process that starts there later has a history of its own, and is not trusted.
            Err(Error::Server { cause, .. })
                if cause.is_connection_refusal() || cause.code() == Some("MOVED") =>
            {
                Ok(false)
            }
            Err(error) => Err(error),
        }
    }
}
