/* Reads the patterns of jazzyk_patterns.h, which is the header to include. */
#ifndef JAZZYK_PARSER_H
#define JAZZYK_PARSER_H

#include <float.h>

#include "jazzyk_values.h"

/* What a pattern is for, which settles what its variables may be. */
typedef enum jz_purpose {
    JZ_FOR_QUERY, /* to match in a query: unbound variables become its outputs */
    JZ_FOR_SELECT, /* to match in an update: `_` is allowed, but an unbound variable fails `check` */
    JZ_FOR_BUILD /* to make a value: `_` fails `check` too */
} jz_purpose;

typedef struct jzi_block {
    struct jzi_block *next;
    int64_t alignment;
} jzi_block;

/* It can serve as a handle as it is, with jz_pattern_free as `free_handle`. */
typedef struct jz_pattern {
    size_t operator_index; /* of its formula */
    size_t start, end; /* its bytes in the formula */
    /* Internal. */
    jz_value root;
    size_t outputs, locals;
    jzi_block *blocks;
} jz_pattern;

/* ---- Parsing ---- */

typedef struct jzi_parser {
    jz_call *call;
    jz_text text;
    size_t at, depth;
    jz_purpose purpose;
    jz_pattern *pattern;
    jzi_set locals, keys;
} jzi_parser;

/* Memory that lasts as long as the pattern. NULL after reporting. */
static inline void *jzi_allocate(jzi_parser *p, size_t size) {
    jzi_block *block = (jzi_block *)malloc(sizeof *block + size);
    if (!block) {
        jz_out_of_memory(p->call);
        return NULL;
    }
    block->next = p->pattern->blocks;
    p->pattern->blocks = block;
    return block + 1;
}

/* -1 past the end. */
static inline int jzi_byte(const jzi_parser *p, size_t at) {
    return at < p->text.size ? (unsigned char)p->text.data[at] : -1;
}

static inline bool jzi_is_one_of(int byte, const char *these) { return byte > 0 && strchr(these, byte); }
static inline bool jzi_is_digit(int byte) { return byte >= '0' && byte <= '9'; }
static inline bool jzi_is_small(int byte) { return byte >= 'a' && byte <= 'z'; }
static inline bool jzi_is_capital(int byte) { return byte >= 'A' && byte <= 'Z'; }

/* The bytes of the character that starts with this one. */
static inline size_t jzi_width(int byte) {
    return byte < 0 ? 0 : byte < 0x80 ? 1 : byte < 0xe0 ? 2 : byte < 0xf0 ? 3 : 4;
}

/* Unicode's White_Space. */
static inline bool jzi_is_space(const jzi_parser *p, size_t at) {
    int code = jzi_byte(p, at);
    size_t width = jzi_width(code);
    if (width > 1) code &= 0x7f >> width;
    for (size_t i = 1; i < width; i++) code = code << 6 | (jzi_byte(p, at + i) & 0x3f);
    return (code >= 9 && code <= 13) || code == ' ' || code == 0x85 || code == 0xa0 || code == 0x1680 ||
           (code >= 0x2000 && code <= 0x200a) || code == 0x2028 || code == 0x2029 || code == 0x202f ||
           code == 0x205f || code == 0x3000;
}

/* Where the text before `end` ends, without white space. */
static inline size_t jzi_trimmed_end(const jzi_parser *p, size_t end) {
    while (end > 0) {
        size_t start = end - 1;
        while (start > 0 && (jzi_byte(p, start) & 0xc0) == 0x80) start--;
        if (!jzi_is_space(p, start)) break;
        end = start;
    }
    return end;
}

/* Skips white space first. */
static inline int jzi_peek(jzi_parser *p) {
    while (jzi_is_space(p, p->at)) p->at += jzi_width(jzi_byte(p, p->at));
    return jzi_byte(p, p->at);
}

