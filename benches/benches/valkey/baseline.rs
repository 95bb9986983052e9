//! valkeyprob's method: a Lua script that issues one `BITFIELD` for each bit of each key.

use bloomgate_valkey::valkeyprob::Shape;
use redis::aio::MultiplexedConnection;
use redis::io::tcp::TcpSettings;
use redis::{Client, FromRedisValue, IntoConnectionInfo, Script};

const QUERY: &str = "
local k, answers, set = tonumber(ARGV[1]), {}, 0
for i = 2, #ARGV do
  set = set + redis.call('BITFIELD', KEYS[1], 'GET', 'u1', ARGV[i])[1]
  if (i - 1) % k == 0 then answers[#answers + 1], set = set == k and 1 or 0, 0 end
end
return answers";

const INSERT: &str = "
local k, new, set = tonumber(ARGV[1]), 0, 0
for i = 2, #ARGV do
  set = set + redis.call('BITFIELD', KEYS[1], 'SET', 'u1', ARGV[i], '1')[1]
  if (i - 1) % k == 0 then new, set = new + (set < k and 1 or 0), 0 end
end
return redis.call('INCRBY', KEYS[2], new)";

pub struct Baseline {
    connection: MultiplexedConnection,
    shape: Shape,
    query: Script,
    insert: Script,
}

impl Baseline {
    /// With its bitmap already at full length.
    pub async fn new(url: &str, items: usize, rate: f64) -> Self {
        let info = url.into_connection_info().unwrap();
        let info = info.set_tcp_settings(TcpSettings::default().set_nodelay(true));
        let mut connection = Client::open(info)
            .unwrap()
            .get_multiplexed_async_connection()
            .await
            .unwrap();
        let shape = Shape::new(items as u64, rate).unwrap();
        let grow = redis::Cmd::setbit("{baseline}", shape.bits() as usize - 1, false);
        grow.exec_async(&mut connection).await.unwrap();
        let [query, insert] = [QUERY, INSERT].map(Script::new);
        for script in [&query, &insert] {
            script.load_async(&mut connection).await.unwrap();
        }
        Self {
            connection,
            shape,
            query,
            insert,
        }
    }

    pub async fn contains_batch(&self, keys: &[u64]) -> Vec<bool> {
        self.call(&self.query, keys).await
    }

    pub async fn insert_batch(&self, keys: &[u64]) -> u64 {
        self.call(&self.insert, keys).await
    }

    async fn call<T: FromRedisValue>(&self, script: &Script, keys: &[u64]) -> T {
        let mut call = redis::cmd("EVALSHA");
        call.arg(script.get_hash())
            .arg(2)
            .arg("{baseline}")
            .arg("{baseline}:c")
            .arg(self.shape.hashes());
        for offset in keys
            .iter()
            .flat_map(|key| self.shape.offsets(&key.to_le_bytes()))
        {
            call.arg(offset);
        }
        call.query_async(&mut self.connection.clone())
            .await
            .unwrap()
    }
}
