// A knowledge module in C++17: derive from jazzyk::Module, give the class a
// `static jazzyk::About about()`, and name it in JAZZYK_MODULE. It uses nothing but jazzyk.h.
// An exception that leaves a method becomes an error in the agent's run.
#ifndef JAZZYK_HPP
#define JAZZYK_HPP

#include <filesystem>
#include <map>
#include <memory>
#include <new>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "jazzyk_patterns.h"
#include "jazzyk_state.h"

namespace jazzyk {

// A cause, where it lies, and perhaps the fix. The host adds file, line and column.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;

    // Points at these bytes of the formula, not at all of it.
    Error &at(size_t start_byte, size_t end_byte) { return start = start_byte, end = end_byte, *this; }
    Error &with_fix(std::string advice) { return fix = std::move(advice), *this; }

    size_t start = 0, end = JZ_WHOLE;
    std::string fix;
};

namespace detail {

// Ends a call whose error the host already knows.
struct Reported {};

inline jz_text text(std::string_view string) { return {string.data(), string.size()}; }
inline std::string_view view(jz_text text) { return text.size ? std::string_view(text.data, text.size) : ""; }

inline jzi_sink sink(std::string &target) {
    auto take = [](void *string, const void *data, size_t size) {
        static_cast<std::string *>(string)->append(static_cast<const char *>(data), size);
    };
    return {take, &target};
}

template <class M> struct Table;

} // namespace detail

// A value that owns its parts and never changes, so that copies are cheap. Asking it for another kind than
// its own throws an Error.
class Value {
public:
    explicit Value(const jz_value &value) : Value(jz_copy(&value), Adopt{}) {}
    template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0> Value(T number) : Value(scalar(number)) {}
    Value(std::string_view string) : Value(jz_string(detail::text(string))) {}
    Value(const std::string &string) : Value(std::string_view(string)) {}
    Value(const char *string) : Value(std::string_view(string)) {}

    static Value bytes(std::string_view data) { return Value(jz_bytes(data.data(), data.size())); }
    // With no arguments it is a symbol.
    static Value term(std::string_view name, const std::vector<Value> &arguments = {}) {
        return Value(jz_term(detail::text(name), lend(arguments).data(), arguments.size()));
    }
    static Value list(const std::vector<Value> &items) { return Value(jz_list(lend(items).data(), items.size())); }
    static Value map(const std::map<std::string, Value> &entries) {
        std::vector<jz_entry> lent;
        for (const auto &[key, value] : entries) lent.push_back({detail::text(key), value.raw()});
        return Value(jz_map(lent.data(), lent.size()));
    }

    const jz_value &raw() const { return *value_; }
    // JZ_BOOL, JZ_INT and so on.
    uint32_t kind() const { return value_->kind; }

    bool as_bool() const { return of(JZ_BOOL).as.boolean; }
    int64_t as_int() const { return of(JZ_INT).as.integer; }
    // Takes an integer too.
    double as_float() const { return kind() == JZ_INT ? static_cast<double>(as_int()) : of(JZ_FLOAT).as.real; }
    std::string as_string() const { return std::string(detail::view(of(JZ_STRING).as.string)); }
    std::string as_bytes() const {
        const auto &data = of(JZ_BYTES).as.bytes;
        return std::string(data.data, data.data + data.size);
    }
    std::string name() const { return std::string(detail::view(of(JZ_TERM).as.term.name)); }
    std::vector<Value> arguments() const { return parts(of(JZ_TERM).as.term.arguments, raw().as.term.count); }
    std::vector<Value> items() const { return parts(of(JZ_LIST).as.list.items, raw().as.list.count); }
    std::map<std::string, Value> entries() const {
        std::map<std::string, Value> all;
        for (size_t i = 0; i < of(JZ_MAP).as.map.count; i++) {
            const jz_entry &entry = raw().as.map.entries[i];
            all.emplace(detail::view(entry.key), Value(*this, entry.value));
        }
        return all;
    }

    // As in a formula, on one line.
    std::string to_string() const {
        std::string text;
        jzi_show(detail::sink(text), &raw());
        return text;
    }

