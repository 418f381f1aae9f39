from fasttag._chain.search.lattice cimport Lattice


cdef list best_paths(Lattice lattice, Py_ssize_t n)
