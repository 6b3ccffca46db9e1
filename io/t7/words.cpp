#include "io/t7/words.h"

#include <climits>

#include "engine/catalog/packages.h"

namespace wick::t7 {

const Word& Words::learn(std::string_view text) {
  Recent& recent = recent_[hashOf(keyOf(text))];
  recent = {keyOf(text),
            {graph_.string(text), TensorType::ofTensorClass(text), TensorType::ofStorageClass(text),
             bodyOf(text, INT_MAX) != Object::Body::Fields}};
  return recent.word;
}

}  // namespace wick::t7
