# Neither needs CUDA, so that a log is read on any machine. The format alone goes into users' programs.
add_library(warpgauge_log STATIC argument_pattern.cpp launch_log.cpp)
target_link_libraries(warpgauge_log PUBLIC warpgauge_settings warpgauge_core)
warpgauge_library(log_reader warpgauge_log warpgauge_system)
