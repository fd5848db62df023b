#include "formula.h"

#include <limits.h>

/* ---- Just enough of SQL's tokens to find statements and variables ---- */

static bool is_word_byte(char byte) {
    char small = byte | 0x20;
    return (small >= 'a' && small <= 'z') || (byte >= '0' && byte <= '9') || byte == '_' || byte == '$' || byte & 0x80;
}

static const char *past(const char *from, const char *closer) {
    const char *found = strstr(from, closer);
    return found ? found + strlen(closer) : from + strlen(from);
}

/* Skips white space and comments. */
static size_t token_start(const char *sql, size_t at) {
    for (const char *next = sql + at;;) {
        next += strspn(next, " \t\n\r\f");
        if (!strncmp(next, "--", 2)) next = past(next, "\n");
        else if (!strncmp(next, "/*", 2)) next = past(next + 2, "*/");
        else return (size_t)(next - sql);
    }
}

static size_t token_end(const char *sql, size_t start) {
    char first = sql[start];
    if (!first) return start;
    if (strchr("'\"`[", first)) return (size_t)(past(sql + start + 1, (char[]){first == '[' ? ']' : first, 0}) - sql);
    size_t end = start + 1;
    if (is_word_byte(first) || strchr(":@?", first))
        while (is_word_byte(sql[end])) end++;
    return end;
}

/* `words` has a space after each. */
static bool is_among(jz_text token, const char *words) {
    for (; *words; words = past(words, " "))
        if (strcspn(words, " ") == token.size && !sqlite3_strnicmp(token.data, words, (int)token.size)) return true;
    return false;
}

/* Only `;` can end a statement, but one inside a trigger does not. */
static size_t statement_end(char *sql, size_t start) {
    for (size_t at = start;;) {
        size_t token = token_start(sql, at);
        if (!sql[token]) return at;
        at = token_end(sql, token);
        if (sql[token] != ';') continue;
        char next = sql[at];
        sql[at] = 0;
        bool is_complete = sqlite3_complete(sql + start);
        sql[at] = next;
        if (is_complete) return at;
    }
}

/* ---- Reading a formula ---- */

/* The room doubles whenever the count is a power of two. NULL after reporting. */
static void *with_room(jz_call *call, void *items, size_t count, size_t size) {
    if (count & (count - 1)) return items;
    void *larger = realloc(items, (count ? 2 * count : 1) * size);
    if (!larger) jz_out_of_memory(call);
    return larger;
}

static bool share(jz_call *call, formula *read, size_t start, size_t end, bool is_column) {
    jz_text name = jz_text_span(read->sql + start, end - start);
    uint32_t variable = call->services->variable(call, name);
    if (variable == JZ_PRIVATE)
        return is_column || jz_fail(call, start - 1, end, "write `:Name`, with a capital, for a bound variable",
                                    "this parameter is no Jazzyk variable, so it has no value");
    mention found = {start, end, is_column, is_column && variable == JZ_FREE, 0};
    found.index = found.is_output
                      ? call->services->output(call, name, start, end)
                      : call->services->input(call, name, start, end,
                                              jz_text_of("bind it in an earlier query, as with `SELECT … AS Name`"));
    if (found.is_output && found.index == read->output_count) read->output_count++;
    mention *mentions = with_room(call, read->mentions, read->mention_count, sizeof found);
    if (!mentions) return false;
    (read->mentions = mentions)[read->mention_count++] = found;
    return true;
}

