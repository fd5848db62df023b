//! Queries, updates and notifications: each formula is checked by its module.

use std::sync::Arc;

use jazzyk_sdk::host::{Configuration, Handle, OperatorInfo};
use jazzyk_sdk::{Formula, Role};
use jazzyk_syntax::{Diagnostic, Span, ast};

use super::scope::{Binding, is_variable};
use super::services::{Asking, Mentions};
use super::{Checker, suggestion};
use crate::Call;
use crate::origins::Text;

/// A formula in its place.
pub(super) struct Use<'a> {
    pub module: &'a ast::Name,
    role: Role,
    /// `None` for the first operator of its kind.
    operator: Option<&'a ast::Name>,
    listed: Option<&'a [ast::Name]>,
    formula: &'a ast::Formula,
    span: Span,
}

impl<'a> Use<'a> {
    pub fn call(call: &'a ast::Call, role: Role) -> Use<'a> {
        let ast::Call { operator, module, variables, formula, span } = call;
        Use { module, role, operator: operator.as_ref(), listed: variables.as_deref(), formula, span: *span }
    }

    fn notification(notification: &'a ast::Notification) -> Use<'a> {
        let ast::Notification { module, event, formula, span } = notification;
        let role = match event {
            ast::Event::Initialize => Role::OnInitialize,
            ast::Event::Cycle => Role::OnCycle,
            ast::Event::Finalize => Role::OnFinalize,
        };
        Use { module, role, operator: None, listed: None, formula, span: *span }
    }
}

/// Those on initialize first, since they declare what the others use.
fn notifications(tree: &ast::Program) -> Vec<Use<'_>> {
    let mut uses: Vec<_> = tree.notifications.iter().map(Use::notification).collect();
    uses.sort_by_key(|used| used.role != Role::OnInitialize);
    uses
}

/// Every formula, in the order in which they are prepared.
pub(super) fn all_uses(tree: &ast::Program) -> Vec<Use<'_>> {
    fn in_mst<'a>(mst: &'a ast::Mst, uses: &mut Vec<Use<'a>>) {
        match mst {
            ast::Mst::Skip(_) | ast::Mst::Exit { .. } => {}
            ast::Mst::Update(call) => uses.push(Use::call(call, Role::Update)),
            ast::Mst::Sequence(parts) | ast::Mst::Choice(parts) | ast::Mst::First(parts) => {
                parts.iter().for_each(|part| in_mst(part, uses));
            }
            ast::Mst::When { arms, otherwise } => {
                for arm in arms {
                    in_query(&arm.query, uses);
                    in_mst(&arm.then, uses);
                }
                otherwise.iter().for_each(|mst| in_mst(mst, uses));
            }
        }
    }
    fn in_query<'a>(query: &'a ast::Query, uses: &mut Vec<Use<'a>>) {
        match query {
            ast::Query::Constant(_) => {}
            ast::Query::Call(call) => uses.push(Use::call(call, Role::Query)),
            ast::Query::Not(inner) => in_query(inner, uses),
            ast::Query::And(parts) | ast::Query::Or(parts) => {
                parts.iter().for_each(|part| in_query(part, uses))
            }
        }
    }
    let mut uses = notifications(tree);
    tree.mst.iter().for_each(|mst| in_mst(mst, &mut uses));
    for aside in &tree.asides {
        match aside {
            ast::Aside::Query(query, _) => in_query(query, &mut uses),
            ast::Aside::Mst(mst) => in_mst(mst, &mut uses),
        }
    }
    uses
}

fn operators(configuration: &Configuration, is_query: bool) -> &[OperatorInfo] {
    if is_query { &configuration.module().queries } else { &configuration.module().updates }
}

fn find_operator<'c>(configuration: &'c Configuration, used: &Use<'_>) -> Option<&'c str> {
    let mut names = operators(configuration, used.role == Role::Query).iter().map(|info| info.name.as_str());
    match used.operator {
        Some(wanted) => names.find(|name| *name == wanted.text),
        None => names.next(),
    }
}

fn operator_error(configuration: &Configuration, used: &Use<'_>) -> Diagnostic {
    let is_query = used.role == Role::Query;
    let (kind, module) = (if is_query { "query" } else { "update" }, &used.module.text);
    let Some(operator) = used.operator else {
        return Diagnostic::error(used.module.span, format!("the module `{module}` has no {kind} operator"));
    };
    let name = &operator.text;
    if !operators(configuration, !is_query).iter().any(|info| info.name == *name) {
        let names = operators(configuration, is_query).iter().map(|info| info.name.as_str());
        Diagnostic::error(operator.span, format!("the module `{module}` has no {kind} operator `{name}`"))
            .with_help(suggestion(name, &format!("{kind} operators"), names))
    } else if is_query {
        Diagnostic::error(operator.span, format!("`{name}` is an update, but a query is needed here"))
            .with_help("updates go after `then`")
    } else {
        Diagnostic::error(operator.span, format!("`{name}` is a query, but an update is needed here"))
            .with_help(format!("ask it in a rule: `when {name} {module} [{{ … }}] then …`"))
    }
}

