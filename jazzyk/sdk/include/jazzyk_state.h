/* Helpers for snapshot, restore and inspect, for modules in C11 or C++17: put the whole state into one
 * value. Its bytes are those of the Rust SDK's `bytes`, and never change. Names that start with jzi_ are
 * internal; the others are at the end of this file. */
#ifndef JAZZYK_STATE_H
#define JAZZYK_STATE_H

#include "jazzyk_values.h"

enum { JZI_FALSE, JZI_TRUE, JZI_INT, JZI_FLOAT, JZI_STRING, JZI_BYTES, JZI_TERM, JZI_LIST, JZI_MAP };

typedef struct jzi_sink {
    void (*take)(void *target, const void *data, size_t size);
    void *target;
} jzi_sink;

static inline void jzi_deliver(void *target, const void *data, size_t size) {
    jz_call *call = (jz_call *)target;
    call->services->deliver(call, (const uint8_t *)data, size);
}

static inline void jzi_put(jzi_sink sink, jz_text text) {
    if (text.size) sink.take(sink.target, text.data, text.size);
}

/* ---- Saving ---- */

static inline void jzi_save_number(jzi_sink sink, uint64_t number) {
    uint8_t bytes[10];
    size_t size = 0;
    for (; number >= 0x80; number >>= 7) bytes[size++] = (uint8_t)(number | 0x80);
    bytes[size++] = (uint8_t)number;
    sink.take(sink.target, bytes, size);
}

static inline void jzi_save_text(jzi_sink sink, jz_text text) {
    jzi_save_number(sink, text.size);
    jzi_put(sink, text);
}

/* Its maps must be sorted. */
static inline void jzi_save(jzi_sink sink, const jz_value *value) {
    if (value->kind == JZ_BOOL) {
        jzi_save_number(sink, value->as.boolean ? JZI_TRUE : JZI_FALSE);
        return;
    }
    jzi_save_number(sink, value->kind - JZ_INT + JZI_INT);
    const jz_value *parts = NULL;
    size_t count = 0;
    uint64_t bits;
    switch (value->kind) {
    case JZ_INT:
        bits = (uint64_t)value->as.integer << 1;
        jzi_save_number(sink, value->as.integer < 0 ? ~bits : bits);
        return;
    case JZ_FLOAT: {
        uint8_t bytes[8];
        memcpy(&bits, &value->as.real, 8);
        for (int i = 0; i < 8; i++) bytes[i] = (uint8_t)(bits >> 8 * i);
        sink.take(sink.target, bytes, 8);
        return;
    }
    case JZ_STRING: jzi_save_text(sink, value->as.string); return;
    case JZ_BYTES: jzi_save_text(sink, jz_text_span((const char *)value->as.bytes.data, value->as.bytes.size)); return;
    case JZ_MAP:
        jzi_save_number(sink, value->as.map.count);
        for (size_t i = 0; i < value->as.map.count; i++) {
            jzi_save_text(sink, value->as.map.entries[i].key);
            jzi_save(sink, &value->as.map.entries[i].value);
        }
        return;
    case JZ_TERM:
        jzi_save_text(sink, value->as.term.name);
        parts = value->as.term.arguments, count = value->as.term.count;
        break;
    default: parts = value->as.list.items, count = value->as.list.count;
    }
    jzi_save_number(sink, count);
    for (size_t i = 0; i < count; i++) jzi_save(sink, &parts[i]);
}

/* ---- Loading, in two passes as a copy is made. The first finds any damage, and allocates nothing. ---- */

typedef struct jzi_loader {
    const uint8_t *data;
    size_t size;
    jzi_copier copier;
    const char *fault;
} jzi_loader;

static inline uint64_t jzi_damaged(jzi_loader *loader) {
    if (!loader->fault) loader->fault = "the saved bytes are damaged";
    return loader->size = 0;
}

static inline uint64_t jzi_load_byte(jzi_loader *loader) {
    if (!loader->size) return jzi_damaged(loader);
    loader->size--;
    return *loader->data++;
}

static inline uint64_t jzi_load_number(jzi_loader *loader) {
    uint64_t number = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        uint64_t byte = jzi_load_byte(loader);
        number |= (byte & 0x7f) << shift;
        if (byte < (shift < 63 ? 0x80u : 2u)) return number;
    }
    return jzi_damaged(loader);
}

static inline size_t jzi_load_count(jzi_loader *loader) {
    uint64_t count = jzi_load_number(loader);
    return (size_t)(count <= loader->size ? count : jzi_damaged(loader));
}

