# The distribution's packages, one to a line in packaging/deps/*.txt.
.PHONY: deps
deps:
	@tools/install-packages packaging/deps/build.txt packaging/deps/test*.txt

# In `make deps demo`, nothing is built before the packages are there, even with -j.
ifneq ($(filter deps,$(MAKECMDGOALS)),)
$(GENERATED) $(BUILD)/gen/assets.c: | deps
endif
