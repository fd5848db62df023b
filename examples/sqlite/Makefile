JAZZYK ?= jazzyk
# The folder that holds jazzyk.h: in a checkout, or in an installation.
JAZZYK_INCLUDE ?= $(firstword $(wildcard ../../jazzyk/sdk/include ../../../../../include) .)
CFLAGS ?= -O2 -g -Wall -Wextra -pedantic

libjzsqlite.so: module.c formula.c formula.h
	$(CC) -std=c11 -shared -fPIC -fvisibility=hidden -I$(JAZZYK_INCLUDE) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) \
		-o $@ module.c formula.c -lsqlite3

test: libjzsqlite.so
	$(JAZZYK) agent.jz --module sqlite=./libjzsqlite.so > output.txt
	diff -u expected.txt output.txt
	$(JAZZYK) modules --test ./libjzsqlite.so

clean:
	rm -f libjzsqlite.so output.txt

.PHONY: test clean
