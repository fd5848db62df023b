/* The interface between Jazzyk and a knowledge module. This header is the whole contract.
 *
 * A module is a shared library that exports jazzyk_module(). The host never unloads it.
 *
 * Life cycle: configure, once for each `declare module`; survey, then prepare, for each formula;
 * then, for each agent: initialize, steps, finalize, destroy. `jazzyk check` stops after prepare.
 * A step is: receive and cycle; any number of query and update; end_step. Between steps, survey and
 * prepare may come again, for formulas that a debugger or an edit brings to a living instance.
 * The agents of a team may share one object of the module's, its commons: see open_commons.
 *
 * Ownership: every pointer is lent for the length of the call that passes it, in both directions,
 * unless its comment says otherwise. Each side copies what it keeps and frees only what it made.
 *
 * Threads: a configuration and an instance each get one call at a time, on any thread. Only
 * `interrupt` may overlap another call. Instances of one configuration share its handles and run
 * side by side, so query and update must not change a handle.
 *
 * Failure: a function that returns bool reports a JZ_ERROR and returns false. No exception or
 * panic may leave a module.
 *
 * Growth: tables start with their size and only ever grow at their end.
 */
#ifndef JAZZYK_H
#define JAZZYK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define JZ_VERSION 1

/* UTF-8 with no terminator. `data` may be NULL where `size` is 0. */
typedef struct jz_text {
    const char *data;
    size_t size;
} jz_text;

/* Initializes a jz_text from a string literal. */
#define JZ_TEXT(literal) {literal, sizeof(literal) - 1}

/* ---- Values ---- */

enum { JZ_BOOL, JZ_INT, JZ_FLOAT, JZ_STRING, JZ_BYTES, JZ_TERM, JZ_LIST, JZ_MAP };

typedef struct jz_value jz_value;
typedef struct jz_entry jz_entry;

struct jz_value {
    uint32_t kind;
    union {
        bool boolean;
        int64_t integer;
        double real;
        jz_text string;
        struct { const uint8_t *data; size_t size; } bytes;
        /* A symbol is a term with no arguments. A name that starts with '-' is classically negated. */
        struct { jz_text name; const jz_value *arguments; size_t count; } term;
        struct { const jz_value *items; size_t count; } list;
        /* The host's maps are sorted by key. A module's may be in any order. */
        struct { const jz_entry *entries; size_t count; } map;
    } as;
};

struct jz_entry {
    jz_text key;
    jz_value value;
};

/* ---- What the host offers at any time ---- */

enum { JZ_STANDARD_OUTPUT, JZ_STANDARD_ERROR };

/* One for each agent. Its functions may be called from any thread. To use it after the call that
 * brought it, retain it, and release it when done. */
typedef struct jz_host jz_host;
struct jz_host {
    size_t size;
    /* How deep a value may nest (--max-nesting). The calling thread has 16 KiB of stack a level. */
    size_t max_nesting;
    /* Whether anyone reads messages of the level JZ_TRACE. */
    bool tracing;
    /* Whether the run is a replay: see JZ_REPLAYS. */
    bool replaying;
    void (*retain)(const jz_host *host);
    void (*release)(const jz_host *host);
    /* Writes `line` and a line end. */
    void (*print)(const jz_host *host, uint32_t stream, jz_text line);
    /* Asks for a step, because input has arrived. */
    void (*wake)(const jz_host *host);
    /* Seconds that the run has lasted, fixed for the length of a step. A resumed run counts on. */
    double (*now)(const jz_host *host);
    /* Whether the call under way should give up and return false. Cheap enough for inner loops. */
    bool (*interrupted)(const jz_host *host);
    /* The agent's name, a term such as node(3), and its index among its team's members. An agent that runs
     * alone is `agent`, number 0. The name lasts as long as the host. */
    const jz_value *name;
    size_t number;
};

typedef struct jz_member {
    const jz_value *name;
    bool is_here; /* it runs in this process */
    bool takes_part; /* it runs here, and its program has a module of this type */
} jz_member;

/* An agent that runs alone is a team of one, and each of its steps is a round. */
typedef struct jz_team {
    size_t size;
    jz_text name;
    const jz_member *members;
    size_t member_count;
    bool in_rounds;
} jz_team;

