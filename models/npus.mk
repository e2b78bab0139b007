# The real NPUs are checked and made into a constant table as the library is built, so that it parses nothing to start.
# A cross build sets CC_FOR_BUILD to the host's compiler.
CC_FOR_BUILD ?= $(CC)
NPU_TABLE_SOURCES := models/npu_table.c common/target/npu_fields.c common/target/parameters.c common/formats/json.c \
                     $(wildcard common/base/*.c)

$(BUILD)/npu-table: $(NPU_TABLE_SOURCES) common/target/npu_config.h common/target/parameters.h
	@mkdir -p $(@D)
	$(CC_FOR_BUILD) $(PROJECT_FLAGS) $(NPU_TABLE_SOURCES) $(LIBRARIES) -o $@

$(BUILD)/models/npus.inc: $(BUILD)/npu-table models/npus $(wildcard models/npus/*.json)
	@mkdir -p $(@D)
	$< $(filter %.json,$^) >$@

$(BUILD)/common/target/npu_config.o: $(BUILD)/models/npus.inc