/* It points into the snapshot. */
static inline jz_text jzi_load_block(jzi_loader *loader) {
    size_t size = jzi_load_count(loader);
    jz_text block = jz_text_span((const char *)loader->data, size);
    if (size) loader->data += size, loader->size -= size;
    return block;
}

static inline bool jzi_is_utf8(jz_text text) {
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    for (size_t i = 0; i < text.size;) {
        uint32_t code = (uint8_t)text.data[i++];
        if (code < 0x80) continue;
        size_t more = code >= 0xf0 ? 3 : code >= 0xe0 ? 2 : 1;
        if (code < 0xc0 || code >= 0xf8 || more > text.size - i) return false;
        code &= 0x3fu >> more;
        for (size_t end = i + more; i < end; i++) {
            if (((uint8_t)text.data[i] & 0xc0) != 0x80) return false;
            code = code << 6 | ((uint8_t)text.data[i] & 0x3fu);
        }
        if (code < least[more] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) return false;
    }
    return true;
}

static inline jz_text jzi_load_text(jzi_loader *loader) {
    jz_text text = jzi_load_block(loader);
    if (!jzi_is_utf8(text)) jzi_damaged(loader);
    return text;
}

static inline jz_value jzi_load(jzi_loader *loader, size_t room);

static inline jz_value jzi_load_part(jzi_loader *loader, size_t room) {
    if (room) return jzi_load(loader, room - 1);
    loader->fault = "a saved value nests past the limit";
    return jz_bool(jzi_damaged(loader));
}

static inline const jz_value *jzi_load_parts(jzi_loader *loader, size_t count, size_t room) {
    jz_value *parts = (jz_value *)jzi_reserve(&loader->copier, count * sizeof *parts);
    for (size_t i = 0; i < count && !loader->fault; i++) {
        jz_value part = jzi_load_part(loader, room);
        if (parts) parts[i] = part;
    }
    return parts;
}

static inline jz_value jzi_load_map(jzi_loader *loader, size_t room) {
    size_t count = jzi_load_count(loader);
    jz_entry *entries = (jz_entry *)jzi_reserve(&loader->copier, count * sizeof *entries);
    jz_text last = {NULL, 0};
    for (size_t i = 0; i < count && !loader->fault; i++) {
        jz_text key = jzi_load_text(loader);
        if (i > 0 && jz_text_compare(last, key) >= 0) jzi_damaged(loader);
        last = key;
        key = jzi_copy_text(&loader->copier, key);
        jz_entry entry = {key, jzi_load_part(loader, room)};
        if (entries) entries[i] = entry;
    }
    return jz_map(entries, count);
}

static inline jz_value jzi_load(jzi_loader *loader, size_t room) {
    uint64_t first = jzi_load_byte(loader), bits = 0;
    switch (first) {
    case JZI_FALSE:
    case JZI_TRUE: return jz_bool(first == JZI_TRUE);
    case JZI_INT: bits = jzi_load_number(loader); return jz_int((int64_t)(bits >> 1) ^ -(int64_t)(bits & 1));
    case JZI_FLOAT: {
        double real;
        for (int i = 0; i < 8; i++) bits |= jzi_load_byte(loader) << 8 * i;
        memcpy(&real, &bits, 8);
        return jz_float(real);
    }
    case JZI_STRING: return jz_string(jzi_copy_text(&loader->copier, jzi_load_text(loader)));
    case JZI_BYTES: {
        jz_text bytes = jzi_copy_text(&loader->copier, jzi_load_block(loader));
        return jz_bytes(bytes.data, bytes.size);
    }
    case JZI_TERM: {
        jz_text name = jzi_copy_text(&loader->copier, jzi_load_text(loader));
        size_t count = jzi_load_count(loader);
        return jz_term(name, jzi_load_parts(loader, count, room), count);
    }
    case JZI_LIST: {
        size_t count = jzi_load_count(loader);
        return jz_list(jzi_load_parts(loader, count, room), count);
    }
    case JZI_MAP: return jzi_load_map(loader, room);
    default: return jz_bool(jzi_damaged(loader));
    }
}

/* One block, or NULL and the cause in `*fault`. */
static inline jz_value *jzi_load_state(const uint8_t *data, size_t size, uint64_t version, size_t nesting,
                                       const char **fault) {
    jzi_loader first = {data, size, {NULL, 0, NULL, false}, NULL};
    uint64_t found = jzi_load_number(&first);
    if (found != version) {
        if (found) first.fault = "the saved bytes are of another format than this module reads";
        jzi_damaged(&first);
    }
    jzi_loader second = first;
    /* The state, as a list or map, is one level more than the values in it. */
    jzi_load_parts(&first, 1, nesting + 2);
    if (first.size) jzi_damaged(&first);
    *fault = first.fault ? first.fault : "out of memory";
    if (first.fault || !(second.copier.block = (char *)malloc(first.copier.used))) return NULL;
    jzi_load_parts(&second, 1, nesting + 2);
    return (jz_value *)(void *)second.copier.block;
}

