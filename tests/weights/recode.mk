# make bench-weights FILES='a_vela.tflite ...'    encodes the weights of compiled models again, and compares the sizes.
.PHONY: bench-weights

bench-weights: $(BUILD)/npusim-recode
	@$< $(FILES)

$(BUILD)/npusim-recode: $(BUILD)/tests/weights/recode.o $(BUILD)/internal.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) -o $@
