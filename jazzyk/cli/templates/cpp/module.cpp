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
            .update("del", "[{ at(ada, _) }]: removes those that match", jazzyk::Takes::pattern);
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

private:
    std::vector<jazzyk::Value> facts;
};

JAZZYK_MODULE(Facts)
