# Finds, starts and talks to a collector, and reads the files that are sent to one.
compilog_require(ZLIB zlib zlib1g-dev)
compilog_require(MD libmd libmd-dev)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(compilog_link STATIC ${sources})
target_link_libraries(compilog_link PUBLIC compilog_common PkgConfig::JANSSON PkgConfig::MD
    PkgConfig::ZLIB PkgConfig::ZSTD)
compilog_embed(compilog_link client_sql "${PROJECT_SOURCE_DIR}/sql"
    cli/*.sql export/*.sql model/*.sql producers/*.sql reports/*.sql web/*.sql)
