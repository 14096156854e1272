//! Lists each shader's source files, and the pipelines that can be built from it.
//! WGSL has no imports, so the files are concatenated.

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

            /// Returns the number of threads in a workgroup.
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

    UniformToBuffer(64): "common/u64" "generate/to_buffer" "generate/rows" "generate/uniform",
    UniformToTexture(64): "common/u64" "generate/to_texture" "generate/rows" "generate/uniform",
    ClusteredToBuffer(64): "common/u64" "generate/to_buffer" "generate/rows" "generate/clustered",
    ClusteredToTexture(64): "common/u64" "generate/to_texture" "generate/rows"
        "generate/clustered",

    StencilCell(256): "common/adders" "common/totals" "blocks/sums" "blocks/planes" "stencil/mask"
        "common/planes/from_buffer" "common/planes/to_planes" "common/planes/cell" "stencil/cell",
    StencilPacked(256): "common/adders" "common/totals" "blocks/sums" "blocks/planes" "stencil/mask"
        "common/planes/from_buffer" "common/planes/rows_with_halo" "common/planes/to_planes"
        "common/planes/packed" "stencil/packed",
    StencilResident(128): "common/adders" "common/totals" "blocks/sums" "blocks/planes"
        "stencil/mask" "common/planes/from_buffer" "common/planes/rows_without_halo"
        "common/transpose" "common/planes/to_bytes" "common/planes/packed" "stencil/packed",
    SquaresCell(256): "common/adders" "common/totals" "blocks/sums" "blocks/planes"
        "common/planes/from_texture" "common/planes/to_planes" "common/planes/cell" "squares/cell",
    SquaresPacked(256): "common/adders" "common/totals" "blocks/sums" "blocks/planes"
        "common/planes/from_texture" "common/planes/rows_with_halo" "common/planes/to_planes"
        "common/planes/packed" "squares/packed",
    SquaresResident(128): "common/adders" "common/totals" "blocks/sums" "blocks/planes"
        "common/planes/from_buffer" "common/planes/rows_without_halo" "common/transpose"
        "common/planes/to_bytes" "common/planes/packed" "squares/packed",

    WindowCell(256): "common/words" "window/slider" "window/cell" "common/totals" "blocks/sums"
        "window/count",
    WindowBox(64): "common/words" "window/slider" "window/box" "common/totals" "blocks/sums"
        "window/count",
    WindowOutline(64): "common/words" "window/slider" "common/transpose" "window/outline"
        "common/totals" "blocks/sums" "window/count",
    WindowPass(64): "common/words" "window/slider" "common/transpose" "window/outline"
        "window/save",

    RuleCell(256): "common/words" "window/slider" "window/cell" "common/u64" "rule/window",
    RuleBox(64): "common/words" "window/slider" "window/box" "common/u64" "rule/window",
    RuleOutline(64): "common/words" "window/slider" "common/transpose" "window/outline"
        "common/u64" "rule/window",
    RulePacked(RULE_GROUP_COLUMNS / 96 * RULE_GROUP_ROWS / 8): "common/words" "common/adders"
        "rule/stencil",

    ComponentsStart(256): "common/words" "common/totals" "components/nodes" "components/start",
    ComponentsJoin(256): "components/nodes" "components/find" "components/join",
    ComponentsFlatten(256): "components/nodes" "components/find" "components/flatten",
    ComponentsBorder(256): "components/nodes" "components/border",
    ComponentsCount(256): "components/nodes" "components/count",

    Receipt(1): "common/receipt",
    Copy(256): "common/copy",
}

/// Returns every union of one set of flags from each list.
fn combinations(choices: &[&[Flags]]) -> Vec<Flags> {
    choices.iter().fold(vec![0], |sets, choice| {
        sets.iter().flat_map(|set| choice.iter().map(move |flags| set | flags)).collect()
    })
}

impl Shader {
    pub fn source(self) -> String {
        let threads = self.threads();
        let tile = include_str!("../../../shaders/common/tile.wgsl");
        format!("{}const THREADS = {threads}u;\n{tile}{}", declarations(), self.files())
    }

