# make docs   rewrites the manual's lists from the program's tables. A test fails while one is stale.
.PHONY: docs

docs: $(BUILD)/npusim
	for page in options.md passes.md operators.md; do \
	    $< help $$page >$(BUILD)/$$page && mv $(BUILD)/$$page docs/use/ || exit; \
	done
