wick_sources(support support)
add_library(wick_gui_test_support STATIC ${support})
target_link_libraries(wick_gui_test_support PUBLIC wick_gui wick_test_support)
target_precompile_headers(wick_gui_test_support PRIVATE
  ${WICK_COMMON_HEADERS} ${WICK_QT_HEADERS} <QSignalSpy> <QTest>)

file(GLOB_RECURSE tests CONFIGURE_DEPENDS *_test.cpp)
foreach(source ${tests})
  wick_test(${source} wick_gui_test_support)
  get_filename_component(target ${source} NAME_WE)
  target_precompile_headers(${target} REUSE_FROM wick_gui_test_support)
endforeach()
add_dependencies(window_program_test wick-gui)
target_link_libraries(window_folders_test PRIVATE wick_bench_support)
