/* A plugin for version 1 of the interface that uses all of it. Neither this file nor the header beside it may change.
 *
 * Each agent has a count. What it adds also goes to a total that its team shares, and learns a round later. */
#include "jazzyk.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT, TOTAL, LUCK, NAME, LINES };
enum { ADD, SAY, END };

typedef struct { int64_t start, lines; } Configuration;
typedef struct { size_t operator_index; int64_t number; bool is_variable; } Handle;
typedef struct { _Atomic int64_t pending; int64_t total; size_t members, dismissed; } Commons;
typedef struct { int64_t count, total; } State;
typedef struct { State state; int64_t lines; Commons *commons; const jz_host *host; } Instance;

static jz_text text_of(const char *text) { return (jz_text){text, strlen(text)}; }

static bool fail(jz_call *call, const char *cause) {
    call->services->report(call, &(jz_message){JZ_ERROR, JZ_HERE, 0, JZ_WHOLE, text_of(cause), JZ_TEXT("see the help")});
    return false;
}

static bool deliver(jz_call *call, const void *data, size_t size) {
    call->services->deliver(call, data, size);
    return true;
}

static bool configure(jz_call *call, const jz_setting_value *values, size_t count, void **made) {
    jz_text text = {NULL, 0};
    jz_origin origin;
    if (count != 2) return fail(call, "it has two settings");
    if (values[1].value && !call->services->read_file(call, values[1].value->as.string, values[1].origin, &text, &origin))
        return false;
    Configuration *configuration = *made = calloc(1, sizeof *configuration);
    configuration->start = values[0].value->as.integer;
    for (size_t at = 0; at < text.size; at++) configuration->lines += text.data[at] == '\n';
    return true;
}

static bool survey(jz_call *call, void *configuration, const jz_formula *formula) {
    return (void)call, (void)configuration, formula->role <= JZ_ON_FINALIZE;
}

/* A formula is one digit or one capital letter. */
static bool prepare(jz_call *call, void *configuration, const jz_formula *formula, void **made) {
    (void)configuration;
    size_t start = 0, end = formula->text.size;
    while (start < end && formula->text.data[start] == ' ') start++;
    while (start < end && formula->text.data[end - 1] == ' ') end--;
    char sign = end - start == 1 ? formula->text.data[start] : 0;
    jz_text name = {formula->text.data + start, 1};
    bool is_variable = sign >= 'A' && sign <= 'Z' && call->services->variable(call, name) != JZ_PRIVATE;
    if (!is_variable && (formula->role == JZ_QUERY || sign < '0' || sign > '9')) return fail(call, "not a tally's formula");
    if (formula->role == JZ_QUERY) {
        if (call->services->variable(call, name) != JZ_FREE) return fail(call, "the variable must be free");
        call->services->output(call, name, start, end);
        if (formula->operator_index == LUCK) call->services->mark_volatile(call);
    } else if (is_variable) {
        call->services->input(call, name, start, end, text_of(""));
    }
    Handle *handle = *made = malloc(sizeof *handle);
    *handle = (Handle){formula->operator_index, sign - '0', is_variable};
    return true;
}

static bool initialize(jz_call *call, const void *given, void **made) {
    const Configuration *configuration = given;
    Instance *instance = *made = malloc(sizeof *instance);
    *instance = (Instance){{configuration->start, 0}, configuration->lines, call->services->commons(call), call->host};
    call->host->retain(call->host);
    return true;
}

static bool receive(jz_call *call, void *object) {
    return deliver(call, &((Instance *)object)->commons->total, sizeof(int64_t));
}

static bool cycle(jz_call *call, void *object, const uint8_t *input, size_t size) {
    if (size != sizeof(int64_t)) return fail(call, "the input is damaged");
    memcpy(&((Instance *)object)->state.total, input, size);
    return true;
}

static bool query(jz_call *call, void *object, const void *handle, const jz_value *const *arguments) {
    (void)arguments;
    Instance *instance = object;
    size_t which = ((const Handle *)handle)->operator_index;
    int64_t numbers[] = {instance->state.count, instance->state.total, 0, 0, instance->lines};
    if (which == LUCK) numbers[LUCK] = (int64_t)(call->services->chance(call) % 1000);
    call->services->answer(call, which == NAME ? call->host->name : &(jz_value){JZ_INT, {.integer = numbers[which]}});
    return !call->host->interrupted(call->host);
}

static bool update(jz_call *call, void *object, const void *prepared, const jz_value *const *arguments) {
    Instance *instance = object;
    const Handle *handle = prepared;
    if (handle->is_variable && arguments[0]->kind != JZ_INT) return fail(call, "a tally counts whole numbers");
    int64_t number = handle->is_variable ? arguments[0]->as.integer : handle->number;
    char line[80];
    if (handle->operator_index == ADD) {
        instance->state.count += number;
        if (!call->host->replaying) instance->commons->pending += number;
    } else if (handle->operator_index == SAY) {
        snprintf(line, sizeof line, "member %zu at %g says %lld", call->host->number, call->host->now(call->host), (long long)number);
        call->host->print(call->host, JZ_STANDARD_OUTPUT, text_of(line));
    } else {
        call->services->end_run(call, text_of("the tally is closed"));
    }
    return true;
}

static bool do_nothing(jz_call *call, void *object) { return call && object; }

