# A link for each function, macro, setting and subcommand that has an entry in a man page, so that
# `man perigee_begin`, `man PERIGEE_OUTPUT` and `man perigee-report` find it.

entries_of = $(sort $(shell awk ' \
	$$1 == ".Nm" && $$2 ~ /_/ { print $$2 } \
	$$1 == ".Ss" && $$2 == "perigee" { print "perigee-" $$3 } \
	$$1 == ".It" && $$2 == "Ev" && $$3 ~ /^PERIGEE_/ && FILENAME ~ /7$$/ { print $$3 } \
	$$1 == ".It" { for (i = 2; i < NF; i++) if ($$i == "Fn") print $$(i + 1) }' $(1)))

define manual_links
LINKS := $(patsubst %,$(BUILD)/share/man/man$(2)/%.$(2),$(call entries_of,$(1)))
PRODUCTS += $$(LINKS)
$$(LINKS): | $(BUILD)/share/man/man$(2)/$(notdir $(1))
	@ln -sf $(notdir $(1)) $$@
endef
$(foreach page,$(wildcard man/*.[137]),$(eval $(call manual_links,$(page),$(subst .,,$(suffix $(page))))))
