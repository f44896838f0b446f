# Parsers of compilers' output, for the launcher and the importers. They need libc alone.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(compilog_native STATIC ${sources})
target_link_libraries(compilog_native PUBLIC compilog_common ${CMAKE_DL_LIBS})
