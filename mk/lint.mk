# `make lint` checks all code, tests too. `make format` lays out the C.
C_FILES = $(shell find src tests bench tools -name '*.[ch]')
SHELL_FILES = $(shell grep -rlE '^.!/(usr/)?bin/(env )?(ba)?sh' $(wildcard .ci bench contrib demo fixtures packaging tests tools))
TIDY_STAMPS = $(patsubst %.c,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))

.PHONY: lint lint-layout lint-shell lint-layers lint-strict format
lint: lint-layout lint-shell lint-layers lint-strict $(TIDY_STAMPS)

lint-layout:
	clang-format --dry-run -Werror $(C_FILES)

lint-shell:
	shellcheck -x -P SCRIPTDIR $(SHELL_FILES)

lint-layers: lint-strict
	tools/check-layers $(BUILD)/strict-clang/obj

lint-strict:
	for compiler in gcc clang; do \
	    $(MAKE) -s CC=$$compiler BUILD=$(BUILD)/strict-$$compiler CFLAGS="-O2 -Werror $$(test $$compiler = clang || echo -flto=auto)" all || exit; \
	done

$(BUILD)/tidy/%.ok: %.c .clang-tidy | $(GENERATED)
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(PROJECT_FLAGS) $(WARNINGS) 2>/dev/null
	@touch $@

format:
	clang-format -i $(C_FILES)
