add_library(bitsift_host STATIC)
bitsift_folder(bitsift_host)
target_link_libraries(bitsift_host PUBLIC bitsift_kernels fmt::fmt PRIVATE PkgConfig::codecs PkgConfig::re2 BZip2::BZip2 Iconv::Iconv roaring::roaring OpenMP::OpenMP_CXX)