static inline bool jzi_eat(jzi_parser *p, int wanted) {
    bool found = jzi_peek(p) == wanted;
    p->at += found;
    return found;
}

static inline jz_text jzi_word(jzi_parser *p, size_t start) {
    for (int c;
         c = jzi_byte(p, p->at), jzi_is_small(c) || jzi_is_capital(c) || jzi_is_digit(c) || c == '_' || c == '\'';)
        p->at++;
    return jz_text_span(p->text.data + start, p->at - start);
}

/* Moves a text out of the formula, which is only lent. */
static inline bool jzi_keep(jzi_parser *p, jz_text *text) {
    char *data = (char *)jzi_allocate(p, text->size);
    if (data) text->data = (const char *)memcpy(data, text->data, text->size);
    return data != NULL;
}

static inline bool jzi_expected(jzi_parser *p, const char *what) {
    int found = jzi_peek(p);
    if (found < 0) {
        size_t end = jzi_trimmed_end(p, p->text.size);
        return jz_fail(p->call, end, end, "", "expected %s, but the formula ends", what);
    }
    const char *fix = "";
    if (jzi_is_one_of(found, "+-*/<>="))
        fix = "a term computes nothing; bind a variable to the result in a query first";
    if (found == '$') fix = "write a variable without `$` here";
    if (found == '.') fix = "a term takes no full stop, and a number has digits on both sides of its point";
    if (found == '\'') fix = "write a string in double quotes";
    if (found >= 0x80) fix = "names are ASCII; write other text in double quotes";
    size_t width = jzi_width(found);
    return jz_fail(p->call, p->at, p->at + width, fix, "expected %s, but found `%.*s`", what, (int)width,
                   p->text.data + p->at);
}

/* The UTF-16 unit that is written `\uXXXX` at `at`, or -1. */
static inline long jzi_unit(const jzi_parser *p, size_t at) {
    char digits[5] = {0};
    if (jzi_byte(p, at) != '\\' || jzi_byte(p, at + 1) != 'u') return -1;
    for (size_t i = 0; i < 4; i++) {
        if (!jzi_is_one_of(jzi_byte(p, at + 2 + i), "0123456789abcdefABCDEF")) return -1;
        digits[i] = p->text.data[at + 2 + i];
    }
    return strtol(digits, NULL, 16);
}

/* Appends the character that the escape stands for. */
static inline bool jzi_escape(jzi_parser *p, char *data, size_t *size) {
    const char *letters = "\"\\/nrtbf", *meanings = "\"\\/\n\r\t\b\f";
    int letter = jzi_byte(p, p->at + 1);
    size_t end = p->at + 1 + jzi_width(letter);
    if (jzi_is_one_of(letter, letters)) {
        data[(*size)++] = meanings[strchr(letters, letter) - letters];
        p->at = end;
        return true;
    }
    if (letter != 'u') return jz_fail(p->call, p->at, end, "write a backslash as `\\\\`", "no such escape");
    long code = jzi_unit(p, p->at), low = jzi_unit(p, p->at + 6);
    if (code >= 0xd800 && code < 0xdc00 && low >= 0xdc00 && low < 0xe000)
        code = 0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00);
    if (code < 0 || (code >= 0xd800 && code < 0xe000))
        return jz_fail(p->call, p->at, end, "", "`\\u` needs four hexadecimal digits that name a character");
    p->at += code < 0x10000 ? 6 : 12;
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    data[(*size)++] = (char)(more ? (0xff80 >> more & 0xff) | code >> 6 * more : code);
    while (more--) data[(*size)++] = (char)(0x80 | (code >> 6 * more & 0x3f));
    return true;
}

