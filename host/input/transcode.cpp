#include <iconv.h>

#include <algorithm>
#include <array>

#include "host/input/codecs/packed_input.hpp"
#include "host/input/decoders.hpp"

namespace bitsift {
namespace {

using namespace std::string_view_literals;

struct Encoding {
  std::string_view mark;
  const char* name;
};

// The mark of UTF-32LE begins with that of UTF-16LE, so it comes first.
constexpr std::array<Encoding, 4> kEncodings{{{"\xff\xfe\0\0"sv, "UTF-32LE"},
                                              {"\0\0\xfe\xff"sv, "UTF-32BE"},
                                              {"\xff\xfe"sv, "UTF-16LE"},
                                              {"\xfe\xff"sv, "UTF-16BE"}}};
constexpr size_t kLongestCharacter = 4;

class Utf8Stream : public ByteStream {
 public:
  Utf8Stream(const Encoding& encoding, std::unique_ptr<ByteStream> source, std::string name)
      : encoding_(encoding), wide_(std::move(source)), name_(std::move(name)) {
    if (wide_.peek(encoding.mark.size()).starts_with(encoding.mark)) wide_.consume(encoding.mark.size());
    converter_ = ::iconv_open("UTF-8", encoding.name);
    if (reinterpret_cast<intptr_t>(converter_) == -1) {
      fail("{}: this system's iconv cannot read {}; convert the file to UTF-8", name_, encoding.name);
    }
  }
  Utf8Stream(const Utf8Stream&) = delete;
  Utf8Stream& operator=(const Utf8Stream&) = delete;
  ~Utf8Stream() override { ::iconv_close(converter_); }

  size_t read(std::span<char> into) override {
    if (ready_.empty()) convert_more();
    const size_t count = ready_.copy(into.data(), into.size());
    ready_.remove_prefix(count);
    return count;
  }

 private:
  // Leaves ready_ empty only at the end. iconv stops before a fault, so the text up to there is handed out
  // first, and the fault is met again with line_ pointing at it.
  void convert_more() {
    const std::string_view wide = wide_.peek(kLongestCharacter);
    if (wide.empty()) return;
    char* in = const_cast<char*>(wide.data());
    size_t in_left = wide.size();
    char* out = converted_.data();
    size_t out_left = converted_.size();
    ::iconv(converter_, &in, &in_left, &out, &out_left);
    ready_ = {converted_.data(), out};
    if (ready_.empty()) {
      const char* fault = errno == EINVAL ? "truncated" : "invalid";
      fail("{}:{}: {} {} text; get a fresh copy", name_, line_, fault, encoding_.name);
    }
    wide_.consume(wide.size() - in_left);
    line_ += std::ranges::count(ready_, '\n');
  }

  Encoding encoding_;
  PackedInput wide_;
  std::string name_;
  iconv_t converter_;
  // Room for all that one conversion can give: two bytes become at most three.
  std::array<char, PackedInput::kCapacity / 2 * 3> converted_;
  std::string_view ready_;
  uint64_t line_ = 1;
};

}  // namespace

std::unique_ptr<ByteStream> decode_if_utf16(std::string_view head, std::unique_ptr<ByteStream>& source,
                                            const std::string& name) {
  for (const Encoding& encoding : kEncodings) {
    if (head.starts_with(encoding.mark)) {
      return std::make_unique<Utf8Stream>(encoding, std::move(source), name);
    }
  }
  return nullptr;
}

}  // namespace bitsift
