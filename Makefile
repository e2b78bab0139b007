# `make` builds the command, `make test` runs the suites. Sources are found by folder, so a new file needs no edit here.
BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2
# Fused multiply-adds would change the reference interpreter's float results from host to host.
PROJECT_FLAGS := -std=c11 -D_GNU_SOURCE -I. -I$(BUILD) -ffp-contract=off -pthread -ftree-vectorize -fPIC -fvisibility=hidden $(WARNINGS)
LIBRARIES := -lcjson -lzip -lm -pthread

sources = $(sort $(shell find $(1) -name '*.c' 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))

LIBRARY_OBJECTS := $(call objects,$(call sources,common sim compiler))
REPORT_OBJECTS := $(call objects,$(call sources,viz/report))
CLI_OBJECTS := $(call objects,$(filter-out viz/cli/main.c,$(call sources,viz/cli)))
TEST_OBJECTS := $(call objects,$(call sources,tests/common tests/sim tests/compiler tests/viz tests/support))

.PHONY: all test clean
.DELETE_ON_ERROR:
all: $(BUILD)/npusim

# common/base/embedded.h explains these.
EMBEDDED_FOLDERS := $(wildcard models/platforms) $(shell find common sim compiler viz -name assets 2>/dev/null)
EMBEDDED := $(EMBEDDED_FOLDERS:%=$(BUILD)/%.inc)

.SECONDEXPANSION:
$(EMBEDDED): $(BUILD)/%.inc: % $$(sort $$(wildcard %/*))
	@mkdir -p $(@D)
	@for file in $(filter-out $<,$^); do \
	    echo "{\"$${file##*/}\", {(const uint8_t[]){"; \
	    od -An -v -tu1 $$file | sed 's/[0-9][0-9]*/&,/g'; \
	    echo "0}, $$(wc -c <$$file)}},"; \
	done >$@

$(BUILD)/%.o: %.c | $(EMBEDDED)
	@mkdir -p $(@D)
	$(CC) $(PROJECT_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/internal.a: $(LIBRARY_OBJECTS) $(REPORT_OBJECTS) $(CLI_OBJECTS)
	@rm -f $@
	$(AR) rcsT $@ $^

$(BUILD)/npusim: $(BUILD)/viz/cli/main.o $(BUILD)/internal.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) -o $@

$(BUILD)/npusim-tests: $(TEST_OBJECTS) $(BUILD)/internal.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) -lcriterion -o $@

test: $(BUILD)/npusim-tests $(BUILD)/npusim
	$< $(TEST_FLAGS)

clean:
	rm -rf $(BUILD)

# A folder that builds something of its own has a fragment, which may use all of the above.
include $(sort $(wildcard */*/*.mk))

-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
