/* A formula in SQL, read before the run, when there is no database to ask. */
#ifndef FORMULA_H
#define FORMULA_H

#include <sqlite3.h>

#include "jazzyk_values.h"

/* A Jazzyk variable in the SQL: a parameter `:Name`, or a result column `AS Name`. */
typedef struct {
    size_t start, end; /* of the name */
    bool is_column, is_output;
    size_t index; /* in the arguments, or in an answer */
} mention;

typedef struct {
    size_t start, end;
    size_t first_mention, mention_count;
} statement;

typedef struct {
    char *sql;
    size_t size;
    statement *statements;
    size_t statement_count;
    mention *mentions;
    size_t mention_count, output_count;
    /* Counts the statements of earlier formulas, so that an instance can file what it has compiled. */
    size_t first_number;
} formula;

/* Checks its syntax on `scratch`, an empty database, and names its variables. NULL after reporting. */
formula *formula_read(jz_call *call, const jz_formula *written, sqlite3 *scratch);
void formula_free(void *read);
/* Reports the database's last error, at its token if it has one. Returns false. */
bool formula_fail(jz_call *call, const formula *read, const statement *failed, sqlite3 *database);

#endif