/* ---- What the host offers during one call ---- */

/* A text that messages can point into: a formula, a setting or a file. */
typedef uint32_t jz_origin;
/* The formula of the call under way; in a call that has none, the module's declaration. */
#define JZ_HERE 0u
/* As the `end` of a message: all of its origin. */
#define JZ_WHOLE SIZE_MAX

enum { JZ_ERROR, JZ_WARNING, JZ_TRACE };

typedef struct jz_message {
    uint32_t level;
    jz_origin origin;
    size_t start, end; /* bytes of the origin's text */
    jz_text cause;
    jz_text fix; /* may be empty */
} jz_message;

/* What a name is at a formula's place. JZ_PRIVATE: not a Jazzyk variable, so the module's own affair. */
enum { JZ_PRIVATE, JZ_FREE, JZ_BOUND };

typedef struct jz_call jz_call;

/* Only on the thread of the call, and only until it returns. */
typedef struct jz_services {
    size_t size;
    /* In any call. */
    void (*report)(jz_call *call, const jz_message *message);
    /* In configure and prepare. Reads a text file whose path is relative to the file that holds
     * `beside`, as UTF-8 with LF line ends; `*text` lasts until the call returns. The same file always
     * gets the same origin. On failure the host has reported the error. */
    bool (*read_file)(jz_call *call, jz_text path, jz_origin beside, jz_text *text, jz_origin *origin);
    /* In prepare. */
    uint32_t (*variable)(jz_call *call, jz_text name);
    /* In prepare: the formula needs the value of `name`, mentioned at bytes start..end. Returns its
     * index in `arguments`. If it is not bound, the host reports that, with `fix` unless empty. */
    size_t (*input)(jz_call *call, jz_text name, size_t start, size_t end, jz_text fix);
    /* In prepare, for a query: each answer binds the free variable `name`. Returns its index in an answer. */
    size_t (*output)(jz_call *call, jz_text name, size_t start, size_t end);
    /* In prepare: the query reads the time or chance, so its answers may change from step to step
     * with no update and no wake. An agent with such a query never rests. */
    void (*mark_volatile)(jz_call *call);
    /* In query: one answer, a value for each output (NULL if there are none). Returns whether the
     * host wants more. */
    bool (*answer)(jz_call *call, const jz_value *values);
    /* 64 random bits from the run's seed. In a query they are the same for the same step, place and
     * bindings; elsewhere they are new each time. Take chance from nowhere else. */
    uint64_t (*chance)(jz_call *call);
    /* In receive: appends to this step's input. In snapshot, inspect and draw: appends to the result. */
    void (*deliver)(jz_call *call, const uint8_t *data, size_t size);
    /* In a step: the run ends, with status 0, when this step has. */
    void (*end_run)(jz_call *call, jz_text why);
    /* In sift: these guards may have an answer. Each is an index into the sieve's guards. */
    void (*keep)(jz_call *call, const uint32_t *guards, size_t count);
    /* In initialize: what open_commons made for this agent's team. It outlasts the instance. NULL in a
     * replay, where each agent has only its recorded input. */
    void *(*commons)(jz_call *call);
} jz_services;

struct jz_call {
    const jz_services *services;
    const jz_host *host;
};

/* ---- What a module offers ---- */

typedef struct jz_operator {
    jz_text name;
    jz_text help;
} jz_operator;

typedef struct jz_setting {
    jz_text name;
    uint32_t kind; /* JZ_BOOL, JZ_INT, JZ_FLOAT or JZ_STRING */
    jz_text default_value; /* as after `--set MODULE.KEY=`; empty for none */
    jz_text help;
} jz_setting;

typedef struct jz_setting_value {
    jz_text name;
    const jz_value *value; /* of the declared kind; NULL if not given and without a default */
    jz_text directory; /* what a path in it is relative to */
    jz_origin origin;
} jz_setting_value;

/* A notification is an update by the module's first update operator. */
enum { JZ_QUERY, JZ_UPDATE, JZ_ON_INITIALIZE, JZ_ON_CYCLE, JZ_ON_FINALIZE };

