# Writes a linker option to OUTPUT for each symbol of OBJECT that has the TYPE in nm and starts with
# PREFIX: OPTION, and then the rest of its name.
execute_process(COMMAND ${NM} --defined-only --extern-only ${OBJECT}
  OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " ${TYPE} ${PREFIX}[A-Za-z0-9_]+\n" options "${symbols}")
list(TRANSFORM options REPLACE "^ ${TYPE} ${PREFIX}" "${OPTION}")
file(WRITE ${OUTPUT} ${options})
