# make bench    times everything, beside Vela, TensorFlow Lite and TOSA's reference model where they are installed.
#               BENCH='library lstm my.tflite' picks parts and networks, and adds models. main.c lists the words.
.PHONY: bench

# Without a cross compiler, the rows for `boot` stay blank.
BENCH_FIRMWARE = $(if $(shell command -v arm-none-eabi-gcc),$(BUILD)/firmware/ethos-u55-128.elf)

bench: $(BUILD)/npusim-bench programs $(BUILD)/$(SONAME) $$(BENCH_FIRMWARE)
	@install -D -t $(BUILD)/python/npusim compiler/api/python/npusim/*.py
	@install $(BUILD)/$(SONAME) $(BUILD)/python/npusim/libnpusim.so
	@$< $(BUILD) $(BENCH)

$(BUILD)/npusim-bench: $(call objects,$(call sources,tests/bench)) $(BUILD)/internal.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) -ljpeg -o $@
