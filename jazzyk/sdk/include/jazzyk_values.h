/* Helpers for values and errors, for modules in C11 or C++17. They use nothing but jazzyk.h.
 * Names that start with jzi_ are internal. */
#ifndef JAZZYK_VALUES_H
#define JAZZYK_VALUES_H

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "jazzyk.h"

/* ---- Texts and errors ---- */

static inline jz_text jz_text_span(const char *data, size_t size) {
    jz_text text = {data, size};
    return text;
}

static inline jz_text jz_text_of(const char *string) { return jz_text_span(string, strlen(string)); }

/* By bytes, as the host sorts the keys of a map. */
static inline int jz_text_compare(jz_text a, jz_text b) {
    size_t shared = a.size < b.size ? a.size : b.size;
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static inline bool jz_text_is(jz_text text, const char *string) {
    return jz_text_compare(text, jz_text_of(string)) == 0;
}

/* Reports an error at bytes start..end of the formula (0 and JZ_WHOLE for all of it), and returns false.
 * `fix` may be empty. The cause is formatted as by printf, and cut at 1,000 bytes. */
#if defined(__GNUC__)
__attribute__((format(printf, 5, 6)))
#endif
static inline bool jz_fail(jz_call *call, size_t start, size_t end, const char *fix, const char *cause, ...) {
    char formatted[1001];
    va_list values;
    va_start(values, cause);
    vsnprintf(formatted, sizeof formatted, cause, values);
    va_end(values);
    jz_message message = {JZ_ERROR, JZ_HERE, start, end, jz_text_of(formatted), jz_text_of(fix)};
    call->services->report(call, &message);
    return false;
}

static inline bool jz_out_of_memory(jz_call *call) { return jz_fail(call, 0, JZ_WHOLE, "", "out of memory"); }

/* ---- Making values. Each borrows what it is given; jz_copy makes one that lasts. ---- */

static inline jz_value jzi_value(uint32_t kind) {
    jz_value value;
    memset(&value, 0, sizeof value);
    value.kind = kind;
    return value;
}

static inline jz_value jz_bool(bool truth) {
    jz_value value = jzi_value(JZ_BOOL);
    value.as.boolean = truth;
    return value;
}

static inline jz_value jz_int(int64_t number) {
    jz_value value = jzi_value(JZ_INT);
    value.as.integer = number;
    return value;
}

static inline jz_value jz_float(double number) {
    jz_value value = jzi_value(JZ_FLOAT);
    value.as.real = number;
    return value;
}

static inline jz_value jz_string(jz_text text) {
    jz_value value = jzi_value(JZ_STRING);
    value.as.string = text;
    return value;
}

static inline jz_value jz_bytes(const void *data, size_t size) {
    jz_value value = jzi_value(JZ_BYTES);
    value.as.bytes.data = (const uint8_t *)data;
    value.as.bytes.size = size;
    return value;
}

static inline jz_value jz_term(jz_text name, const jz_value *arguments, size_t count) {
    jz_value value = jzi_value(JZ_TERM);
    value.as.term.name = name;
    value.as.term.arguments = arguments;
    value.as.term.count = count;
    return value;
}

static inline jz_value jz_list(const jz_value *items, size_t count) {
    jz_value value = jzi_value(JZ_LIST);
    value.as.list.items = items;
    value.as.list.count = count;
    return value;
}

/* Each key once, in any order. */
static inline jz_value jz_map(const jz_entry *entries, size_t count) {
    jz_value value = jzi_value(JZ_MAP);
    value.as.map.entries = entries;
    value.as.map.count = count;
    return value;
}

/* ---- Copies ---- */

/* A pattern is a value with these further kinds. `as.integer` is a variable's index. */
enum { JZI_ANY = 256, JZI_INPUT, JZI_OUTPUT, JZI_LOCAL };

/* A copy is made in two passes: one with no block, which only measures, and one that fills it. */
typedef struct jzi_copier {
    char *block;
    size_t used;
    const jz_value *const *inputs;
    bool is_open;
} jzi_copier;

static inline void *jzi_reserve(jzi_copier *copier, size_t size) {
    size_t start = copier->used;
    copier->used += (size + 7) / 8 * 8;
    return copier->block ? copier->block + start : NULL;
}

static inline jz_text jzi_copy_text(jzi_copier *copier, jz_text text) {
    char *data = (char *)jzi_reserve(copier, text.size);
    if (data && text.size) memcpy(data, text.data, text.size);
    return jz_text_span(data, text.size);
}

static inline int jzi_by_key(const void *a, const void *b) {
    return jz_text_compare(((const jz_entry *)a)->key, ((const jz_entry *)b)->key);
}

static inline jz_value jzi_copy_value(jzi_copier *copier, const jz_value *value);

static inline const jz_value *jzi_copy_values(jzi_copier *copier, const jz_value *values, size_t count) {
    jz_value *copies = (jz_value *)jzi_reserve(copier, count * sizeof *copies);
    for (size_t i = 0; i < count; i++) {
        jz_value copy = jzi_copy_value(copier, &values[i]);
        if (copies) copies[i] = copy;
    }
    return copies;
}

static inline jz_value jzi_copy_value(jzi_copier *copier, const jz_value *value) {
    switch (value->kind) {
    case JZ_STRING: return jz_string(jzi_copy_text(copier, value->as.string));
    case JZ_BYTES: {
        jz_text bytes = jz_text_span((const char *)value->as.bytes.data, value->as.bytes.size);
        return jz_bytes(jzi_copy_text(copier, bytes).data, bytes.size);
    }
    case JZ_TERM: {
        jz_text name = jzi_copy_text(copier, value->as.term.name);
        size_t count = value->as.term.count;
        return jz_term(name, jzi_copy_values(copier, value->as.term.arguments, count), count);
    }
    case JZ_LIST:
        return jz_list(jzi_copy_values(copier, value->as.list.items, value->as.list.count), value->as.list.count);
    case JZ_MAP: {
        size_t count = value->as.map.count;
        jz_entry *entries = (jz_entry *)jzi_reserve(copier, count * sizeof *entries);
        for (size_t i = 0; i < count; i++) {
            const jz_entry *entry = &value->as.map.entries[i];
            jz_entry copy = {jzi_copy_text(copier, entry->key), jzi_copy_value(copier, &entry->value)};
            if (entries) entries[i] = copy;
        }
        if (entries) qsort(entries, count, sizeof *entries, jzi_by_key);
        return jz_map(entries, count);
    }
    case JZI_INPUT: return jzi_copy_value(copier, copier->inputs[value->as.integer]);
    default: copier->is_open |= value->kind >= JZI_ANY; return *value;
    }
}

static inline jz_value *jzi_copy(jzi_copier *copier, const jz_value *value) {
    jzi_copy_values(copier, value, 1);
    copier->block = copier->is_open ? NULL : (char *)malloc(copier->used);
    copier->used = 0;
    if (copier->block) jzi_copy_values(copier, value, 1);
    return (jz_value *)(void *)copier->block;
}

/* A deep copy in one block, for free(). Its maps are sorted by key. NULL if memory runs out. */
static inline jz_value *jz_copy(const jz_value *value) {
    jzi_copier copier = {NULL, 0, NULL, false};
    return jzi_copy(&copier, value);
}

/* ---- Comparing ---- */

/* The value of `key` in a map, or NULL. */
static inline const jz_value *jz_map_get(const jz_value *map, jz_text key) {
    const jz_entry *entries = map->as.map.entries;
    for (size_t low = 0, high = map->as.map.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = jz_text_compare(key, entries[middle].key);
        if (order == 0) return &entries[middle].value;
        if (order < 0) high = middle;
        else low = middle + 1;
    }
    /* A module's own map need not be sorted. */
    for (size_t i = 0; i < map->as.map.count; i++)
        if (jz_text_compare(key, entries[i].key) == 0) return &entries[i].value;
    return NULL;
}

/* One form for values that match each other: 3 for 3.0, and the symbol for a boolean. */
static inline jz_value jzi_canonical(const jz_value *value) {
    if (value->kind == JZ_BOOL) return jz_term(jz_text_of(value->as.boolean ? "true" : "false"), NULL, 0);
    if (value->kind != JZ_FLOAT) return *value;
    double real = value->as.real;
    bool is_whole = real >= (double)INT64_MIN && real < -(double)INT64_MIN && (double)(int64_t)real == real;
    return is_whole ? jz_int((int64_t)real) : *value;
}

static inline bool jz_alike(const jz_value *left, const jz_value *right);

static inline bool jzi_all_alike(const jz_value *a, size_t count, const jz_value *b, size_t b_count) {
    if (count != b_count) return false;
    for (size_t i = 0; i < count; i++)
        if (!jz_alike(&a[i], &b[i])) return false;
    return true;
}

/* Equality as in a match: 3 is like 3.0, and a boolean is like the symbol of its name. */
static inline bool jz_alike(const jz_value *left, const jz_value *right) {
    jz_value a = jzi_canonical(left), b = jzi_canonical(right);
    if (a.kind != b.kind) return false;
    switch (a.kind) {
    case JZ_INT: return a.as.integer == b.as.integer;
    case JZ_FLOAT: return a.as.real == b.as.real || (a.as.real != a.as.real && b.as.real != b.as.real);
    case JZ_STRING: return jz_text_compare(a.as.string, b.as.string) == 0;
    case JZ_BYTES:
        return a.as.bytes.size == b.as.bytes.size &&
               (a.as.bytes.size == 0 || memcmp(a.as.bytes.data, b.as.bytes.data, a.as.bytes.size) == 0);
    case JZ_TERM:
        return jz_text_compare(a.as.term.name, b.as.term.name) == 0 &&
               jzi_all_alike(a.as.term.arguments, a.as.term.count, b.as.term.arguments, b.as.term.count);
    case JZ_LIST: return jzi_all_alike(a.as.list.items, a.as.list.count, b.as.list.items, b.as.list.count);
    case JZ_MAP:
        if (a.as.map.count != b.as.map.count) return false;
        for (size_t i = 0; i < a.as.map.count; i++) {
            const jz_value *other = jz_map_get(&b, a.as.map.entries[i].key);
            if (!other || !jz_alike(&a.as.map.entries[i].value, other)) return false;
        }
        return true;
    default: return false;
    }
}

/* FNV-1a. */
static inline uint64_t jzi_hash_bytes(uint64_t hash, const void *data, size_t size) {
    for (size_t i = 0; i < size; i++) hash = (hash ^ ((const uint8_t *)data)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

/* The same for values that are alike. */
static inline uint64_t jz_hash(const jz_value *original) {
    jz_value value = jzi_canonical(original);
    uint64_t hash = UINT64_C(0xcbf29ce484222325) + value.kind;
    const jz_value *parts = NULL;
    size_t count = 0;
    switch (value.kind) {
    case JZ_INT: return jzi_hash_bytes(hash, &value.as.integer, sizeof(int64_t));
    case JZ_FLOAT: return jzi_hash_bytes(hash, &value.as.real, value.as.real == value.as.real ? sizeof(double) : 0);
    case JZ_STRING: return jzi_hash_bytes(hash, value.as.string.data, value.as.string.size);
    case JZ_BYTES: return jzi_hash_bytes(hash, value.as.bytes.data, value.as.bytes.size);
    case JZ_TERM:
        hash = jzi_hash_bytes(hash, value.as.term.name.data, value.as.term.name.size);
        parts = value.as.term.arguments, count = value.as.term.count;
        break;
    case JZ_LIST: parts = value.as.list.items, count = value.as.list.count; break;
    case JZ_MAP:
        for (size_t i = 0; i < value.as.map.count; i++) {
            const jz_entry *entry = &value.as.map.entries[i];
            hash += jzi_hash_bytes(jz_hash(&entry->value), entry->key.data, entry->key.size);
        }
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t part = jz_hash(&parts[i]);
        hash = jzi_hash_bytes(hash, &part, sizeof part);
    }
    return hash;
}

/* ---- A set of values, numbered in the order of their arrival ---- */

typedef struct jzi_member {
    jz_value *value;
    uint64_t hash;
    size_t number;
} jzi_member;

typedef struct jzi_set {
    jzi_member *slots;
    size_t capacity, count;
} jzi_set;

static inline jzi_member *jzi_set_slot(const jzi_set *set, const jz_value *value, uint64_t hash) {
    for (size_t i = (size_t)(hash ^ hash >> 32);; i++) {
        jzi_member *slot = &set->slots[i & (set->capacity - 1)];
        if (!slot->value || (slot->hash == hash && jz_alike(slot->value, value))) return slot;
    }
}

/* Finds the number of `value`, which is the old count if it is new. False if memory runs out. */
static inline bool jzi_set_add(jzi_set *set, jz_value value, size_t *number) {
    if (set->count >= set->capacity / 2) {
        jzi_set larger = {NULL, set->capacity ? set->capacity * 2 : 8, set->count};
        larger.slots = (jzi_member *)calloc(larger.capacity, sizeof *larger.slots);
        if (!larger.slots) return false;
        for (size_t i = 0; i < set->capacity; i++) {
            jzi_member member = set->slots[i];
            if (member.value) *jzi_set_slot(&larger, member.value, member.hash) = member;
        }
        free(set->slots);
        *set = larger;
    }
    uint64_t hash = jz_hash(&value);
    jzi_member *slot = jzi_set_slot(set, &value, hash);
    if (!slot->value) {
        if (!(slot->value = jz_copy(&value))) return false;
        slot->hash = hash;
        slot->number = set->count++;
    }
    *number = slot->number;
    return true;
}

static inline void jzi_set_free(jzi_set *set) {
    for (size_t i = 0; i < set->capacity; i++) free(set->slots[i].value);
    free(set->slots);
}

#endif
