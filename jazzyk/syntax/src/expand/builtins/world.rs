//! The built-ins that reach outside the text: files, commands and messages.

use std::path::PathBuf;

use super::Outcome;
use super::control::joined_by_spaces;
use crate::expand::call::Invocation;
use crate::expand::{Expander, Stop, shown};
use crate::origin::{Call, FileId, Origin};
use crate::text::Text;
use crate::{Decode, File};

pub(super) fn include(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    match load(m4, call, &call.arguments[0].text)? {
        Ok(file) => scan_file(m4, call, file)?,
        Err(cause) => m4.fail(&call.site, cause)?,
    }
    Ok(Text::default())
}

pub(super) fn sinclude(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    if let Ok(file) = load(m4, call, &call.arguments[0].text)? {
        scan_file(m4, call, file)?;
    }
    Ok(Text::default())
}

/// Writes a file to the output as it is, for `undivert`.
pub(super) fn copy_file(m4: &mut Expander, call: &Invocation, name: &Text) -> Result<(), Stop> {
    match load(m4, call, name)? {
        Ok(file) => {
            let text = text_of(m4, call, file)?;
            m4.output.append(&text);
            Ok(())
        }
        Err(cause) => m4.fail(&call.site, cause),
    }
}

fn scan_file(m4: &mut Expander, call: &Invocation, file: FileId) -> Result<(), Stop> {
    if let Some(notation) = m4.environment.notation(&m4.files.get(file).path) {
        if m4.is_translating || !m4.collecting.is_empty() {
            return m4.fail(
                &call.site,
                "a file in a notation cannot be included in a library or in a macro's argument",
            );
        }
        return m4.translate(file, notation);
    }
    // A file that ends by including itself is as endless as one that starts so.
    let depth = call.depth.max(m4.input.depth()) + 1;
    m4.check_depth(depth, call)?;
    let text = text_of(m4, call, file)?;
    m4.input.push_file(text, file, depth);
    Ok(())
}

fn text_of(m4: &mut Expander, call: &Invocation, file: FileId) -> Result<Text, Stop> {
    m4.make_room(m4.files.get(file).text.len(), &call.site)?;
    let start = Origin { call: Some(Call::new(call.id, None, call.site.clone())), ..Origin::start_of(file) };
    Ok(Text::new(m4.files.get(file).text.as_bytes(), &start))
}

/// The file that holds `text`, to which paths in it are relative.
fn holder(m4: &Expander, call: &Invocation, text: &Text) -> PathBuf {
    let written = text.map().origin(0).map(|origin| origin.file);
    let file = written.into_iter().chain([call.site.file]).find(|&file| file != Expander::COMMAND_LINE);
    m4.files.get(file.unwrap_or(call.home.file)).path.clone()
}

/// The inner error is why the file cannot be had.
fn load(m4: &mut Expander, call: &Invocation, name: &Text) -> Result<Result<FileId, String>, Stop> {
    let from = holder(m4, call, name);
    let found = m4.environment.include(&String::from_utf8_lossy(name.bytes()), &from);
    m4.check_time()?;
    let (path, bytes) = match found {
        Ok(found) => found,
        Err(cause) => return Ok(Err(cause)),
    };
    let decode = m4.environment.notation(&path).map_or(File::decode as Decode, |notation| notation.decode);
    let file = decode(path, &bytes).map_err(|error| {
        m4.report.add(error.with_note(m4.files.place(&call.site), "in the file included here"));
        Stop
    })?;
    m4.keep(file).map(Ok).map_err(|cause| m4.stop(&call.site, cause, "join some of them"))
}

/// Paths that stand later in the same file start in this folder. In its name `%27` is the byte 0x27.
pub(super) fn folder(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    let mut pieces = call.bytes(0).split(|&byte| byte == b'%');
    let mut name = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        match piece.get(..2).and_then(|digits| u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()) {
            Some(byte) => name.extend([&[byte], &piece[2..]].concat()),
            None => name.extend([b"%", piece].concat()),
        }
    }
    m4.files.set_folder(&call.home.origin(), &String::from_utf8_lossy(&name));
    Ok(Text::default())
}

pub(super) fn syscmd(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    let output = esyscmd(m4, call)?;
    m4.output.append_undiverted(&output);
    Ok(Text::default())
}

pub(super) fn esyscmd(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    let from = holder(m4, call, &call.arguments[0].text);
    match m4.environment.shell(&String::from_utf8_lossy(call.bytes(0)), &from) {
        Ok((output, status)) => {
            m4.shell_status = status;
            m4.check_time()?;
            m4.make_room(output.len(), &call.site)?;
            Ok(call.computed(output))
        }
        Err(cause) => m4.fail(&call.site, cause).and(Err(Stop)),
    }
}

pub(super) fn sysval(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    Ok(call.computed(m4.shell_status.to_string()))
}

pub(super) fn errprint(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    m4.environment.message(&String::from_utf8_lossy(joined_by_spaces(call).bytes()));
    Ok(Text::default())
}

/// With no file named it asks for standard error, where traces go anyway.
pub(super) fn debugfile(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    if call.arguments.is_empty() { Ok(Text::default()) } else { refuse_to_write(m4, call) }
}

pub(super) fn refuse_to_write(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    m4.fail(&call.site, format!("{} is not available: expanding macros writes no files", shown(&call.name)))?;
    Ok(Text::default())
}

pub(super) fn file(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    Ok(quoted(m4, call, &m4.files.get(call.home.file).path.to_string_lossy()))
}

pub(super) fn line(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    Ok(call.computed(m4.files.position(&call.home.origin()).line.to_string()))
}

pub(super) fn program(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    Ok(quoted(m4, call, "jazzyk"))
}

fn quoted(m4: &Expander, call: &Invocation, text: &str) -> Text {
    let mut quoted = Text::default();
    m4.delimiters.append_quoted(&mut quoted, &call.computed(text), &call.site);
    quoted
}
