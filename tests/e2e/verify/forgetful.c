/* A counter that leaves its count out of its snapshots. */
#include <stdlib.h>

#include "jazzyk.h"

static bool prepare(jz_call *call, void *configuration, const jz_formula *formula, void **handle) {
    return true;
}

static bool initialize(jz_call *call, const void *configuration, void **count) {
    return (*count = calloc(1, sizeof(int)));
}

static bool query(jz_call *call, void *count, const void *handle, const jz_value *const *arguments) {
    if (*(int *)count >= 2) call->services->answer(call, NULL);
    return true;
}

static bool update(jz_call *call, void *count, const void *handle, const jz_value *const *arguments) {
    ++*(int *)count;
    return true;
}

static bool snapshot(jz_call *call, void *count) { return true; }

static bool restore(jz_call *call, void *count, const uint8_t *saved, size_t size) { return true; }

const jz_module *jazzyk_module(void) {
    static const jz_operator twice = {JZ_TEXT("twice")}, bump = {JZ_TEXT("bump")};
    static const jz_module module = {
        .version = JZ_VERSION,
        .size = sizeof(jz_module),
        .type_name = JZ_TEXT("tally"),
        .flags = FLAGS,
        .queries = &twice,
        .query_count = 1,
        .updates = &bump,
        .update_count = 1,
        .prepare = prepare,
        .initialize = initialize,
        .query = query,
        .update = update,
        .destroy = free,
        .snapshot = snapshot,
        .restore = restore,
    };
    return &module;
}
