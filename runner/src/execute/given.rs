//! The input that a job gives its program.

use std::borrow::Cow;
use std::path::Path;

use culprit_store::Input;

use super::job::Job;
use crate::Result;
use crate::user_file::read_file;

pub struct Given<'a> {
    pub bytes: Cow<'a, [u8]>,
    /// Where the case's own input is, or was.
    pub original: Option<&'a Path>,
    /// As the run's record will describe it.
    pub input: Input,
    pub is_made_up: bool,
    pub is_on_disk: bool,
}

impl<'a> Given<'a> {
    pub fn of(job: &Job<'a>) -> Result<Option<Self>> {
        let own = job.case.input.as_ref();
        let original = own.and_then(|input| input.path.as_deref());
        let bytes = match (job.input, original) {
            (Some(bytes), _) => Cow::Borrowed(bytes),
            (None, Some(path)) => Cow::Owned(read_file(path)?),
            (None, None) => return Ok(None),
        };
        let mut input = Input::new(None, &bytes);
        let is_made_up = job.input.is_some() && own.is_none_or(|own| own.digest != input.digest);
        input.path = original.filter(|_| !is_made_up).map(Path::to_owned);
        let is_on_disk = input.path.is_some() && (job.on_disk || job.input.is_none());
        Ok(Some(Self { bytes, original, input, is_made_up, is_on_disk }))
    }
}
