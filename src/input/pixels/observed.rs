//! What the pixels read so far have shown, as far as it may call for a note.

/// Threads fill in copies, which are merged in the board's order.
#[derive(Debug, Clone, Copy, Default)]
pub struct Observed {
    /// The keys of the first two different pixels that passed the default rule.
    pub(super) first: Option<[u64; 3]>,
    pub(super) second: Option<[u64; 3]>,
    pub(super) any_set: bool,
    pub(super) any_transparent: bool,
    /// A pixel that is not grey, under a rule that names stored values.
    pub(super) any_colour: bool,
    /// Whether a bilevel picture has shown a 0, and a 1.
    pub(super) levels: [bool; 2],
}

impl Observed {
    pub(super) fn meet(&mut self, pixel: [u64; 3]) {
        if *self.first.get_or_insert(pixel) != pixel {
            self.second.get_or_insert(pixel);
        }
    }

    pub fn merge(&mut self, later: Self) {
        for pixel in later.first.into_iter().chain(later.second) {
            self.meet(pixel);
        }
        self.any_set |= later.any_set;
        self.any_transparent |= later.any_transparent;
        self.any_colour |= later.any_colour;
        self.levels = [0, 1].map(|level| self.levels[level] || later.levels[level]);
    }
}
