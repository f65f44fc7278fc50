# So that a call ends when its thread is cancelled inside it.
$(OBJ)/wrappers/io/%.o: override EXTRA_CFLAGS += -fexceptions
