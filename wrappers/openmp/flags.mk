$(BUILD)/lib/libperigee-openmp.so.1: $(call objects_of,$(addprefix lib/support/,error.c files.c memory.c modules.c text.c))
