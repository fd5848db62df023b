JAZZYK ?= jazzyk
LIBRARY := libjz__FOLDER__.so
CARGO ?= cargo

# Cargo knows what is out of date, so this always runs.
$(LIBRARY):
	$(CARGO) build --release --target-dir target
	install target/release/libmodule.so $@

test: $(LIBRARY)
	$(JAZZYK) agent.jz --module __NAME__=./$(LIBRARY) > output.txt
	diff -u expected.txt output.txt
	$(JAZZYK) modules --test ./$(LIBRARY)

clean:
	rm -rf $(LIBRARY) output.txt target

.PHONY: test clean $(LIBRARY)
