-- The sources whose compiles are the commands of a build.
CREATE TEMP VIEW d_builders AS SELECT source FROM d_sources WHERE builds;