    // For `snapshot`: `version`, which counts from 1, and this value as the whole state.
    std::string save(uint64_t version) const {
        std::string saved;
        jzi_save_number(detail::sink(saved), version);
        jzi_save(detail::sink(saved), &raw());
        return saved;
    }
    // For `restore`. It throws if the bytes are damaged or of another version.
    static Value load(uint64_t version, std::string_view saved, size_t max_nesting = 10000) {
        const char *fault;
        auto data = reinterpret_cast<const uint8_t *>(saved.data());
        jz_value *block = jzi_load_state(data, saved.size(), version, max_nesting, &fault);
        if (!block) throw Error(fault);
        return Value(block, Adopt{});
    }

    // As in a match: 3 equals 3.0, and a boolean equals the symbol of its name.
    friend bool operator==(const Value &a, const Value &b) { return jz_alike(&a.raw(), &b.raw()); }
    friend bool operator!=(const Value &a, const Value &b) { return !(a == b); }

private:
    friend class Operation;
    struct Adopt {};

    Value(jz_value *block, Adopt) : value_(block, [](jz_value *owned) { free(owned); }) {
        if (!block) throw std::bad_alloc();
    }
    Value(const Value &whole, const jz_value &part) : value_(whole.value_, &part) {}

    template <class T> static jz_value scalar(T number) {
        if constexpr (std::is_same_v<T, bool>) return jz_bool(number);
        else if constexpr (std::is_floating_point_v<T>) return jz_float(static_cast<double>(number));
        else if (number > 0 && static_cast<uint64_t>(number) > INT64_MAX)
            throw Error("the number is too large for a 64-bit integer");
        else return jz_int(static_cast<int64_t>(number));
    }

    static std::vector<jz_value> lend(const std::vector<Value> &values) {
        std::vector<jz_value> lent;
        for (const Value &value : values) lent.push_back(value.raw());
        return lent;
    }

    std::vector<Value> parts(const jz_value *first, size_t count) const {
        std::vector<Value> all;
        for (size_t i = 0; i < count; i++) all.push_back(Value(*this, first[i]));
        return all;
    }

    const jz_value &of(uint32_t wanted) const {
        if (kind() == wanted) return *value_;
        const char *kinds[] = {"a boolean", "an integer", "a float", "a string", "bytes", "a term", "a list", "a map"};
        throw Error(std::string("expected ") + kinds[wanted] + ", but the value is " + kinds[kind()]);
    }

    std::shared_ptr<const jz_value> value_;
};

// What an operator's formula is.
enum class Takes {
    // A term. In a query its unbound variables are the outputs; an update needs a whole value.
    term,
    // For an update that selects: a term that may hold `_`.
    pattern,
    // Text in the module's own language, which shares the variables that its call lists.
    text
};

// What `jazzyk modules` shows. The texts must last for good, as literals do.
class About {
public:
    About(const char *type_name, const char *help) : type_name_(type_name), help_(help) {}

    // The first is the default, `|=`.
    About &query(const char *name, const char *help, Takes takes = Takes::term) {
        return add(queries_, name, help, takes);
    }
    // The first also runs notifications.
    About &update(const char *name, const char *help, Takes takes = Takes::term) {
        return add(updates_, name, help, takes);
    }
    // `kind` is JZ_BOOL, JZ_INT, JZ_FLOAT or JZ_STRING. The default is written as after `--set`; empty for none.
    About &setting(const char *name, uint32_t kind, const char *default_value, const char *help) {
        settings_.push_back({detail::text(name), kind, detail::text(default_value), detail::text(help)});
        return *this;
    }
    // A body keeps its agent alive at rest, and limits its pace.
    About &body() { return flags_ |= JZ_BODY, *this; }
    // Its answers change only by its own updates. The host may then remember them, and does not call `cycle`.
    About &self_contained() { return flags_ |= JZ_SELF_CONTAINED, *this; }
    // All that it learns from outside is `now` and `chance`, and in a replay it opens and sends nothing.
    // Of a module that is neither this nor self-contained, a replay has only the recorded answers.
    About &replays() { return flags_ |= JZ_REPLAYS, *this; }
    // It overrides `snapshot` and `restore`.
    About &with_snapshots() { return has_snapshots_ = true, *this; }
    // It overrides `rebase`, as well as those two.
    About &with_rebase() { return can_rebase_ = true, with_snapshots(); }

private:
    template <class M> friend struct detail::Table;

    struct Operators {
        std::vector<jz_operator> described;
        std::vector<Takes> takes;
    };

    About &add(Operators &operators, const char *name, const char *help, Takes takes) {
        operators.described.push_back({detail::text(name), detail::text(help)});
        operators.takes.push_back(takes);
        return *this;
    }

