//! Which node of a cluster serves which key.
//!
//! The `redis` crate's cluster connection does not follow a redirection inside a pipeline, nor say
//! which node answered. Reads need the first and recovery the second.

use std::ops::RangeInclusive;
use std::sync::Arc;

use redis::{Value, from_redis_value};

use super::Node;
use crate::error::Result;

/// The cluster slot of a key.
pub(crate) fn slot_of(key: &str) -> u16 {
    let tag = key
        .split_once('{')
        .and_then(|(_, rest)| rest.split_once('}'));
    let hashed = tag
        .map(|(tag, _)| tag)
        .filter(|tag| !tag.is_empty())
        .unwrap_or(key);
    crc16::State::<crc16::XMODEM>::calculate(hashed.as_bytes()) % 16384
}

#[derive(Default)]
pub(super) struct SlotMap {
    primaries: Vec<(RangeInclusive<u16>, Arc<Node>)>,
    /// Replicas too, since any node can be asked for the next map.
    pub(super) nodes: Vec<Arc<Node>>,
}

impl SlotMap {
    /// Reads a reply to `CLUSTER SLOTS`, keeping the connections to nodes that remain.
    pub(super) fn updated(&self, reply: Value, asked: &Node) -> Result<Self> {
        let mut map = Self::default();
        for range in from_redis_value::<Vec<Vec<Value>>>(reply)? {
            let mut fields = range.into_iter();
            let mut next = || fields.next().unwrap_or(Value::Nil);
            let slots = from_redis_value(next())?..=from_redis_value(next())?;
            for (rank, member) in fields.enumerate() {
                let mut member: Vec<Value> = from_redis_value(member)?;
                member.truncate(2);
                let (host, port): (Option<String>, u16) = from_redis_value(Value::Array(member))?;
                let node = asked.sibling(&host.unwrap_or_default(), port);
                let known = map
                    .nodes
                    .iter()
                    .chain(&self.nodes)
                    .find(|n| n.address() == node.address());
                let node = known.cloned().unwrap_or_else(|| Arc::new(node));
                if rank == 0 {
                    map.primaries.push((slots.clone(), node.clone()));
                }
                if !map.nodes.iter().any(|listed| Arc::ptr_eq(listed, &node)) {
                    map.nodes.push(node);
                }
            }
        }
        Ok(map)
    }

    /// The same nodes over new connections, with their slots yet to be asked for.
    pub(super) fn detached(&self) -> Self {
        let nodes = self
            .nodes
            .iter()
            .map(|node| Arc::new(node.detached()))
            .collect();
        Self {
            primaries: Vec::new(),
            nodes,
        }
    }

    pub(super) fn primary(&self, slot: u16) -> Option<Arc<Node>> {
        let owner = self
            .primaries
            .iter()
            .find(|(slots, _)| slots.contains(&slot));
        owner.map(|(_, node)| node.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::slot_of;

    #[test]
    fn slots_follow_the_cluster_specification() {
        assert_eq!(slot_of("123456789"), 0x31c3);
        assert_eq!(slot_of("a{123456789}b{c}"), 0x31c3);
        assert_ne!(slot_of("{}a"), slot_of("{}b"));
    }
}
