compilog_require(EVENT_HTTP libevent_extra libevent-dev)

add_library(compilog_web STATIC access.c answer.c browser.c compose.c jobs.c saved.c saved_page.c
    saver.c server.c)
target_link_libraries(compilog_web PUBLIC compilog_answer PkgConfig::EVENT_HTTP PkgConfig::EVENT
    Threads::Threads resolv)
compilog_embed(compilog_web web_files "${CMAKE_CURRENT_SOURCE_DIR}/page" *.html *.css *.js *.svg)
target_link_libraries(compilog PRIVATE compilog_web)
