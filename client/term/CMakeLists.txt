# Tables and answers, as text.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(compilog_term STATIC ${sources})
target_link_libraries(compilog_term PUBLIC compilog_link)
