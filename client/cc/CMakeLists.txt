file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(compilog-cc ${sources})
target_link_libraries(compilog-cc PRIVATE compilog_native compilog_static)
install(TARGETS compilog-cc RUNTIME DESTINATION "${CMAKE_INSTALL_BINDIR}")
