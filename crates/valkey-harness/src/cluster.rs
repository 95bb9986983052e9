//! A cluster of three primaries.

use crate::{Node, free_port, wait_until};

const SLOTS: [[&str; 2]; 3] = [["0", "5460"], ["5461", "10922"], ["10923", "16383"]];

/// Three primaries that share the slots evenly.
pub struct Cluster {
    /// The primaries, in slot order.
    pub nodes: Vec<Node>,
    first_bus_port: String,
}

impl Cluster {
    /// Starts the nodes and waits until each serves its slots.
    pub fn start() -> Self {
        let (nodes, bus_ports): (Vec<_>, Vec<_>) = SLOTS.iter().map(|_| start_node()).unzip();
        let cluster = Self {
            nodes,
            first_bus_port: bus_ports[0].clone(),
        };
        for (epoch, (node, [first, last])) in (1..).zip(cluster.nodes.iter().zip(SLOTS)) {
            node.run::<()>(&["CLUSTER", "SET-CONFIG-EPOCH", &u32::to_string(&epoch)]);
            node.run::<()>(&["CLUSTER", "ADDSLOTSRANGE", first, last]);
        }
        for node in &cluster.nodes[1..] {
            cluster.introduce(node);
        }
        for node in &cluster.nodes {
            wait_until("the cluster is up", || {
                node.run::<String>(&["CLUSTER", "INFO"])
                    .contains("cluster_state:ok")
            });
        }
        cluster
    }

    /// The address of one node, from which a client finds the others.
    pub fn url(&self) -> String {
        self.nodes[0].url()
    }

    /// Starts a replica of `primary` and waits until every node knows it.
    pub fn start_replica(&self, primary: &Node) -> Node {
        let (replica, _) = start_node();
        self.introduce(&replica);
        let [primary_id, id] = [primary, &replica].map(|n| n.run::<String>(&["CLUSTER", "MYID"]));
        wait_until("the replica knows its primary", || {
            replica
                .try_run::<()>(&["CLUSTER", "REPLICATE", &primary_id])
                .is_ok()
        });
        replica.catch_up_with(primary);
        for node in &self.nodes {
            wait_until("every node knows the replica", || {
                node.run::<String>(&["CLUSTER", "NODES"]).contains(&id)
            });
        }
        replica
    }

    fn introduce(&self, node: &Node) {
        let port = self.nodes[0].port().to_string();
        node.run::<()>(&["CLUSTER", "MEET", "127.0.0.1", &port, &self.first_bus_port]);
    }
}

fn start_node() -> (Node, String) {
    let bus_port = free_port().to_string();
    let node = Node::with_options(&["--cluster-enabled", "yes", "--cluster-port", &bus_port]);
    (node, bus_port)
}
