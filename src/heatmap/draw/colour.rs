//! Colours, and how they mix.

pub type Rgb = [u8; 3];

pub const WHITE: Rgb = [255; 3];
pub const BLACK: Rgb = [0; 3];

/// For titles, labels and axes.
pub const INK: Rgb = [30; 3];

/// For secondary text.
pub const MUTED: Rgb = [105; 3];

/// Black or white, whichever has more contrast with `background` as WCAG measures it.
pub fn ink_on(background: Rgb) -> Rgb {
    let [red, green, blue] = background.map(|channel| (f32::from(channel) / 255.0).powf(2.2));
    if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.179 { BLACK } else { WHITE }
}

/// Blends `over` onto `under` with an opacity of `share`.
pub fn mix(under: Rgb, over: Rgb, share: f32) -> Rgb {
    std::array::from_fn(|channel| {
        let (under, over) = (f32::from(under[channel]), f32::from(over[channel]));
        (under + (over - under) * share + 0.5) as u8
    })
}
