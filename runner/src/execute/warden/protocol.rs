//! What passes between a worker and its warden: small messages, descriptors, and a command line.

use std::ffi::{OsStr, c_char};
use std::fs::File;
use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;

use bytemuck::{Pod, Zeroable};
use memmap2::MmapMut;
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::io::{Errno, retry_on_intr};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};

const MAX_DESCRIPTORS: usize = 3;
const ANCILLARY_BYTES: usize = rustix::cmsg_space!(ScmRights(MAX_DESCRIPTORS));
/// More than the kernel accepts for one command.
const BOARD_BYTES: usize = 8 << 20;

#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Message {
    /// One of [`request`]; in a reply, 0 or an `errno`.
    pub code: i32,
    pub value: i32,
}

pub mod request {
    /// Start the command on the board. Bit N of `value` says that descriptor N comes with this;
    /// the others are `/dev/null`. The reply has the process's id and a descriptor for it.
    pub const START: i32 = 1;
    /// Kill process `value` and its group. The reply has its wait status.
    pub const END: i32 = 2;
    /// Kill every process that was not started by request and has lost its parent.
    pub const SWEEP: i32 = 3;
    /// Both, with no pause between in which a leader could be reaped.
    pub const END_AND_SWEEP: i32 = 4;
    /// Hold the two descriptors that come with this, in place of the last two.
    pub const HOLD: i32 = 5;
    /// Go on with the steps.
    pub const RESUME: i32 = 6;
}

pub type Descriptors = [Option<OwnedFd>; MAX_DESCRIPTORS];

pub fn send(socket: impl AsFd, message: Message, with: &[BorrowedFd]) -> Result<(), Errno> {
    let mut space = [MaybeUninit::uninit(); ANCILLARY_BYTES];
    let mut ancillary = SendAncillaryBuffer::new(&mut space);
    if !with.is_empty() {
        ancillary.push(SendAncillaryMessage::ScmRights(with));
    }
    let bytes = [IoSlice::new(bytemuck::bytes_of(&message))];
    retry_on_intr(|| sendmsg(&socket, &bytes, &mut ancillary, SendFlags::NOSIGNAL)).map(drop)
}

/// Fails once the other end is closed.
pub fn receive(socket: impl AsFd) -> Result<(Message, Descriptors), Errno> {
    let mut space = [MaybeUninit::uninit(); ANCILLARY_BYTES];
    let mut ancillary = RecvAncillaryBuffer::new(&mut space);
    let mut message = Message::default();
    let mut bytes = [IoSliceMut::new(bytemuck::bytes_of_mut(&mut message))];
    let received =
        retry_on_intr(|| recvmsg(&socket, &mut bytes, &mut ancillary, RecvFlags::CMSG_CLOEXEC))?;
    let mut descriptors = Descriptors::default();
    if let Some(RecvAncillaryMessage::ScmRights(rights)) = ancillary.drain().next() {
        descriptors.iter_mut().zip(rights).for_each(|(slot, right)| *slot = Some(right));
    }
    if received.bytes == 0 { Err(Errno::PIPE) } else { Ok((message, descriptors)) }
}

/// Memory that both see at one address, where a command is laid out as `execve` wants it.
pub struct Board(MmapMut);

/// Lists of strings, each ended by a null pointer.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Posted {
    /// The program, then its working folder.
    pub paths: *const *const c_char,
    pub arguments: *const *const c_char,
    pub variables: *const *const c_char,
}

impl Board {
    pub fn new() -> io::Result<Self> {
        let file = File::from(memfd_create("culprit-command", MemfdFlags::CLOEXEC)?);
        file.set_len(BOARD_BYTES as u64)?;
        // SAFETY: nobody else has the file, and the warden reads it only while we wait.
        unsafe { MmapMut::map_mut(&file) }.map(Self)
    }

    /// Takes the lists in the order of [`Posted`].
    pub fn post(&mut self, lists: [&[&OsStr]; 3]) -> io::Result<()> {
        let base = self.0.as_ptr().expose_provenance();
        let pointers = lists.len() + lists.iter().map(|list| list.len() + 1).sum::<usize>();
        let (pointers, mut text) =
            self.0.split_at_mut_checked(pointers * size_of::<usize>()).ok_or(Errno::TOOBIG)?;
        let pointers: &mut [usize] = bytemuck::cast_slice_mut(pointers);
        let mut next = lists.len();
        for (number, list) in lists.into_iter().enumerate() {
            pointers[number] = base + next * size_of::<usize>();
            for word in list.iter().map(|word| word.as_bytes()) {
                if word.contains(&0) {
                    return Err(io::Error::other("an argument or variable has a NUL byte"));
                }
                let place = text.split_off_mut(..=word.len()).ok_or(Errno::TOOBIG)?;
                place[..word.len()].copy_from_slice(word);
                place[word.len()] = 0;
                pointers[next] = place.as_ptr().addr();
                next += 1;
            }
            pointers[next] = 0;
            next += 1;
        }
        Ok(())
    }

    pub fn posted(&self) -> Posted {
        // SAFETY: the mapping is aligned and larger, and any bytes are valid as raw pointers.
        unsafe { self.0.as_ptr().cast::<Posted>().read_volatile() }
    }
}
