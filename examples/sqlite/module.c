/* The `sqlite` module: beliefs in a database, and formulas in SQL. */
#include <math.h>

#include "formula.h"

enum { STEPS_BETWEEN_POLLS = 1000, MILLISECONDS_BETWEEN_TRIES = 10 };

typedef struct {
    char *path; /* NULL for a database in memory */
    jz_origin path_origin;
    sqlite3 *scratch;
    size_t statement_count;
} configuration;

typedef struct {
    const jz_host *host;
    sqlite3 *database;
    /* By their numbers. Handles are shared between instances, so they cannot hold these. */
    sqlite3_stmt **compiled;
    size_t compiled_count;
} instance;

/* ---- Before the run ---- */

/* Some pragmas act as soon as they are compiled. */
static int ignore_pragmas(void *unused, int action, const char *a, const char *b, const char *c, const char *d) {
    (void)unused, (void)a, (void)b, (void)c, (void)d;
    return action == SQLITE_PRAGMA ? SQLITE_IGNORE : SQLITE_OK;
}

static void free_configuration(void *object) {
    configuration *shared = object;
    sqlite3_close(shared->scratch);
    sqlite3_free(shared->path);
    free(shared);
}

/* `jazzyk check` calls it, so it leaves the file alone. */
static bool configure(jz_call *call, const jz_setting_value *file, size_t count, void **made) {
    (void)count;
    configuration *shared = calloc(1, sizeof *shared);
    if (!shared) return jz_out_of_memory(call);
    if (file->value) {
        jz_text name = file->value->as.string, folder = file->directory.size ? file->directory : jz_text_of(".");
        shared->path = name.size && name.data[0] == '/'
                           ? sqlite3_mprintf("%.*s", (int)name.size, name.data)
                           : sqlite3_mprintf("%.*s/%.*s", (int)folder.size, folder.data, (int)name.size, name.data);
        shared->path_origin = file->origin;
    }
    if ((file->value && !shared->path) || sqlite3_open(":memory:", &shared->scratch) != SQLITE_OK) {
        free_configuration(shared);
        return jz_out_of_memory(call);
    }
    sqlite3_set_authorizer(shared->scratch, ignore_pragmas, NULL);
    *made = shared;
    return true;
}

static bool prepare(jz_call *call, void *object, const jz_formula *written, void **handle) {
    configuration *shared = object;
    formula *read = *handle = formula_read(call, written, shared->scratch);
    if (!read) return false;
    read->first_number = shared->statement_count;
    shared->statement_count += read->statement_count;
    return true;
}

/* ---- An instance ---- */

static int is_interrupted(void *object) {
    const jz_host *host = ((instance *)object)->host;
    return host->interrupted(host);
}

/* Another process holds a lock: wait for it, for as long as the call may last. */
static int try_again(void *self, int tries) {
    (void)tries;
    sqlite3_sleep(MILLISECONDS_BETWEEN_TRIES);
    return !is_interrupted(self);
}

static void destroy(void *object) {
    instance *self = object;
    for (size_t i = 0; i < self->compiled_count; i++) sqlite3_finalize(self->compiled[i]);
    sqlite3_close(self->database);
    self->host->release(self->host);
    free(self->compiled);
    free(self);
}

static bool initialize(jz_call *call, const void *object, void **made) {
    const configuration *shared = object;
    instance *self = calloc(1, sizeof *self);
    sqlite3_stmt **compiled = calloc(shared->statement_count + 1, sizeof *compiled);
    if (!self || !compiled) return free(self), free(compiled), jz_out_of_memory(call);
    *self = (instance){call->host, NULL, compiled, shared->statement_count};
    self->host->retain(self->host);

    const char *path = shared->path ? shared->path : ":memory:";
    if (sqlite3_open(path, &self->database) == SQLITE_OK) {
        sqlite3_progress_handler(self->database, STEPS_BETWEEN_POLLS, is_interrupted, self);
        sqlite3_busy_handler(self->database, try_again, self);
        /* SQLite reads the file only when it first has to. */
        if (sqlite3_exec(self->database, "PRAGMA schema_version", NULL, NULL, NULL) == SQLITE_OK) {
            *made = self;
            return true;
        }
    }
    char cause[1000];
    snprintf(cause, sizeof cause, "cannot open the database `%s`: %s", path, sqlite3_errmsg(self->database));
    if (!is_interrupted(self))
        call->services->report(
            call, &(jz_message){JZ_ERROR, shared->path_origin, 0, JZ_WHOLE, jz_text_of(cause), JZ_TEXT("")});
    destroy(self);
    return false;
}