static bool find_variables(jz_call *call, formula *read, const statement *part, bool is_query) {
    enum { BEFORE_COLUMNS, IN_COLUMNS, AFTER_COLUMNS } place = is_query ? BEFORE_COLUMNS : AFTER_COLUMNS;
    jz_text previous = {NULL, 0};
    long depth = 0;
    for (size_t start = part->start, end; start < part->end; start = token_start(read->sql, end)) {
        end = token_end(read->sql, start);
        jz_text token = jz_text_span(read->sql + start, end - start);
        depth += (*token.data == '(') - (*token.data == ')');
        if (strchr(":@$?", *token.data) && !share(call, read, start + 1, end, false)) return false;
        if (depth == 0 && place == BEFORE_COLUMNS) {
            if (is_among(token, "select values ")) place = IN_COLUMNS;
            else if (start == part->start ? !is_among(token, "with ") : is_among(token, "insert update delete into "))
                return jz_fail(call, start, end, "make it an update, after `then`", "a query may only SELECT");
        } else if (depth == 0 && place == IN_COLUMNS) {
            if (is_among(previous, "as ")) {
                if (!share(call, read, start, end, true)) return false;
            } else if (is_among(token, "from where union intersect except ") && !is_among(previous, "distinct ")) {
                place = AFTER_COLUMNS;
            }
        }
        previous = token;
    }
    return true;
}

/* Any other error may come from the tables that `scratch` lacks, and has to wait for the run. */
static bool check_syntax(jz_call *call, const formula *read, const statement *part, sqlite3 *scratch) {
    sqlite3_stmt *compiled;
    if (sqlite3_prepare_v2(scratch, read->sql + part->start, (int)(part->end - part->start), &compiled, NULL) ==
        SQLITE_OK)
        return sqlite3_finalize(compiled) == SQLITE_OK;
    const char *cause = sqlite3_errmsg(scratch);
    bool is_syntax =
        strstr(cause, "syntax error") || strstr(cause, "unrecognized token") || strstr(cause, "incomplete input");
    return !is_syntax || formula_fail(call, read, part, scratch);
}

static bool read_statements(jz_call *call, formula *read, bool is_query, sqlite3 *scratch) {
    size_t nul = strlen(read->sql);
    if (nul < read->size) return jz_fail(call, nul, nul + 1, "write char(0)", "SQL cannot hold a NUL character");
    if (read->size > INT_MAX) return jz_fail(call, 0, JZ_WHOLE, "", "the formula is too long for SQLite");
    for (size_t start = token_start(read->sql, 0); read->sql[start];) {
        statement part = {start, statement_end(read->sql, start), read->mention_count, 0};
        if (is_query && read->statement_count)
            return jz_fail(call, part.start, part.end, "join queries with `and`",
                           "a query is one statement, and this is a second");
        if (!check_syntax(call, read, &part, scratch) || !find_variables(call, read, &part, is_query)) return false;
        part.mention_count = read->mention_count - part.first_mention;
        statement *statements = with_room(call, read->statements, read->statement_count, sizeof part);
        if (!statements) return false;
        (read->statements = statements)[read->statement_count++] = part;
        start = token_start(read->sql, part.end);
    }
    return !is_query || read->statement_count ||
           jz_fail(call, 0, JZ_WHOLE, "", "the formula is empty, but a SELECT is needed");
}

formula *formula_read(jz_call *call, const jz_formula *written, sqlite3 *scratch) {
    formula *read = calloc(1, sizeof *read);
    if (read && (read->sql = calloc(written->text.size + 1, 1))) {
        read->size = written->text.size;
        if (read->size) memcpy(read->sql, written->text.data, read->size);
        if (read_statements(call, read, written->role == JZ_QUERY, scratch)) return read;
    } else {
        jz_out_of_memory(call);
    }
    formula_free(read);
    return NULL;
}

void formula_free(void *object) {
    formula *read = object;
    if (!read) return;
    free(read->sql);
    free(read->statements);
    free(read->mentions);
    free(read);
}

bool formula_fail(jz_call *call, const formula *read, const statement *failed, sqlite3 *database) {
    int offset = sqlite3_error_offset(database);
    bool has_token = offset >= 0 && (size_t)offset < failed->end - failed->start;
    size_t start = failed->start + (has_token ? (size_t)offset : 0);
    return jz_fail(call, start, has_token ? token_end(read->sql, start) : failed->end, "", "%s",
                   sqlite3_errmsg(database));
}
