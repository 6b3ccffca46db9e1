# Fails if a source includes a header from a layer that its own does not use.
#
#   ROOT     the source tree
#   FOLDERS  the folders in it to check, with commas between
#   LAYERS   a file with a line for each layer: its folder, then the others that it may include

cmake_minimum_required(VERSION 3.22)

file(STRINGS ${LAYERS} lines)
foreach(line ${lines})
  string(REPLACE " " ";" visible ${line})
  list(GET visible 0 folder)
  set(visible_from_${folder} ${visible})
endforeach()

# Sets `variable` to the innermost layer that holds `path`, or to nothing.
function(layer_of path variable)
  while(path AND NOT DEFINED visible_from_${path})
    get_filename_component(path ${path} DIRECTORY)
  endwhile()
  set(${variable} "${path}" PARENT_SCOPE)
endfunction()

string(REPLACE , ";" FOLDERS ${FOLDERS})
foreach(folder ${FOLDERS})
  file(GLOB_RECURSE sources RELATIVE ${ROOT}
       ${ROOT}/${folder}/*.h ${ROOT}/${folder}/*.cpp ${ROOT}/${folder}/*.cu)
  foreach(source ${sources})
    layer_of(${source} own)
    if(NOT own)
      message(SEND_ERROR "${source} belongs to no layer")
      continue()
    endif()
    get_filename_component(beside ${source} DIRECTORY)
    file(STRINGS ${ROOT}/${source} includes REGEX "^ *# *include *[\"<]")
    foreach(include ${includes})
      string(REGEX REPLACE "^[^\"<]*[\"<]([^\">]*).*" "\\1" header "${include}")
      if(EXISTS ${ROOT}/${beside}/${header})
        set(header ${beside}/${header})
      elseif(NOT EXISTS ${ROOT}/${header} OR IS_DIRECTORY ${ROOT}/${header})
        continue()
      endif()
      cmake_path(NORMAL_PATH header)
      layer_of(${header} other)
      if(NOT other IN_LIST visible_from_${own})
        message(SEND_ERROR "${source} includes ${header}, which ${own} may not use")
      endif()
    endforeach()
  endforeach()
endforeach()
