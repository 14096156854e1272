//! VRT files.

use crate::cells::{digit, drawn, read_in};
use crate::common::Scratch;
use crate::fixtures::{Band, Random, grey_png};
use crate::tiff_writer::{DEFLATE, Page};

/// Places a rectangle of a file, given as x, y, width and height, at `to`.
pub fn source(name: &str, rectangle: [usize; 4], to: [i64; 2], transparent: Option<u64>) -> String {
    let [x, y, width, height] = rectangle;
    let [left, top] = to;
    let kind = if transparent.is_some() { "ComplexSource" } else { "SimpleSource" };
    let nodata = transparent.map(|value| format!("<NODATA>{value}</NODATA>")).unwrap_or_default();
    format!(
        r#"<{kind}><SourceFilename relativeToVRT="1">{name}</SourceFilename><SourceBand>1</SourceBand>
        <SrcRect xOff="{x}" yOff="{y}" xSize="{width}" ySize="{height}"/>
        <DstRect xOff="{left}" yOff="{top}" xSize="{width}" ySize="{height}"/>{nodata}</{kind}>"#
    )
}

pub fn vrt([width, height]: [usize; 2], nodata: Option<u64>, sources: &[String]) -> String {
    let nodata =
        nodata.map(|value| format!("<NoDataValue>{value}</NoDataValue>")).unwrap_or_default();
    format!(
        r#"<VRTDataset rasterXSize="{width}" rasterYSize="{height}">
        <VRTRasterBand dataType="Byte" band="1">{nodata}{}</VRTRasterBand></VRTDataset>"#,
        sources.concat()
    )
}

#[test]
fn sources_are_painted_in_order_and_gaps_have_no_data() {
    let scratch = Scratch::new();
    let mut random = Random(11);
    std::fs::create_dir(scratch.path("maps")).unwrap();
    for round in 0..30 {
        let (width, height) = (1 + random.below(200), 1 + random.below(40));
        let mut painted = vec![None; width * height];
        let mut sources = Vec::new();
        for index in 0..1 + round % 5 {
            let band = Band::random(3 + random.below(150), 3 + random.below(40), &[0, 1, 2, 9]);
            // A mosaic ignores a source's own nodata.
            let page = Page {
                compression: DEFLATE,
                chunk: [16, 16],
                nodata: Some("1"),
                ..Page::new(&band, 8)
            };
            let file = if random.below(3) == 0 { grey_png(&band, 8, false) } else { page.file() };
            scratch.write(&format!("maps/{index}"), file);
            let (x, y) = (random.below(3), random.below(3));
            let to = [width, height].map(|side| random.below(side + 4) as i64 - 4);
            let transparent = [None, Some(9), Some(2)][random.below(3)];
            sources.push(source(
                &index.to_string(),
                [x, y, band.width - x, band.height - y],
                to,
                transparent,
            ));
            for (at, cell) in painted.iter_mut().enumerate() {
                let [column, row] = [(at % width) as i64 - to[0], (at / width) as i64 - to[1]];
                if (0..(band.width - x) as i64).contains(&column)
                    && (0..(band.height - y) as i64).contains(&row)
                {
                    let value = Some(band.get(x + column as usize, y + row as usize));
                    *cell = value.filter(|_| value != transparent).or(*cell);
                }
            }
        }
        let declared = [None, Some(9)][round % 2];
        scratch.write("maps/all.vrt", vrt([width, height], declared, &sources));
        let read =
            |options: &str| read_in(&scratch, &format!("maps/all.vrt --set 0,1 {options}")).cells;
        let expected = |nodata: Option<u64>, gap: Option<u64>| {
            let cell = |cell: &Option<u64>| cell.or(gap).filter(|&it| Some(it) != nodata);
            drawn(width, painted.iter().map(cell).map(|it| it.map_or('?', |it| digit(it < 2))))
        };
        assert_eq!(read("--memory 1K"), expected(declared, None), "round {round}");
        assert_eq!(read("--nodata 0"), expected(Some(0), None), "round {round}");
        assert_eq!(read("--nodata none"), expected(None, declared.or(Some(0))), "round {round}");
    }
}

#[cfg(unix)]
#[test]
fn a_row_of_sources_may_exceed_the_limit_on_open_files() {
    let scratch = Scratch::new();
    scratch.write("a.tif", Page::new(&Band::random(2, 900, &[1]), 8).file());
    let sources =
        Vec::from_iter((0..200).map(|index| source("a.tif", [0, 0, 2, 900], [2 * index, 0], None)));
    scratch.write("all.vrt", vrt([400, 900], None, &sources));
    let mut command = std::process::Command::new("sh");
    command
        .current_dir(scratch.path(""))
        .args(["-c", "ulimit -n 64; $0 squares all.vrt --memory 16K --threads 2"]);
    command.arg(env!("CARGO_BIN_EXE_bitsweep"));
    assert_eq!(crate::common::Run::of(command, "").text(), format!("{}\n", 399 * 899));
}

