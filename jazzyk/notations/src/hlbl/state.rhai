    let active = [];          // the active behaviours, outermost first
    let current = "";         // the innermost of them
    let ending = "";          // the outermost whose `endswhen` holds, until it is finalized
    let ended = "";           // the same, until its follower is chosen
    let calling = [];         // the depths at which a behaviour runs as an action
    let has_begun = false;
    let moves = 0;            // how often this step has gone on to another move
    let has_started = false;  // whether a behaviour has started in this step
    let root = "";
    let edition = -1;         // a digest of the behaviours' names

    fn go_on() { ended = ""; moves += 1; }
    fn start(name) { active.push(name); current = name; has_begun = true; has_started = true; }
    fn descend(name) { start(name); go_on(); }
    fn leave() {
        active.pop();
        current = if active.is_empty() { "" } else { active[-1] };
        if !calling.is_empty() && calling[-1] > active.len() { calling.pop(); }
        if ending !in active { ended = if has_begun { ending } else { "" }; ending = ""; }
        if ending != "" || !has_started { moves += 1; }
    }
    // A behaviour that is gone ends, with all inside it. If none is left, or the root is another, all start anew.
    fn fit(digest, names) {
        let path = if ended == "" { active } else { active + [ended] };
        let kept = 0;
        while root == names[0] && kept < path.len() && path[kept] in names { kept += 1; }
        if kept < active.len() { ending = active[kept]; }
        if root != names[0] || kept == 0 && !path.is_empty() { has_begun = false; ended = ""; }
        root = names[0]; edition = digest; moves = 0; has_started = false;
    }
