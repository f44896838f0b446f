# The answers, as JSON for the commands and the web page.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
file(GLOB producers CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */producer.c)
list(TRANSFORM producers REPLACE "(.*)/producer\\.c$" "producer_\\1")
compilog_list(listing producers "struct producer" client/answer/producer.h ${producers})

add_library(compilog_answer STATIC ${sources} "${listing}")
target_link_libraries(compilog_answer PUBLIC compilog_link)