#[test]
fn any_other_vrt_is_refused_with_a_way_to_read_it() {
    let scratch = Scratch::new();
    let band = Band::random(4, 4, &[0, 1]);
    scratch
        .write("a.tif", Page::new(&band, 8).file())
        .write("wide.tif", Page::new(&band, 16).file());
    let plain = vrt([4, 4], None, &[source("a.tif", [0, 0, 4, 4], [0, 0], Some(9))]);
    let advice = "/vsistdout/ | bitsweep count -";
    for (from, to, parts) in [
        (r#"<DstRect xOff="0""#, r#"<DstRect xOff="0.5""#, ["resampled", advice]),
        (r#"ySize="4"/><NODATA>"#, r#"ySize="2"/><NODATA>"#, ["resampled", advice]),
        ("<NODATA>9</NODATA>", "<LUT>0:1</LUT>", ["LUT", advice]),
        ("ComplexSource", "KernelFilteredSource", ["KernelFilteredSource", advice]),
        ("<VRTDataset", r#"<VRTDataset subClass="VRTWarpedDataset""#, ["Warped", advice]),
        (r#"band="1""#, r#"subClass="VRTDerivedRasterBand""#, ["Derived", advice]),
        ("a.tif", "/vsizip/a.zip/a.tif", ["vsizip", advice]),
        ("a.tif", "wide.tif", ["wide.tif", advice]),
        ("a.tif", "lost.tif", ["line 2", "lost.tif"]),
        ("a.tif", "all.vrt", ["all.vrt", "nested"]),
        (r#"<SrcRect xOff="0""#, r#"<SrcRect xOff="1""#, ["a.tif", "4 × 4"]),
        ("</VRTDataset>", "", ["all.vrt", "XML"]),
    ] {
        assert!(plain.contains(from));
        scratch.write("all.vrt", plain.replace(from, to)).run("count all.vrt").fails_with(&parts);
    }
}

fn whole(name: &str, side: usize) -> String {
    source(name, [0, 0, side, side], [0, 0], None)
}

fn filled(side: usize, value: u64) -> Vec<u8> {
    Page::new(&Band::random(side, side, &[value]), 8).file()
}

#[test]
fn no_output_replaces_a_file_that_the_run_reads() {
    let scratch = Scratch::new();
    let files = [
        ("a.tif", filled(4, 1)),
        ("a.tif.aux.xml", b"<PAMDataset/>".to_vec()),
        ("a.tfw", b"1 0 0 -1 0.5 3.5".to_vec()),
        ("inner.vrt", vrt([4, 4], None, &[whole("a.tif", 4)]).into_bytes()),
        ("outer.vrt", vrt([4, 4], None, &[whole("inner.vrt", 4)]).into_bytes()),
    ];
    for (name, bytes) in &files {
        scratch.write(name, bytes);
    }
    let before = scratch.names();
    for (name, _) in &files {
        let run = scratch.run(&format!("count outer.vrt --to tif -o {name} --heatmap new.png"));
        run.fails_with(&[name, "also the input"]);
    }
    assert!(files.iter().all(|(name, bytes)| scratch.read(name) == *bytes));
    assert_eq!(scratch.names(), before);
}

#[cfg(unix)]
#[test]
fn a_linked_mosaic_finds_the_files_beside_its_target() {
    let scratch = Scratch::new();
    std::fs::create_dir(scratch.path("work")).unwrap();
    scratch.write("a.tif", filled(2, 1)).write("work/a.tif", filled(2, 0));
    scratch.write("all.vrt", vrt([2, 2], None, &[whole("a.tif", 2)]));
    std::os::unix::fs::symlink("../all.vrt", scratch.path("work/all.vrt")).unwrap();
    assert_eq!(read_in(&scratch, "work/all.vrt").cells, "11/11");
}

#[test]
fn a_mosaics_own_mask_file_marks_no_data() {
    let scratch = Scratch::new();
    scratch.write("a.tif", filled(2, 1)).write("all.vrt.msk", filled(2, 0));
    scratch.write("all.vrt", vrt([2, 2], None, &[whole("a.tif", 2)]));
    assert_eq!(read_in(&scratch, "all.vrt").cells, "??/??");
}

/// Without the limit, each of these would open 10^7 files or more.
#[test]
fn mosaics_that_multiply_their_work_are_refused() {
    let scratch = Scratch::new();
    let unsized_source = |name: &str| {
        format!(
            r#"<SimpleSource><SourceFilename relativeToVRT="1">{name}</SourceFilename></SimpleSource>"#
        )
    };
    for name_source in [&unsized_source as &dyn Fn(&str) -> String, &|name| whole(name, 4)] {
        let ten_times = |name: &str| vrt([4, 4], None, &vec![name_source(name); 10]);
        scratch.write("self.vrt", ten_times("self.vrt")).write("0", filled(4, 1));
        scratch.run("count self.vrt").fails_with(&["self.vrt", "may hold itself"]);
        for depth in 1..8 {
            scratch.write(&depth.to_string(), ten_times(&(depth - 1).to_string()));
        }
        scratch.run("count 7").fails_with(&["overlap"]);
        assert_eq!(scratch.run("squares 2").text(), "9\n");
    }
}
