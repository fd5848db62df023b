// A list of facts. include/jazzyk.hpp describes the base class.
#include <algorithm>
#include <vector>

#include "jazzyk.hpp"

class Facts : public jazzyk::Module {
public:
    static jazzyk::About about() {
        return jazzyk::About("__NAME__", "a list of facts")
            .query("holds", "[{ at(Who, Place) }]: the facts that match")
            .query("count", "[{ N }]: how many facts there are")
            .update("add", "[{ at(ada, home) }]: adds a fact")
            .update("del", "[{ at(ada, _) }]: removes those that match", jazzyk::Takes::pattern)
            .replays() // Remove this if the module comes to read from outside: a file, a device, a socket.
            .with_snapshots();
    }

    // When the run starts, when it ends, and before each step.
    void initialize(jazzyk::Call &) override {}
    void finalize(jazzyk::Call &) override {}
    void cycle(jazzyk::Call &) override {}

    void query(jazzyk::Query &query) const override {
        if (query.name() == "count") {
            query.offer(facts.size());
        } else {
            for (const jazzyk::Value &fact : facts)
                if (!query.offer(fact)) break;
        }
    }

    void update(jazzyk::Update &update) override {
        if (update.name() == "del") {
            auto matches = [&](const jazzyk::Value &fact) { return update.matches(fact); };
            facts.erase(std::remove_if(facts.begin(), facts.end(), matches), facts.end());
        } else {
            facts.push_back(update.value());
        }
    }

    // For checkpoints, the debugger and `jazzyk verify`. Keep these in step with the state.
    std::string snapshot() const override { return jazzyk::Value::list(facts).save(version); }
    void restore(std::string_view saved) override { facts = jazzyk::Value::load(version, saved).items(); }

    std::string inspect() const override {
        std::string lines;
        for (const jazzyk::Value &fact : facts) lines += fact.to_string() + "\n";
        return lines;
    }

private:
    static constexpr uint64_t version = 1;
    std::vector<jazzyk::Value> facts;
};

JAZZYK_MODULE(Facts)
