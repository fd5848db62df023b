//! Finds a map's file as the game does: loose, or else in the last `.pk3` by name that has it.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use flate2::read::DeflateDecoder;
use rawzip::{CompressionMethod, RECOMMENDED_BUFFER_SIZE, ZipArchive};

use crate::fault::Fault;

/// Ten times the largest stock map.
const MOST_BYTES: u64 = 256 << 20;

/// The file's bytes, and where they were.
pub fn find(game: &Path, name: &str) -> Result<(Vec<u8>, PathBuf), Fault> {
    // The name comes from the server, and must not lead out of the game's folder.
    if name.split('/').any(|part| part.is_empty() || part == ".." || part.contains('\\')) {
        return Err(Fault::new(format!("the server names a map `{name}`, which no file can hold"), ""));
    }
    let folder = Some(game.join("data")).filter(|inner| inner.is_dir()).unwrap_or_else(|| game.into());
    let wanted = format!("maps/{name}.bsp");
    let unreadable = |path: &Path, error: io::Error| {
        let cause = format!("cannot read the map `{name}` from `{}`: {error}", path.display());
        Fault::new(cause, "install that file again")
    };

    let loose = folder.join(&wanted);
    if loose.is_file() {
        let bytes = File::open(&loose).and_then(read_all).map_err(|error| unreadable(&loose, error))?;
        return Ok((bytes, loose));
    }
    // A damaged archive matters only if no other has the map.
    let mut damage = None;
    for archive in archives(&folder).into_iter().rev() {
        match extract(&archive, &wanted) {
            Ok(Some(bytes)) => return Ok((bytes, archive)),
            Ok(None) => {}
            Err(error) => damage = Some(unreadable(&archive, error)),
        }
    }
    Err(damage.unwrap_or_else(|| {
        Fault::new(
            format!("the map file `{wanted}` is neither in `{}` nor in a .pk3 there", folder.display()),
            "set `data` to the game's folder (Debian's package is nexuiz-data), or copy the map's .pk3 there",
        )
    }))
}

fn archives(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|e| e.path()).collect();
    paths
        .retain(|path| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("pk3")) && path.is_file());
    paths.sort();
    paths
}

fn extract(path: &Path, wanted: &str) -> io::Result<Option<Vec<u8>>> {
    let mut buffer = vec![0; RECOMMENDED_BUFFER_SIZE];
    let archive = ZipArchive::from_file(File::open(path)?, &mut buffer).map_err(io::Error::other)?;
    let mut entries = archive.entries(&mut buffer);
    while let Some(header) = entries.next_entry().map_err(io::Error::other)? {
        if header.file_path().as_ref().eq_ignore_ascii_case(wanted.as_bytes()) {
            let entry = archive.get_entry(header.wayfinder()).map_err(io::Error::other)?;
            let bytes = match header.compression_method() {
                CompressionMethod::Store => read_all(entry.verifying_reader(entry.reader())),
                CompressionMethod::Deflate => {
                    read_all(entry.verifying_reader(DeflateDecoder::new(entry.reader())))
                }
                _ => Err(io::Error::other("it is compressed by another method than deflate")),
            };
            return bytes.map(Some);
        }
    }
    Ok(None)
}

fn read_all(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if source.take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64 > MOST_BYTES {
        return Err(io::Error::other(format!("it is larger than {} MiB", MOST_BYTES >> 20)));
    }
    Ok(bytes)
}
