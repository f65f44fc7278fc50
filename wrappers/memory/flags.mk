# The compiler must not turn one allocation function into a call of another, and an exception from
# operator new must pass through.
$(OBJ)/wrappers/memory/%.o: OWN_CFLAGS += -fno-builtin -fasynchronous-unwind-tables
memory_OBJECTS += $(MODULE_OBJECTS) $(OBJ)/lib/support/symbols.o
