#pragma once

// The whole library.

#include "pipelines/answers.hpp"
#include "pipelines/bitmap.hpp"
#include "pipelines/bitmap_jobs.hpp"
#include "pipelines/bloom_filter.hpp"
#include "pipelines/bloom_jobs.hpp"
#include "pipelines/jobs.hpp"
#include "pipelines/planes.hpp"
#include "pipelines/ring.hpp"
#include "pipelines/sharding.hpp"
