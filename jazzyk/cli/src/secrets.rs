//! Keeps a broker's credentials out of messages, which quote flags and lines of files.

/// Stars take the place of each character, so that the marks under a quoted line stay in place.
pub fn masked(message: &str) -> String {
    message.split_inclusive('\n').map(masked_line).collect()
}

fn masked_line(line: &str) -> String {
    let secret = address_in(line).and_then(|start| Some(start..start + line[start..].rfind('@')?));
    let Some(secret) = secret else { return line.to_owned() };
    [&line[..secret.start], &"*".repeat(line[secret.clone()].chars().count()), &line[secret.end..]].concat()
}

/// Where an address starts, after its scheme. The setting `broker` may leave that out.
fn address_in(line: &str) -> Option<usize> {
    let is_padding = |character| matches!(character, ' ' | '\t' | '"' | '\'');
    let after_setting = || {
        let mut rests = line.match_indices("broker").map(|(start, name)| &line[start + name.len()..]);
        let value = rests.find_map(|rest| rest.trim_start_matches(is_padding).strip_prefix('='))?;
        Some(line.len() - value.trim_start_matches(is_padding).len())
    };
    let lower = line.to_ascii_lowercase();
    let after_scheme = |scheme: &str| Some(lower.find(scheme)? + scheme.len());
    ["nats://", "tls://"].into_iter().filter_map(after_scheme).min().or_else(after_setting)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_brokers_credentials_are_masked() {
        for (message, expected) in [
            (
                "a\n--set mail.broker=nats://é:p w@d@h:1: no\nb@c",
                "a\n--set mail.broker=nats://*******@h:1: no\nb@c",
            ),
            (r#"2 | "mail.broker" = "token@h""#, r#"2 | "mail.broker" = "*****@h""#),
            ("define(`URL', `TLS://a@h,nats://b@i')", "define(`URL', `TLS://************@i')"),
            ("the broker at nats://h:1 is down", "the broker at nats://h:1 is down"),
            ("a broker, p(@f(1))", "a broker, p(@f(1))"),
        ] {
            assert_eq!(super::masked(message), expected);
        }
    }
}
