#pragma once

// A saved bitmap as an input. It reads as a list with a key on each line, whatever the options say of the
// records of other inputs.

#include <memory>

#include "host/input/byte_stream.hpp"
#include "host/input/formats/reading.hpp"
#include "host/saved/reader.hpp"

namespace bitsift {

std::unique_ptr<ByteStream> list_as_lines(SavedReader bitmap, char line_end);

// Keeps only what `spec` says of the keys themselves. Throws an Error if the job needs more of a record.
std::shared_ptr<const Reading> reading_of_saved_keys(const KeySpec& spec, const std::string& name);

}  // namespace bitsift
