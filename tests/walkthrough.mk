# The walkthrough's firmware includes what `export` writes, and is not for the host's processor.
WALKTHROUGH_TIDY := $(BUILD)/tidy/docs/examples/firmware/main.ok

$(WALKTHROUGH_TIDY): $(BUILD)/walkthrough/net.h
$(WALKTHROUGH_TIDY): private TIDY_FLAGS += -I$(BUILD)/walkthrough
$(WALKTHROUGH_TIDY): private TIDY_TARGET = --target=thumbv8.1m.main-none-eabi -ffreestanding -fno-pic

$(BUILD)/walkthrough/net.h: docs/examples/shapes.tflite | $(BUILD)/npusim
	@$(BUILD)/npusim export $< --symbol net --output-dir $(@D) >/dev/null