/* ---- Values ---- */

/* The value as it would come back from the database. */
static jz_value stored(jz_value value) {
    if (value.kind == JZ_BOOL) return jz_int(value.as.boolean);
    bool is_symbol = value.kind == JZ_TERM && value.as.term.count == 0;
    return is_symbol && !jz_text_is(value.as.term.name, "null") ? jz_string(value.as.term.name) : value;
}

static bool bind_parameter(jz_call *call, sqlite3_stmt *compiled, const formula *read, const mention *parameter,
                           jz_value value) {
    int size = (int)(parameter->end - parameter->start), status = SQLITE_OK;
    const char *name = read->sql + parameter->start, *unfit = NULL;
    char *with_sign = sqlite3_mprintf("%.*s", size + 1, name - 1);
    int index = sqlite3_bind_parameter_index(compiled, with_sign);
    sqlite3_free(with_sign);
    /* An empty text or blob may come with a NULL pointer, which SQLite would take for NULL. */
    switch (value.kind) {
    case JZ_INT: status = sqlite3_bind_int64(compiled, index, value.as.integer); break;
    case JZ_FLOAT:
        if (isnan(value.as.real)) unfit = "NaN";
        else status = sqlite3_bind_double(compiled, index, value.as.real);
        break;
    case JZ_STRING: {
        jz_text text = value.as.string;
        status =
            sqlite3_bind_text64(compiled, index, text.size ? text.data : "", text.size, SQLITE_STATIC, SQLITE_UTF8);
        break;
    }
    case JZ_BYTES: {
        const void *data = value.as.bytes.size ? (const void *)value.as.bytes.data : "";
        status = sqlite3_bind_blob64(compiled, index, data, value.as.bytes.size, SQLITE_STATIC);
        break;
    }
    case JZ_TERM:
        if (value.as.term.count) unfit = "a term with arguments";
        else status = sqlite3_bind_null(compiled, index);
        break;
    default: unfit = value.kind == JZ_LIST ? "a list" : "a map";
    }
    if (unfit)
        return jz_fail(call, parameter->start, parameter->end,
                       "store numbers, strings, bytes and symbols, each in a column of its own",
                       "`%.*s` is %s, which SQLite cannot hold", size, name, unfit);
    return status == SQLITE_OK || jz_fail(call, parameter->start, parameter->end, "", "cannot bind `%.*s`: %s", size,
                                          name, sqlite3_errstr(status));
}

/* It borrows from the row. */
static jz_value column(sqlite3_stmt *row, int index) {
    switch (sqlite3_column_type(row, index)) {
    case SQLITE_INTEGER: return jz_int(sqlite3_column_int64(row, index));
    case SQLITE_FLOAT: return jz_float(sqlite3_column_double(row, index));
    case SQLITE_TEXT: {
        const char *text = (const char *)sqlite3_column_text(row, index);
        return jz_string(jz_text_span(text, (size_t)sqlite3_column_bytes(row, index)));
    }
    case SQLITE_BLOB: {
        const void *data = sqlite3_column_blob(row, index);
        return jz_bytes(data, (size_t)sqlite3_column_bytes(row, index));
    }
    default: return jz_term(jz_text_of("null"), NULL, 0);
    }
}

/* ---- Queries and updates ---- */

/* Gives the row as an answer, unless it contradicts a variable's value. Returns whether to go on. */
static bool answer(jz_call *call, sqlite3_stmt *row, const formula *read, const jz_value *const *arguments,
                   jz_value *values) {
    size_t filled = 0;
    int index = 0, count = sqlite3_column_count(row);
    for (const mention *it = read->mentions; it != read->mentions + read->mention_count; it++) {
        if (!it->is_column) continue;
        jz_text name = jz_text_span(read->sql + it->start, it->end - it->start);
        while (index < count && !jz_text_is(name, sqlite3_column_name(row, index))) index++;
        if (index == count) return jz_fail(call, it->start, it->end, "", "the result has no column of this name");
        jz_value value = column(row, index++);
        if (it->is_output && it->index == filled) values[filled++] = value;
        jz_value wanted = it->is_output ? values[it->index] : stored(*arguments[it->index]);
        if (!jz_alike(&wanted, &value)) return true;
    }
    return call->services->answer(call, values) && read->output_count > 0;
}

