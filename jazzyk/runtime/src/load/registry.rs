//! The module types on offer.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jazzyk_sdk::Table;
use jazzyk_sdk::host::{BadTable, ModuleType};

use super::library::{self, LibraryError};

#[derive(Clone)]
struct Entry {
    /// In lower case.
    name: String,
    module: Arc<ModuleType>,
    library: Option<PathBuf>,
}

#[derive(Clone, Default)]
pub struct Registry(Vec<Entry>);

impl Registry {
    /// Offers a module that is linked into this program, under its own type name.
    pub fn link(&mut self, table: &'static Table) -> Result<(), BadTable> {
        let module = ModuleType::linked(table)?;
        self.offer(&module.name.clone(), module, None);
        Ok(())
    }

    /// Offers the module in `library` as the type `name`, in place of any that has that name.
    pub fn load(&mut self, name: &str, library: &Path) -> Result<(), LibraryError> {
        let path = library::find(library)?;
        self.offer(name, library::open(&path)?, Some(path));
        Ok(())
    }

    /// Offers `module` as the type `name`, in place of any that has that name. `library` is where it came
    /// from, unless it is part of this program.
    pub fn offer(&mut self, name: &str, module: ModuleType, library: Option<PathBuf>) {
        let name = name.to_lowercase();
        self.0.retain(|entry| entry.name != name);
        self.0.push(Entry { name, module: Arc::new(module), library });
        self.0.sort_by(|a, b| a.name.cmp(&b.name));
    }

    /// Each type's name, its module, and its library unless it is linked in.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &ModuleType, Option<&Path>)> {
        self.0.iter().map(|entry| (entry.name.as_str(), &*entry.module, entry.library.as_deref()))
    }

    pub(super) fn types(&self) -> Vec<(String, Arc<ModuleType>)> {
        self.0.iter().map(|entry| (entry.name.clone(), Arc::clone(&entry.module))).collect()
    }
}
