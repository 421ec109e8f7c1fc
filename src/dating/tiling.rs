//! Where a photo is cut. A *view* is the whole frame or one tile.

use serde::Serialize;

/// The long side that every scan is reduced to, so that its dpi does not matter.
pub const WORKING_SIDE: u32 = 600;

/// The frame and four corner tiles.
pub const VIEW_COUNT: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Size {
    pub width: u32,
    pub height: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rect {
    pub left: u32,
    pub top: u32,
    pub size: Size,
}

impl Size {
    pub fn new(width: u32, height: u32) -> Self {
        Self { width, height }
    }

    pub fn pixels(self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }

    pub fn long_side(self) -> u32 {
        self.width.max(self.height)
    }

    /// Smaller pictures keep their size: enlarging adds nothing.
    pub fn working(self) -> Self {
        let scale = (f64::from(WORKING_SIDE) / f64::from(self.long_side())).min(1.0);
        let reduce = |side: u32| ((f64::from(side) * scale).round() as u32).max(1);
        Self::new(reduce(self.width), reduce(self.height))
    }
}

/// The frame first, then a square of three quarters of the short side in each corner.
pub fn views(frame: Size) -> [Rect; VIEW_COUNT] {
    let side = (frame.width.min(frame.height) * 3 / 4).max(1);
    let (right, bottom) = (frame.width - side, frame.height - side);
    let tile = |left, top| Rect { left, top, size: Size::new(side, side) };
    [Rect { left: 0, top: 0, size: frame }, tile(0, 0), tile(right, 0), tile(0, bottom), tile(right, bottom)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn resolution_does_not_change_the_working_size() {
        assert_eq!(Size::new(1800, 1200).working(), Size::new(600, 400));
        assert_eq!(Size::new(14400, 9600).working(), Size::new(600, 400));
        assert_eq!(Size::new(300, 200).working(), Size::new(300, 200));
    }

    #[test]
    fn views_are_never_empty_and_stay_inside_the_frame() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let mut side = || {
                let bits = rng.u32(1..17);
                rng.u32(1..1 << bits)
            };
            let frame = Size::new(side(), side()).working();
            assert!(frame.long_side() <= WORKING_SIDE);
            for view in views(frame) {
                assert!(view.size.pixels() > 0);
                assert!(view.left + view.size.width <= frame.width, "{view:?} in {frame:?}");
                assert!(view.top + view.size.height <= frame.height, "{view:?} in {frame:?}");
            }
        }
    }
}
