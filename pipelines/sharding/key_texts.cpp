#include "pipelines/sharding/key_texts.hpp"

#include "host/error.hpp"

namespace bitsift {

Job for_placing(Job job) {
  for (Input& input : job.inputs) {
    KeySpec& key = input.key;
    if (!key.by.empty()) fail("keys are placed without regard to groups; leave out --by");
    if (key_type(key) == KeyType::kAuto && key.framing.width() == 0 && !key.prefix) key.type = KeyType::kText;
  }
  return on_cpu(std::move(job));
}

}  // namespace bitsift
