find_package(Qt6 6.2 REQUIRED COMPONENTS Widgets Svg)
find_package(PkgConfig REQUIRED)
pkg_check_modules(graphviz REQUIRED IMPORTED_TARGET libgvc)

# A cache variable, so that the tests can precompile the same headers.
set(WICK_QT_HEADERS
    <QAbstractItemModel> <QAction> <QApplication> <QBoxLayout> <QLabel> <QMenu> <QMouseEvent>
    <QPainter> <QPainterPath> <QPushButton> <QStyledItemDelegate> <QTimer> <QToolButton> <QTreeView>
    CACHE INTERNAL "")

wick_layer(gui . USES checkpoint EXCLUDE "/main\\.cpp$" OWN_HEADERS)
# Headers are listed for moc.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS */*.h)
target_sources(wick_gui PRIVATE ${headers})
set_target_properties(wick_gui PROPERTIES AUTOMOC ON AUTOGEN_ORIGIN_DEPENDS OFF)
target_link_libraries(wick_gui PUBLIC Qt6::Widgets Qt6::Svg PRIVATE PkgConfig::graphviz)
target_compile_definitions(wick_gui PUBLIC QT_NO_KEYWORDS)
target_precompile_headers(wick_gui PRIVATE ${WICK_COMMON_HEADERS} ${WICK_QT_HEADERS})

set(resources ${PROJECT_SOURCE_DIR}/resources)
file(GLOB embedded CONFIGURE_DEPENDS ${resources}/icons/*.svg)
# By name, since a user's edited copy of a sample is saved beside it.
foreach(sample char-rnn convnet gpu-inception sequencer-lstm siamese siamese-sharing-lost)
  list(APPEND embedded ${resources}/samples/${sample}.t7)
endforeach()
qt_add_resources(wick_gui wick_resources PREFIX / BASE ${resources} FILES ${embedded})

add_executable(wick-gui main.cpp)
target_link_libraries(wick-gui PRIVATE wick_gui)
target_compile_definitions(wick-gui PRIVATE WICK_VERSION="${PROJECT_VERSION}")
install(TARGETS wick-gui)
