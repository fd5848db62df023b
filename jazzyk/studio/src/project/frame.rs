//! What the page shows of a project. `page/src/protocol.ts` has the types.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::Project;
use crate::charts;
use crate::rules::is_standard;

impl Project {
    /// It has the outline too, unless the page has this `edition` of that.
    pub fn frame(&mut self, edition: Option<u64>) -> Value {
        let documents: Map<_, _> =
            self.documents.iter().map(|(name, it)| (name.clone(), it.to_json())).collect();
        let mut frame = json!({
            "id": self.id,
            "edition": self.edition,
            "outline": (edition != Some(self.edition)).then(|| self.outline()),
            "documents": documents,
            "problems": self.journal.problems(),
            "edited": self.edited,
            "isSettling": self.edits_due.is_some(),
            "breakpoints": self.transport.breakpoints(),
            "speed": self.transport.speed,
        });
        frame["moment"] = self.moment().into();
        frame
    }

    /// The followed program's files first.
    fn files(&self) -> Vec<String> {
        let mut names: Vec<String> = Vec::new();
        let loaded = self.run.as_ref().map(|(run, _)| &run.loaded);
        let sources = loaded.iter().flat_map(|it| it.source.files()).map(|file| file.path.as_path());
        let (standard, own): (Vec<_>, Vec<_>) =
            sources.filter(|path| *path != Path::new("<command line>")).partition(|path| is_standard(path));
        if self.is_recording {
            names.extend(own.into_iter().map(|path| self.folder.name_of(path)));
        } else {
            let entry = self.folder.join(&self.entry);
            let read = own
                .into_iter()
                .chain([&*entry])
                .chain(loaded.iter().flat_map(|it| it.paths()))
                .filter(|path| path.is_file());
            names.extend(self.role.iter().filter(|name| self.folder.find(name).is_ok()).cloned());
            names.extend(read.filter_map(|path| self.folder.name_in(path)).chain([self.entry.clone()]));
            let is_wanted = |name: &String| loaded.is_none() || self.edited.contains(name);
            let others =
                self.documents.iter().filter(|(name, document)| document.is_dirty() || is_wanted(name));
            names.extend(others.map(|(name, _)| name.clone()));
        }
        names.extend(standard.into_iter().map(|path| path.display().to_string()));
        let mut seen = std::collections::HashSet::new();
        names.retain(|name| seen.insert(name.clone()));
        names
    }

    fn outline(&self) -> Value {
        json!({
            "entry": self.entry,
            "isRecording": self.is_recording,
            "files": self.files(),
            "members": self.members,
            "agent": self.agent,
            "seed": self.seed.to_string(),
            "chart": self.run.as_ref().and_then(|(run, _)| charts::chart(&run.loaded, &self.folder)),
        })
    }

    /// The run at its position.
    fn moment(&mut self) -> Option<Value> {
        self.explain();
        let ((run, rules), transport) = (self.run.as_mut()?, &self.transport);
        let heard = run.heard(run.position);
        let modules = run.modules(!transport.is_running);
        let mut moment = json!({
            "first": run.first,
            "last": run.last,
            "position": run.position,
            "isRunning": transport.is_running,
            "isResting": run.is_resting,
            "hasLeft": run.has_left(),
            "ending": run.ending.as_ref().map(ToString::to_string),
            "hit": transport.hit,
            "marks": heard.as_ref().map(|heard| rules.marks(heard)).unwrap_or_default(),
            "truths": heard.as_ref().map(|heard| rules.truths(heard)).unwrap_or_default(),
            "trouble": modules.as_ref().err().or(heard.as_ref().err()),
            "output": self.journal.output(if run.position == run.last && !run.is_recording() { u64::MAX } else { run.position }),
            "why": self.why.as_ref().map(|(_, why)| why),
            "search": transport.search.as_ref().map(|search| search.to_json(run)),
        });
        moment["modules"] = modules.unwrap_or_default().into();
        Some(moment)
    }

    /// While the run goes on, the reasons stay those of the step at which they were asked for.
    fn explain(&mut self) {
        let (Some((run, rules)), Some((file, line))) = (&mut self.run, &self.selection) else { return };
        let is_fresh = |(step, why): &(u64, Value)| {
            *step == run.position || self.transport.is_running && why["trouble"].is_null()
        };
        if self.why.as_ref().is_some_and(is_fresh) {
            return;
        }
        let deeds = rules.deeds_at(file, *line);
        let reasons = if deeds.is_empty() {
            Ok(Vec::new())
        } else {
            run.probe(&deeds).map(|it| rules.reasons(&deeds, &it))
        };
        let why = json!({
            "file": file,
            "line": line,
            "step": run.position,
            "trouble": reasons.as_ref().err(),
            "reasons": reasons.as_deref().unwrap_or_default(),
        });
        self.why = Some((run.position, why));
    }
}
