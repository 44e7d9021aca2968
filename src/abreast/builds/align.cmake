# Starts each function on a cache line, so that an edit elsewhere does not shift its code within one.
# The flag goes before all others, so the project's own and the user's win.
foreach(abreast_language C CXX)
  set(abreast_rule CMAKE_${abreast_language}_COMPILE_OBJECT)
  if(CMAKE_${abreast_language}_COMPILER_ID MATCHES "^(GNU|Clang|AppleClang)$"
     AND NOT MSVC
     AND NOT "${${abreast_rule}}" MATCHES "-falign-functions")
    string(REPLACE "<FLAGS>" "-falign-functions=64 <FLAGS>" ${abreast_rule} "${${abreast_rule}}")
  endif()
endforeach()
