//! Embeds the files that `jazzyk new` writes: whatever each of these folders holds. Also tunes the link.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let variable = |name| PathBuf::from(env::var_os(name).expect("cargo sets it"));
    let (own, sdk) = (variable("CARGO_MANIFEST_DIR"), variable("DEP_JAZZYK_SDK_ROOT"));
    let folders = [
        ("templates", own.join("templates")),
        ("agents", own.join("agents")),
        ("sdk/include", sdk.join("include")),
        ("sdk/src", sdk.join("src")),
    ];
    // Every start reads all relocations, which are otherwise a megabyte.
    if loader_reads_packed_relocations() {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
    let mut list = String::new();
    for (name, folder) in folders {
        println!("cargo::rerun-if-changed={}", folder.display());
        embed(name, &folder, &mut list)?;
    }
    fs::write(variable("OUT_DIR").join("embedded.rs"), format!("&[\n{list}]"))
}

/// glibc's does from 2.36 on. Of another machine nothing is known.
fn loader_reads_packed_relocations() -> bool {
    let version = || {
        let said = Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?.stdout;
        let mut numbers =
            str::from_utf8(&said).ok()?.trim().strip_prefix("glibc ")?.split('.').map(str::parse::<u32>);
        Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
    };
    env::var_os("HOST") == env::var_os("TARGET") && version() >= Some((2, 36))
}

fn embed(name: &str, path: &Path, list: &mut String) -> io::Result<()> {
    if !path.is_dir() {
        return writeln!(list, "({name:?}, include_bytes!({path:?})),").map_err(io::Error::other);
    }
    let mut children =
        fs::read_dir(path)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
    children.sort();
    for child in children.iter().filter_map(|child| child.to_str()) {
        // What editors and linters leave behind.
        if !child.starts_with('.') && !child.ends_with('~') && child != "__pycache__" {
            embed(&format!("{name}/{child}"), &path.join(child), list)?;
        }
    }
    Ok(())
}