    const char *type_name_, *help_;
    Operators queries_, updates_;
    std::vector<jz_setting> settings_;
    uint32_t flags_ = 0;
    bool has_snapshots_ = false, can_rebase_ = false;
};

namespace detail {

struct Setting {
    std::optional<Value> value;
    std::string directory;
};

using Settings = std::map<std::string, Setting, std::less<>>;

struct Handle {
    std::string name, text;
    std::shared_ptr<const jz_pattern> pattern;
    // For Takes::text, each with its index.
    std::map<std::string, size_t, std::less<>> inputs, outputs;
};

} // namespace detail

// The call under way.
class Call {
public:
    Call(jz_call *call, const detail::Settings &settings) : call_(call), settings_(settings) {}
    Call(const Call &) = delete;
    Call &operator=(const Call &) = delete;

    // Empty if it was not given and has no default.
    std::optional<Value> setting(std::string_view name) const { return find(name).value; }
    // A setting that is a path, made relative to the file or folder where it was given.
    std::optional<std::filesystem::path> path(std::string_view name) const {
        const detail::Setting &found = find(name);
        if (!found.value) return std::nullopt;
        return std::filesystem::path(found.directory) / found.value->as_string();
    }

    // Writes `line` and a line end. Not in a query.
    void print(std::string_view line) const { call_->host->print(call_->host, JZ_STANDARD_OUTPUT, detail::text(line)); }
    // Seconds since the run began. Read it in `cycle` or `update`.
    double now() const { return call_->host->now(call_->host); }
    // 64 random bits from the run's seed. Take them in `cycle` or `update`.
    uint64_t chance() const { return call_->services->chance(call_); }
    // See About::replays.
    bool is_replaying() const { return call_->host->replaying; }
    // Call it in long loops: it throws if the call has to give up.
    void heed_interruption() const {
        if (call_->host->interrupted(call_->host)) throw detail::Reported{};
    }
    // The run ends, with status 0, when this step has.
    void end_run(std::string_view why) const { call_->services->end_run(call_, detail::text(why)); }
    // For the rest of jazzyk.h.
    jz_call *raw() const { return call_; }

private:
    const detail::Setting &find(std::string_view name) const {
        auto found = settings_.find(name);
        if (found == settings_.end()) throw Error("the module declares no setting `" + std::string(name) + "`");
        return found->second;
    }

    jz_call *call_;
    const detail::Settings &settings_;
};

// A query or an update under way.
class Operation : public Call {
public:
    Operation(jz_call *call, const detail::Settings &settings, const detail::Handle &handle,
              const jz_value *const *arguments)
        : Call(call, settings), handle_(handle), arguments_(arguments) {
        if (handle.pattern) matcher_ = jz_matcher_start(call, handle.pattern.get(), arguments);
    }
    ~Operation() { jz_matcher_end(&matcher_); }

    // The operator.
    const std::string &name() const { return handle_.name; }
    // The formula as written. Error::at counts its bytes.
    const std::string &text() const { return handle_.text; }

    // The term, with its variables filled in. It throws if a part is left open.
    Value value() const { return built(jz_pattern_build(raw(), pattern(), arguments_)); }
    // As `value`, for the term's argument at `index`: for a query that computes, as `square(3, X)` does.
    Value argument(size_t index) const { return built(jz_pattern_argument(raw(), pattern(), arguments_, index)); }
    bool matches(const Value &value) { return pattern() && jz_matches(&matcher_, &value.raw()); }

    // For Takes::text: the value of a listed variable. Empty if it is not bound.
    std::optional<Value> variable(std::string_view name) const {
        auto found = handle_.inputs.find(name);
        if (found == handle_.inputs.end()) return std::nullopt;
        return Value(*arguments_[found->second]);
    }

protected:
    const jz_pattern *pattern() const {
        if (!handle_.pattern)
            throw Error("the module treats the formula of `" + name() + "` as a term, but it takes text");
        return handle_.pattern.get();
    }

    const detail::Handle &handle_;
    jz_matcher matcher_{};

private:
    static Value built(jz_value *block) {
        if (!block) throw detail::Reported{};
        return Value(block, Value::Adopt{});
    }

    const jz_value *const *arguments_;
};

using Update = Operation;

class Query : public Operation {
public:
    using Operation::Operation;

    // A value that matches the term gives an answer, unless an earlier one gave the same. Returns whether
    // to go on offering.
    bool offer(const Value &value) {
        bool wants_more = pattern() && jz_offer(&matcher_, &value.raw());
        if (matcher_.has_failed) throw detail::Reported{};
        return wants_more;
    }

