//! The side files in which GDAL stores a raster's position, nodata and mask.

mod bands;
mod pam;
mod world;
pub mod xml;

use std::path::{Path, PathBuf};

pub use bands::BandInfo;
pub use pam::{BOARD_ITEM, Pam};
pub use xml::XmlElement;

use crate::error::{Error, Result};
use crate::files_read::FilesRead;
use crate::grid::{GeoTags, GeoTransform, Wkt};

/// No real side file comes near this.
const MAX_BYTES: u64 = 256 << 20;

#[derive(Debug, Default)]
pub struct SideFiles {
    /// From `NAME.aux.xml`, which overrides the raster's own metadata.
    pub pam: Pam,
    /// `NAME.msk`.
    pub mask: Option<PathBuf>,
    /// The world file and `.prj` supply only what the raster lacks.
    world: Option<GeoTransform>,
    prj: Option<String>,
    has_rpcs: bool,
}

impl SideFiles {
    pub fn find(path: &Path, files: &FilesRead, note: impl Fn(String)) -> Result<Self> {
        let read_text = |path: &Path| read_text(path, files);
        let mut side = Self::own(path, files)?;
        // `map.asc.gz` goes with `map.prj`.
        let is_compressed = path.extension().is_some_and(|last| last == "gz" || last == "zst");
        let path = if is_compressed { path.with_extension("") } else { path.to_owned() };
        if let Some(path) = world::extensions(&path).iter().find_map(|end| replaced(&path, end)) {
            side.world = world::parse(&read_text(&path)?);
            if side.world.is_none() {
                note(format!("{} is no world file, and was not read", path.display()));
            }
        }
        if let Some(path) = replaced(&path, "prj") {
            side.prj = Some(read_text(&path)?).filter(|text| {
                let starts = |prefix| text.trim_start().to_lowercase().starts_with(prefix);
                Wkt::horizontal(text).is_some() || starts("+proj=") || starts("epsg:")
            });
            if side.prj.is_none() {
                note(format!("{} is not WKT, so no output will carry it", path.display()));
            }
        }
        side.has_rpcs = replaced(&path, "rpb").or_else(|| rpc_file(&path)).is_some();
        Ok(side)
    }

    /// Reads only the side files whose names start with the whole name of `path`.
    pub fn own(path: &Path, files: &FilesRead) -> Result<Self> {
        let mut side = Self::mask_only(path, files);
        if let Some(path) = appended(path, "aux.xml") {
            let text = read_text(&path, files)?;
            // A full disk or a killed program leaves an empty file.
            if !text.trim_matches(|c: char| c.is_whitespace() || c == '\0').is_empty() {
                let pam = xml::parse(&text).and_then(|root| Pam::read(&root));
                side.pam = pam.map_err(|cause| Error::input(path.display(), cause))?;
            }
        }
        Ok(side)
    }

    pub fn mask_only(path: &Path, files: &FilesRead) -> Self {
        Self { mask: appended(path, "msk").inspect(|mask| files.add(mask)), ..Self::default() }
    }

    pub fn is_map(&self) -> bool {
        self.world.is_some() || self.pam.transform.is_some() || !self.pam.control_points.is_empty()
    }

    /// Combines a file's own georeferencing with that of its side files.
    pub fn position(&self, own: Option<GeoTags>) -> Option<GeoTags> {
        let mut geo = own.unwrap_or_default();
        let has_grid = !geo.tie_points.is_empty() || !geo.transformation.is_empty();
        if let Some(world) = self.world.filter(|_| !has_grid) {
            geo.set_transform(world);
        }
        self.pam.apply(&mut geo);
        // Without a position, a `.prj` more likely belongs to a shapefile of the same name.
        if let Some(prj) = &self.prj
            && geo.is_placed()
            && !geo.has_crs_keys()
            && geo.crs_text.is_none()
        {
            geo.set_crs(prj);
        }
        geo.has_rpcs |= self.has_rpcs;
        (geo != GeoTags::default()).then_some(geo)
    }
}

/// The side files whose names start with the whole name of `path`.
pub fn own_side_files_of(path: &Path) -> Vec<PathBuf> {
    let own = ["aux.xml", "msk", "ovr", "msk.ovr", "msk.aux.xml", "ovr.aux.xml"];
    own.iter().filter_map(|extension| appended(path, extension)).collect()
}

/// The side files that describe the raster at `path`, and no other file.
pub fn side_files_of(path: &Path) -> Vec<PathBuf> {
    let mut found = own_side_files_of(path);
    // These are named after the stem, which `map.png` shares with `map.tif` and `map.shp`.
    let by_stem = |raster: &Path| -> Vec<PathBuf> {
        let extensions = world::extensions(raster).into_iter().chain(["prj".into(), "rpb".into()]);
        extensions
            .filter_map(|extension| replaced(raster, &extension))
            .chain(rpc_file(raster))
            .collect()
    };
    let mut shared = if path.exists() { by_stem(path) } else { Vec::new() };
    if !shared.is_empty() {
        let folder =
            path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        let Ok(entries) = std::fs::read_dir(folder) else { return found };
        let siblings = entries.flatten().map(|entry| path.with_file_name(entry.file_name()));
        let others: Vec<_> = siblings
            .filter(|other| {
                other.file_stem() == path.file_stem() && other != path && !shared.contains(other)
            })
            .collect();
        let claimed: Vec<_> = others.iter().flat_map(|other| by_stem(other)).collect();
        shared.retain(|side| !claimed.contains(side));
    }
    found.extend(shared);
    found
}

fn in_either_case(extension: &str, name: impl Fn(&str) -> PathBuf) -> Option<PathBuf> {
    let cases = [extension.to_ascii_lowercase(), extension.to_ascii_uppercase()];
    cases.iter().map(|extension| name(extension)).find(|path| path.is_file())
}

/// `path` with one more extension, if that file exists.
fn appended(path: &Path, extension: &str) -> Option<PathBuf> {
    in_either_case(extension, |extension| path.with_added_extension(extension))
}

/// `path` with another extension, if that file exists.
fn replaced(path: &Path, extension: &str) -> Option<PathBuf> {
    in_either_case(extension, |extension| path.with_extension(extension))
        .filter(|side| side != path)
}

fn rpc_file(path: &Path) -> Option<PathBuf> {
    in_either_case("_rpc.txt", |end| {
        let mut name = path.with_extension("").into_os_string();
        name.push(end);
        name.into()
    })
}

fn read_text(path: &Path, files: &FilesRead) -> Result<String> {
    files.add(path);
    let text = std::fs::File::open(path).and_then(|file| xml::read_text(file, MAX_BYTES));
    text.map_err(|cause| Error::io(path.display(), &cause))
}
