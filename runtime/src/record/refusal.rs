//! Why nothing is recorded.

use crate::os::sys::Errno;

#[derive(Clone, Copy)]
pub enum Refusal {
    Off,
    Privileged,
    Layout,
    Full,
    System(Errno),
}

impl From<Errno> for Refusal {
    fn from(error: Errno) -> Self {
        Self::System(error)
    }
}
