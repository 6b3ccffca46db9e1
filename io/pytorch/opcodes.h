#pragma once

#include <cstdint>

namespace wick::pytorch {

/// The instructions of the binary protocols of pickle.
// clang-format off
enum class Op : uint8_t {
  Mark = '(', EmptyTuple = ')', Stop = '.', Pop = '0', PopMark = '1', Dup = '2',
  Bytes4 = 'B', Bytes1 = 'C', Float = 'G', TextInt = 'I', Int4 = 'J', Int1 = 'K', Int2 = 'M',
  None = 'N', PersistentId = 'Q', Reduce = 'R', OldString4 = 'T', OldString1 = 'U', String4 = 'X',
  EmptyList = ']', Append = 'a', Build = 'b', Global = 'c', Appends = 'e', Get1 = 'h', Get4 = 'j',
  OldInstance = 'o', Put1 = 'q', Put4 = 'r', SetItem = 's', Tuple = 't', SetItems = 'u',
  EmptyDict = '}',
  Protocol = 0x80, New = 0x81, Tuple1 = 0x85, Tuple2 = 0x86, Tuple3 = 0x87, True = 0x88,
  False = 0x89, Long1 = 0x8a, Long4 = 0x8b, String1 = 0x8c, String8 = 0x8d, Bytes8 = 0x8e,
  EmptySet = 0x8f, AddItems = 0x90, FrozenSet = 0x91, NewWithKeywords = 0x92, StackGlobal = 0x93,
  Memoize = 0x94, Frame = 0x95, ByteArray8 = 0x96,
};
// clang-format on

}  // namespace wick::pytorch
