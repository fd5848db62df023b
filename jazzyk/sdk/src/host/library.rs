//! Reads and checks a module's table.

use std::ffi::c_void;
use std::fmt;
use std::sync::Arc;

use crate::raw::{self, Slice};
use crate::{Call, INTERFACE_VERSION, Module, Operator, SettingKind, Settings, Table, export};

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

/// What [`About`](crate::About) says, for a type that is known only at run time.
#[derive(Clone, Debug, Default)]
pub struct Description {
    pub name: String,
    pub help: String,
    pub queries: Vec<OperatorInfo>,
    pub updates: Vec<OperatorInfo>,
    pub settings: Vec<SettingInfo>,
    pub is_body: bool,
    pub is_self_contained: bool,
    pub can_replay: bool,
    pub has_snapshots: bool,
    pub can_rebase: bool,
}

type Factory = dyn Fn(*mut raw::Call, &[raw::SettingValue], &mut raw::Object) -> bool + Send + Sync;

/// A type of module: its descriptor and its functions.
#[derive(Clone)]
pub struct ModuleType {
    pub(super) table: raw::Module,
    /// Stands in for the table's `configure`.
    pub(super) factory: Option<Arc<Factory>>,
    description: Description,
}

impl std::ops::Deref for ModuleType {
    type Target = Description;

    fn deref(&self) -> &Description {
        &self.description
    }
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
        if version == 0 || (size as usize) < std::mem::offset_of!(raw::Module, end_step) {
            return Err(BadTable::Malformed("does not start with JZ_VERSION and sizeof(jz_module)"));
        }
        // SAFETY: the table has `size` bytes, and what it points to lasts for good. The functions that an
        // older table lacks stay zero, which is `None`.
        let module = unsafe {
            let mut whole = std::mem::MaybeUninit::<raw::Module>::zeroed();
            whole
                .as_mut_ptr()
                .cast::<u8>()
                .copy_from(table.cast(), size_of::<raw::Module>().min(size as usize));
            let table = whole.assume_init();
            let description = Description {
                has_snapshots: table.snapshot.is_some(),
                can_rebase: table.rebase.is_some(),
                can_replay: table.flags & raw::REPLAYS != 0,
                name: table.type_name.lossy().into(),
                help: table.help.lossy().into(),
                is_body: table.flags & raw::BODY != 0,
                is_self_contained: table.flags & raw::SELF_CONTAINED != 0,
                queries: operators(table.queries),
                updates: operators(table.updates),
                settings: settings(&table)?,
            };
            ModuleType { table, factory: None, description }
        };
        module.checked()
    }

    /// A module of this program's own, whose configuration `configure` makes in place of
    /// [`Module::configure`], so that it can hold what the closure captured. `description`, if given, stands
    /// in for [`Module::ABOUT`].
    pub fn hosted<M: Module>(
        description: Option<Description>,
        configure: impl Fn(&Settings<'_>, &mut Call<'_>) -> crate::Result<M::Configuration>
        + Send
        + Sync
        + 'static,
    ) -> Result<ModuleType, BadTable> {
        let mut module = ModuleType::linked(crate::table::<M>())?;
        module.description = description.unwrap_or(module.description);
        module.table.snapshot = module.has_snapshots.then_some(export::snapshot::<M>);
        module.table.restore = module.has_snapshots.then_some(export::restore::<M>);
        module.table.rebase = module.can_rebase.then_some(export::rebase::<M>);
        // SAFETY: `Configuration::new` calls it with the arguments of `configure`.
        module.factory = Some(Arc::new(move |call, values, made| unsafe {
            export::configure_with(call, Slice::of(values), made, &configure)
        }));
        module.checked()
    }

    pub fn has_commons(&self) -> bool {
        self.table.open_commons.is_some()
    }

    pub fn needs_rounds(&self) -> bool {
        self.table.flags & raw::ROUNDS != 0
    }

    fn checked(self) -> Result<ModuleType, BadTable> {
        let faults = [
            (self.name.is_empty(), "has no type name"),
            (self.is_body && self.is_self_contained, "says that a body is self-contained"),
            (
                self.table.prepare_sieve.is_some() && self.table.sift.is_none(),
                "has `prepare_sieve` but no `sift`",
            ),
            (
                self.table.snapshot.is_some() != self.table.restore.is_some(),
                "has only one of `snapshot` and `restore`",
            ),
            (self.can_rebase && !self.has_snapshots, "has `rebase` but no `snapshot`"),
            (
                self.has_commons() && self.is_self_contained,
                "says that it is self-contained, but has a commons",
            ),
            (self.table.prepare.is_none(), "has no `prepare`"),
            (!self.queries.is_empty() && self.table.query.is_none(), "has query operators but no `query`"),
            (!self.updates.is_empty() && self.table.update.is_none(), "has update operators but no `update`"),
        ];
        match faults.into_iter().find(|(found, _)| *found) {
            Some((_, fault)) => Err(BadTable::Malformed(fault)),
            None => Ok(self),
        }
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
