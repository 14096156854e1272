//! Each shader, the files that make it up, and the pipelines that can be built from it.
//! WGSL has no imports, so the files are joined.

use std::fmt;

use super::shared::*;

macro_rules! shaders {
    ($($name:ident($threads:expr): $($file:literal)+,)+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum Shader {
            $($name,)+
        }

        impl Shader {
            #[cfg(test)]
            pub const ALL: &[Self] = &[$(Self::$name,)+];

            /// In a workgroup.
            pub fn threads(self) -> u32 {
                match self {
                    $(Self::$name => $threads,)+
                }
            }

            fn files(self) -> &'static str {
                match self {
                    $(Self::$name => concat!($(include_str!(concat!("../../../shaders/", $file, ".wgsl"))),+),)+
                }
            }
        }
    };
}

shaders! {
    Rasterize(256): "load/rasterize",
    Border(256): "load/border",
    CopyRows(256): "load/copy_rows",
    PackIntegers(256): "load/integer_texels" "load/pack_texels",
    PackFloats(256): "load/float_texels" "load/pack_texels",

    UniformToBuffer(64): "common/wide" "generate/to_buffer" "generate/rows" "generate/uniform",
    UniformToTexture(64): "common/wide" "generate/to_texture" "generate/rows" "generate/uniform",
    ClusteredToBuffer(64): "common/wide" "generate/to_buffer" "generate/rows" "generate/clustered",
    ClusteredToTexture(64): "common/wide" "generate/to_texture" "generate/rows" "generate/clustered",

    StencilCell(256): "common/adders" "common/totals" "common/blocks" "planes/blocks" "planes/mask"
        "planes/from_buffer" "planes/to_planes" "planes/cell" "planes/stencil_cell",
    StencilPacked(256): "common/adders" "common/totals" "common/blocks" "planes/blocks" "planes/mask"
        "planes/from_buffer" "planes/rows_with_halo" "planes/to_planes" "planes/packed"
        "planes/stencil_packed",
    StencilResident(128): "common/adders" "common/totals" "common/blocks" "planes/blocks" "planes/mask"
        "planes/from_buffer" "planes/rows_without_halo" "common/transpose" "planes/to_bytes"
        "planes/packed" "planes/stencil_packed",
    SquaresCell(256): "common/adders" "common/totals" "common/blocks" "planes/blocks"
        "planes/from_texture" "planes/to_planes" "planes/cell" "planes/squares_cell",
    SquaresPacked(256): "common/adders" "common/totals" "common/blocks" "planes/blocks"
        "planes/from_texture" "planes/rows_with_halo" "planes/to_planes" "planes/packed"
        "planes/squares_packed",
    SquaresResident(128): "common/adders" "common/totals" "common/blocks" "planes/blocks"
        "planes/from_buffer" "planes/rows_without_halo" "common/transpose" "planes/to_bytes"
        "planes/packed" "planes/squares_packed",

    CountCell(256): "common/words" "window/slide" "window/cell"
        "common/totals" "common/blocks" "window/count",
    CountBox(64): "common/words" "window/slide" "window/box"
        "common/totals" "common/blocks" "window/count",
    CountOutline(64): "common/words" "window/slide" "common/transpose" "window/outline"
        "common/totals" "common/blocks" "window/count",

    RuleCell(256): "common/words" "window/slide" "window/cell" "common/wide" "window/rule",
    RuleBox(64): "common/words" "window/slide" "window/box" "common/wide" "window/rule",
    RuleOutline(64): "common/words" "window/slide" "common/transpose" "window/outline"
        "common/wide" "window/rule",
    RulePacked(RULE_GROUP_COLUMNS / 96 * RULE_GROUP_ROWS / 8): "common/words" "common/adders"
        "rule/packed",

    Receipt(1): "device/receipt",
    Copy(256): "device/copy",
}

/// Every way to take one set of flags from each list.
fn combinations(choices: &[&[Flags]]) -> Vec<Flags> {
    choices.iter().fold(vec![0], |sets, choice| {
        sets.iter().flat_map(|set| choice.iter().map(move |flags| set | flags)).collect()
    })
}

