//! What a module says of itself.

use std::collections::HashSet;

use jazzyk_engine::{kind_name, setting_value};

use super::rig::Rig;
use super::{Stop, Verdict, counted, fault};
use crate::snippet;

const NAMING: &str =
    "use letters, digits and `_`, with no digit first, and no word that the language reserves";

pub fn check(rig: &Rig) -> Verdict {
    let module = &rig.module;
    names("type", [&module.name], snippet::is_type_name)?;
    names("query operator", module.queries.iter().map(|it| &it.name), snippet::is_operator_name)?;
    names("update operator", module.updates.iter().map(|it| &it.name), snippet::is_operator_name)?;
    names("setting", module.settings.iter().map(|it| &it.name), snippet::is_setting_name)?;
    for setting in &module.settings {
        if let Some(default) = setting.default.as_ref().filter(|it| setting_value(it, setting.kind).is_none())
        {
            let (name, kind) = (&setting.name, kind_name(setting.kind));
            let cause = format!("the setting `{name}` takes {kind}, but its default is `{default}`");
            return fault(cause, "write the default as it would stand after `--set MODULE.KEY=`");
        }
    }
    let operators = module.queries.len() + module.updates.len();
    if operators == 0 {
        return fault("the module has no operator", "list at least one query or update");
    }
    let (operators, settings) = (counted(operators, "operator"), counted(module.settings.len(), "setting"));
    Ok(format!("the type `{}`, with {operators} and {settings}", module.name))
}

fn names<'a>(
    what: &str,
    names: impl IntoIterator<Item = &'a String>,
    can_be_written: fn(&str) -> bool,
) -> Result<(), Stop> {
    let mut seen = HashSet::new();
    for name in names {
        if !can_be_written(name) {
            return fault(format!("no program can write the {what} `{name}`"), NAMING);
        }
        if !seen.insert(name) {
            return fault(format!("the {what} `{name}` is listed twice"), "rename or remove one");
        }
    }
    Ok(())
}
