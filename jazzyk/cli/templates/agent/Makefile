JAZZYK ?= jazzyk

run:
	$(JAZZYK) agent.jz

# The seed fixes the agent's picks, so that its output can be compared.
test:
	$(JAZZYK) agent.jz --seed 1 > output.txt
	diff -u expected.txt output.txt

.PHONY: run test