typedef struct jz_formula {
    jz_text text;
    uint32_t role;
    jz_origin origin; /* stays valid for the whole run */
    size_t operator_index; /* in `queries` for JZ_QUERY, otherwise in `updates` */
    jz_text operator_name;
    bool has_list; /* whether the call lists its variables */
    const jz_text *listed;
    size_t listed_count;
} jz_formula;

enum {
    JZ_WAIT_NOTHING, /* only an update can change my answers */
    JZ_WAIT_INPUT, /* I will call `wake` */
    JZ_WAIT_TIME, /* my answers change at `*time`, by `now`; I may call `wake` before */
    JZ_WAIT_HOLD /* bodies only: take no step until I call `wake`, then ask again */
};

/* A body keeps its agent alive at rest, and limits its pace. */
#define JZ_BODY 1u
/* Volatile queries aside, an instance's answers change only by its own updates. The host may then
 * remember them, and does not call receive, cycle, end_step or waiting. */
#define JZ_SELF_CONTAINED 2u
/* All that an instance learns from outside comes through receive, `now` and `chance`, and where the host
 * is `replaying` it opens, reads and sends nothing. A replay then calls neither receive nor waiting, and
 * hands cycle the recorded input. A module with neither this flag nor the last is left out of a replay:
 * its recorded answers stand in for it, so no other query can be asked of it there. */
#define JZ_REPLAYS 4u
/* Its commons needs rounds, so a team that has it runs in lockstep. */
#define JZ_ROUNDS 8u

