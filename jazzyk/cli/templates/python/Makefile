JAZZYK ?= jazzyk

.PHONY: run test

run:
	$(JAZZYK) agent.jz --module __NAME__=__NAME__.py

test:
	$(JAZZYK) agent.jz --module __NAME__=__NAME__.py > output.txt
	diff -u expected.txt output.txt
	$(JAZZYK) modules --test __NAME__.py
