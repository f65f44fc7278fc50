# Installing, and the forms in which Perigee is handed on.

.PHONY: install install-strip uninstall dist deb spack

ifeq ($(origin PREFIX),command line)
prefix = $(PREFIX)
endif

# The scripts take these from the environment, where a path needs no quoting.
SCRIPT_GOALS := install install-strip uninstall dist deb
$(foreach name,BUILD VERSION DESTDIR prefix mandir docdir STRIP LATE_LIBRARIES CHART_FILE,\
	$(eval $(SCRIPT_GOALS): export PACK_$(name) = $$($(name))))

FIXED_FOLDERS := $(strip $(foreach name,exec_prefix bindir libdir includedir datadir,\
	$(if $(findstring command line,$(origin $(name))),$(name))))
ifneq ($(FIXED_FOLDERS),)
$(error $(FIXED_FOLDERS) cannot be given to make; see ./configure --help and docs/installing.md)
endif

INSTALLED = $(sort $(PRODUCTS:$(BUILD)/%=%))
install install-strip: all
install install-strip uninstall:
	@scripts/install-files $@ $(INSTALLED)

deb: all
	@CC='$(CC)' scripts/make-deb $(INSTALLED)

TARBALL := $(BUILD)/perigee-$(VERSION).tar.gz
dist: configure
	@scripts/make-tarball

# A repository of one recipe, which names the tarball by its place here and its checksum.
spack: dist
	@mkdir -p $(BUILD)/spack/packages/perigee && cp -f packaging/spack/repo.yaml $(BUILD)/spack
	@sed -e 's|@VERSION@|$(VERSION)|; s|@URL@|$(or $(URL),file://$(abspath $(TARBALL)))|' \
		-e "s|@SHA256@|$$(sha256sum <$(TARBALL) | cut -d' ' -f1)|" \
		packaging/spack/package.py.in >$(BUILD)/spack/packages/perigee/package.py
	@echo "Now: spack repo add $(abspath $(BUILD))/spack && spack install perigee"
