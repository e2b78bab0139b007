# make test-asan   the tests under AddressSanitizer and UndefinedBehaviorSanitizer
# make test-tsan   the commands that use threads, under ThreadSanitizer
# make test-docs   the manual's examples, run from an installed copy
# make coverage    line coverage of the tests, by folder and as build/coverage/index.html
# make lint        the layering, clang-format, clang-tidy, shellcheck, ruff and mypy; `make format` mends the layout
.PHONY: test-asan test-tsan test-docs coverage lint format check-layers check-format check-tidy check-scripts

CODE = $(sort $(shell find common sim compiler viz tests docs -name '*.[ch]'))
SCRIPTS = $(shell grep -rlE '^.!.*\b(ba)?sh$$' .ci viz tests)
PYTHON_FILES = $(shell find compiler viz tests docs -name '*.py')
PYTHON_TOOLS ?= $(BUILD)/python-tools

# A report that is made as a process exits, such as a leak, does not fail its test. So all go to files, and any fails.
SANITIZER_LOG = $(abspath $(BUILD))/sanitizer-report
SANITIZER_OPTIONS = log_path=$(SANITIZER_LOG):exitcode=99:print_stacktrace=1:allocator_may_return_null=1
sanitized = rm -f $(SANITIZER_LOG).*; \
            ASAN_OPTIONS=$(SANITIZER_OPTIONS) UBSAN_OPTIONS=$(SANITIZER_OPTIONS) TSAN_OPTIONS=$(SANITIZER_OPTIONS) $(1); \
            status=$$?; ! cat $(SANITIZER_LOG).* 2>/dev/null && exit $$status

test-asan:
	+@$(call sanitized,$(MAKE) $(AGAIN) run-tests BUILD=$(BUILD)/asan \
	    CFLAGS='-O1 -g1 -fno-omit-frame-pointer -fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all')

# Its char is unsigned, as on Arm hosts, which saves CI a build for that alone.
test-tsan:
	@$(MAKE) $(AGAIN) $(BUILD)/tsan/npusim BUILD=$(BUILD)/tsan CFLAGS='-O1 -g1 -fsanitize=thread -funsigned-char'
	@$(call sanitized,sh tests/threads.sh $(BUILD)/tsan/npusim)

test-docs: all
	$(call need,$(TEST_PACKAGES) groff-base:groff shellcheck:shellcheck gcc-arm-none-eabi:arm-none-eabi-gcc \
	            qemu-system-arm:qemu-system-arm)
	@MAKE='$(MAKE)' BUILD='$(BUILD)' bash tests/installed.sh

coverage:
	$(call need,$(TEST_PACKAGES) gcovr:gcovr)
	@mkdir -p $(BUILD)/coverage
	find $(BUILD)/coverage -name '*.gcda' -delete
	@$(MAKE) $(AGAIN) run-tests BUILD=$(BUILD)/coverage CFLAGS='-O1 --coverage -fprofile-update=atomic'
	gcovr --object-directory . $(BUILD)/coverage --exclude 'tests/|$(BUILD)/' --csv $(BUILD)/coverage/lines.csv \
	    --html-details $(BUILD)/coverage/index.html
	@awk -F, 'NR > 1 { sub("/.*", "", $$1); all[$$1] += $$2; hit[$$1] += $$3 } \
	    END { for (f in all) printf "%-9s %5.1f%% of %d lines\n", f, 100 * hit[f] / all[f], all[f] }' \
	    $(BUILD)/coverage/lines.csv | sort

lint:
	$(call need,$(TEST_PACKAGES) clang-format:clang-format clang-tidy:clang-tidy shellcheck:shellcheck \
	            $(AARCH64_HEADERS))
	@$(MAKE) $(AGAIN) -k check-layers check-format check-scripts check-tidy

format:
	@clang-format -i $(CODE)

check-layers:
	@sh tests/layers.sh

check-format:
	@clang-format --dry-run -Werror $(CODE)

# A stamp for each file, so that a second run looks only at what changed.
check-tidy: $$(patsubst %.c,$(BUILD)/tidy/%.ok,$$(filter %.c,$$(CODE)))

TIDY_FLAGS = $(PROJECT_FLAGS) -Icompiler/api $(shell pkg-config --cflags-only-I sdl2 | sed 's/-I/-isystem /g')

$(BUILD)/tidy/%.ok: %.c .clang-tidy | $$(EMBEDDED) $(BUILD)/models/npus.inc
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(TIDY_FLAGS) $(TIDY_TARGET) >$@.log 2>&1 || { cat $@.log; false; }
	@$(CC) $(TIDY_FLAGS) -MM -MP -MT $@ $< >$(@:.ok=.d)
	@touch $@

check-scripts: $(if $(PYTHON_FILES),$(PYTHON_TOOLS)/bin/mypy)
	shellcheck $(SCRIPTS)
ifneq ($(PYTHON_FILES),)
	$(PYTHON_TOOLS)/bin/ruff check --line-length 120 $(PYTHON_FILES)
	$(PYTHON_TOOLS)/bin/ruff format --check --line-length 120 $(PYTHON_FILES)
	$(PYTHON_TOOLS)/bin/mypy --strict --ignore-missing-imports $(PYTHON_FILES)
endif

$(PYTHON_TOOLS)/bin/mypy:
	$(call need,'python3-venv:/usr/lib*/python3*/ensurepip')
	python3 -m venv $(PYTHON_TOOLS)
	$(PYTHON_TOOLS)/bin/pip install --quiet ruff==0.17.8 mypy==2.5.0 numpy==2.1.3
