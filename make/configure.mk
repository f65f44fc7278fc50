# Runs configure when it has not run, or when MPICC has changed.

-include $(BUILD)/config.mk

# Make starts again when it has remade config.mk, and would for ever if a file is dated in the future.
once = $(if $(MAKE_RESTARTS),,$(1))

MPICC ?= $(or $(CONFIGURED_MPICC),mpicc)
ifneq ($(MPICC),$(or $(CONFIGURED_MPICC),$(MPICC)))
.PHONY: another-mpi
$(BUILD)/config.mk: another-mpi
endif

configure: $(if $(IS_RELEASE),,$(call once,configure.ac))
	autoconf --force
	autoheader --force

# In the build's own folder, so that several builds can be configured at once.
$(BUILD)/config.mk: $(call once,configure config.mk.in)
	@mkdir -p $(BUILD)
	@cd $(BUILD) && options=$$(./config.status --config 2>/dev/null); \
	eval "\"$$OLDPWD/configure\" --quiet $$options $(CONFIGURE_FLAGS) BUILD=. MPICC='$(MPICC)'"
	@touch $@ $(BUILD)/config.h
