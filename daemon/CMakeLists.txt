compilog_require(INIH inih libinih-dev)
compilog_require(SYSTEMD libsystemd libsystemd-dev)
compilog_require(XXHASH libxxhash libxxhash-dev)
compilog_require(PCRE2 libpcre2-8 libpcre2-dev)

# All but main(), so that unit tests and fuzzers can link it.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources "${CMAKE_CURRENT_SOURCE_DIR}/main.c")
add_library(compilogd_core STATIC ${sources})
compilog_embed(compilogd_core daemon_sql "${PROJECT_SOURCE_DIR}/sql"
    migrations/*.sql model/*.sql producers/*.sql store/*.sql query/*.sql)
target_link_libraries(compilogd_core PUBLIC compilog_common Threads::Threads m
    PkgConfig::SQLITE PkgConfig::JANSSON PkgConfig::EVENT PkgConfig::ZSTD PkgConfig::INIH
    PkgConfig::SYSTEMD PkgConfig::XXHASH PkgConfig::PCRE2)
target_compile_definitions(compilogd_core PRIVATE SQLITE_ENABLE_PREUPDATE_HOOK)
if(COMPILOG_SANITIZE)
    target_compile_definitions(compilogd_core PRIVATE COMPILOG_SANITIZED)
endif()

add_executable(compilogd main.c)
target_link_libraries(compilogd PRIVATE compilogd_core)
install(TARGETS compilogd)
