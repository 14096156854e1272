//! Damages a file of each format at random. `BITSWEEP_MUTATIONS=200000` runs more iterations.

use bitsweep::{Backend, Grid, Input, ReadOptions, Sweep};

use crate::common::{Scratch, has_program};
use crate::compressed::{gzip, npz, zstd};
use crate::fixtures::{Band, Random, bmp, gif, grey_png, jpeg, npy, npy_of, png_file};
use crate::gdal::gdal;
use crate::mosaics::{source, vrt};
use crate::tiff_writer::{DEFLATE, GROUP4, LZW, NONE, PACKBITS, Page, ZSTD, tiff};

fn specimens() -> Vec<Vec<u8>> {
    let mask = Band::random(19, 18, &[0, 1]);
    let classes = Band::random(19, 6, &[0, 1, 3]);
    let palette = [[0; 3], [255; 3], [9, 0, 0], [0, 200, 0]];
    let chunks: [(_, &[u8]); 2] = [(b"PLTE", palette.as_flattened()), (b"tRNS", &[0, 200])];
    let mut files = vec![
        b"P1 3 2 #c\n1 0 1\n011".to_vec(),
        b"P3 2 1 300\n1 2 3 300 0 7".to_vec(),
        [b"P4\n19 18\n".to_vec(), mask.packed(1, true)].concat(),
        [b"P5\r\n19 6\r\n999\r\n".to_vec(), classes.packed(16, true)].concat(),
        npy_of(&classes, "<f2", true),
        npy_of(&Band::random(2, 5, &[0, 1, 7]), ">i4", true),
        grey_png(&classes, 2, true),
        grey_png(&classes, 16, false),
        png_file([4, 1], [2, 3, 0], &chunks, &[0, 0b0001_1011]),
        png_file([1, 1], [8, 2, 0], &[(b"tRNS", &[0, 1, 0, 2, 0, 3])], &[0, 1, 2, 4]),
        bmp(&classes, 4, &palette),
        gif(&classes, palette, Some(2), 1),
        jpeg(&classes),
        // A Minesweeper board of 5 × 4 with three mines.
        vec![5, 4, 0, 3, 0, 0, 4, 1, 2, 3],
        gzip(&npy_of(&classes, "|u1", false)),
        zstd(&npy_of(&classes, "|u1", false)),
        npz(&[("a.npy", &npy("|u1", true, "(2, 1, 3)", &[0, 1, 2, 3, 0, 1]))], false),
        npz(&[("a.npy", &npy_of(&classes, "<i2", false))], true),
    ];
    for (index, compression) in [NONE, PACKBITS, LZW, DEFLATE, ZSTD, GROUP4].into_iter().enumerate()
    {
        let chunk = if index % 2 == 0 { [16, 16] } else { [0, 7] };
        let page = Page { compression, chunk, ..Page::new(&mask, 1) };
        files.push(tiff(&[page.tag(274, &[index as u64 + 2])], index < 3, index % 3 == 0));
    }
    let colour = Page {
        bands: vec![classes.clone(), Band::random(19, 6, &[0]), classes.clone(), classes.clone()],
        compression: LZW,
        planar: true,
        sparse: Some(0),
        nodata: Some("-1.5"),
        ..Page::new(&classes, 32)
    };
    files.push(colour.tag(262, &[2]).tag(338, &[2]).tag(339, &[3]).tag(317, &[3]).file());
    let legend = Page::new(&mask, 1).tag(262, &[3]).tag(320, &[0, 9, 0, 9, 0, 999]);
    files.push(tiff(&[legend, Page::new(&mask, 1).tag(254, &[4])], false, false));
    let scaled = r#"<Item sample="0" role="scale">2</Item>"#;
    let map =
        Page::new(&classes, 8).placed().tag(34735, &[1, 1, 0, 2, 1024, 0, 1, 1, 4096, 0, 1, 5]);
    files.push(map.metadata(scaled).file());
    files
}

