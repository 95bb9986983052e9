// Boost.Bloom's fastest filter. Each loop is here, so that the compiler can inline the probe.
#include <boost/bloom.hpp>
#include <cstddef>
#include <cstdint>

using Filter = boost::bloom::filter<std::uint64_t, 1, boost::bloom::fast_multiblock32<8>>;
using Keys = const std::uint64_t*;

extern "C" {

Filter* boost_new(std::size_t capacity, double rate) { return new Filter(capacity, rate); }

void boost_free(Filter* filter) { delete filter; }

std::size_t boost_bits(const Filter* filter) { return filter->capacity(); }

void boost_insert_each(Filter* __restrict filter, Keys keys, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) filter->insert(keys[i]);
}

void boost_insert_bulk(Filter* __restrict filter, Keys keys, std::size_t count) {
  filter->insert(keys, keys + count);
}

std::size_t boost_count(const Filter* filter, Keys keys, std::size_t count) {
  std::size_t found = 0;
  for (std::size_t i = 0; i < count; ++i) found += filter->may_contain(keys[i]);
  return found;
}

void boost_contains_bulk(const Filter* __restrict filter, Keys keys, std::size_t count,
                         bool* __restrict answers) {
  filter->may_contain(keys, keys + count, [&](std::uint64_t, bool found) { *answers++ = found; });
}
}
