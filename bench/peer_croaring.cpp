// CRoaring's side of race_bitmaps.py: peer_croaring build|load|map THREADS FILE...
// Prints the number of values in the result. `peer_croaring scatter N` writes N distinct u32 values instead.

#include <fcntl.h>
#include <roaring/roaring.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>
#include <iostream>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

namespace {

using Paths = std::vector<std::string>;

template <typename Body>
void on_threads(unsigned threads, Body body) {
  std::vector<std::jthread> team;
  for (unsigned thread = 0; thread < threads; ++thread) team.emplace_back(body, thread);
}

// Each thread adds its own share of the 32-bit range, so nothing is left to merge.
uint64_t build(unsigned threads, const std::string& path) {
  std::vector<uint64_t> counts(threads);
  on_threads(threads, [&](unsigned thread) {
    roaring_bitmap_t* const bitmap = roaring_bitmap_create();
    const int file = ::open(path.c_str(), O_RDONLY);
    std::vector<uint32_t> values(size_t{1} << 16);
    for (ssize_t size = 0; (size = ::read(file, values.data(), values.size() * sizeof values[0])) > 0;) {
      size_t own = 0;
      for (size_t i = 0; i < size / sizeof values[0]; ++i) {
        values[own] = values[i];
        own += uint64_t{values[i]} * threads >> 32 == thread;
      }
      roaring_bitmap_add_many(bitmap, own, values.data());
    }
    counts[thread] = roaring_bitmap_get_cardinality(bitmap);
  });
  return std::reduce(counts.begin(), counts.end());
}

// Each thread gathers its own share of the files. With `views`, their containers are not copied.
uint64_t unite(unsigned threads, const Paths& paths, bool views) {
  std::vector<roaring_bitmap_t*> unions(threads);
  on_threads(threads, [&](unsigned thread) {
    unions[thread] = roaring_bitmap_create();
    for (size_t i = thread; i < paths.size(); i += threads) {
      const size_t size = std::filesystem::file_size(paths[i]);
      const int file = ::open(paths[i].c_str(), O_RDONLY);
      auto* const bytes =
          static_cast<char*>(::mmap(nullptr, size, PROT_READ, MAP_SHARED | MAP_POPULATE, file, 0));
      roaring_bitmap_t* const day = views ? roaring_bitmap_portable_deserialize_frozen(bytes)
                                          : roaring_bitmap_portable_deserialize_safe(bytes, size);
      roaring_bitmap_lazy_or_inplace(unions[thread], day, true);
      roaring_bitmap_free(day);
      ::munmap(bytes, size);
      ::close(file);
    }
  });
  for (unsigned thread = 1; thread < threads; ++thread) {
    roaring_bitmap_lazy_or_inplace(unions[0], unions[thread], true);
  }
  roaring_bitmap_repair_after_lazy(unions[0]);
  return roaring_bitmap_get_cardinality(unions[0]);
}

// Multiplying by an odd number permutes the 32-bit values.
void scatter(uint64_t count) {
  std::vector<uint32_t> values;
  for (uint64_t next = 0; next < count;) {
    values.resize(std::min<uint64_t>(count - next, 1 << 16));
    for (uint32_t& value : values) value = static_cast<uint32_t>(next++) * 2654435761U;
    std::cout.write(reinterpret_cast<const char*>(values.data()), std::ssize(values) * 4);
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 3) {
    scatter(std::stoull(argv[2]));
    return 0;
  }
  if (argc < 3) {
    std::cout << "CRoaring " << ROARING_VERSION_MAJOR << '.' << ROARING_VERSION_MINOR << '.'
              << ROARING_VERSION_REVISION << '\n';
    return 0;
  }
  const std::string job = argv[1];
  const auto threads = static_cast<unsigned>(std::stoul(argv[2]));
  const Paths paths(argv + 3, argv + argc);
  std::cout << (job == "build" ? build(threads, paths[0]) : unite(threads, paths, job == "map")) << '\n';
}
