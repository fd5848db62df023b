// RANDOM calls this with two or more behaviours that can start, and takes the one at the index that it returns.
// The default draws from `seed`.
unsigned long long seed = 1;
inline int draw(const Behavior*, int count) {
    unsigned long long bits = seed += 0x9E3779B97F4A7C15ULL;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL;
    return static_cast<int>((bits ^ (bits >> 31)) % static_cast<unsigned>(count));
}
int (*choose)(const Behavior* options, int count) = draw;

struct TooDeep : std::exception {
    const char* what() const noexcept override {
        return "behaviours are nested too deep: look for a loop of `children` that never ends, "
               "or export with a larger --max-nesting";
    }
};

// The active behaviours, outermost first.
Behavior active[deepest];
int depth = 0;
// Whether a behaviour has started in this cycle.
bool has_started = false;

inline void push(Behavior behavior) {
    if (depth == deepest) throw TooDeep();
    active[depth++] = behavior;
    has_started = true;
}

inline Behavior at_random(Behavior* options, int count) {
    int open = 0;
    for (int index = 0; index < count; ++index) {
        if (options[index] != none) options[open++] = options[index];
    }
    return open == 0 ? none : options[open == 1 ? 0 : choose(options, open)];
}

inline Behavior in_turn(int& turn, int count, Behavior (*option)(int)) {
    for (int tried = 0; tried < count; ++tried) {
        const int index = (turn + tried) % count;
        const Behavior found = option(index);
        if (found == none) continue;
        turn = (index + 1) % count;
        return found;
    }
    return none;
}

inline bool ends(Behavior behavior);

// The index of the outermost active behaviour whose `endswhen` holds, or -1.
inline int outermost_to_end() {
    for (int index = 0; index < depth; ++index) {
        if (ends(active[index])) return index;
    }
    return -1;
}
