"""Public data sets as the source `public:NAME`, through the package bearing-datasets."""
