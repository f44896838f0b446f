# libcompilog. It links libc alone.
add_library(compilog_objects OBJECT
    greeting.c guest_fd.c identity.c job.c ledger.c phases.c records.c sender.c spooler.c stream.c
    uplink.c)
set_target_properties(compilog_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)

# For compilog's own programs, which also use stream.h.
add_library(compilog_static STATIC $<TARGET_OBJECTS:compilog_objects>)
target_link_libraries(compilog_static PUBLIC compilog_common Threads::Threads)

add_library(compilog_shared SHARED $<TARGET_OBJECTS:compilog_objects>)
target_link_libraries(compilog_shared PRIVATE compilog_common Threads::Threads)
set_target_properties(compilog_shared PROPERTIES
    OUTPUT_NAME compilog VERSION ${PROJECT_VERSION} SOVERSION 0)

# The installed archive is one object whose inner names are local, so none can clash with a host's.
set(archive "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libcompilog.a")
add_custom_command(OUTPUT "${archive}" BYPRODUCTS compilog.o VERBATIM COMMAND_EXPAND_LISTS
    DEPENDS compilog_objects $<TARGET_OBJECTS:compilog_objects> compilog_common
    COMMAND "${CMAKE_LINKER}" -r -o compilog.o
        $<TARGET_OBJECTS:compilog_objects> $<TARGET_FILE:compilog_common>
    COMMAND "${CMAKE_OBJCOPY}" --localize-hidden compilog.o
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}"
    COMMAND "${CMAKE_AR}" rcs "${archive}" compilog.o)
add_custom_target(compilog_archive ALL DEPENDS "${archive}")

file(RELATIVE_PATH pc_to_prefix "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
configure_file(compilog.pc.in compilog.pc @ONLY)

install(TARGETS compilog_shared LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}")
install(FILES "${archive}" DESTINATION "${CMAKE_INSTALL_LIBDIR}")
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/compilog.pc"
    DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
install(FILES "${PROJECT_SOURCE_DIR}/include/compilog.h"
    "${PROJECT_SOURCE_DIR}/include/compilog_wire.h" DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")

if(BUILD_TESTING)
    add_executable(producer "${PROJECT_SOURCE_DIR}/tests/programs/producer.c")
    set_target_properties(producer PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
    target_link_libraries(producer PRIVATE compilog_static)
endif()