static inline bool jzi_string(jzi_parser *p, jz_text *text) {
    size_t open = p->at++, end = p->at, size = 0;
    /* No escape is shorter than what it stands for. */
    while (end < p->text.size && p->text.data[end] != '"') end += p->text.data[end] == '\\' ? 2 : 1;
    char *data = (char *)jzi_allocate(p, end - open);
    if (!data) return false;
    for (int next; (next = jzi_byte(p, p->at)) != '"';) {
        if (next < 0 || next == '\n')
            return jz_fail(p->call, open, p->at, "add `\"`; write a line end in a string as `\\n`",
                           "this string does not close on its line");
        if (next != '\\') data[size++] = p->text.data[p->at++];
        else if (!jzi_escape(p, data, &size)) return false;
    }
    p->at++;
    *text = jz_text_span(data, size);
    return true;
}

/* Takes `skipped` bytes and the digits after them, if there are any. Returns their number. */
static inline size_t jzi_digits(jzi_parser *p, size_t skipped) {
    size_t count = 0;
    while (jzi_is_digit(jzi_byte(p, p->at + skipped + count))) count++;
    if (count) p->at += skipped + count;
    return count;
}

static inline bool jzi_number(jzi_parser *p, jz_value *value) {
    size_t start = p->at;
    bool is_negative = jzi_eat(p, '-');
    jzi_digits(p, 0);
    size_t decimals = jzi_byte(p, p->at) == '.' ? jzi_digits(p, 1) : 0, mantissa_end = p->at, exponent_digits = 0;
    int sign = jzi_byte(p, p->at + 1);
    if (jzi_is_one_of(jzi_byte(p, p->at), "eE")) exponent_digits = jzi_digits(p, jzi_is_one_of(sign, "+-") ? 2 : 1);
    if (!decimals && !exponent_digits) {
        int64_t negated = 0, least = is_negative ? INT64_MIN : -INT64_MAX;
        for (size_t i = start + is_negative; i < p->at; i++) {
            int digit = p->text.data[i] - '0';
            if (negated < (least + digit) / 10)
                return jz_fail(p->call, start, p->at, "", "the number is too large for a 64-bit integer");
            negated = negated * 10 - digit;
        }
        *value = jz_int(is_negative ? negated : -negated);
        return true;
    }
    /* strtod gets it without the point, which depends on the locale. */
    const size_t exponent_room = 32;
    char *plain = (char *)jzi_allocate(p, mantissa_end - start + exponent_room);
    if (!plain) return false;
    size_t size = 0;
    for (size_t i = start; i < mantissa_end; i++)
        if (p->text.data[i] != '.') plain[size++] = p->text.data[i];
    long long exponent = 0;
    for (size_t i = p->at - exponent_digits; i < p->at && exponent < INT64_MAX / 100; i++)
        exponent = exponent * 10 + (p->text.data[i] - '0');
    snprintf(plain + size, exponent_room, "e%lld", (sign == '-' ? -exponent : exponent) - (long long)decimals);
    *value = jz_float(strtod(plain, NULL));
    if (value->as.real >= -DBL_MAX && value->as.real <= DBL_MAX) return true;
    return jz_fail(p->call, start, p->at, "", "the number is too large for a float");
}

static inline bool jzi_variable(jzi_parser *p, jz_value *value) {
    jz_call *call = p->call;
    size_t start = p->at, index = 0;
    jz_text name = jzi_word(p, start);
    int shown = name.size < 200 ? (int)name.size : 200;
    if (jzi_byte(p, p->at) == '(')
        return jz_fail(call, start, p->at, "start a term's name with a small letter, or put it in double quotes",
                       "`%.*s` is a variable, so it takes no arguments", shown, name.data);
    uint32_t variable = call->services->variable(call, name);
    if (variable == JZ_FREE && p->purpose == JZ_FOR_QUERY) {
        *value = jzi_value(JZI_OUTPUT);
        index = call->services->output(call, name, start, p->at);
        if (index >= p->pattern->outputs) p->pattern->outputs = index + 1;
    } else if (variable != JZ_PRIVATE) {
        *value = jzi_value(JZI_INPUT);
        index = call->services->input(call, name, start, p->at, jz_text_of(""));
    } else if (p->purpose == JZ_FOR_BUILD && name.data[0] == '_') {
        return jz_fail(call, start, p->at, "write a value, or a bound variable",
                       "`%.*s` has no value, but one is needed here", shown, name.data);
    } else if (p->purpose == JZ_FOR_BUILD) {
        return jz_fail(call, start, p->at, "add it to the list",
                       "`%.*s` has no value, because the call's list of variables leaves it out", shown, name.data);
    } else if (jz_text_is(name, "_")) {
        *value = jzi_value(JZI_ANY);
    } else {
        *value = jzi_value(JZI_LOCAL);
        if (!jzi_set_add(&p->locals, jz_string(name), &index)) return jz_out_of_memory(call);
    }
    value->as.integer = (int64_t)index;
    return true;
}