/// Text formats. A truncated one may be valid as another text format.
const TEXTS: [&str; 5] = [
    "ncols 2.0\nnrows 2\nxllcorner 5\nyllcorner 1\ncellsize 1\nNODATA_value *\n1 *\n0 1\n",
    "#r 23/3\nx = 0, y = 0\nbo$2bo$3o!\n",
    "ncols 3\nnrows 2\nxllcenter 5\nyllcorner -1e3\ncellsize 0.5\nNODATA_value -9\n1 0 -9\n2.5 1 0\n",
    "#C a glider\nx = 3, y = 3, rule = B3/S23\nbo$2bo$\n3o!\n",
    "#CXRLE Pos=-4,-2\nx = 13, y = 4, rule = B3/S23:T20,9\n12bo3$2o10bo!",
];

pub fn iterations() -> usize {
    std::env::var("BITSWEEP_MUTATIONS").map_or(300, |text| text.parse().unwrap())
}

/// `None` if the board is too large to be worth reading.
fn read(file: &[u8], options: &ReadOptions) -> bitsweep::Result<Option<Grid>> {
    cells_of(Input::from_reader(file, "input", options)?)
}

fn cells_of(input: Input<'_>) -> bitsweep::Result<Option<Grid>> {
    let extent = input.extent();
    if extent.width.max(64).saturating_mul(extent.height.max(1)) > 1 << 22 {
        return Ok(None);
    }
    Sweep::cells().backend(Backend::Cpu).grid(input).map(Some)
}

pub fn damage(file: &mut Vec<u8>, random: &mut Random) {
    let at = random.below(file.len());
    match random.below(8) {
        0 | 1 => file[at] ^= 1 << random.below(8),
        2 | 3 => file[at] = random.below(18) as u8,
        4 => file[at] = b"\xff\x7f\x80 09\n#(,"[random.below(10)],
        5 => file.iter_mut().skip(at).take(1 << random.below(4)).for_each(|byte| *byte = 0xff),
        6 => file.insert(at, file[random.below(file.len())]),
        _ => drop(file.remove(at)),
    }
}

/// Without this, damage to a PNG would never get past its checksums.
fn fix_png_checksums(file: &mut [u8]) {
    let mut rest = if file.starts_with(b"\x89PNG") { &mut file[8..] } else { &mut [] };
    while let Some(length) = rest.first_chunk().map(|&length| u32::from_be_bytes(length) as usize)
        && let Some((chunk, after)) = rest.split_at_mut_checked(length + 12)
    {
        let (named, checksum) = chunk[4..].split_at_mut(length + 4);
        checksum.copy_from_slice(&crc32fast::hash(named).to_be_bytes());
        rest = after;
    }
}

#[test]
fn damage_gives_a_board_or_a_one_line_error() {
    read_damaged(specimens().into_iter().chain(TEXTS.map(Vec::from)));
}

#[test]
fn damage_to_what_gdal_compressed_gives_a_board_or_a_one_line_error() {
    if !has_program("gdal_translate") {
        return;
    }
    let scratch = Scratch::new();
    scratch.write("in.png", grey_png(&Band::random(19, 18, &[0, 1, 200]), 8, false));
    let options = [
        "LZMA",
        "LERC",
        "LERC_DEFLATE -ot Float32",
        "JPEG",
        "JPEG -b 1 -b 1 -b 1 -co PHOTOMETRIC=YCBCR",
    ];
    read_damaged(options.into_iter().map(|options| {
        gdal(&scratch, &format!("gdal_translate -co COMPRESS={options} in.png out.tif"));
        scratch.read("out.tif")
    }));
}

