# The answers, as JSON for the commands and the web page.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(compilog_answer STATIC ${sources})
target_link_libraries(compilog_answer PUBLIC compilog_link compilog_term)
