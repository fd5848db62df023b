    let active = [];          // the active behaviours, outermost first
    let current = "";         // the innermost of them
    let ending = "";          // the outermost whose `endswhen` holds, until it is finalized
    let ended = "";           // the same, until its follower is chosen
    let calling = [];         // the depths at which a behaviour runs as an action
    let has_begun = false;
    let moves = 0;            // how often this step has gone on to another move
    let has_started = false;  // whether a behaviour has started in this step

    fn batch(from) { if from == moves { from..12 * from + 1 } else { [] } }
    fn go_on() { ended = ""; moves += 1; }
    fn start(name) { active.push(name); current = name; has_begun = true; has_started = true; }
    fn descend(name) { start(name); go_on(); }
    fn leaving() { active.len() - active.index_of(ending) }
    fn drop_current() {
        active.pop();
        current = if active.is_empty() { "" } else { active[-1] };
        if !calling.is_empty() && calling[-1] > active.len() { calling.pop(); }
    }
    fn leave(is_last) {
        drop_current();
        if is_last {
            ended = ending;
            ending = "";
            if !has_started { moves += 1; }
        }
    }
