//! Finding and loading a module's shared library.

// Loading a library runs its code. Each block gives its reason.
#![allow(unsafe_code)]

use std::error::Error as _;
use std::ffi::c_void;
use std::io::Read;
use std::path::{Path, PathBuf};

use jazzyk_sdk::host::{BadTable, ModuleType};
use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};

#[derive(Debug, thiserror::Error)]
pub enum LibraryError {
    #[error("cannot find the library `{name}`")]
    Missing { name: PathBuf, searched: Vec<PathBuf> },
    #[error("cannot load `{path}` as a shared library: {cause}")]
    Unloadable { path: PathBuf, cause: String },
    #[error("`{0}` is a library, but not a Jazzyk module: it does not export `jazzyk_module`")]
    NoModule(PathBuf),
    #[error("cannot use the module in `{0}`: {1}")]
    Table(PathBuf, BadTable),
}

impl LibraryError {
    pub fn fix(&self) -> Option<String> {
        match self {
            LibraryError::Missing { searched, .. } if !searched.is_empty() => {
                let folders: Vec<_> =
                    searched.iter().map(|folder| format!("`{}`", folder.display())).collect();
                Some(format!(
                    "looked in {}; give its path, or add its folder to JAZZYK_MODULE_PATH",
                    folders.join(", ")
                ))
            }
            LibraryError::NoModule(_) => Some(
                "in Rust, add `jazzyk_sdk::export_module!`; in C, define it as `jazzyk.h` declares it"
                    .to_owned(),
            ),
            LibraryError::Table(_, BadTable::Newer(_)) => {
                Some("upgrade jazzyk, or rebuild the module against this version's `jazzyk.h`".to_owned())
            }
            _ => None,
        }
    }
}

/// A bare name is looked for in the current folder, `JAZZYK_MODULE_PATH` and beside the binary.
pub(super) fn find(name: &Path) -> Result<PathBuf, LibraryError> {
    let mut searched = Vec::new();
    let found = if name.components().count() == 1 {
        searched.push(PathBuf::from("."));
        searched.extend(std::env::var_os("JAZZYK_MODULE_PATH").iter().flat_map(std::env::split_paths));
        searched.extend(std::env::current_exe().ok().as_deref().and_then(Path::parent).map(Path::to_owned));
        searched.retain(|folder| !folder.as_os_str().is_empty());
        searched.iter().map(|folder| folder.join(name)).find(|path| path.is_file())
    } else {
        Some(name.to_owned()).filter(|path| path.exists())
    };
    found.ok_or_else(|| LibraryError::Missing { name: name.to_owned(), searched })
}

pub(super) fn open(path: &Path) -> Result<ModuleType, LibraryError> {
    let unloadable =
        |cause: &str| LibraryError::Unloadable { path: path.to_owned(), cause: cause.to_owned() };
    if is_cut_short(path) {
        return Err(unloadable("the file is cut short"));
    }
    // RTLD_NOW makes a missing symbol an error here, and not a crash in mid-run.
    // SAFETY: the user named this library, and so vouches for its start-up code.
    let library = unsafe { Library::open(Some(path), RTLD_NOW | RTLD_LOCAL) }.map_err(|error| {
        let cause = error.source().map_or_else(|| error.to_string(), ToString::to_string);
        unloadable(cause.strip_prefix(&format!("{}: ", path.display())).unwrap_or(&cause))
    })?;
    // A module may leave threads or thread-local destructors behind, so its code must stay.
    let library = Box::leak(Box::new(library));
    // SAFETY: this is the type that `jazzyk.h` gives the symbol.
    let entry = unsafe { library.get::<unsafe extern "C" fn() -> *const c_void>(b"jazzyk_module") };
    let entry = entry.map_err(|_| LibraryError::NoModule(path.to_owned()))?;
    // SAFETY: a library that exports the symbol claims to keep the header's rules, and it stays loaded.
    unsafe { ModuleType::from_raw(entry()) }.map_err(|fault| LibraryError::Table(path.to_owned(), fault))
}

/// The system's loader dies of SIGBUS on half a library. Linkers put an ELF file's section headers last.
fn is_cut_short(path: &Path) -> bool {
    let measure = || {
        let mut file = std::fs::File::open(path).ok()?;
        let mut header = [0; 64];
        file.read_exact(&mut header).ok()?;
        let section_headers = u64::from_le_bytes(header[0x28..0x30].try_into().ok()?);
        Some(header.starts_with(b"\x7fELF\x02\x01") && section_headers > file.metadata().ok()?.len())
    };
    measure().unwrap_or(false)
}
