//! How much distance from a crash counts.

/// How fast suspicion falls with distance from a crash.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Falloff {
    /// The distance in lines that halves it.
    pub scale: f64,
    /// What is left in another file.
    pub other_file: f64,
}

impl Default for Falloff {
    fn default() -> Self {
        Self { scale: 10.0, other_file: 0.1 }
    }
}

impl Falloff {
    /// The factor at `distance` lines; `None` is another file.
    pub(crate) fn at(self, distance: Option<f64>) -> f64 {
        distance.map_or(self.other_file, |lines| 1.0 / (1.0 + lines / self.scale))
    }
}
