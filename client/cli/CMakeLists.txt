# Each cmd_NAME.c defines cmd_NAME, and joins the table of commands by being here.
file(GLOB command_files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" cmd_*.c)
list(TRANSFORM command_files REPLACE "\\.c$" "" OUTPUT_VARIABLE symbols)
list(JOIN symbols ", " declared)
list(JOIN symbols ", &" listed)
file(CONFIGURE OUTPUT commands.c CONTENT [[
#include "client/cli/command.h"
extern const struct command @declared@;
const struct command *const commands[] = {&@listed@, NULL};
]] @ONLY)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(compilog ${sources} "${CMAKE_CURRENT_BINARY_DIR}/commands.c")
target_link_libraries(compilog PRIVATE compilog_answer compilog_term compilog_static
    PkgConfig::SQLITE)
install(TARGETS compilog)