/* The table and all that it points to last for good. Functions marked optional may be NULL. */
typedef struct jz_module {
    uint32_t version; /* JZ_VERSION */
    uint32_t size; /* sizeof(jz_module) */
    jz_text type_name;
    jz_text help;
    uint32_t flags;
    const jz_operator *queries; /* the first is the default, `|=` */
    size_t query_count;
    const jz_operator *updates;
    size_t update_count;
    const jz_setting *settings;
    size_t setting_count;

    /* Optional. `values` has an entry for each setting, in order. Must not connect to or start anything. */
    bool (*configure)(jz_call *call, const jz_setting_value *values, size_t count, void **configuration);
    /* Optional. Called after its handles are freed and its instances destroyed. */
    void (*free_configuration)(void *configuration);
    /* Optional. Shows each formula before any is prepared, for modules whose formulas declare names. */
    bool (*survey)(jz_call *call, void *configuration, const jz_formula *formula);
    /* Checks a formula, names its inputs and outputs, and makes its handle. Notifications on initialize
     * come first. A formula may be prepared more than once, and a handle may never be used. */
    bool (*prepare)(jz_call *call, void *configuration, const jz_formula *formula, void **handle);
    /* Optional. */
    void (*free_handle)(void *handle);

    /* Optional. Makes an instance. Where it fails, neither finalize nor destroy follows. */
    bool (*initialize)(jz_call *call, const void *configuration, void **instance);
    /* Optional. Hands all input from outside for this step to `deliver`, without waiting, and changes
     * nothing that a query can see: the host may give `cycle` other bytes in their place. */
    bool (*receive)(jz_call *call, void *instance);
    /* Optional. Starts a step. */
    bool (*cycle)(jz_call *call, void *instance, const uint8_t *input, size_t size);
    /* Needed if there are query operators. Gives its answers in a fixed order, changes no state and
     * prints nothing. `arguments` points to a value for each input. */
    bool (*query)(jz_call *call, void *instance, const void *handle, const jz_value *const *arguments);
    /* Needed if there are update operators. */
    bool (*update)(jz_call *call, void *instance, const void *handle, const jz_value *const *arguments);
    /* Optional. Ends a step, an idle one too. */
    bool (*end_step)(jz_call *call, void *instance);
    /* Optional. Asked between steps: sets `*what` to a JZ_WAIT value. */
    bool (*waiting)(jz_call *call, void *instance, uint32_t *what, double *time);
    /* Optional. Called however the run ends. */
    bool (*finalize)(jz_call *call, void *instance);
    /* Optional. Frees the instance. */
    void (*destroy)(void *instance);
    /* Optional; from any thread, between initialize and destroy, perhaps several times. Nudges a call
     * that is blocked, so that it looks at `interrupted`. The call may already have returned. */
    void (*interrupt)(void *instance);

    /* Optional, all three. A sieve spares the host from asking many guards one by one. `guards` are
     * the handles of the queries that the rules of one choice start with. Leave `*sieve` NULL where it
     * would rule out few of them. */
    bool (*prepare_sieve)(jz_call *call, void *configuration, const void *const *guards, size_t count, void **sieve);
    /* Hands to `keep`, once each and in any order, every guard that could have an answer, or fail, in
     * the present state with any arguments. Keeping too many only costs time. Changes no state. */
    bool (*sift)(jz_call *call, void *instance, const void *sieve);
    void (*free_sieve)(void *sieve);

    /* Optional, both. Between steps: hands the whole state to `deliver`. Equal states give equal bytes.
     * Users keep them in checkpoints, so start them with a version. A body's state is what it senses; it
     * is restored in a replay alone. */
    bool (*snapshot)(jz_call *call, void *instance);
    /* Between steps: replaces the state with a snapshot of an instance of this type, perhaps from another
     * process. The bytes may be damaged; where it fails, the state stays as it was. */
    bool (*restore)(jz_call *call, void *instance, const uint8_t *snapshot, size_t size);
    /* Optional, with those two. Carries a state over an edit of the program. The instance has just been
     * initialized by the new program. `start` is the snapshot of the old program's instance at that same
     * point, and `now` its latest. Makes here the changes that led from the one to the other, so that what
     * the agent has learnt is kept and what the author has edited takes hold. */
    bool (*rebase)(jz_call *call, void *instance, const uint8_t *start, size_t start_size, const uint8_t *now,
                   size_t now_size);

    /* Optional. Between steps: hands the state to `deliver` for people to read, as UTF-8 lines in a steady
     * order, one for each fact or variable. Changes no state. */
    bool (*inspect)(jz_call *call, void *instance);

    /* Optional. Makes the commons: the one object that all instances of this type in a team share, such as
     * a post office or a world. It comes before any of them, with the configuration of the first. Instances
     * reach it from any thread, so it guards its own state. The functions below are all optional, and get one
     * call at a time, whose host is the team's. There, end_run ends the whole team. */
    bool (*open_commons)(jz_call *call, const void *configuration, const jz_team *team, void **commons);
    /* In rounds: once all agents are initialized, and after each round, while no agent runs. What steps have
     * left in the commons must take effect now, in an order that does not depend on their threads. Waking
     * the team's host asks for another round though all rest. Out of rounds, such a wake is all that brings
     * this call, and agents run meanwhile. */
    bool (*end_round)(jz_call *call, void *commons);
    /* The agent with this number has been finalized and will not start again, though its team goes on. In
     * rounds it comes just before end_round. */
    bool (*dismiss)(jz_call *call, void *commons, size_t number);
    /* While no agent runs: hands all that the instances' snapshots lack to `deliver`. */
    bool (*snapshot_commons)(jz_call *call, void *commons);
    /* In a resumed run, once all agents are initialized and restored, in place of the first end_round.
     * dismiss then comes again for those that had ended. */
    bool (*restore_commons)(jz_call *call, void *commons, const uint8_t *snapshot, size_t size);
    /* After all agents are finalized, however the run ends. */
    bool (*close_commons)(jz_call *call, void *commons);
    void (*free_commons)(void *commons);

    /* Optional. Between steps: hands the module's map to `deliver`, as a line of JSON for each shape. Later
     * shapes cover earlier ones. Changes no state. For example:
     *     {"shape":"dot","points":[[2,3.5]],"radius":0.3,"kind":"ant"}
     * The shape is "bounds" (two opposite corners of the whole map), "area" (a filled polygon), "boxes" (filled
     * rectangles, two opposite corners each), "line" (a path) or "dot" (a circle round each point). Optional
     * keys: "kind" (shapes of one kind look alike; "wall" and "free" are drawn as such), "name", "says",
     * "colour" ("#rrggbb"), "radius", "heading" (radians from the x axis towards the y axis), "own" (true for
     * this agent's body) and, in the bounds, "y_down" (true where y grows downwards). A reader passes over
     * keys and shapes that it does not know. */
    bool (*draw)(jz_call *call, void *instance);
} jz_module;

#if defined(__GNUC__)
__attribute__((visibility("default")))
#endif
const jz_module *jazzyk_module(void);

#ifdef __cplusplus
}
#endif

#endif
