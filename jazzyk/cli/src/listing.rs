//! `jazzyk modules`

use jazzyk_runtime::Registry;
use jazzyk_sdk::SettingKind;
use jazzyk_sdk::host::{ModuleType, SettingInfo};

pub fn listing(registry: &Registry) -> String {
    let types = registry.iter().map(|(name, module, library)| {
        let origin = library.map_or("built in".to_owned(), |path| path.display().to_string());
        let body = if module.is_body { ", a body" } else { "" };
        format!("{name} ({origin}{body}): {}\n{}", module.help, members(module))
    });
    types.collect::<Vec<_>>().join("\n")
}

fn members(module: &ModuleType) -> String {
    let queries = module.queries.iter().enumerate().map(|(index, operator)| {
        ("query", format!("{}{}", operator.name, if index == 0 { " or |=" } else { "" }), &operator.help)
    });
    let updates = module.updates.iter().map(|operator| ("update", operator.name.clone(), &operator.help));
    let settings = module.settings.iter().map(|setting| ("setting", signature(setting), &setting.help));
    let rows: Vec<_> = queries.chain(updates).chain(settings).collect();
    let width = rows.iter().map(|(_, name, _)| name.chars().count()).max().unwrap_or(0);
    rows.iter().map(|(kind, name, help)| format!("  {kind:7}  {name:width$}  {help}\n")).collect()
}

fn signature(setting: &SettingInfo) -> String {
    let value = match (&setting.default, setting.kind) {
        (Some(default), SettingKind::String) => format!("{default:?}"),
        (Some(default), _) => default.clone(),
        (None, SettingKind::Bool) => "BOOLEAN".to_owned(),
        (None, SettingKind::Int) => "INTEGER".to_owned(),
        (None, SettingKind::Float) => "NUMBER".to_owned(),
        (None, SettingKind::String) => "STRING".to_owned(),
    };
    format!("{} = {value}", setting.name)
}
