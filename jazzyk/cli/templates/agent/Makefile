JAZZYK ?= jazzyk

run:
	$(JAZZYK) agent.jz

test:
	$(JAZZYK) test

.PHONY: run test
