//! The facts about the pixels read so far that may cause a note or an error.

/// Threads fill in copies, which are merged in row order.
#[derive(Debug, Clone, Copy, Default)]
pub struct Observed {
    /// The keys of the first two distinct pixels that matched the default rule.
    pub(super) first: Option<[u64; 3]>,
    pub(super) second: Option<[u64; 3]>,
    pub(super) any_set: bool,
    pub(super) any_transparent: bool,
    /// Whether a pixel was not grey, under a rule that lists stored values.
    pub(super) any_colour: bool,
    /// Whether a 0 and a 1 have occurred in a bilevel picture.
    pub(super) levels: [bool; 2],
}

impl Observed {
    pub fn merge(&mut self, later: Self) {
        for pixel in later.first.into_iter().chain(later.second) {
            if *self.first.get_or_insert(pixel) != pixel {
                self.second.get_or_insert(pixel);
            }
        }
        self.any_set |= later.any_set;
        self.any_transparent |= later.any_transparent;
        self.any_colour |= later.any_colour;
        self.levels = [0, 1].map(|level| self.levels[level] || later.levels[level]);
    }
}
