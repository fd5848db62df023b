// If it is set, this is called at the start of each cycle: the place to sense, or to wait.
void (*before_cycle)() = nullptr;

bool cycle_is_over = false;
// While behaviours are being finalized, the index of the outermost of them; otherwise -1.
int ending = -1;

inline void start_cycle() {
    cycle_is_over = has_started = false;
    if (before_cycle) before_cycle();
}

// Whether the innermost behaviour is to end, by its own `endswhen` or by an inherited one.
inline bool is_ending() {
    if (ending >= 0) return true;
    if (cycle_is_over) start_cycle();
    ending = outermost_to_end();
    return ending >= 0;
}

inline void pop() {
    if (--depth != ending) return;
    ending = -1;
    cycle_is_over = has_started;
}

inline Behavior call(Behavior behavior);

// Runs a behaviour and all that follow it. Each returns its follower, so a cycle of them takes no stack.
inline bool descend(Behavior behavior) {
    if (behavior == none) return false;
    while (behavior != none) behavior = call(behavior);
    return true;
}

// Runs the hierarchy, and returns once the root has ended.
void run() {
    depth = 0;
    ending = -1;
    for (int& turn : turns) turn = 0;
    start_cycle();
    descend(root());
}
