# The window is built only where its libraries are installed. The stepping logic needs none of them.
VIEWER_MODULES := sdl2 SDL2_ttf fontconfig libpng

ifeq ($(shell pkg-config --exists $(VIEWER_MODULES) 2>/dev/null && echo found),found)
VIEWER_OBJECTS := $(call objects,$(filter-out viz/viewer/main.c,$(call sources,viz/viewer)))
VIEWER_LIBRARIES := $(shell pkg-config --libs $(VIEWER_MODULES))

PROGRAMS += $(BUILD)/npusim-view
TEST_OBJECTS += $(VIEWER_OBJECTS) $(call objects,$(call sources,tests/viz/viewer))
TEST_LIBRARIES += $(VIEWER_LIBRARIES)

$(BUILD)/viz/viewer/%.o $(BUILD)/tests/viz/viewer/%.o: PROJECT_FLAGS += \
    $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I $(VIEWER_MODULES)))

$(BUILD)/npusim-view: $(BUILD)/viz/viewer/main.o $(VIEWER_OBJECTS) $(BUILD)/internal.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) $(VIEWER_LIBRARIES) -o $@
endif
