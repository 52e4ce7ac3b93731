#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "host/bitmap/kinds.hpp"

namespace bitsift {

// An exact set of 64-bit integers, held in memory and saved in the format of the `bitmap` commands. It takes
// about a bit for each value where they are dense, and two bytes where they are sparse.
//
//     bitsift::Bitmap active;
//     active.set(11034);
//     active.save("monday.bitmap");
//
// As with a standard container, const calls may overlap each other, and no other call may overlap any. Faults
// are thrown as std::runtime_error. One that was moved from may only be assigned to or destroyed.
class Bitmap {
 public:
  // Every integer type converts to it unchanged, so -1 and UINT64_MAX are different values.
  __extension__ using Value = __int128;
  // An IPv4 address is given as its 32-bit number. The type says how commands read and print the values.
  using Type = BitmapType;

  Bitmap() : Bitmap(Type::kInteger) {}
  explicit Bitmap(Type type);
  Bitmap(const Bitmap& other);
  Bitmap(Bitmap&& other) noexcept;
  Bitmap& operator=(Bitmap other) noexcept;
  ~Bitmap();

  static Bitmap load(const std::string& path);
  // The file appears whole or not at all.
  void save(const std::string& path) const;

  // These two return the bit as it was, and throw for a value that the type cannot hold.
  bool set(Value value);
  bool reset(Value value);
  bool test(Value value) const;
  uint64_t count() const;
  // In ascending order.
  void for_each(const std::function<void(Value)>& visit) const;
  Type type() const;

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace bitsift