impl Checker<'_> {
    fn formula<'f>(&mut self, used: &Use<'f>, operator: &'f str) -> Formula<'f> {
        let text = Text::Formula { call: used.span, formula: used.formula.span };
        let origin =
            *self.formula_origins.entry(used.formula.span.start).or_insert_with(|| self.origins.add(text));
        let listed = used.listed.map(|names| names.iter().map(|name| name.text.as_str()).collect());
        Formula { text: &used.formula.text, role: used.role, operator, origin, listed }
    }

    /// A wrong name is left for `prepare` to report.
    pub(super) fn survey(&mut self, used: &Use<'_>) {
        let Some(&Some(module)) = self.by_name.get(&used.module.text) else { return };
        let configuration = Arc::clone(&self.modules[module].configuration);
        let Some(operator) = find_operator(&configuration, used) else { return };
        let formula = self.formula(used, operator);
        let asking = Asking { formula: Some(used.formula.span), ..Asking::about(used.span) };
        self.ask(asking, |host, services| configuration.survey(&formula, host, services));
    }

    pub(super) fn notifications(&mut self, tree: &ast::Program) {
        for used in notifications(tree) {
            let Some(call) = self.call(&used) else { continue };
            let module = &mut self.modules[call.module];
            match used.role {
                Role::OnInitialize => module.on_initialize.push(call),
                Role::OnCycle => module.on_cycle.push(call),
                _ => module.on_finalize.push(call),
            }
            self.never_rests |= used.role == Role::OnCycle;
        }
    }

    /// Prepares a formula, and binds what a query binds. `None` after an error.
    pub(super) fn call(&mut self, used: &Use<'_>) -> Option<Call> {
        let Some((module, handle, mentions)) = self.prepare(used) else {
            if used.role == Role::Query {
                self.bind_likely_variables(used);
            }
            return None;
        };
        self.check_list(used, &mentions);
        self.never_rests |= mentions.is_volatile && used.role == Role::Query;
        self.calls += 1;
        let output_names = mentions.outputs.iter().map(|output| output.name.clone()).collect();
        mentions.outputs.into_iter().for_each(|output| self.scope.bind(output));
        Some(Call {
            module,
            handle,
            number: self.calls - 1,
            is_steady: mentions.inputs.is_empty()
                && !mentions.is_volatile
                && self.modules[module].configuration.module().is_self_contained,
            span: used.span,
            formula: used.formula.span,
            inputs: mentions.inputs.iter().map(|(_, slot)| *slot).collect(),
            input_names: mentions.inputs.into_iter().map(|(input, _)| input.name).collect(),
            output_names,
        })
    }

    fn prepare(&mut self, used: &Use<'_>) -> Option<(usize, Handle, Mentions)> {
        let module = self.resolve_module(used.module)?;
        let configuration = Arc::clone(&self.modules[module].configuration);
        let Some(operator) = find_operator(&configuration, used) else {
            self.diagnostics.push(operator_error(&configuration, used));
            return None;
        };
        let formula = self.formula(used, operator);
        let asking = Asking {
            span: used.span,
            formula: Some(used.formula.span),
            is_query: used.role == Role::Query,
            listed: formula.listed.as_deref(),
            hidden: None,
        };
        let (handle, mentions) =
            self.ask(asking, |host, services| configuration.prepare(&formula, host, services))?;

        for (mention, slot) in &mentions.inputs {
            let (name, binder) = (&mention.name, self.scope.binding(*slot).span);
            let Some(callee) = self.source.macro_capturing(mention.span, binder) else { continue };
            // A body that makes sense without the caller's variable introduces one of its own.
            let trial = Asking { hidden: Some(name), ..asking };
            if self.ask(trial, |host, services| configuration.prepare(&formula, host, services)).is_some() {
                let message =
                    format!("the macro `{callee}` introduces `{name}`, which its caller has already bound");
                let warning =
                    Diagnostic::warning(mention.span, message).with_note(binder, "bound here").with_help(
                        "rename one of them, or pass the variable as an argument if it is meant to be shared",
                    );
                self.diagnostics.push(warning);
            }
        }
        Some((module, handle, mentions))
    }

    fn check_list(&mut self, used: &Use<'_>, mentions: &Mentions) {
        for listed in used.listed.unwrap_or_default() {
            let name = &listed.text;
            if self.scope.slot(name).is_some() || mentions.outputs.iter().any(|output| output.name == *name) {
                continue;
            }
            self.diagnostics.push(if used.role == Role::Query {
                Diagnostic::warning(
                    listed.span,
                    format!("`{name}` is listed, but the formula does not bind it"),
                )
            } else {
                self.scope.unbound_error(name, listed.span, "")
            });
        }
    }

    /// Guesses what a broken query would bind, so that one mistake makes one error.
    fn bind_likely_variables(&mut self, used: &Use<'_>) {
        for word in
            used.formula.text.split(|character: char| !character.is_alphanumeric() && character != '_')
        {
            if is_variable(word) && self.scope.slot(word).is_none() {
                self.scope.bind(Binding { name: word.to_owned(), span: used.span });
            }
        }
    }
}
