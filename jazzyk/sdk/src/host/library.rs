//! Reads and checks a module's table.

use std::ffi::c_void;
use std::fmt;

use crate::raw::{self, Slice};
use crate::{INTERFACE_VERSION, Operator, SettingKind, Table};

#[derive(Clone, Debug)]
pub struct OperatorInfo {
    pub name: String,
    pub help: String,
}

#[derive(Clone, Debug)]
pub struct SettingInfo {
    pub name: String,
    pub kind: SettingKind,
    pub default: Option<String>,
    pub help: String,
}

/// A type of module: its descriptor and its functions.
#[derive(Clone)]
pub struct ModuleType {
    pub(super) table: raw::Module,
    pub name: String,
    pub help: String,
    pub is_body: bool,
    pub is_self_contained: bool,
    queries: Vec<OperatorInfo>,
    updates: Vec<OperatorInfo>,
    settings: Vec<SettingInfo>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BadTable {
    Newer(u32),
    Malformed(&'static str),
}

impl fmt::Display for BadTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            BadTable::Newer(version) => write!(
                f,
                "it was built for version {version} of the plugin interface, which is newer than this \
                 jazzyk's version {INTERFACE_VERSION}"
            ),
            BadTable::Malformed(fault) => write!(f, "its module table {fault}"),
        }
    }
}

impl std::error::Error for BadTable {}

impl ModuleType {
    /// A module that is linked into this program.
    pub fn linked(table: &'static Table) -> Result<ModuleType, BadTable> {
        // SAFETY: `table` makes only tables that keep the header's rules.
        unsafe { ModuleType::from_raw(std::ptr::from_ref(table).cast()) }
    }

    /// # Safety
    /// `table` must be what a library's `jazzyk_module` returned, the library must keep the rules of
    /// `jazzyk.h`, and it must never be unloaded.
    pub unsafe fn from_raw(table: *const c_void) -> Result<ModuleType, BadTable> {
        if table.is_null() {
            return Err(BadTable::Malformed("is missing"));
        }
        // SAFETY: every version of the table starts with these two fields.
        let [version, size] = unsafe { table.cast::<[u32; 2]>().read() };
        if version > INTERFACE_VERSION {
            return Err(BadTable::Newer(version));
        }
        if version == 0 || (size as usize) < size_of::<raw::Module>() {
            return Err(BadTable::Malformed("does not start with JZ_VERSION and sizeof(jz_module)"));
        }
        // SAFETY: the table is at least this large, and what it points to lasts for good.
        let module = unsafe {
            let table = table.cast::<raw::Module>().read();
            ModuleType {
                table,
                name: table.type_name.lossy().into(),
                help: table.help.lossy().into(),
                is_body: table.flags & raw::BODY != 0,
                is_self_contained: table.flags & raw::SELF_CONTAINED != 0,
                queries: operators(table.queries),
                updates: operators(table.updates),
                settings: settings(&table)?,
            }
        };
        let faults = [
            (module.name.is_empty(), "has no type name"),
            (module.is_body && module.is_self_contained, "says that a body is self-contained"),
            (
                module.table.prepare_sieve.is_some() && module.table.sift.is_none(),
                "has `prepare_sieve` but no `sift`",
            ),
            (module.table.prepare.is_none(), "has no `prepare`"),
            (
                !module.queries.is_empty() && module.table.query.is_none(),
                "has query operators but no `query`",
            ),
            (
                !module.updates.is_empty() && module.table.update.is_none(),
                "has update operators but no `update`",
            ),
        ];
        match faults.into_iter().find(|(found, _)| *found) {
            Some((_, fault)) => Err(BadTable::Malformed(fault)),
            None => Ok(module),
        }
    }

    pub fn queries(&self) -> &[OperatorInfo] {
        &self.queries
    }

    pub fn updates(&self) -> &[OperatorInfo] {
        &self.updates
    }

    pub fn settings(&self) -> &[SettingInfo] {
        &self.settings
    }
}

/// # Safety
/// The operators and their texts must be valid.
unsafe fn operators(operators: Slice<Operator>) -> Vec<OperatorInfo> {
    // SAFETY: the caller's promise.
    unsafe {
        let operators = operators.items().iter();
        operators
            .map(|it| OperatorInfo { name: it.name.lossy().into(), help: it.help.lossy().into() })
            .collect()
    }
}

/// # Safety
/// The table's settings and their texts must be valid.
unsafe fn settings(table: &raw::Module) -> Result<Vec<SettingInfo>, BadTable> {
    const KINDS: [SettingKind; 4] =
        [SettingKind::Bool, SettingKind::Int, SettingKind::Float, SettingKind::String];
    // SAFETY: the caller's promise.
    unsafe {
        let settings = table.settings.items().iter().map(|setting| {
            let kind = KINDS.get(setting.kind as usize);
            Ok(SettingInfo {
                name: setting.name.lossy().into(),
                kind: *kind.ok_or(BadTable::Malformed("has a setting of an unknown kind"))?,
                default: Some(setting.default.lossy().into_owned()).filter(|text| !text.is_empty()),
                help: setting.help.lossy().into(),
            })
        });
        settings.collect()
    }
}
