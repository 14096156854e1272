//! Each shader: the files that make it up, and what it binds.

/// The threads in a workgroup; `GROUP` in `tile.wgsl`.
pub const GROUP: u64 = 256;

/// A buffer on the device, numbered as the shaders bind it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Binding {
    Parameters = 0,
    Cells = 1,
    /// Bit planes, or a wide window's steps.
    Grid = 2,
    Totals = 3,
    Blocks = 4,
    /// A wide window's counts.
    Counts = 5,
    Ranks = 6,
    /// Points, or a window's reaches.
    List = 7,
    /// The counts in the first row of each run.
    Firsts = 8,
}

impl Binding {
    pub const ALL: [Self; 9] = {
        use Binding::*;
        [Parameters, Cells, Grid, Totals, Blocks, Counts, Ranks, List, Firsts]
    };
    /// The number of the occupancy texture.
    pub const TEXTURE: u32 = 9;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shader {
    CountCell,
    CountPacked,
    Rasterize,
    SquaresCell,
    SquaresPacked,
    BlocksOfPlanes,
    WindowRanks,
    WindowFirsts,
    WindowStepsCell,
    WindowStepsPacked,
    WindowStepsBox,
    WindowSum,
    WindowHistogram,
    BlocksOfCounts,
    Copy,
}

/// WGSL has no imports, so a shader is `tile.wgsl` and these files, joined.
macro_rules! joined {
    ($($file:literal),+) => {
        concat!(
            include_str!("../../../shaders/tile.wgsl"),
            $(include_str!(concat!("../../../shaders/", $file, ".wgsl"))),+
        )
    };
}

impl Shader {
    pub fn source(self) -> &'static str {
        match self {
            Self::CountCell => joined!("cells_buffer", "totals", "cell", "count_cell"),
            Self::CountPacked => joined!("cells_buffer", "totals", "packed", "count_packed"),
            Self::Rasterize => joined!("rasterize"),
            Self::SquaresCell => joined!("cells_texture", "totals", "cell", "squares_cell"),
            Self::SquaresPacked => joined!("cells_texture", "totals", "packed", "squares_packed"),
            Self::BlocksOfPlanes => joined!("blocks", "blocks_of_planes"),
            Self::WindowRanks => joined!("window_ranks"),
            Self::WindowFirsts => joined!("window", "window_firsts"),
            Self::WindowStepsCell => joined!("window", "window_steps_cell"),
            Self::WindowStepsPacked => joined!("window", "window_steps_packed"),
            Self::WindowStepsBox => joined!("window", "window_steps_box"),
            Self::WindowSum => joined!("window", "totals", "window_sum"),
            Self::WindowHistogram => joined!("totals", "window_histogram"),
            Self::BlocksOfCounts => joined!("blocks", "blocks_of_counts"),
            Self::Copy => joined!("copy"),
        }
    }

    /// The buffers that it uses besides the parameters.
    pub fn bindings(self) -> &'static [Binding] {
        use Binding::*;
        match self {
            Self::CountCell | Self::CountPacked => &[Cells, Grid, Totals],
            Self::Rasterize => &[Cells, List],
            Self::SquaresCell | Self::SquaresPacked => &[Grid, Totals],
            Self::BlocksOfPlanes => &[Grid, Blocks],
            Self::WindowRanks => &[Cells, Ranks],
            Self::WindowFirsts => &[Cells, Ranks, List, Firsts],
            Self::WindowStepsCell => &[Cells, Grid, Ranks, List],
            Self::WindowStepsPacked => &[Cells, Grid, List],
            Self::WindowStepsBox => &[Cells, Grid, Ranks],
            Self::WindowSum => &[Cells, Grid, Totals, Counts, Firsts],
            Self::WindowHistogram => &[Totals, Counts],
            Self::BlocksOfCounts => &[Blocks, Counts],
            Self::Copy => &[Cells, Grid],
        }
    }

    pub fn reads_texture(self) -> bool {
        matches!(self, Self::SquaresCell | Self::SquaresPacked)
    }
}

#[cfg(test)]
mod tests {
    use naga::back::{hlsl, msl};
    use naga::valid::{Capabilities, ValidationFlags, Validator};

    use super::Shader::*;

    /// Neither API can run on Linux, so this is all that CI can show of them.
    #[test]
    fn every_shader_translates_for_metal_and_directx() {
        for shader in [
            CountCell,
            CountPacked,
            Rasterize,
            SquaresCell,
            SquaresPacked,
            BlocksOfPlanes,
            WindowRanks,
            WindowStepsCell,
            WindowStepsPacked,
            WindowStepsBox,
            WindowSum,
            WindowFirsts,
            WindowHistogram,
            BlocksOfCounts,
            Copy,
        ] {
            let source = shader.source();
            let module = naga::front::wgsl::parse_str(source)
                .unwrap_or_else(|error| panic!("{shader:?}: {}", error.emit_to_string(source)));
            let info = Validator::new(ValidationFlags::all(), Capabilities::empty())
                .validate(&module)
                .unwrap_or_else(|error| panic!("{shader:?}: {}", error.emit_to_string(source)));

            let options = msl::Options { lang_version: (2, 0), ..Default::default() };
            let (metal, translation) =
                msl::write_string(&module, &info, &options, &Default::default()).unwrap();
            assert!(translation.entry_point_names.iter().all(Result::is_ok), "{shader:?}");
            assert!(metal.contains("kernel void"), "{shader:?}");

            let mut directx = String::new();
            // The count of workgroups reaches HLSL through a constant buffer.
            let options = hlsl::Options {
                special_constants_binding: Some(Default::default()),
                ..Default::default()
            };
            let reflection = hlsl::Writer::new(&mut directx, &options, &Default::default())
                .write(&module, &info, None)
                .unwrap();
            assert!(reflection.entry_point_names.iter().all(Result::is_ok), "{shader:?}");
            assert!(directx.contains("[numthreads(256, 1, 1)]"), "{shader:?}");
        }
    }
}
