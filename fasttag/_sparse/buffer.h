// A vector whose new items are left unwritten, for code that makes room and then fills it.
#pragma once

#include <memory>
#include <vector>

template <typename T>
struct Unfilled : std::allocator<T> {
    template <typename U>
    struct rebind {
        using other = Unfilled<U>;
    };
    Unfilled() = default;
    template <typename U>
    Unfilled(const Unfilled<U>&) {}

    template <typename U>
    void construct(U*) {}
    template <typename U, typename Source>
    void construct(U* item, const Source& source) {
        *item = source;
    }
};

template <typename T>
using Buffer = std::vector<T, Unfilled<T>>;
