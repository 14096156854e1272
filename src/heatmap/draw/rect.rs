//! Points and rectangles, in pixels.

/// x and y in pixels from the top left corner. A pixel's centre is at a half.
pub type Point = [f32; 2];

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rect {
    pub left: f32,
    pub top: f32,
    pub width: f32,
    pub height: f32,
}

impl Rect {
    pub fn new([left, top]: Point, [width, height]: [f32; 2]) -> Self {
        Self { left, top, width, height }
    }

    pub fn around([x, y]: Point, [width, height]: [f32; 2]) -> Self {
        Self::new([x - width / 2.0, y - height / 2.0], [width, height])
    }

    pub fn right(self) -> f32 {
        self.left + self.width
    }

    pub fn bottom(self) -> f32 {
        self.top + self.height
    }

    pub fn centre(self) -> Point {
        [self.left + self.width / 2.0, self.top + self.height / 2.0]
    }

    pub fn grown(self, margin: f32) -> Self {
        Self::around(self.centre(), [self.width + 2.0 * margin, self.height + 2.0 * margin])
    }

    /// With each edge moved to the nearest pixel's.
    pub fn snapped(self) -> Self {
        let [left, top, right, bottom] =
            [self.left, self.top, self.right(), self.bottom()].map(|edge| (edge + 0.5).floor());
        Self::new([left, top], [(right - left).max(0.0), (bottom - top).max(0.0)])
    }
}
