//! Points and rectangles, in pixels.

/// `[x, y]` from the top left corner. The first pixel's centre is `[0.5, 0.5]`.
pub type CanvasPoint = [f32; 2];

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rect {
    pub left: f32,
    pub top: f32,
    pub width: f32,
    pub height: f32,
}

impl Rect {
    pub fn new([left, top]: CanvasPoint, [width, height]: [f32; 2]) -> Self {
        Self { left, top, width, height }
    }

    pub fn around([x, y]: CanvasPoint, [width, height]: [f32; 2]) -> Self {
        Self::new([x - width / 2.0, y - height / 2.0], [width, height])
    }

    pub fn right(self) -> f32 {
        self.left + self.width
    }

    pub fn bottom(self) -> f32 {
        self.top + self.height
    }

    pub fn centre(self) -> CanvasPoint {
        [self.left + self.width / 2.0, self.top + self.height / 2.0]
    }

    pub fn grown(self, margin: f32) -> Self {
        Self::around(self.centre(), [self.width + 2.0 * margin, self.height + 2.0 * margin])
    }

    /// Rounds each edge to a whole pixel.
    pub fn snapped(self) -> Self {
        let [left, top, right, bottom] =
            [self.left, self.top, self.right(), self.bottom()].map(|edge| (edge + 0.5).floor());
        Self::new([left, top], [(right - left).max(0.0), (bottom - top).max(0.0)])
    }
}
