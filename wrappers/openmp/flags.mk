openmp_OBJECTS += $(MODULE_OBJECTS)

# The library that is loaded, .so.1, has libgomp's symbols in non-default versions only, so that a
# program that merely looks for a runtime finds none. A linker would find none either, and drop the
# library as unneeded; so it is given one with default versions, under the same soname.
$(LIB)/libperigee-openmp.so: wrappers/openmp/exports.map $(openmp_OBJECTS) $(LIB)/libperigee.so.1
	$(call show,LINK) rm -f $@ && $(LINK_INTERPOSER) -Wl,-soname,$(@F).1

$(OBJ)/gomp-non-default.o: $(OBJ)/wrappers/openmp/gomp.o $(LIB)/libperigee-openmp.so
	$(call show,RENAME) $(NM) -D --with-symbol-versions $(lastword $^) | \
		$(AWK) 'split($$NF, part, "@@") == 2 && $$2 == "T" { print part[1], part[1] "@" part[2] }' >$@.names && \
		test -s $@.names && $(OBJCOPY) --redefine-syms=$@.names $< $@ && rm $@.names

openmp_OBJECTS := $(patsubst %/wrappers/openmp/gomp.o,%/gomp-non-default.o,$(openmp_OBJECTS))
