# The examples use riffle as any program does. Each checks its own result.
foreach(example sort_records skewed_join split_by_key particles)
  add_executable(${example} ${example}.cc)
  target_link_libraries(${example} PRIVATE riffle::riffle)
endforeach()
