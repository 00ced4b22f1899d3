//! The model of `hdl/common/delay.v` for one bit.

/// A strobe that arrives a fixed number of cycles after it is sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct StrobeDelay(u64);

impl StrobeDelay {
    /// Takes this cycle's input, and returns the input of `latency` cycles ago.
    pub fn tick(&mut self, strobe: bool, latency: usize) -> bool {
        let stages = self.0 | u64::from(strobe) << latency;
        self.0 = stages >> 1;
        stages & 1 == 1
    }
}