static inline bool jzi_term(jzi_parser *p, jz_value *value);

/* `open` tells one map's keys from another's. */
static inline bool jzi_entry(jzi_parser *p, size_t open, jz_entry *entry) {
    int first = jzi_peek(p);
    size_t start = p->at, known = p->keys.count, number;
    if (first == '"') {
        if (!jzi_string(p, &entry->key)) return false;
    } else if (first == '_' || jzi_is_small(first)) {
        entry->key = jzi_word(p, start);
        if (!jzi_keep(p, &entry->key)) return false;
    } else {
        return jzi_expected(p, "a key, in lower case or in double quotes");
    }
    jz_value map = jz_int((int64_t)open);
    if (!jzi_set_add(&p->keys, jz_term(entry->key, &map, 1), &number)) return jz_out_of_memory(p->call);
    if (number < known)
        return jz_fail(p->call, start, p->at, "", "the map has the key `%.*s` twice",
                       entry->key.size < 200 ? (int)entry->key.size : 200, entry->key.data);
    return jzi_eat(p, ':') ? jzi_term(p, &entry->value) : jzi_expected(p, "`:` after the key");
}

/* Room for one more item after `count`. The room doubles whenever the count is a power of two. */
static inline void *jzi_append(jzi_parser *p, void **items, size_t count, size_t size) {
    if ((count & (count - 1)) == 0) {
        void *larger = jzi_allocate(p, (count ? count * 2 : 1) * size);
        if (!larger) return NULL;
        *items = count ? memcpy(larger, *items, count * size) : larger;
    }
    return (char *)*items + count * size;
}

/* From an opening bracket to `close`: a map for braces, and otherwise a list. */
static inline bool jzi_bracketed(jzi_parser *p, char close, jz_value *value) {
    size_t open = p->at, most = p->call->host->max_nesting, count = 0;
    if (p->depth >= most)
        return jz_fail(p->call, open, open + 1, "raise the limit with --max-nesting",
                       "the term nests more than %zu deep", most);
    p->at++;
    p->depth++;
    bool is_map = close == '}';
    void *items = NULL;
    while (!jzi_eat(p, close)) {
        if (jzi_peek(p) < 0)
            return jz_fail(p->call, open, open + 1, is_map ? "add `}`" : close == ']' ? "add `]`" : "add `)`",
                           "this `%c` is never closed", p->text.data[open]);
        void *item = jzi_append(p, &items, count++, is_map ? sizeof(jz_entry) : sizeof(jz_value));
        if (!item || !(is_map ? jzi_entry(p, open, (jz_entry *)item) : jzi_term(p, (jz_value *)item))) return false;
        if (!jzi_eat(p, ',') && jzi_peek(p) >= 0 && jzi_peek(p) != close)
            return jzi_expected(p, is_map ? "`,` or `}`" : close == ']' ? "`,` or `]`" : "`,` or `)`");
    }
    p->depth--;
    *value = is_map ? jz_map((const jz_entry *)items, count) : jz_list((const jz_value *)items, count);
    return true;
}

