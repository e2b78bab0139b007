# make wheel         the Python package, and the stand-in for Vela's, as wheels in build/wheels
# make test-python   their tests, on copies installed from those wheels
.PHONY: wheel wheel-files test-python

WHEELS = $(BUILD)/wheels
WHEEL_FILES = $(BUILD)/wheel-files

# For python/build_hook.py. It runs under pip, which must not install system packages.
wheel-files:
	@$(MAKE) $(AGAIN) programs $(BUILD)/$(SONAME) || { \
	    echo "npusim needs these Debian packages: $(foreach p,$(BUILD_PACKAGES),$(firstword $(subst :, ,$(p))))"; false; }
	rm -rf $(WHEEL_FILES)
	install -s -D -t $(WHEEL_FILES)/bin $(PROGRAMS)
	install -s $(BUILD)/$(SONAME) $(WHEEL_FILES)/libnpusim.so

wheel: $$(PYTHON_TOOLS)/bin/mypy
	$(call need,$(BUILD_PACKAGES))
	rm -rf $(WHEELS)
	+NPUSIM_BUILD=$(BUILD) $(PYTHON_TOOLS)/bin/pip wheel --quiet --no-deps --wheel-dir $(WHEELS) . viz/vela/python

test-python: wheel
	@sh tests/python/installed.sh $(WHEELS)
