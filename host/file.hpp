#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace bitsift {

// An owned file descriptor. Every failure is an Error that reads "NAME: cause", then the remedy if any.
class File {
 public:
  // Takes over `descriptor`. A negative one is the failure of the call that made it, and throws.
  File(int descriptor, std::string name, std::string remedy = {});
  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  static File open_to_read(const std::string& path);
  // Shares the position too.
  File duplicate() const;

  int descriptor() const { return descriptor_; }
  const std::string& name() const { return name_; }

  // One read. Returns 0 only at the end of the file.
  size_t read(std::span<char> into) const;
  // Fills `into`; the end of the file is an error.
  void read_at(uint64_t offset, std::span<char> into) const;
  void write(std::string_view bytes) const;
  void write_at(uint64_t offset, std::span<const std::string_view> pieces) const;
  // Network file systems report a full disk as late as this.
  void close();

  // Throws the Error for errno.
  [[noreturn]] void fail_with_errno() const;

 private:
  template <typename Call>
  size_t transfer(short event, Call call) const;

  int descriptor_;
  std::string name_;
  std::string remedy_;
};

}  // namespace bitsift
