#include "host/input/files.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <set>

#include "host/error.hpp"

namespace bitsift {
namespace {

namespace fs = std::filesystem;

struct stat status_of(const std::string& path) {
  struct stat status{};
  const int result = path == kStandardInput ? ::fstat(STDIN_FILENO, &status) : ::stat(path.c_str(), &status);
  if (result != 0) fail("{}: {}", path, describe_errno());
  return status;
}

class Walk {
 public:
  FileSet run(const std::string& folder) {
    links_.emplace_back(folder);
    // Links wait until the tree that holds them is done, so a file goes by its own name where it can.
    for (; !links_.empty(); links_.pop_front()) {
      const fs::path path = links_.front();
      if (std::error_code error; !fs::exists(path, error)) {
        fail("{}: the symbolic link leads to no file; remove it", path.string());
      }
      const fs::path target = fs::canonical(path);
      if (std::ranges::any_of(target_and_parents(target),
                              [&](auto& part) { return roots_.contains(part); })) {
        continue;
      }
      visit(path, target);
      roots_.insert(target);
    }
    std::ranges::sort(found_);
    FileSet files{.bytes = 0};
    files.paths.reserve(found_.size());
    files.sizes.reserve(found_.size());
    for (auto& [path, size] : found_) {
      files.paths.push_back(std::move(path));
      *files.bytes += files.sizes.emplace_back(size);
    }
    return files;
  }

 private:
  static std::vector<std::string> target_and_parents(fs::path path) {
    std::vector<std::string> all{path};
    while (path.has_relative_path()) all.push_back(path = path.parent_path());
    return all;
  }

  void visit(const fs::path& path, const fs::path& target) {
    if (roots_.contains(target)) return;
    const struct stat status = status_of(path);
    if (S_ISREG(status.st_mode)) {
      found_.emplace_back(path, status.st_size);
    } else if (S_ISDIR(status.st_mode)) {
      std::error_code error;
      for (fs::directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error)) {
        if (entry->is_symlink()) {
          links_.push_back(entry->path());
        } else {
          visit(entry->path(), target / entry->path().filename());
        }
      }
      if (error) fail("{}: {}", path.string(), error.message());
    }
  }

  std::vector<std::pair<std::string, uint64_t>> found_;
  std::deque<std::string> links_;
  std::set<std::string> roots_;  // the real paths of what has been walked
};

}  // namespace

size_t FileSet::footprint() const {
  constexpr size_t kMallocOverhead = 32;
  size_t total = paths.capacity() * sizeof(std::string) + sizes.capacity() * sizeof(uint64_t);
  for (const std::string& path : paths) total += path.size() + kMallocOverhead;
  return total;
}

FileSet list_files(const std::string& argument) {
  const struct stat status = status_of(argument);
  if (S_ISDIR(status.st_mode) && argument != kStandardInput) return Walk().run(argument);
  if (!S_ISREG(status.st_mode)) return {{argument}};
  const auto size = static_cast<uint64_t>(status.st_size);
  return {{argument}, size, {size}};
}

std::vector<std::string> list_all_files(const std::vector<std::string>& arguments, std::string_view what) {
  std::vector<std::string> paths;
  for (const std::string& argument : arguments) {
    const FileSet files = list_files(argument);
    if (files.paths.empty()) fail("{}: holds no {}", argument, what);
    paths.insert(paths.end(), files.paths.begin(), files.paths.end());
  }
  return paths;
}

bool is_among(const std::string& path, const std::vector<std::string>& paths) {
  const auto place_of = [](const std::string& given) {
    std::error_code unknown;
    return given == kStandardInput ? fs::path() : fs::weakly_canonical(fs::absolute(given, unknown), unknown);
  };
  const fs::path place = place_of(path);
  return !place.empty() && std::ranges::count(paths, place, place_of) > 0;
}

}  // namespace bitsift
