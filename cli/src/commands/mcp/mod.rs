//! `culprit mcp`: the commands as tools for a coding agent.

mod call;
mod pages;
mod parameters;
mod server;
mod tools;
mod wording;

use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::pin::pin;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Context;
use culprit_runner::Stop;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

use self::server::{Server, TICK};
use super::run::sandbox::Allowances;
use crate::interrupt::stop_on_interrupt;
use crate::listing::warn;
use crate::options::StoreOption;

/// Serve a coding agent by the Model Context Protocol, on standard input and output
///
/// The tools are diagnose, why, values_at, try_change and verify. Every program that they run is in
/// the sandbox, which only these options can widen.
#[derive(clap::Args)]
#[command(after_help = r#"Example of the setting with which an agent starts it:
  {"mcpServers": {"culprit": {"command": "culprit", "args": ["mcp"]}}}"#)]
pub struct Arguments {
    #[command(flatten)]
    store: StoreOption,
    #[command(flatten, next_help_heading = "The sandbox, for all runs")]
    sandbox: Allowances,
}

pub fn execute(Arguments { store, sandbox }: Arguments) -> anyhow::Result<ExitCode> {
    if io::stdin().is_terminal() {
        warn(&["this waits for an agent's messages; `culprit mcp --help` shows how".into()]);
    }
    let mut policy = sandbox.policy();
    policy.covers_own_cases = true;
    let server = Arc::new(Server::new(store.path(), policy));
    let streams = take_streams().context("cannot take over standard input and output")?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let served = runtime.block_on(until(stop_on_interrupt()?, serve(server.clone(), streams)));
    // That stops the calls under way. It does not wait for a read that may never return.
    runtime.shutdown_background();
    server.wait_until_idle();
    served.unwrap_or(Ok(())).map(|()| ExitCode::SUCCESS)
}

/// Moves the protocol to descriptors that no child inherits and that nothing else prints to.
fn take_streams() -> io::Result<(File, File)> {
    let input = io::stdin().as_fd().try_clone_to_owned()?;
    let output = io::stdout().as_fd().try_clone_to_owned()?;
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    rustix::stdio::dup2_stdout(io::stderr())?;
    Ok((input.into(), output.into()))
}

async fn serve(server: Arc<Server>, (input, output): (File, File)) -> anyhow::Result<()> {
    match server.serve((tokio::fs::File::from(input), tokio::fs::File::from(output))).await {
        Ok(service) => Ok(service.waiting().await.map(drop)?),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(error).context("the client does not speak the Model Context Protocol"),
    }
}

async fn until<T>(stop: Stop, work: impl Future<Output = T>) -> Option<T> {
    let mut work = pin!(work);
    while !stop.is_set() {
        if let Ok(result) = tokio::time::timeout(TICK, &mut work).await {
            return Some(result);
        }
    }
    None
}
