// The behaviour that has been finalized, until its follower is chosen.
Behavior ended = none;
// At each depth, whether the behaviour there waits for one that is its action.
bool is_calling[deepest];
bool has_begun = false;

inline bool start(Behavior behavior) {
    if (behavior == none) return false;
    push(behavior);
    is_calling[depth - 1] = false;
    initialize(behavior);
    return true;
}

// Makes the next `operate` start at the root. It finalizes nothing.
void restart() {
    depth = 0;
    ended = none;
    has_begun = false;
    for (int& turn : turns) turn = 0;
}

// One cycle: makes moves until one of them acts, or can do nothing more. Returns false once the root has ended.
bool operate() {
    has_started = false;
    for (;;) {
        const int ending = outermost_to_end();
        if (ending >= 0) {
            ended = active[ending];
            while (depth > ending) finalize(active[--depth]);
            if (has_started) return true;
        } else if (ended != none) {
            const Behavior follower = follower_of(ended);
            ended = none;
            start(follower);
        } else if (depth == 0) {
            if (has_begun) return false;
            has_begun = true;
            start(root());
        } else {
            const Behavior current = active[depth - 1];
            bool& calls = is_calling[depth - 1];
            calls = !calls && start(delegate_of(current));
            if (calls) continue;
            const bool has_acted = act(current);
            if (!start(child_of(current)) || has_acted) return true;
        }
    }
}
