JAZZYK ?= jazzyk
LIBRARY := libjz__FOLDER__.so
CFLAGS ?= -O2 -g -Wall -Wextra -pedantic

$(LIBRARY): $(wildcard *.c *.h include/*)
	$(CC) -std=c11 -shared -fPIC -fvisibility=hidden -Iinclude $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^) $(LDLIBS)

test: $(LIBRARY)
	$(JAZZYK) agent.jz --module __NAME__=./$(LIBRARY) > output.txt
	diff -u expected.txt output.txt
	$(JAZZYK) modules --test ./$(LIBRARY)

clean:
	rm -rf $(LIBRARY) output.txt

.PHONY: test clean