    pub fn with(self, flags: Flags) -> ShaderVariant {
        let variant = ShaderVariant { shader: self, flags };
        debug_assert!(self.flag_sets().contains(&flags), "{variant} is not listed");
        variant
    }

    #[cfg(test)]
    pub fn variants(self) -> impl Iterator<Item = ShaderVariant> {
        self.flag_sets().into_iter().map(move |flags| ShaderVariant { shader: self, flags })
    }

    /// Returns the flags of each pipeline of this shader. The tests compile and run every one.
    fn flag_sets(self) -> Vec<Flags> {
        let stencils = &[
            COUNTS_CENTER,
            COUNTS_SIDES,
            COUNTS_SIDES | COUNTS_CENTER,
            COUNTS_SIDES | COUNTS_CORNERS,
            COUNTS_SIDES | COUNTS_CORNERS | COUNTS_CENTER,
        ];
        let all_outputs =
            combinations(&[&[0, OUTPUT_VALUES], &[0, OUTPUT_STATS], &[0, OUTPUT_BLOCKS]]);
        let some_outputs = &all_outputs[1..];
        let widths: &[Flags] = match self {
            Self::WindowOutline | Self::RuleOutline => &[0, IS_WIDE],
            _ => &[0],
        };
        match self {
            Self::Rasterize
            | Self::Border
            | Self::CopyRows
            | Self::PackIntegers
            | Self::PackFloats
            | Self::ComponentsFlatten
            | Self::ComponentsBorder
            | Self::ComponentsCount
            | Self::Receipt
            | Self::Copy => vec![0],
            Self::ComponentsStart => vec![0, FINDS_UNSET, FINDS_BLANK, FINDS_BLANK | HAS_NODATA],
            Self::ComponentsJoin => vec![0, COUNTS_CORNERS],
            Self::UniformToBuffer
            | Self::UniformToTexture
            | Self::ClusteredToBuffer
            | Self::ClusteredToTexture => combinations(&[&[0, HAS_FLIPS], &[0, IS_SHIFTED]]),
            Self::StencilCell | Self::StencilPacked => {
                combinations(&[stencils, &[0, HAS_MASK], some_outputs])
            }
            Self::StencilResident => {
                let counts = combinations(&[&stencils[1..], &[0, HAS_MASK]]);
                combinations(&[&[&stencils[..1], &counts].concat(), &[OUTPUT_VALUES]])
            }
            Self::SquaresCell | Self::SquaresPacked => {
                combinations(&[&[OUTPUT_SQUARES], &all_outputs])
            }
            Self::SquaresResident => vec![OUTPUT_VALUES, OUTPUT_SQUARES],
            Self::WindowCell | Self::WindowBox | Self::WindowOutline => {
                let deltas =
                    combinations(&[&[OUTPUT_DELTAS], &[0, OUTPUT_STATS], &[0, OUTPUT_BLOCKS]]);
                let counts =
                    combinations(&[widths, &[0, HAS_MASK], &[some_outputs, &deltas].concat()]);
                let shares = combinations(&[
                    widths,
                    &[COUNTS_VALID | IS_PERCENT, COUNTS_VALID | IS_FRACTION],
                    &[0, HAS_MASK, HAS_MASK | HAS_NODATA],
                    some_outputs,
                ]);
                [counts, shares].concat()
            }
            Self::WindowPass => {
                combinations(&[&[IS_WIDE], &[0, COUNTS_VALID, COUNTS_VALID | HAS_NODATA]])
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
pub struct ShaderVariant {
    pub shader: Shader,
    flags: Flags,
}

impl ShaderVariant {
    pub fn has(self, flag: Flags) -> bool {
        self.flags & flag != 0
    }

    /// Returns the `override`s that are true, in wgpu's format.
    pub fn constants(self) -> Vec<(&'static str, f64)> {
        let enabled = FLAG_NAMES.iter().filter(|&&(flag, _)| self.has(flag));
        enabled.map(|&(_, name)| (name, 1.0)).collect()
    }
}

/// Such as `StencilPacked+OUTPUT_STATS+COUNTS_SIDES`.
impl fmt::Display for ShaderVariant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.shader)?;
        self.constants().iter().try_for_each(|(name, _)| write!(f, "+{name}"))
    }
}