    // For Takes::text: one answer, with a value for each listed variable that is not bound. If it gives a
    // bound one another value, it is passed over. Returns whether the host wants more.
    bool answer(const std::map<std::string, Value> &bindings = {}) {
        if (handle_.pattern)
            throw Error("the module treats the formula of `" + name() + "` as text, but it takes a term");
        for (const auto &[variable_name, value] : bindings)
            if (auto bound = variable(variable_name); bound && *bound != value) return true;
        std::vector<jz_value> values(handle_.outputs.size());
        for (const auto &[variable_name, index] : handle_.outputs) {
            auto found = bindings.find(variable_name);
            if (found == bindings.end()) throw Error("the query does not bind `" + variable_name + "`");
            values[index] = found->second.raw();
        }
        return raw()->services->answer(raw(), values.data());
    }
};

// One instance of a knowledge module, made by its default constructor.
class Module {
public:
    virtual ~Module() = default;

    // Comes before the notifications on initialize, which arrive through `update`.
    virtual void initialize(Call &) {}
    // Comes however the run ends.
    virtual void finalize(Call &) {}
    // Starts a step. Unless the module is a body, an agent at rest takes no steps.
    virtual void cycle(Call &) {}
    // Gives its answers in a fixed order, changes no state and prints nothing.
    virtual void query(Query &) const { throw Error("the module has query operators, but does not override `query`"); }
    virtual void update(Update &) { throw Error("the module has update operators, but does not override `update`"); }

    // The whole state. Equal states give equal bytes. Users keep them, so start with a version, as Value::save does.
    virtual std::string snapshot() const { throw Error("the module does not override `snapshot`"); }
    // The bytes may be damaged; where it throws, the state stays as it was.
    virtual void restore(std::string_view) { throw Error("the module does not override `restore`"); }
    // After an edit of the program: makes in this new instance the changes that led the old one from its first
    // snapshot to its latest.
    virtual void rebase(std::string_view /*start*/, std::string_view /*now*/) {
        throw Error("the module does not override `rebase`");
    }
    // The state for people to read, a line for each fact or variable, in a steady order.
    virtual std::string inspect() const { return ""; }
    // The module's map, as the lines of JSON that jazzyk.h describes.
    virtual std::string draw() const { return ""; }
};

