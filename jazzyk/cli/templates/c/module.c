/* A list of facts. include/jazzyk.h is the contract; the other headers are helpers on top of it. */
#include "jazzyk_patterns.h"
#include "jazzyk_state.h"

/* In the order of the tables at the end. */
enum { HOLDS, COUNT };
enum { ADD, DEL };

typedef struct {
    jz_value **items;
    size_t count, capacity;
} facts;

/* Once for each formula, before the run. The pattern serves as its handle. */
static bool prepare(jz_call *call, void *configuration, const jz_formula *formula, void **handle) {
    (void)configuration;
    jz_purpose purpose = JZ_FOR_QUERY;
    if (formula->role != JZ_QUERY) purpose = formula->operator_index == DEL ? JZ_FOR_SELECT : JZ_FOR_BUILD;
    *handle = jz_pattern_parse(call, formula, purpose);
    return *handle != NULL;
}

static bool initialize(jz_call *call, const void *configuration, void **instance) {
    (void)configuration;
    *instance = calloc(1, sizeof(facts));
    return *instance || jz_out_of_memory(call);
}

static bool query(jz_call *call, void *instance, const void *handle, const jz_value *const *arguments) {
    const facts *self = instance;
    const jz_pattern *pattern = handle;
    jz_matcher matcher = jz_matcher_start(call, pattern, arguments);
    if (pattern->operator_index == COUNT) {
        jz_value count = jz_int((int64_t)self->count);
        jz_offer(&matcher, &count);
    } else {
        for (size_t i = 0; i < self->count; i++)
            if (!jz_offer(&matcher, self->items[i])) break;
    }
    return jz_matcher_end(&matcher);
}

static bool add(jz_call *call, facts *self, const jz_pattern *pattern, const jz_value *const *arguments) {
    if (self->count == self->capacity) {
        size_t capacity = 2 * self->capacity + 8;
        jz_value **items = realloc(self->items, capacity * sizeof *items);
        if (!items) return jz_out_of_memory(call);
        self->items = items;
        self->capacity = capacity;
    }
    jz_value *fact = jz_pattern_build(call, pattern, arguments);
    if (fact) self->items[self->count++] = fact;
    return fact != NULL;
}

static bool del(jz_call *call, facts *self, const jz_pattern *pattern, const jz_value *const *arguments) {
    jz_matcher matcher = jz_matcher_start(call, pattern, arguments);
    size_t kept = 0;
    for (size_t i = 0; i < self->count; i++) {
        if (jz_matches(&matcher, self->items[i])) free(self->items[i]);
        else self->items[kept++] = self->items[i];
    }
    self->count = kept;
    return jz_matcher_end(&matcher);
}

static bool update(jz_call *call, void *instance, const void *handle, const jz_value *const *arguments) {
    const jz_pattern *pattern = handle;
    return (pattern->operator_index == DEL ? del : add)(call, instance, pattern, arguments);
}

static void forget(facts *self) {
    for (size_t i = 0; i < self->count; i++) free(self->items[i]);
    free(self->items);
}

static void destroy(void *instance) {
    forget(instance);
    free(instance);
}

/* For checkpoints, the debugger and `jazzyk verify`. Keep these three in step with the state. */
enum { SNAPSHOT_VERSION = 1 };

static bool snapshot(jz_call *call, void *instance) {
    const facts *self = instance;
    jz_value *items = calloc(self->count + 1, sizeof *items);
    if (!items) return jz_out_of_memory(call);
    for (size_t i = 0; i < self->count; i++) items[i] = *self->items[i];
    jz_value state = jz_list(items, self->count);
    bool is_saved = jz_save(call, SNAPSHOT_VERSION, &state);
    free(items);
    return is_saved;
}

/* The old state goes only once the new one is whole. */
static bool restore(jz_call *call, void *instance, const uint8_t *saved, size_t size) {
    jz_value *state = jz_load(call, SNAPSHOT_VERSION, saved, size);
    if (!state) return false;
    if (state->kind != JZ_LIST) {
        free(state);
        return jz_fail(call, 0, JZ_WHOLE, "", "the saved bytes are damaged");
    }
    facts loaded = {.capacity = state->as.list.count + 1};
    bool is_whole = (loaded.items = calloc(loaded.capacity, sizeof *loaded.items));
    for (size_t i = 0; is_whole && i < state->as.list.count; i++)
        is_whole = (loaded.items[loaded.count++] = jz_copy(&state->as.list.items[i]));
    free(state);
    forget(is_whole ? instance : &loaded);
    if (is_whole) *(facts *)instance = loaded;
    return is_whole || jz_out_of_memory(call);
}

static bool inspect(jz_call *call, void *instance) {
    const facts *self = instance;
    for (size_t i = 0; i < self->count; i++) jz_show_line(call, self->items[i]);
    return true;
}

static const jz_operator queries[] = {
    {JZ_TEXT("holds"), JZ_TEXT("[{ at(Who, Place) }]: the facts that match")},
    {JZ_TEXT("count"), JZ_TEXT("[{ N }]: how many facts there are")},
};

static const jz_operator updates[] = {
    {JZ_TEXT("add"), JZ_TEXT("[{ at(ada, home) }]: adds a fact")},
    {JZ_TEXT("del"), JZ_TEXT("[{ at(ada, _) }]: removes those that match")},
};

const jz_module *jazzyk_module(void) {
    static const jz_module module = {
        .version = JZ_VERSION,
        .size = sizeof(jz_module),
        .type_name = JZ_TEXT("__NAME__"),
        .help = JZ_TEXT("a list of facts"),
        .flags = JZ_SELF_CONTAINED,
        .queries = queries,
        .query_count = sizeof queries / sizeof *queries,
        .updates = updates,
        .update_count = sizeof updates / sizeof *updates,
        .prepare = prepare,
        .free_handle = jz_pattern_free,
        .initialize = initialize,
        .query = query,
        .update = update,
        .destroy = destroy,
        .snapshot = snapshot,
        .restore = restore,
        .inspect = inspect,
    };
    return &module;
}
