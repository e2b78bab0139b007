# make test-aarch64   the tests of the datapath's kernels, cross-compiled and run under QEMU
.PHONY: test-aarch64 run-aarch64-dotprod run-aarch64-neon

AARCH64_CC ?= aarch64-linux-gnu-gcc
AARCH64_HEADERS := libc6-dev-arm64-cross:/usr/aarch64-linux-gnu/include/stdio.h

test-aarch64:
	$(call need,$(BUILD_PACKAGES) $(AARCH64_HEADERS) gcc-aarch64-linux-gnu:aarch64-linux-gnu-gcc qemu-user:qemu-aarch64)
	@$(MAKE) $(AGAIN) run-aarch64-dotprod run-aarch64-neon

# The first has dot products but no I8MM, and the second is plain Armv8.0.
run-aarch64-dotprod: $(BUILD)/aarch64/kernels-test
	qemu-aarch64 -cpu neoverse-n1 $< portable neon dotprod

run-aarch64-neon: $(BUILD)/aarch64/kernels-test
	qemu-aarch64 -cpu cortex-a53 $< portable neon

# None of these needs more than the C library.
AARCH64_SOURCES := $(call sources,sim/datapath common/isa common/base tests/aarch64) common/target/npu_config.c \
                   tests/sim/datapath/kernels_test.c tests/sim/datapath/rig.c

# The kernels are compiled as users will compile them, and the rest more quickly.
AARCH64_OPTIMISE := -O1
$(BUILD)/aarch64/sim/datapath/kernels/%.o: AARCH64_OPTIMISE := -O2

$(BUILD)/aarch64/%.o: %.c | $(BUILD)/models/npus.inc
	@mkdir -p $(@D)
	$(AARCH64_CC) $(PROJECT_FLAGS) -Itests/aarch64 $(AARCH64_OPTIMISE) -ffunction-sections -fdata-sections -MMD -MP \
	    -c $< -o $@

$(BUILD)/aarch64/kernels-test: $(AARCH64_SOURCES:%.c=$(BUILD)/aarch64/%.o)
	@$(AARCH64_CC) -static -Wl,--gc-sections $^ -lm -pthread -o $@

# On another host, clang-tidy would see nothing of these.
AARCH64_TIDY := $(BUILD)/tidy/sim/datapath/kernels/neon.ok $(BUILD)/tidy/sim/datapath/kernels/dotprod.ok
$(AARCH64_TIDY): private TIDY_TARGET = --target=aarch64-linux-gnu -isystem /usr/aarch64-linux-gnu/include
$(AARCH64_TIDY): sim/datapath/kernels/neon.h $(wildcard sim/datapath/kernels/*.inc)