impl Shader {
    pub fn source(self) -> String {
        let (threads, tile) = (self.threads(), include_str!("../../../shaders/common/tile.wgsl"));
        format!("{}const THREADS = {threads}u;\n{tile}{}", declarations(), self.files())
    }

    pub fn with(self, flags: Flags) -> Variant {
        let variant = Variant { shader: self, flags };
        debug_assert!(self.flag_sets().contains(&flags), "{variant} is not listed");
        variant
    }

    #[cfg(test)]
    pub fn variants(self) -> impl Iterator<Item = Variant> {
        self.flag_sets().into_iter().map(move |flags| Variant { shader: self, flags })
    }

    /// The flags of each pipeline that can be built from it. The tests compile and run every one.
    fn flag_sets(self) -> Vec<Flags> {
        let stencils = &[
            COUNTS_CENTER,
            COUNTS_SIDES,
            COUNTS_SIDES | COUNTS_CENTER,
            COUNTS_SIDES | COUNTS_CORNERS,
            COUNTS_SIDES | COUNTS_CORNERS | COUNTS_CENTER,
        ];
        let all_products = combinations(&[&[0, WANT_VALUES], &[0, WANT_STATS], &[0, WANT_BLOCKS]]);
        let some_products = &all_products[1..];
        let widths: &[Flags] = match self {
            Self::CountOutline | Self::RuleOutline => &[0, IS_WIDE],
            _ => &[0],
        };
        match self {
            Self::Rasterize
            | Self::Border
            | Self::CopyRows
            | Self::PackIntegers
            | Self::PackFloats
            | Self::Receipt
            | Self::Copy => vec![0],
            Self::UniformToBuffer
            | Self::UniformToTexture
            | Self::ClusteredToBuffer
            | Self::ClusteredToTexture => combinations(&[&[0, IS_MENDED], &[0, IS_SHIFTED]]),
            Self::StencilCell | Self::StencilPacked => {
                combinations(&[stencils, &[0, HAS_MASK], some_products])
            }
            Self::StencilResident => {
                let counts = combinations(&[&stencils[1..], &[0, HAS_MASK]]);
                combinations(&[&[&stencils[..1], &counts].concat(), &[WANT_VALUES]])
            }
            Self::SquaresCell | Self::SquaresPacked => {
                combinations(&[&[WANT_SQUARES], &all_products])
            }
            Self::SquaresResident => vec![WANT_VALUES, WANT_SQUARES],
            Self::CountCell | Self::CountBox | Self::CountOutline => {
                let deltas = combinations(&[&[WANT_DELTAS], &[0, WANT_STATS], &[0, WANT_BLOCKS]]);
                let counts =
                    combinations(&[widths, &[0, HAS_MASK], &[some_products, &deltas].concat()]);
                let shares = combinations(&[
                    widths,
                    &[COUNTS_VALID | IS_PERCENT, COUNTS_VALID | IS_FRACTION],
                    &[0, HAS_MASK, HAS_MASK | HAS_NODATA],
                    some_products,
                ]);
                [counts, shares].concat()
            }
            Self::RuleCell | Self::RuleBox | Self::RuleOutline => {
                combinations(&[widths, &[0, COUNTS_VALID], &[0, HAS_NODATA]])
            }
            Self::RulePacked => {
                let tables = combinations(&[&[0, COUNTS_CORNERS], &[0, COUNTS_VALID]]);
                let rules = [&tables[..], &[COUNTS_CORNERS | IS_LIFE]].concat();
                combinations(&[&rules, &[0, HAS_NODATA]])
            }
        }
    }
}

/// A shader with its flags: one pipeline.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variant {
    pub shader: Shader,
    flags: Flags,
}

impl Variant {
    /// The `override`s that are true, as wgpu takes them.
    pub fn constants(self) -> Vec<(&'static str, f64)> {
        let raised = FLAG_NAMES.iter().filter(|(flag, _)| self.flags & flag != 0);
        raised.map(|&(_, name)| (name, 1.0)).collect()
    }
}

/// Such as `StencilPacked+WANT_STATS+COUNTS_SIDES`.
impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.shader)?;
        self.constants().iter().try_for_each(|(name, _)| write!(f, "+{name}"))
    }
}
