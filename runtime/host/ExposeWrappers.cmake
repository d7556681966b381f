# Writes objcopy's list of new names to OUTPUT: for each __wrap_NAME of OBJECT, that function becomes
# NAME, and any NAME of its own becomes __real_NAME. The linker's --wrap then need not be there.
execute_process(COMMAND ${NM} --defined-only --extern-only ${OBJECT}
  OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " T __wrap_[A-Za-z0-9_]+\n" lines "${symbols}")
list(TRANSFORM lines REPLACE "^ T __wrap_([A-Za-z0-9_]+)" "__wrap_\\1 \\1\n\\1 __real_\\1")
file(WRITE ${OUTPUT} ${lines})
