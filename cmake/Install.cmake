# What `cmake --install` puts in place: the program, the library, and their documentation.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/riffle)
install(TARGETS riffle)
install(TARGETS riffle_shared EXPORT riffle)
install(DIRECTORY include/riffle TYPE INCLUDE)
install(EXPORT riffle NAMESPACE riffle:: FILE riffleTargets.cmake DESTINATION ${package_folder})

configure_package_config_file(cmake/riffleConfig.cmake.in package/riffleConfig.cmake
                              INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(package/riffleConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_folder})

# install_printed(OPTION FILE FOLDER) installs what the program prints for OPTION.
function(install_printed option name folder)
  set(file ${PROJECT_BINARY_DIR}/share/${name})
  add_custom_command(OUTPUT ${file} COMMAND riffle --${option} > ${file} DEPENDS riffle)
  add_custom_target(${option} ALL DEPENDS ${file})
  install(FILES ${file} DESTINATION ${folder})
endfunction()
install_printed(man-page riffle.1 ${CMAKE_INSTALL_MANDIR}/man1)
install_printed(bash-completion riffle ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
