# make bench    times everything, beside Vela and TensorFlow Lite where they are installed.
#               BENCH='library lstm my.tflite' picks parts and networks, and adds models.
.PHONY: bench

bench: $(BUILD)/npusim-bench programs
	@$< $(BUILD) $(BENCH)

$(BUILD)/npusim-bench: $(call objects,$(call sources,tests/bench)) $(BUILD)/internal.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) -o $@
