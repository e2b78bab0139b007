# make test-corpus CORPUS=FOLDER   other people's streams and published cycle counts, which the project does not contain
.PHONY: test-corpus run-corpus-tests

test-corpus:
	@test -d '$(CORPUS)' || { echo 'error: name the corpus, as in `make test-corpus CORPUS=FOLDER`' >&2; false; }
	$(call need,$(TEST_PACKAGES))
	@$(MAKE) $(AGAIN) run-corpus-tests

run-corpus-tests: $(BUILD)/npusim-corpus-tests $(BUILD)/npusim
	@CORPUS='$(CORPUS)' NPUSIM_BIN=$(BUILD) $< $(TEST_FLAGS)

CORPUS_SOURCES := $(call sources,tests/corpus) tests/evidence/evidence.c tests/evidence/round_trip.c \
                  tests/viz/cli/drive.c tests/support/support.c

$(BUILD)/npusim-corpus-tests: $(call objects,$(CORPUS_SOURCES)) $(BUILD)/internal.a
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) -lcriterion -o $@
