# make test-firmware   `boot` and the self-test, on firmware of the project's own. It needs a cross compiler and QEMU
.PHONY: test-firmware run-firmware-tests

test-firmware:
	$(call need,$(TEST_PACKAGES) gcc-arm-none-eabi:arm-none-eabi-gcc qemu-system-arm:qemu-system-arm \
	            gdb-multiarch:gdb-multiarch)
	@$(MAKE) $(AGAIN) run-firmware-tests

FIRMWARE_NPUS := ethos-u55-32 ethos-u55-128 ethos-u65-512 ethos-u85-256
FIRMWARE_FLAGS := -mcpu=cortex-m55 -mfloat-abi=soft -std=c99 -Os -g -ffreestanding -nostdlib -Wall -Wextra -Werror \
                  -Itests/firmware/target -include board.h -DNPUSIM_SELFTEST_PRINTF=print -T tests/firmware/target/board.ld

run-firmware-tests: $(BUILD)/npusim-firmware-tests $(FIRMWARE_NPUS:%=$(BUILD)/firmware/%.elf)
	@FIRMWARE=$(abspath $(BUILD))/firmware NPUSIM_BIN=$(BUILD) $< $(TEST_FLAGS)

$(BUILD)/firmware/%.elf: $(BUILD)/npusim $(wildcard tests/firmware/target/*)
	@$< selftest --accelerator-config $* --platform corstone-$(if $(findstring u85,$*),320,300) --output-dir $(@:.elf=) >/dev/null
	@arm-none-eabi-gcc $(FIRMWARE_FLAGS) $(filter %.c,$^) $(@:.elf=)/npusim_selftest.c -o $@

FIRMWARE_TEST_SOURCES := tests/firmware/firmware_test.c tests/viz/cli/drive.c tests/support/support.c

$(BUILD)/npusim-firmware-tests: $(call objects,$(FIRMWARE_TEST_SOURCES)) $(BUILD)/internal.a
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) -lcriterion -o $@

# The firmware is not for the host's processor.
$(BUILD)/tidy/tests/firmware/target/%.ok: TIDY_TARGET = --target=thumbv8.1m.main-none-eabi -ffreestanding \
                                                        -Wno-unknown-attributes -fno-pic