/* `values` has room for an answer, or is NULL in an update. */
static bool run(jz_call *call, instance *self, const formula *read, size_t number, const jz_value *const *arguments,
                jz_value *values) {
    const statement *part = &read->statements[number];
    /* A debugger or an edit may bring formulas after `initialize`. */
    size_t needed = read->first_number + read->statement_count;
    if (needed > self->compiled_count) {
        sqlite3_stmt **grown = realloc(self->compiled, needed * sizeof *grown);
        if (!grown) return jz_out_of_memory(call);
        while (self->compiled_count < needed) grown[self->compiled_count++] = NULL;
        self->compiled = grown;
    }
    sqlite3_stmt **slot = &self->compiled[read->first_number + number];
    if (!*slot && sqlite3_prepare_v2(self->database, read->sql + part->start, (int)(part->end - part->start), slot,
                                     NULL) != SQLITE_OK)
        return !is_interrupted(self) && formula_fail(call, read, part, self->database);
    /* A lone `;` compiles to nothing. */
    if (!*slot) return true;
    if (values && !sqlite3_stmt_readonly(*slot))
        return jz_fail(call, part->start, part->end, "make it an update, after `then`", "a query may not write");

    bool is_sound = true;
    for (size_t i = 0; is_sound && i < part->mention_count; i++) {
        const mention *it = &read->mentions[part->first_mention + i];
        is_sound = it->is_column || bind_parameter(call, *slot, read, it, stored(*arguments[it->index]));
    }
    if (is_sound) {
        int status;
        do status = sqlite3_step(*slot);
        while (status == SQLITE_ROW && (!values || answer(call, *slot, read, arguments, values)));
        /* The host explains an interruption. */
        if (status != SQLITE_ROW && status != SQLITE_DONE)
            is_sound = !is_interrupted(self) && formula_fail(call, read, part, self->database);
    }
    sqlite3_reset(*slot);
    sqlite3_clear_bindings(*slot);
    return is_sound;
}

static bool query(jz_call *call, void *self, const void *handle, const jz_value *const *arguments) {
    const formula *read = handle;
    jz_value *values = calloc(read->output_count + 1, sizeof *values);
    bool is_sound = values ? run(call, self, read, 0, arguments, values) : jz_out_of_memory(call);
    free(values);
    return is_sound;
}

static bool update(jz_call *call, void *self, const void *handle, const jz_value *const *arguments) {
    const formula *read = handle;
    for (size_t number = 0; number < read->statement_count; number++)
        if (!run(call, self, read, number, arguments, NULL)) return false;
    return true;
}

const jz_module *jazzyk_module(void) {
    static const jz_operator queries[] = {
        {JZ_TEXT("query"), JZ_TEXT("[{ SELECT name AS Name FROM item }]: an answer for each row")}};
    static const jz_operator updates[] = {
        {JZ_TEXT("update"),
         JZ_TEXT("[{ CREATE TEMP TABLE item(name); INSERT INTO item VALUES (:Name) }]: runs statements")}};
    static const jz_setting settings[] = {{JZ_TEXT("file"), JZ_STRING, JZ_TEXT(""),
                                           JZ_TEXT("the database, made if it is missing; without it, one in memory")}};
    static const jz_module module = {
        .version = JZ_VERSION,
        .size = sizeof(jz_module),
        .type_name = JZ_TEXT("sqlite"),
        .help = JZ_TEXT("beliefs in an SQLite database"),
        .queries = queries,
        .query_count = 1,
        .updates = updates,
        .update_count = 1,
        .settings = settings,
        .setting_count = 1,
        .configure = configure,
        .free_configuration = free_configuration,
        .prepare = prepare,
        .free_handle = formula_free,
        .initialize = initialize,
        .query = query,
        .update = update,
        .destroy = destroy,
    };
    return &module;
}
