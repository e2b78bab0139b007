# The commands read pictures, which the library does not. media/sound.c loads libsndfile when it needs it.
$(BUILD)/npusim $(BUILD)/npusim-view $(BUILD)/npusim-tests: private LIBRARIES += -lpng -ljpeg
