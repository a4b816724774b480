//! Commands to the store, over one connection that all threads share.
//!
//! The store's own transactions belong to a connection, so they cannot be used on a shared one. A change is instead
//! planned from the value of one key, and a script makes it only if that value is still the same.

use redis::aio::{ConnectionManager, ConnectionManagerConfig};
use redis::{Arg, Client, Cmd, ErrorKind, FromRedisValue, Pipeline, RedisResult, Value};
use tokio::runtime::Handle;

use crate::store::TIMEOUT;

/// Runs commands if the key has the expected value, and gives their answers. The arguments are that value, or an empty one
/// for none, and then each command as its number of words and those words.
const IF_UNCHANGED: &str = "
    if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return false end
    local at, answers = 2, {}
    while at <= #ARGV do
        local last = at + tonumber(ARGV[at])
        answers[#answers + 1] = redis.call(unpack(ARGV, at + 1, last))
        at = last + 1
    end
    return answers";
/// How often a change is planned anew because others have come first.
const MAX_ATTEMPTS: usize = 64;

/// Its calls block. Clones share the connection.
#[derive(Clone)]
pub(crate) struct Connection {
    manager: ConnectionManager,
    runtime: Handle,
}

impl Connection {
    pub(crate) fn open(client: Client, runtime: Handle) -> RedisResult<Self> {
        // The heartbeat thread tries again by itself, and must not be held up.
        let config = ConnectionManagerConfig::new()
            .set_number_of_retries(0)
            .set_connection_timeout(Some(TIMEOUT))
            .set_response_timeout(Some(TIMEOUT));
        Ok(Self { manager: runtime.block_on(ConnectionManager::new_with_config(client, config))?, runtime })
    }

    pub(crate) fn query<T: FromRedisValue>(&self, command: &Cmd) -> RedisResult<T> {
        self.runtime.block_on(command.query_async(&mut self.manager.clone()))
    }

    pub(crate) fn pipeline<T: FromRedisValue>(&self, commands: &Pipeline) -> RedisResult<T> {
        self.runtime.block_on(commands.query_async(&mut self.manager.clone()))
    }

    /// Calls `plan` with the value of a key, and runs the commands that it adds as one step. If the value has changed
    /// meanwhile, it starts again.
    pub(crate) fn update<T>(
        &self,
        key: &str,
        plan: impl FnMut(Option<String>, &mut Pipeline) -> RedisResult<T>,
    ) -> RedisResult<T> {
        self.update_and_read(key, plan).map(|(outcome, _)| outcome)
    }

    /// As [`update`](Self::update), and gives the commands' answers too.
    pub(crate) fn update_and_read<T>(
        &self,
        key: &str,
        mut plan: impl FnMut(Option<String>, &mut Pipeline) -> RedisResult<T>,
    ) -> RedisResult<(T, Vec<Value>)> {
        Ok(self.update_all(&[key.into()], |_, value, writes| plan(value, writes))?.remove(0))
    }

    /// As [`update_and_read`](Self::update_and_read) for each of some keys, in one pipeline. `plan` gets the key's index.
    pub(crate) fn update_all<T>(
        &self,
        keys: &[String],
        mut plan: impl FnMut(usize, Option<String>, &mut Pipeline) -> RedisResult<T>,
    ) -> RedisResult<Vec<(T, Vec<Value>)>> {
        let mut done: Vec<_> = keys.iter().map(|_| None).collect();
        for _ in 0..MAX_ATTEMPTS {
            let open: Vec<_> = (0..keys.len()).filter(|&index| done[index].is_none()).collect();
            if open.is_empty() {
                return Ok(done.into_iter().flatten().collect());
            }
            let open_keys: Vec<_> = open.iter().map(|&index| &keys[index]).collect();
            let values: Vec<Option<String>> = self.query(redis::cmd("MGET").arg(open_keys))?;
            let (mut scripts, mut outcomes) = (redis::pipe(), Vec::new());
            for (&index, value) in open.iter().zip(values) {
                let mut writes = redis::pipe();
                outcomes.push(plan(index, value.clone(), &mut writes)?);
                scripts.add_command(if_unchanged(&keys[index], value.as_deref(), &writes));
            }
            let answers: Vec<Option<Vec<Value>>> = self.pipeline(&scripts)?;
            for ((index, outcome), answers) in open.into_iter().zip(outcomes).zip(answers) {
                done[index] = answers.map(|answers| (outcome, answers));
            }
        }
        Err((ErrorKind::Client, "a key keeps being changed by others").into())
    }
}

fn if_unchanged(key: &str, value: Option<&str>, commands: &Pipeline) -> Cmd {
    let mut script = redis::cmd("EVAL");
    script.arg(IF_UNCHANGED).arg(1).arg(key).arg(value.unwrap_or_default());
    for command in commands.cmd_iter() {
        script.arg(command.args_iter().count());
        for word in command.args_iter() {
            if let Arg::Simple(bytes) = word {
                script.arg(bytes);
            }
        }
    }
    script
}
