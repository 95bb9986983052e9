//! The second process. It takes one line of JSON for each order, and answers with a number.

use std::cell::RefCell;
use std::env;
use std::io::{BufRead, BufReader, Write, stdin};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result};
use bloomgate_valkey::blocking::RemoteFilter;
use serde::Serialize;

use super::member::{Member, Writer};
use crate::simulate::database;
use crate::simulate::rows::Key;
use crate::{remote, report};

pub struct Second(RefCell<(Child, BufReader<ChildStdout>)>);

impl Second {
    /// Returns when the process has its mirror. The URLs go through the pipe, for their passwords.
    pub fn start(
        server: &str,
        filter: &str,
        database: Option<&str>,
        location: &str,
    ) -> Result<Self> {
        let mut child = Command::new(env::current_exe()?)
            .args(["simulate", "--second-server"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .context("cannot start the second process")?;
        let answers = BufReader::new(child.stdout.take().context("it has no output")?);
        let second = Self(RefCell::new((child, answers)));
        second.order((server, filter, database, location))?;
        Ok(second)
    }

    fn order(&self, order: impl Serialize) -> Result<u64> {
        let (child, answers) = &mut *self.0.borrow_mut();
        let mut exchange = || {
            let orders = child.stdin.as_mut().context("it has no input")?;
            writeln!(orders, "{}", serde_json::to_string(&order)?)?;
            anyhow::Ok(answers.lines().next().context("it has ended")??.parse()?)
        };
        exchange().context("the second process failed")
    }
}

impl Writer for Second {
    fn write(&self, keys: &[Key]) -> Result<()> {
        self.order(("write", keys)).map(drop)
    }

    fn count_missing(&self, keys: &[Key]) -> Result<u64> {
        self.order(("read", keys))
    }
}

impl Drop for Second {
    fn drop(&mut self) {
        // Waiting closes its input first, and at that it ends.
        let _ = self.0.get_mut().0.wait();
    }
}

/// The second process's whole life.
pub fn serve() -> Result<()> {
    let mut orders = stdin().lines();
    let (server, filter, database, location): (String, String, Option<String>, String) =
        serde_json::from_str(&orders.next().context("no orders came")??)?;
    let filter = RemoteFilter::open(&remote::connect(&server)?, &filter)?;
    let member = Member::join(filter, database::attach(database.as_deref(), &location)?)?;
    report::print("0\n")?;
    for order in orders {
        let (verb, keys): (String, Vec<Key>) = serde_json::from_str(&order?)?;
        let answer = match verb.as_str() {
            "write" => member.write(&keys).map(|()| 0)?,
            _ => member.count_missing(&keys)?,
        };
        report::print(format!("{answer}\n"))?;
    }
    Ok(())
}