/* ---- Showing ---- */

static inline void jzi_say(jzi_sink sink, const char *text) { jzi_put(sink, jz_text_of(text)); }

static inline void jzi_show_quoted(jzi_sink sink, jz_text text, bool is_bytes) {
    jzi_say(sink, is_bytes ? "b\"" : "\"");
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = (uint8_t)text.data[i];
        char escape[5] = {'\\', byte == '\n' ? 'n' : text.data[i], 0};
        bool is_named = byte == '"' || byte == '\\' || byte == '\n';
        bool is_numbered = !is_named && is_bytes && (byte < ' ' || byte > '~');
        if (is_numbered) snprintf(escape, sizeof escape, "\\x%02x", byte);
        jzi_put(sink, is_named || is_numbered ? jz_text_of(escape) : jz_text_span(text.data + i, 1));
    }
    jzi_say(sink, "\"");
}

/* With the fewest digits from 15 on that give it back. */
static inline void jzi_show_float(jzi_sink sink, double real) {
    char text[32];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, real);
        if (strtod(text, NULL) == real) break;
    }
    jzi_say(sink, real == real ? text : "NaN");
    if (!text[strspn(text, "-0123456789")]) jzi_say(sink, ".0");
}

static inline void jzi_show(jzi_sink sink, const jz_value *value);

static inline void jzi_show_parts(jzi_sink sink, const jz_value *parts, size_t count, const char *end) {
    jzi_say(sink, "(");
    for (size_t i = 0; i < count; i++) {
        jzi_say(sink, i ? "," : "");
        jzi_show(sink, &parts[i]);
    }
    jzi_say(sink, end);
}

static inline void jzi_show(jzi_sink sink, const jz_value *value) {
    char digits[24];
    switch (value->kind) {
    case JZ_BOOL: jzi_say(sink, value->as.boolean ? "true" : "false"); break;
    case JZ_INT:
        snprintf(digits, sizeof digits, "%lld", (long long)value->as.integer);
        jzi_say(sink, digits);
        break;
    case JZ_FLOAT: jzi_show_float(sink, value->as.real); break;
    case JZ_STRING: jzi_show_quoted(sink, value->as.string, false); break;
    case JZ_BYTES:
        jzi_show_quoted(sink, jz_text_span((const char *)value->as.bytes.data, value->as.bytes.size), true);
        break;
    case JZ_TERM:
        jzi_put(sink, value->as.term.name);
        if (value->as.term.count) jzi_show_parts(sink, value->as.term.arguments, value->as.term.count, ")");
        break;
    case JZ_LIST:
        jzi_show_parts(sink, value->as.list.items, value->as.list.count, value->as.list.count == 1 ? ",)" : ")");
        break;
    default:
        jzi_say(sink, "{");
        for (size_t i = 0; i < value->as.map.count; i++) {
            jzi_say(sink, i ? "," : "");
            jzi_show_quoted(sink, value->as.map.entries[i].key, false);
            jzi_say(sink, ":");
            jzi_show(sink, &value->as.map.entries[i].value);
        }
        jzi_say(sink, "}");
    }
}

/* ---- For modules ---- */

/* In snapshot: delivers `version`, which counts from 1, and the state. */
static inline bool jz_save(jz_call *call, uint64_t version, const jz_value *state) {
    jzi_sink sink = {jzi_deliver, call};
    jz_value *sorted = jz_copy(state);
    if (!sorted) return jz_out_of_memory(call);
    jzi_save_number(sink, version);
    jzi_save(sink, sorted);
    free(sorted);
    return true;
}

/* In restore: what jz_save was given, in one block for free(). Check its shape, which damage may have
 * changed. NULL, and an error has been reported, if it cannot be read or is of another version. */
static inline jz_value *jz_load(jz_call *call, uint64_t version, const uint8_t *snapshot, size_t size) {
    const char *fault;
    jz_value *state = jzi_load_state(snapshot, size, version, call->host->max_nesting, &fault);
    if (!state) jz_fail(call, 0, JZ_WHOLE, "", "%s", fault);
    return state;
}

/* In inspect: delivers the value as a line. */
static inline void jz_show_line(jz_call *call, const jz_value *value) {
    jzi_sink sink = {jzi_deliver, call};
    jzi_show(sink, value);
    jzi_say(sink, "\n");
}

#endif