fn read_damaged(specimens: impl Iterator<Item = Vec<u8>>) {
    let plain = ReadOptions::new().prefer_points(true);
    let other = plain.clone().set("light".parse().unwrap()).nodata("1".parse().unwrap());
    for (index, specimen) in specimens.enumerate() {
        let mut random = Random(index as u64);
        let mut refusals = 0;
        for round in 0..iterations() {
            let mut file = specimen.clone();
            (0..=random.below(4)).for_each(|_| damage(&mut file, &mut random));
            fix_png_checksums(&mut file);
            let options = [&plain, &other][round % 2];
            let outcome = std::panic::catch_unwind(|| read(&file, options));
            let outcome = outcome.unwrap_or_else(|_| panic!("on {}", file.escape_ascii()));
            if let Err(error) = outcome {
                assert_eq!(error.to_string().lines().count(), 1, "{error}");
                refusals += 1;
            }
        }
        assert!(refusals > 0, "the damage to specimen {index} was never noticed");
    }
}

#[test]
fn damaged_side_files_and_mosaics_give_a_board_or_an_error() {
    let scratch = Scratch::new();
    scratch.write("a.tif", Page::new(&Band::random(5, 4, &[0, 1, 9]), 8).file());
    let crs = r#"COMPD_CS["a",PROJCS["b",GEOGCS["c"],AUTHORITY["EPSG","32612"]],VERT_CS["d"]]"#;
    let pam = format!(
        r#"<PAMDataset><SRS>{crs}</SRS><GCPList><GCP Pixel="0" Line="1" X="2" Y="3"/></GCPList>
        <PAMRasterBand band="1"><NoDataValue>9</NoDataValue><Scale>2</Scale></PAMRasterBand></PAMDataset>"#
    );
    let sources = [
        source("a.tif", [0, 0, 5, 4], [-1, 0], None),
        source("a.tif", [1, 1, 4, 3], [3, 2], Some(9)),
    ];
    let files = [
        ("a.vrt", "a.vrt", vrt([8, 6], Some(1), &sources)),
        ("a.tif", "a.tfw", "30\n0\n0\n-30\n515\n885\n".to_owned()),
        ("a.tif", "a.prj", crs.to_owned()),
        ("a.tif", "a.tif.aux.xml", pam),
    ];
    let mut random = Random(7);
    let mut outcomes = [0; 2];
    for (input, name, text) in files {
        for _ in 0..iterations() {
            let mut file = text.clone().into_bytes();
            // Most damage only breaks the XML, so numbers are also replaced directly.
            let digits: Vec<_> = (0..file.len()).filter(|&at| file[at].is_ascii_digit()).collect();
            let at = digits[random.below(digits.len())];
            let numbers = ["0", "3", "-2", "1.5", "70", "4000000000", "9e15", "-9e15", "1e99"];
            file.splice(at..=at, numbers[random.below(numbers.len())].bytes());
            (0..random.below(2)).for_each(|_| damage(&mut file, &mut random));
            scratch.write(name, &file);
            let outcome = Input::open(scratch.path(input), &ReadOptions::new()).and_then(cells_of);
            outcomes[usize::from(outcome.is_ok())] += 1;
            if let Err(error) = outcome {
                assert_eq!(error.to_string().lines().count(), 1, "{error}");
            }
        }
        scratch.write(name, text);
    }
    assert!(outcomes.iter().all(|&count| count > 0), "{outcomes:?}");
}

#[test]
fn a_cut_off_file_never_gives_another_board() {
    let options = ReadOptions::new().prefer_points(true);
    // A JPEG needs an explicit rule.
    let for_jpeg = options.clone().set("nonzero".parse().unwrap());
    for (index, specimen) in specimens().into_iter().enumerate() {
        let options = if specimen.starts_with(b"\xff\xd8") { &for_jpeg } else { &options };
        let whole = read(&specimen, options).unwrap();
        assert!(whole.is_some());
        // A file shorter than a signature is read as text.
        for length in 18.min(specimen.len() - 4)..specimen.len() {
            if let Ok(part) = read(&specimen[..length], options) {
                assert_eq!(part, whole, "specimen {index}, cut at {length}");
            }
        }
    }
}