static bool waiting(jz_call *call, void *object, uint32_t *what, double *time) {
    return *what = JZ_WAIT_NOTHING, *time = 0, do_nothing(call, object);
}

static void destroy(void *object) {
    const jz_host *host = ((Instance *)object)->host;
    host->release(host);
    free(object);
}

static void interrupt(void *object) {
    const jz_host *host = ((Instance *)object)->host;
    host->wake(host);
}

static bool prepare_sieve(jz_call *call, void *configuration, const void *const *guards, size_t count, void **made) {
    (void)guards;
    *(size_t *)(*made = malloc(sizeof count)) = count;
    return do_nothing(call, configuration);
}

static bool sift(jz_call *call, void *object, const void *sieve) {
    for (uint32_t guard = 0; guard < *(const size_t *)sieve; guard++) call->services->keep(call, &guard, 1);
    return do_nothing(call, object);
}

static bool snapshot(jz_call *call, void *object) { return deliver(call, &((Instance *)object)->state, sizeof(State)); }

static bool restore(jz_call *call, void *object, const uint8_t *bytes, size_t size) {
    return size == sizeof(State) ? memcpy(&((Instance *)object)->state, bytes, size) != NULL : fail(call, "it is damaged");
}

static bool rebase(jz_call *call, void *object, const uint8_t *start, size_t start_size, const uint8_t *now, size_t now_size) {
    State first, last, *state = &((Instance *)object)->state;
    if (start_size != sizeof first || now_size != sizeof last) return fail(call, "it is damaged");
    memcpy(&first, start, sizeof first), memcpy(&last, now, sizeof last);
    *state = (State){(int64_t)((uint64_t)state->count + (uint64_t)last.count - (uint64_t)first.count), last.total};
    return true;
}

static bool describe(jz_call *call, void *object, const char *form) {
    char line[80];
    return deliver(call, line, (size_t)snprintf(line, sizeof line, form, (long long)((Instance *)object)->state.count));
}

static bool inspect(jz_call *call, void *object) { return describe(call, object, "count = %lld\n"); }

static bool draw(jz_call *call, void *object) { return describe(call, object, "{\"shape\":\"dot\",\"points\":[[%lld,0]]}\n"); }

static bool open_commons(jz_call *call, const void *configuration, const jz_team *team, void **made) {
    Commons *commons = *made = calloc(1, sizeof *commons);
    for (size_t number = 0; number < team->member_count; number++)
        commons->members += team->members[number].is_here && team->members[number].takes_part;
    return (void)configuration, do_nothing(call, commons);
}

static bool end_round(jz_call *call, void *object) {
    Commons *commons = object;
    commons->total += atomic_exchange(&commons->pending, 0);
    return do_nothing(call, object);
}

static bool dismiss(jz_call *call, void *object, size_t number) {
    ((Commons *)object)->dismissed += (size_t)1 << number;
    return do_nothing(call, object);
}

static bool snapshot_commons(jz_call *call, void *object) { return deliver(call, &((Commons *)object)->total, sizeof(int64_t)); }

static bool restore_commons(jz_call *call, void *object, const uint8_t *bytes, size_t size) {
    Commons *commons = object;
    if (size != sizeof commons->total) return fail(call, "it is damaged");
    memcpy(&commons->total, bytes, size);
    commons->pending = 0;
    return true;
}

static bool close_commons(jz_call *call, void *object) {
    Commons *commons = object;
    char line[80];
    snprintf(line, sizeof line, "%zu members, dismissed %zx, total %lld", commons->members, commons->dismissed, (long long)commons->total);
    if (commons->members > 1) call->host->print(call->host, JZ_STANDARD_OUTPUT, text_of(line));
    return true;
}

const jz_module *jazzyk_module(void) {
    static const jz_operator queries[] = {
        {JZ_TEXT("count"), JZ_TEXT("[{ N }]")}, {JZ_TEXT("total"), JZ_TEXT("[{ N }]")}, {JZ_TEXT("luck"), JZ_TEXT("[{ N }]")},
        {JZ_TEXT("name"), JZ_TEXT("[{ N }]")},  {JZ_TEXT("lines"), JZ_TEXT("[{ N }]")},
    };
    static const jz_operator updates[] = {
        {JZ_TEXT("add"), JZ_TEXT("[{ 2 }]")}, {JZ_TEXT("say"), JZ_TEXT("prints a number")}, {JZ_TEXT("end"), JZ_TEXT("ends the run")},
    };
    static const jz_setting settings[] = {
        {JZ_TEXT("start"), JZ_INT, JZ_TEXT("0"), JZ_TEXT("the first count")},
        {JZ_TEXT("file"), JZ_STRING, JZ_TEXT(""), JZ_TEXT("a file whose lines are counted")},
    };
    static const jz_module module = {
        JZ_VERSION, sizeof module, JZ_TEXT("tally"), JZ_TEXT("counts"), JZ_REPLAYS | JZ_ROUNDS,
        queries, 5, updates, 3, settings, 2,
        configure, free, survey, prepare, free,
        initialize, receive, cycle, query, update, do_nothing, waiting, do_nothing, destroy, interrupt,
        prepare_sieve, sift, free,
        snapshot, restore, rebase, inspect,
        open_commons, end_round, dismiss, snapshot_commons, restore_commons, close_commons, free,
        draw,
    };
    return &module;
}