static inline bool jzi_named(jzi_parser *p, jz_text name, jz_value *value) {
    jz_value parts = jz_list(NULL, 0);
    if (jzi_peek(p) == '(' && !jzi_bracketed(p, ')', &parts)) return false;
    *value = jz_term(name, parts.as.list.items, parts.as.list.count);
    return true;
}

static inline bool jzi_term(jzi_parser *p, jz_value *value) {
    int first = jzi_peek(p);
    size_t start = p->at, next = start + (first == '-');
    if (first == '[' || first == '{') return jzi_bracketed(p, first == '[' ? ']' : '}', value);
    if (first == '(') {
        if (!jzi_bracketed(p, ')', value)) return false;
        /* `(a)` is `a`, and `(a,)` is a list, as in ASP. */
        if (value->as.list.count == 1 && jzi_byte(p, jzi_trimmed_end(p, p->at - 1) - 1) != ',')
            *value = value->as.list.items[0];
        return true;
    }
    if (first == '"') {
        jz_text text = {NULL, 0};
        if (!jzi_string(p, &text)) return false;
        *value = jz_string(text);
        return jzi_byte(p, p->at) != '(' || jzi_named(p, text, value);
    }
    if (jzi_is_digit(jzi_byte(p, next))) return jzi_number(p, value);
    while (jzi_byte(p, next) == '_') next++;
    if (jzi_is_small(jzi_byte(p, next))) {
        p->at = next;
        jz_text name = jzi_word(p, start);
        *value = jz_bool(jz_text_is(name, "true"));
        if ((value->as.boolean || jz_text_is(name, "false")) && jzi_byte(p, p->at) != '(') return true;
        return jzi_keep(p, &name) && jzi_named(p, name, value);
    }
    return first == '_' || jzi_is_capital(first) ? jzi_variable(p, value) : jzi_expected(p, "a term");
}

static inline bool jzi_formula(jzi_parser *p, bool is_list) {
    jz_pattern *pattern = p->pattern;
    void *terms = NULL;
    size_t count = 0, second_start = 0, second_end = 0;
    while (jzi_peek(p) >= 0) {
        size_t start = p->at;
        jz_value *term = (jz_value *)jzi_append(p, &terms, count++, sizeof *term);
        if (!term || !jzi_term(p, term)) return false;
        pattern->end = jzi_trimmed_end(p, p->at);
        if (count == 1) pattern->start = start;
        if (count == 2) second_start = start, second_end = pattern->end;
        if (!jzi_eat(p, ',') && jzi_peek(p) >= 0) return jzi_expected(p, "the end of the term");
    }
    if (!is_list && count == 0) return jz_fail(p->call, 0, JZ_WHOLE, "", "the formula is empty, but a term is needed");
    if (!is_list && count > 1)
        return jz_fail(p->call, second_start, second_end, "give each term a call of its own",
                       "the formula takes one term, and this is a second");
    pattern->root = is_list ? jz_list((const jz_value *)terms, count) : *(const jz_value *)terms;
    pattern->locals = p->locals.count;
    return true;
}

static inline void jz_pattern_free(void *pattern) {
    for (jzi_block *block = pattern ? ((jz_pattern *)pattern)->blocks : NULL, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    free(pattern);
}

static inline jz_pattern *jzi_parse(jz_call *call, const jz_formula *formula, jz_purpose purpose, bool is_list) {
    jz_pattern *pattern = (jz_pattern *)calloc(1, sizeof *pattern);
    jzi_parser parser = {call, formula->text, 0, 0, purpose, pattern, {NULL, 0, 0}, {NULL, 0, 0}};
    bool is_sound = pattern ? jzi_formula(&parser, is_list) : jz_out_of_memory(call);
    jzi_set_free(&parser.locals);
    jzi_set_free(&parser.keys);
    if (!is_sound) {
        jz_pattern_free(pattern);
        return NULL;
    }
    pattern->operator_index = formula->operator_index;
    return pattern;
}

#endif
