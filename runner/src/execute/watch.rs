//! Waiting for a run to end, while reading its output and holding it to its limits.

use std::io::{self, PipeReader, PipeWriter, Read};
use std::mem;
use std::os::fd::BorrowedFd;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use crate::error::Doing;
use crate::sanitizers::Listener;
use crate::{Result, Stop};

/// How often the caps and the stop flag are looked at.
pub const TICK: Duration = Duration::from_millis(50);
const PIPE_BYTES: usize = 64 << 10;

/// Why we ended a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cut {
    Timeout,
    Limit,
    Stopped,
}

/// The start of what a program writes to a pipe.
pub struct Capture {
    pipe: Option<PipeReader>,
    buffer: Box<[u8]>,
    pub limit: usize,
    bytes: Vec<u8>,
    overflowed: bool,
    /// Hears all that comes, also past the limit.
    pub listener: Option<Listener>,
}

impl Capture {
    pub fn new(limit: usize) -> Result<(Self, PipeWriter)> {
        let (reader, writer) = io::pipe().doing("make a pipe")?;
        rustix::io::ioctl_fionbio(&reader, true).doing("make a pipe")?;
        let buffer = vec![0; PIPE_BYTES].into();
        Ok((Self { pipe: Some(reader), buffer, limit, ..Self::nothing() }, writer))
    }

    /// For output that goes elsewhere.
    pub fn nothing() -> Self {
        let (buffer, bytes) = Default::default();
        Self { pipe: None, buffer, limit: 0, bytes, overflowed: false, listener: None }
    }

    /// Reads one pipeful, so that a flood cannot keep us here. Returns whether there may be more.
    fn read(&mut self) -> bool {
        let Some(pipe) = &mut self.pipe else { return false };
        let Ok(count) = pipe.read(&mut self.buffer) else { return false };
        let kept = count.min(self.limit.saturating_sub(self.bytes.len()));
        self.bytes.extend_from_slice(&self.buffer[..kept]);
        self.overflowed |= kept < count;
        self.listener.iter_mut().for_each(|listener| listener.hear(&self.buffer[..count]));
        if count == 0 {
            self.pipe = None;
        }
        count == PIPE_BYTES
    }

    /// All that came since the last call, and whether that passed the limit. It does not wait for
    /// the pipe to close, since a daemon that the program started may hold it open.
    pub fn take(&mut self) -> (Vec<u8>, bool) {
        while self.read() && !self.overflowed {}
        (mem::take(&mut self.bytes), mem::take(&mut self.overflowed))
    }
}

#[derive(Clone, Copy)]
pub struct Watch<'a> {
    pub timeout: Duration,
    /// Whether too much standard output ends the run.
    pub caps_output: bool,
    /// Whether the run has passed another cap.
    pub is_overrun: &'a dyn Fn() -> bool,
    pub stop: &'a Stop,
}

impl Watch<'_> {
    /// Waits until one of `ended` is readable, unless the run must be cut first.
    pub fn wait(
        &self,
        ended: &[BorrowedFd],
        stdout: &mut Capture,
        stderr: &mut Capture,
    ) -> Result<Option<Cut>> {
        let started = Instant::now();
        let mut next_tick = TICK;
        loop {
            let pause = next_tick.min(self.timeout).saturating_sub(started.elapsed());
            if has_ended(ended, [&*stdout, &*stderr], pause)? {
                return Ok(None);
            }
            stdout.read();
            stderr.read();
            let elapsed = started.elapsed();
            if elapsed >= self.timeout {
                return Ok(Some(Cut::Timeout));
            }
            if self.caps_output && stdout.overflowed {
                return Ok(Some(Cut::Limit));
            }
            if elapsed >= next_tick {
                next_tick = elapsed + TICK;
                if self.stop.is_set() {
                    return Ok(Some(Cut::Stopped));
                }
                if (self.is_overrun)() {
                    return Ok(Some(Cut::Limit));
                }
            }
        }
    }
}

/// Sleeps until the end, some output, or the end of `pause`.
fn has_ended(ended: &[BorrowedFd], captures: [&Capture; 2], pause: Duration) -> Result<bool> {
    let mut descriptors = Vec::with_capacity(ended.len() + captures.len());
    descriptors.extend(ended.iter().map(|end| PollFd::new(end, PollFlags::IN)));
    let pipes = captures.into_iter().filter_map(|capture| capture.pipe.as_ref());
    descriptors.extend(pipes.map(|pipe| PollFd::new(pipe, PollFlags::IN)));
    let pause = Timespec { tv_sec: pause.as_secs() as _, tv_nsec: pause.subsec_nanos().into() };
    match poll(&mut descriptors, Some(&pause)) {
        Err(Errno::INTR) => Ok(false),
        Err(cause) => Err(cause).doing("wait for the program"),
        Ok(_) => Ok(descriptors[..ended.len()].iter().any(|end| !end.revents().is_empty())),
    }
}
