JAZZYK ?= jazzyk
LIBRARY := libjz__FOLDER__.so
CXXFLAGS ?= -O2 -g -Wall -Wextra -pedantic

$(LIBRARY): $(wildcard *.cpp *.hpp *.h include/*)
	$(CXX) -std=c++17 -shared -fPIC -fvisibility=hidden -Iinclude $(CPPFLAGS) $(CXXFLAGS) $(LDFLAGS) -o $@ $(filter %.cpp,$^) $(LDLIBS)

test: $(LIBRARY)
	$(JAZZYK) agent.jz --module __NAME__=./$(LIBRARY) > output.txt
	diff -u expected.txt output.txt
	$(JAZZYK) modules --test ./$(LIBRARY)

clean:
	rm -rf $(LIBRARY) output.txt

.PHONY: test clean
