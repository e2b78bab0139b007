# make fuzz          runs each libFuzzer target for FUZZ_SECONDS under ASan and UBSan; -j runs several at once
# make fuzz-tflite   runs one
#
# An input that fails is saved in $(BUILD)/fuzz/found. Once the fault is mended, keep it in tests/fuzz/findings under a
# name that starts with the target's, and `make test` replays it.
FUZZ_TARGETS := tflite tosa network arrays c_array config compiled payload weights pte
FUZZ_SECONDS ?= 600
FUZZ_CC ?= clang
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_CFLAGS := -O1 -g1 -fno-omit-frame-pointer -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all \
               -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
FUZZ_OBJECTS := $(call objects,tests/fuzz/targets.c tests/fuzz/seeds.c tests/fuzz/pte_target.c)
TEST_OBJECTS += $(FUZZ_OBJECTS) $(call objects,tests/fuzz/replay_test.c)

.PHONY: fuzz fuzzer $(FUZZ_TARGETS:%=fuzz-%)
fuzz: $(FUZZ_TARGETS:%=fuzz-%)

fuzzer:
	$(call need,$(BUILD_PACKAGES) clang:clang libclang-rt-dev:/usr/share/doc/libclang-rt-dev)
	@$(MAKE) $(AGAIN) $(FUZZ_BUILD)/npusim-fuzzer BUILD=$(FUZZ_BUILD) CC='$(FUZZ_CC)' CFLAGS='$(FUZZ_CFLAGS)'

$(FUZZ_TARGETS:%=fuzz-%): fuzz-%: fuzzer
	@mkdir -p $(FUZZ_BUILD)/corpus/$* $(FUZZ_BUILD)/found
	FUZZ_TARGET=$* FUZZ_SEEDS=$(FUZZ_BUILD)/corpus/$* $(FUZZ_BUILD)/npusim-fuzzer $(FUZZ_BUILD)/corpus/$* \
	    -max_total_time=$(FUZZ_SECONDS) -timeout=20 -mutate_depth=2 -max_len=$(if $(filter pte,$*),98304,8192) -dict=tests/fuzz/words.dict \
	    -artifact_prefix=$(FUZZ_BUILD)/found/$*- -print_final_stats=1 $(FUZZ_FLAGS)

$(BUILD)/npusim-fuzzer: $(call objects,tests/fuzz/driver.c tests/fuzz/mutator.c tests/support/networks.c) $(FUZZ_OBJECTS) $(LIBRARY_OBJECTS)
	@$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) $^ $(LIBRARIES) -o $@