namespace detail {

template <class Body> bool guarded(jz_call *call, Body body) noexcept {
    try {
        body();
        return true;
    } catch (const Reported &) {
        return false;
    } catch (const Error &error) {
        jz_message message = {JZ_ERROR, JZ_HERE, error.start, error.end, text(error.what()), text(error.fix)};
        call->services->report(call, &message);
        return false;
    } catch (const std::exception &error) {
        return jz_fail(call, 0, JZ_WHOLE, "", "the module threw an exception: %s", error.what());
    } catch (...) {
        return jz_fail(call, 0, JZ_WHOLE, "", "the module threw something that is no std::exception");
    }
}

template <class M> struct Table {
    static_assert(std::is_base_of_v<Module, M>, "the class must derive from jazzyk::Module");

    struct Configuration {
        About about = M::about();
        Settings settings;
    };

    struct Instance {
        std::unique_ptr<Module> module;
        const Settings &settings;
    };

    template <class T> static void release(void *object) { delete static_cast<T *>(object); }
    static Instance &self(void *instance) { return *static_cast<Instance *>(instance); }

    static bool configure(jz_call *call, const jz_setting_value *values, size_t count, void **made) {
        return guarded(call, [&] {
            auto configuration = std::make_unique<Configuration>();
            for (size_t i = 0; i < count; i++) {
                Setting &setting = configuration->settings[std::string(view(values[i].name))];
                setting.directory = view(values[i].directory);
                if (values[i].value) setting.value = Value(*values[i].value);
            }
            *made = configuration.release();
        });
    }

    static void share_listed(jz_call *call, const jz_formula &formula, Handle &handle) {
        for (size_t i = 0; i < formula.listed_count; i++) {
            jz_text name = formula.listed[i];
            size_t size = formula.text.size;
            if (formula.role == JZ_QUERY && call->services->variable(call, name) == JZ_FREE)
                handle.outputs.emplace(view(name), call->services->output(call, name, 0, size));
            else
                handle.inputs.emplace(view(name), call->services->input(call, name, 0, size, text("")));
        }
    }

    static bool prepare(jz_call *call, void *configuration, const jz_formula *formula, void **made) {
        return guarded(call, [&] {
            const About &about = static_cast<Configuration *>(configuration)->about;
            bool is_query = formula->role == JZ_QUERY;
            Takes takes = (is_query ? about.queries_ : about.updates_).takes.at(formula->operator_index);
            auto handle = std::make_unique<Handle>();
            handle->name = view(formula->operator_name);
            handle->text = view(formula->text);
            if (takes == Takes::text) {
                share_listed(call, *formula, *handle);
            } else {
                jz_purpose purpose = is_query ? JZ_FOR_QUERY : takes == Takes::pattern ? JZ_FOR_SELECT : JZ_FOR_BUILD;
                handle->pattern.reset(jz_pattern_parse(call, formula, purpose), jz_pattern_free);
                if (!handle->pattern) throw Reported{};
            }
            *made = handle.release();
        });
    }

    static bool initialize(jz_call *call, const void *configuration, void **made) {
        return guarded(call, [&] {
            const Settings &settings = static_cast<const Configuration *>(configuration)->settings;
            std::unique_ptr<Instance> instance(new Instance{std::make_unique<M>(), settings});
            Call wrapped(call, settings);
            instance->module->initialize(wrapped);
            *made = instance.release();
        });
    }

    template <void (Module::*method)(Call &)> static bool notify(jz_call *call, void *instance) {
        return guarded(call, [&] {
            Call wrapped(call, self(instance).settings);
            (*self(instance).module.*method)(wrapped);
        });
    }

    static bool cycle(jz_call *call, void *instance, const uint8_t *, size_t) {
        return notify<&Module::cycle>(call, instance);
    }

    template <class Kind, auto method>
    static bool operate(jz_call *call, void *instance, const void *handle, const jz_value *const *arguments) {
        return guarded(call, [&] {
            Kind operation(call, self(instance).settings, *static_cast<const Handle *>(handle), arguments);
            (*self(instance).module.*method)(operation);
        });
    }

    template <std::string (Module::*method)() const> static bool deliver(jz_call *call, void *instance) {
        return guarded(call, [&] {
            std::string state = (*self(instance).module.*method)();
            jzi_deliver(call, state.data(), state.size());
        });
    }

    static std::string_view bytes(const uint8_t *data, size_t size) {
        return view({reinterpret_cast<const char *>(data), size});
    }

    static bool restore(jz_call *call, void *instance, const uint8_t *state, size_t size) {
        return guarded(call, [&] { self(instance).module->restore(bytes(state, size)); });
    }

    static bool rebase(jz_call *call, void *instance, const uint8_t *start, size_t start_size, const uint8_t *now,
                       size_t now_size) {
        return guarded(call, [&] { self(instance).module->rebase(bytes(start, start_size), bytes(now, now_size)); });
    }

    Table() {
        table.version = JZ_VERSION;
        table.size = sizeof table;
        table.type_name = text(about.type_name_);
        table.help = text(about.help_);
        table.flags = about.flags_;
        table.queries = about.queries_.described.data();
        table.query_count = about.queries_.described.size();
        table.updates = about.updates_.described.data();
        table.update_count = about.updates_.described.size();
        table.settings = about.settings_.data();
        table.setting_count = about.settings_.size();
        table.configure = configure;
        table.free_configuration = release<Configuration>;
        table.prepare = prepare;
        table.free_handle = release<Handle>;
        table.initialize = initialize;
        table.cycle = cycle;
        table.query = operate<Query, &Module::query>;
        table.update = operate<Update, &Module::update>;
        table.finalize = notify<&Module::finalize>;
        table.destroy = release<Instance>;
        if (about.has_snapshots_) table.snapshot = deliver<&Module::snapshot>, table.restore = restore;
        if (about.can_rebase_) table.rebase = rebase;
        table.inspect = deliver<&Module::inspect>;
        table.draw = deliver<&Module::draw>;
    }

    const About about = M::about();
    jz_module table{};
};

} // namespace detail
} // namespace jazzyk

// Makes this library a Jazzyk module: JAZZYK_MODULE(MyModule)
#define JAZZYK_MODULE(Class)                                   \
    extern "C" const jz_module *jazzyk_module(void) {          \
        try {                                                  \
            static const jazzyk::detail::Table<Class> made;    \
            return &made.table;                                \
        } catch (...) {                                        \
            return nullptr;                                    \
        }                                                      \
    }

#endif
