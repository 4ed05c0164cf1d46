# The SDK is headers only, so a plugin links nothing of gdm's. Its options let plain loops vectorise without changing
# what NaN and infinity mean, as -ffast-math would.
add_library(gdm_sdk INTERFACE)
add_library(gdm::sdk ALIAS gdm_sdk)
set_target_properties(gdm_sdk PROPERTIES EXPORT_NAME sdk)
target_include_directories(gdm_sdk INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/sdk>
                                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(gdm_sdk INTERFACE cxx_std_20)
target_compile_options(gdm_sdk INTERFACE ${GDM_ARCH_OPTIONS} -fno-math-errno -fno-trapping-math -ffp-contract=fast
                                         -fopenmp-simd)

file(GLOB sources CONFIGURE_DEPENDS data/*.cpp registry/*.cpp model/*.cpp infer/*.cpp train/*.cpp study/*.cpp api/*.cpp)
add_library(gdm_engine SHARED ${sources} $<TARGET_OBJECTS:gdm_dsl>)
set_target_properties(gdm_engine PROPERTIES OUTPUT_NAME gdm VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(gdm_engine PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR})
target_compile_definitions(gdm_engine PRIVATE BOOST_DLL_USE_STD_FS)
target_compile_options(gdm_engine PRIVATE -fno-semantic-interposition)
target_link_libraries(gdm_engine PUBLIC gdm::sdk fmt::fmt TBB::tbb
                                 PRIVATE Boost::headers Eigen3::Eigen FastFloat::fast_float ICU::uc
                                         nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp lua/*.cpp)
add_executable(gdm ${sources})
target_compile_definitions(gdm PRIVATE GDM_VERSION="${PROJECT_VERSION}")
target_link_libraries(gdm PRIVATE gdm_engine CLI11::CLI11 nlohmann_json::nlohmann_json PkgConfig::lua)
add_dependencies(gdm gdm_plugins)
file(RELATIVE_PATH library_folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(gdm PROPERTIES INSTALL_RPATH "$ORIGIN/${library_folder}")

# The Lua library. In the build tree it is a link, so that edits take effect at once.
set(lua_folder ${CMAKE_INSTALL_DATADIR}/gdm/lua)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_DATADIR}/gdm)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/scripts/lua ${PROJECT_BINARY_DIR}/${lua_folder} SYMBOLIC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/scripts/lua/ DESTINATION ${lua_folder})
file(RELATIVE_PATH lua_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/gdm/lua)
set_source_files_properties(lua/script.cpp PROPERTIES COMPILE_DEFINITIONS GDM_LUA_LIBRARY="${lua_library}")
