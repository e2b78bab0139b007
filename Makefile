# make            builds build/npusim and the library, and installs nothing
# make demo       installs missing Debian packages, then compiles, simulates and proves a network
# make test       the same for the tests; TEST_FLAGS='--filter=suite/*' picks some
# make docs       rewrites the manual's lists of options, passes and operators
#
# viz/packaging/install.mk has install, dist and deb. tests/checks.mk has the sanitizers, coverage and lint.
# Sources are found by folder, so a new file needs no edit here.
BUILD ?= build
CFLAGS ?= -O2 -g
VERSION := $(shell sed -n 's/^.define NPUSIM_VERSION "\(.*\)"/\1/p' compiler/api/npusim.h)
SONAME := libnpusim.so.0

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2 $(if $(WERROR),-Werror)
# Fused multiply-adds would change the reference interpreter's float results from host to host.
PROJECT_FLAGS := -std=c11 -D_GNU_SOURCE -I. -I$(BUILD) -ffp-contract=off -pthread -ftree-vectorize -fPIC \
                 -fvisibility=hidden $(WARNINGS)
LIBRARIES := -lcjson -lelf -linih -lutf8proc -lzip -lm -pthread

# Each is a Debian package, then the program, header, pkg-config module or path that shows it to be there.
BUILD_PACKAGES := gcc:$(firstword $(CC)) libc6-dev:stdio.h pkg-config:pkg-config libcjson-dev:libcjson.pc \
                  libzip-dev:libzip.pc libinih-dev:inih.pc libutf8proc-dev:libutf8proc.pc libelf-dev:libelf.pc \
                  libpng-dev:libpng.pc libjpeg-dev:libjpeg.pc libsndfile1-dev:sndfile.pc
VIEWER_PACKAGES := libsdl2-dev:sdl2.pc libsdl2-ttf-dev:SDL2_ttf.pc libfontconfig-dev:fontconfig.pc \
                   fonts-dejavu-core:/usr/share/fonts
TEST_PACKAGES := $(BUILD_PACKAGES) $(VIEWER_PACKAGES) libcriterion-dev:criterion.pc g++:c++ parallel:parallel
need = @CC='$(CC)' sh viz/packaging/need-packages $(1)

# For the make that starts once the packages are there. It uses every core unless told otherwise.
AGAIN = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell getconf _NPROCESSORS_ONLN))

sources = $(sort $(shell find $(1) -name '*.c' 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))

LIBRARY_OBJECTS := $(call objects,$(call sources,common sim compiler))
REPORT_OBJECTS := $(call objects,$(call sources,viz/report))
CLI_OBJECTS := $(call objects,$(filter-out viz/cli/main.c,$(call sources,viz/cli viz/request viz/export viz/sweep viz/vela \
                                                                       viz/board viz/selftest)))
TEST_OBJECTS := $(call objects,$(call sources,tests/common tests/sim tests/compiler tests/viz/cli tests/viz/report \
                                               tests/support tests/evidence))

# What `make` builds, `make install` installs and the tests drive. A fragment may add to it.
PROGRAMS := $(BUILD)/npusim

.PHONY: all programs demo test run-tests clean
.DELETE_ON_ERROR:
.SECONDEXPANSION:

all: programs $(BUILD)/$(SONAME) $(BUILD)/libnpusim.a

# A folder that builds something of its own has a fragment, which may use and add to all of the above.
include $(sort $(wildcard */*.mk */*/*.mk))

programs: $(PROGRAMS)

demo:
	$(call need,$(BUILD_PACKAGES))
	@$(MAKE) $(AGAIN) -s $(BUILD)/npusim
	$(BUILD)/npusim run models/kws.json --accelerator-config ethos-u55-128

test:
	$(call need,$(TEST_PACKAGES))
	@$(MAKE) $(AGAIN) run-tests

run-tests: $(BUILD)/npusim-tests programs
	NPUSIM_BIN=$(BUILD) $< $(TEST_FLAGS)

clean:
	rm -rf $(BUILD)

# common/base/embedded.h explains these.
EMBEDDED_FOLDERS := $(wildcard models/platforms) $(shell find common sim compiler viz -name assets)
EMBEDDED := $(EMBEDDED_FOLDERS:%=$(BUILD)/%.inc)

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

# All but the entry points, for the project's own programs.
$(BUILD)/internal.a: $(LIBRARY_OBJECTS) $(REPORT_OBJECTS) $(CLI_OBJECTS)
	@rm -f $@
	@$(AR) rcsT $@ $^

$(BUILD)/npusim: $(BUILD)/viz/cli/main.o $(BUILD)/internal.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) -o $@

# tests/compiler/api/out_of_memory_test.c stands between the project and the allocator.
TEST_LIBRARIES += -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free

$(BUILD)/npusim-tests: $(TEST_OBJECTS) $(BUILD)/internal.a
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) $(TEST_LIBRARIES) -lcriterion -o $@

# What npusim.h reaches, as one object in which no other name is visible to clash with a program's own.
$(BUILD)/libnpusim.o: $(call objects,$(call sources,compiler/api)) $(BUILD)/internal.a
	$(LD) -r $^ -o $@
	objcopy --localize-hidden $@

$(BUILD)/libnpusim.a: $(BUILD)/libnpusim.o
	$(AR) rcs $@ $<

$(BUILD)/$(SONAME): $(BUILD)/libnpusim.o
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME) $< $(LIBRARIES) -o $@

-include $(shell find $(BUILD) -type f -name '*.d' 2>/dev/null)
