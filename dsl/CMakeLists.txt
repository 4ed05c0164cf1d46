add_library(gdm_dsl OBJECT parse.cpp source.cpp suggest.cpp syntax_errors.cpp)
target_include_directories(gdm_dsl PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(gdm_dsl PRIVATE taocpp::pegtl fmt::fmt ICU::uc)
