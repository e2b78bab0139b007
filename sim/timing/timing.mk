# The event loop reads a number soon after it has written it. Packing such numbers into vectors only delays that.
$(call objects,$(call sources,sim/timing common/isa/jobs.c)): PROJECT_FLAGS += -fno-tree-slp-vectorize
