# The importers, apart from the commands so that tests and fuzzers can link them.
file(GLOB sources CONFIGURE_DEPENDS *.c)
file(GLOB formats CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" format_*.c)
list(TRANSFORM formats REPLACE "\\.c$" "")
list(JOIN formats ", " declared)
list(JOIN formats ", &" listed)
file(CONFIGURE OUTPUT formats.c CONTENT [[
#include "client/import/format.h"
extern const struct import_format @declared@;
const struct import_format *const import_formats[] = {&@listed@, NULL};
]] @ONLY)

add_library(compilog_import STATIC ${sources} "${CMAKE_CURRENT_BINARY_DIR}/formats.c")
target_link_libraries(compilog_import PUBLIC compilog_link compilog_native)
target_link_libraries(compilog PRIVATE compilog_import)
