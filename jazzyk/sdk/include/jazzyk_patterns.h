/* Terms with variables, for modules in C11 or C++17 whose formulas look like `see(Kind, [X, _])`.
 * Syntax, matches and errors are those of the Rust SDK's `pattern`:
 *
 *   3  -2.5e3  "text"  true                themselves; a string takes JSON's escapes
 *   box  -box  at(1, 2)  "any name"(1)     terms
 *   [1, 2]  (1, 2)  (1,)                   lists
 *   {x: 1, "any key": 2}                   a map; it matches any map that has at least these keys
 *   X                                      a variable; where it is repeated, the values must be alike
 *   _                                      anything
 *
 * In prepare, call jz_pattern_parse. In query, start a jz_matcher and offer it the module's values.
 * In update, call jz_pattern_build, or start a jz_matcher and ask what it matches.
 * jz_purpose, jz_pattern and jz_pattern_free are in jazzyk_parser.h, and the other public functions at
 * the end of this file. Names that start with jzi_ are internal. */
#ifndef JAZZYK_PATTERNS_H
#define JAZZYK_PATTERNS_H

#include "jazzyk_parser.h"

/* The matches of one call. */
typedef struct jz_matcher {
    jz_call *call;
    const jz_pattern *pattern;
    const jz_value *const *arguments;
    jz_value *bound; /* the outputs, then the locals */
    jzi_set given;
    bool is_done, has_failed;
} jz_matcher;

/* ---- Matching ---- */

static inline bool jzi_match(jz_matcher *matcher, const jz_value *part, const jz_value *value);

static inline bool jzi_match_all(jz_matcher *matcher, const jz_value *parts, const jz_value *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!jzi_match(matcher, &parts[i], &values[i])) return false;
    return true;
}

static inline bool jzi_match(jz_matcher *matcher, const jz_value *part, const jz_value *value) {
    switch (part->kind) {
    case JZI_ANY: return true;
    case JZI_INPUT: return jz_alike(matcher->arguments[part->as.integer], value);
    case JZI_OUTPUT:
    case JZI_LOCAL: {
        jz_value *slot = matcher->bound + part->as.integer + (part->kind == JZI_LOCAL ? matcher->pattern->outputs : 0);
        if (slot->kind != JZI_ANY) return jz_alike(slot, value);
        *slot = *value;
        return true;
    }
    case JZ_TERM:
        if (part->as.term.count == 0) return jz_alike(part, value);
        return value->kind == JZ_TERM && value->as.term.count == part->as.term.count &&
               jz_text_compare(part->as.term.name, value->as.term.name) == 0 &&
               jzi_match_all(matcher, part->as.term.arguments, value->as.term.arguments, part->as.term.count);
    case JZ_LIST:
        return value->kind == JZ_LIST && value->as.list.count == part->as.list.count &&
               jzi_match_all(matcher, part->as.list.items, value->as.list.items, part->as.list.count);
    case JZ_MAP:
        if (value->kind != JZ_MAP) return false;
        for (size_t i = 0; i < part->as.map.count; i++) {
            const jz_value *item = jz_map_get(value, part->as.map.entries[i].key);
            if (!item || !jzi_match(matcher, &part->as.map.entries[i].value, item)) return false;
        }
        return true;
    default: return jz_alike(part, value);
    }
}

static inline jz_value *jzi_build(jz_call *call, const jz_pattern *pattern, const jz_value *part,
                                  const jz_value *const *arguments) {
    jzi_copier copier = {NULL, 0, arguments, false};
    jz_value *value = jzi_copy(&copier, part);
    if (copier.is_open)
        jz_fail(call, pattern->start, pattern->end, "write a value, or a bound variable",
                "a part of this has no value, but one is needed here");
    else if (!value) jz_out_of_memory(call);
    return value;
}

/* ---- The public functions ---- */

/* In prepare: reads a formula that is one term, and names its inputs and outputs. NULL after reporting. */
static inline jz_pattern *jz_pattern_parse(jz_call *call, const jz_formula *formula, jz_purpose purpose) {
    return jzi_parse(call, formula, purpose, false);
}

/* As jz_pattern_parse, for any number of terms with commas between them. The pattern is their list. */
static inline jz_pattern *jz_pattern_parse_list(jz_call *call, const jz_formula *formula, jz_purpose purpose) {
    return jzi_parse(call, formula, purpose, true);
}

/* The value that it stands for, given a call's arguments, for free(). NULL after reporting. */
static inline jz_value *jz_pattern_build(jz_call *call, const jz_pattern *pattern, const jz_value *const *arguments) {
    return jzi_build(call, pattern, &pattern->root, arguments);
}

/* As jz_pattern_build, for the term's argument at `index`: for a query that computes, as `square(3, X)` does. */
static inline jz_value *jz_pattern_argument(jz_call *call, const jz_pattern *pattern, const jz_value *const *arguments,
                                            size_t index) {
    const jz_value *term = pattern->root.kind == JZI_INPUT ? arguments[pattern->root.as.integer] : &pattern->root;
    if (term->kind == JZ_TERM && index < term->as.term.count)
        return jzi_build(call, pattern, &term->as.term.arguments[index], arguments);
    jz_fail(call, pattern->start, pattern->end, "", "this term lacks argument %zu", index + 1);
    return NULL;
}

/* Pass it to jz_matcher_end before the call returns. */
static inline jz_matcher jz_matcher_start(jz_call *call, const jz_pattern *pattern, const jz_value *const *arguments) {
    jz_matcher matcher = {call, pattern, arguments, NULL, {NULL, 0, 0}, false, false};
    size_t variables = pattern->outputs + pattern->locals;
    if (variables && !(matcher.bound = (jz_value *)malloc(variables * sizeof(jz_value))))
        matcher.has_failed = !jz_out_of_memory(call);
    return matcher;
}

static inline bool jz_matches(jz_matcher *matcher, const jz_value *value) {
    if (matcher->has_failed) return false;
    for (size_t i = 0; i < matcher->pattern->outputs + matcher->pattern->locals; i++) matcher->bound[i].kind = JZI_ANY;
    return jzi_match(matcher, &matcher->pattern->root, value);
}

/* In query: a value that matches gives an answer, unless an earlier one gave the same. Returns whether
 * to go on offering. */
static inline bool jz_offer(jz_matcher *matcher, const jz_value *value) {
    jz_call *call = matcher->call;
    matcher->has_failed |= call->host->interrupted(call->host);
    if (!matcher->is_done && jz_matches(matcher, value)) {
        size_t outputs = matcher->pattern->outputs, known = matcher->given.count, number = known;
        if (outputs && !jzi_set_add(&matcher->given, jz_list(matcher->bound, outputs), &number))
            matcher->has_failed = !jz_out_of_memory(call);
        else if (number == known)
            matcher->is_done = !call->services->answer(call, outputs ? matcher->bound : NULL) || !outputs;
    }
    return !matcher->is_done && !matcher->has_failed;
}

/* Frees it, and returns what the query or update should. */
static inline bool jz_matcher_end(jz_matcher *matcher) {
    free(matcher->bound);
    jzi_set_free(&matcher->given);
    return !matcher->has_failed;
}

#endif
